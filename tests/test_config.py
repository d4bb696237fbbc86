import pytest

from odigraph.config import Consumer, load_config
from odigraph.errors import InputError

SETTINGS = """
[variables]
sales.region = ["Nørd", "Süd"]
"#YEAR" = 2024

[[consumers]]
name = "Café report"
reads = "MART.SALES"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_settings_read_the_same_however_they_were_saved(tmp_path, encoding, newline):
    path = tmp_path / "odigraph.toml"
    path.write_text(SETTINGS, encoding=encoding, newline=newline)
    config = load_config(path)
    assert config.variables == {"SALES.REGION": ("Nørd", "Süd"), "YEAR": ("2024",)}
    assert config.consumers == (Consumer("Café report", ("MART.SALES",)),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[variable]", "variable is not a setting"),
        ("[aliases.links]\nOPS = 3", r"aliases\.links\.OPS must be text"),
        ("[[flows.declared]]\nsource = 'A.B'", r"flows\.declared\[1\]\.target is missing"),
        ("[[flows.declared]]\nsource = 'A'\ntarget = 'B'\nsubtype = 'copy'", "must be one of IDENTITY"),
        ("[[flows.suppressed]]", "give a source, a target or a job"),
        ("[[consumers]]\nname = 'R'", "reads is missing"),
        ("owners = 1", "owners must be a table"),
        ("\n[owners", "line 2|end of document"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    path = tmp_path / "odigraph.toml"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        load_config(path)
