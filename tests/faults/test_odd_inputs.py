"""Inputs that fuzzing and trying the limits found to end in a traceback."""

from pathlib import Path

import pytest


@pytest.mark.parametrize("url", ["sqlite:///a\0.db", "sqlite:///a%00.db"])
def test_a_nul_in_a_url(run, url):
    status, _, message = run("harvest", url)
    assert (status, message[:6]) == (2, "Error:")


def test_a_setting_with_very_many_dots(run):
    Path("odigraph.toml").write_text(f"[variables]\n{'a.' * 1500}a = 1")
    status, _, message = run("harvest", ".")
    assert (status, "nested more than 50 deep" in message) == (2, True)
