"""Inputs that fuzzing and trying the limits found to end in a traceback, or never."""

from pathlib import Path

import pytest

from odigraph_loaders.redaction import redact


@pytest.mark.parametrize("url", ["sqlite:///a\0.db", "sqlite:///a%00.db"])
def test_a_nul_in_a_url(run, url):
    status, _, message = run("harvest", url)
    assert (status, message[:6]) == (2, "Error:")


@pytest.mark.parametrize("reference", ["`", "$(a)", "<%=a%>"])
def test_a_password_that_begins_with_many_references(reference):
    assert redact(f"pwd = '{reference * 60}tiger'") == "pwd = 'REDACTED'"


def test_a_setting_with_very_many_dots(run):
    Path("odigraph.toml").write_text(f"[variables]\n{'a.' * 1500}a = 1")
    status, _, message = run("harvest", ".")
    assert (status, "nested more than 50 deep" in message) == (2, True)


@pytest.mark.parametrize("command", ["sql big", "sql a.sql --schema big", "harvest . --config big"])
def test_a_text_file_past_the_limit(run, command):
    Path("a.sql").write_text("commit;")
    with Path("big").open("wb") as file:
        file.truncate(64 * 2**20 + 1)
    assert run(*command.split())[::2] == (2, "Error: big: a text file may be at most 64 MB\n")
