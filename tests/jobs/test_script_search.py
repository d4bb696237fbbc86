"""Finding the launchers in scripts whose variables are set many times over."""

import pytest

from tests.harvesting import Harvested


@pytest.mark.parametrize("times", [3, 300])
def test_a_launcher_in_a_folder_that_may_have_been_changed_many_times(estate, harvested, tmp_path, times):
    estate.scenario("LOAD").task("delete from s.a", "S")
    changes = "".join(f'if [ -d x ]; then HOME_DIR="$HOME_DIR/{number}"; fi\n' for number in range(times))
    script = tmp_path / "night.sh"
    script.write_text(f'#!/bin/sh\nHOME_DIR=/opt\n{changes}nohup "$HOME_DIR/tidy" "$HOME_DIR"\nstartscen.sh LOAD 001\n')
    graph = harvested(estate, script)
    assert ([job for _, job in graph.related("schedules")], graph.gaps()) == (["LOAD"], [])


def test_a_script_name_with_too_many_values_is_followed_in_part_with_a_gap(tmp_path):
    values = " ".join(map(str, range(12)))
    files = {f"load_{x}_{y}.sh": f"startscen.sh LOAD_{x}_{y} 001 GLOBAL" for x in range(12) for y in range(12)}
    files["night.sh"] = f"for x in {values}; do for y in {values}; do sh load_${{x}}_$y.sh; done; done"
    files |= {"night.cron": "0 2 * * * night.sh", "load.sql": "insert into T (A) select A from S;"}
    (inputs := tmp_path / "inputs").mkdir()
    for name, text in files.items():
        (inputs / name).write_text(text)
    graph = Harvested(tmp_path, inputs)
    assert "cron" in {node.source for node in graph.nodes.values() if node.kind == "schedule"}
    assert ("too_large", "night.cron") in {(gap["reason"], gap.get("file")) for gap in graph.gaps()}
