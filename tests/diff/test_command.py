import csv
import json
import re

import pytest
from markdown_it import MarkdownIt

from odigraph.diff.markdown import MAX_COMMENT_BYTES, markdown
from tests.command_line import exit_code, output_of
from tests.diff.shop import ORDERS, shop, stored
from tests.graphs import Sketch

HOSTILE = "=`x` <img src=x> [a](b) @all **b** </details>\x1b[2J\n# | é"


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    estates = {"base": shop(), "wider": shop(orders=f"{ORDERS}, TAX"), "broken": shop(orders=None)}
    return {name: stored(tmp_path_factory.mktemp(name), estate).store.location for name, estate in estates.items()}


@pytest.fixture
def run(capsys):
    def invoke(*arguments):
        return exit_code("diff", *arguments), *capsys.readouterr()

    return invoke


@pytest.mark.parametrize(("new", "codes"), [("base", [0, 0, 0]), ("wider", [0, 0, 1]), ("broken", [0, 1, 1])])
def test_exit_codes(run, stores, new, codes):
    gates = ([], ["--fail-on", "breaking"], ["--fail-on", "ANY"])
    assert [run(stores["base"], stores[new], *gate)[0] for gate in gates] == codes


def test_bad_input(run, stores, tmp_path):
    code, _, error = run(stores["base"], str(tmp_path / "none.db"))
    assert (code, "none.db" in error) == (2, True)
    assert run(stores["base"], "")[0] == run(stores["base"], stores["base"], "--fail-on", "never")[0] == 2


def test_every_format_names_the_break(run, stores):
    text, as_json, as_csv, comment = (
        run(stores["base"], stores["broken"], "--format", form)[1] for form in ("text", "json", "csv", "markdown")
    )
    assert "  STG.ORDERS was removed\n    fails   procedure Load reads it (step 'Task 1', line 1)\n" in text
    assert json.loads(as_json)["breaks"][0]["dependents"][0]["name"] == "Load"
    first = next(csv.DictReader(as_csv.splitlines()))
    assert (first["section"], first["name"], first["affects"]) == ("breaks", "STG.ORDERS", "procedure Load")
    assert comment.startswith("## Lineage: 1 breaking change")


def sketched(folder, *jobs):
    sketch = Sketch()
    sketch.job("mapping:KEPT", "insert B.OUT(N) < A.IN(N)")
    for number, name in enumerate(jobs):
        sketch.job(f"mapping:{number}", f"insert B.T{number}(N) < A.IN(N)", name=name)
    folder.mkdir()
    return sketch.open(folder)


def test_a_name_stays_text(run, tmp_path):
    old, new = sketched(tmp_path / "old"), sketched(tmp_path / "new", HOSTILE)
    page = MarkdownIt().enable("table").render(markdown(old.diff(new)))
    assert "&lt;img src=x&gt; [a](b) @all **b** &lt;/details&gt;" in page
    assert not re.search("<(img|a|h1|strong|/details)", page)
    locations = old.store.location, new.store.location
    assert "\x1b" not in run(*locations)[1]
    assert ",'=`x`" in run(*locations, "--format", "csv")[1].replace('"', "")


def test_a_long_comment_is_folded_and_cut_and_says_so(tmp_path):
    answer = sketched(tmp_path / "old").diff(sketched(tmp_path / "new", *(f"Löad {n}" for n in range(3000))))
    comment = markdown(answer)
    assert 0.95 * MAX_COMMENT_BYTES < len(comment.encode()) <= MAX_COMMENT_BYTES
    assert comment.count("<details>") == comment.count("</details>") == 3
    left_out = sum(int(number.replace(",", "")) for number in re.findall(r"_([\d,]+) more left out", comment))
    assert left_out + comment.count("- Added") == markdown(answer, None).count("- Added") == 9000


def test_either_store_gives_the_same_answer(run, stores, location, capsys):
    output_of(capsys, "copy", stores["broken"], location)
    for pair in ((stores["base"], location), (location, stores["base"])):
        expected = [stores["broken"] if each == location else each for each in pair]
        assert run(*pair, "--format", "json") == run(*expected, "--format", "json")
    assert run(location, location, "--fail-on", "any")[0] == 0
