"""Files from different dates and repositories, read together."""

import itertools

import pytest

from tests.reading.exports import commands, cross_reference, export, only, procedure, row

OLD, NEW = "2020-01-01 00:00:00.0", "2024-01-01 00:00:00.0"
HOME = row("Project", IProject=1, ProjectCode="DW", ProjectName="Warehouse") + row(
    "Folder", IFolder=1, IProject=1, FolderName="Loads"
)


@pytest.fixture
def read(staged, tmp_path):
    """Each argument is one file."""
    return lambda *files: staged(*(export(tmp_path / f"{n}.xml", rows) for n, rows in enumerate(files)))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(
            [procedure(1, "A", "old", LastDate=OLD), procedure(1, "A", "new", LastDate=NEW)],
            {"A": "new"},
            id="the newest wins",
        ),
        pytest.param(
            [
                procedure(1, "A", "old", GlobalId="g", LastDate=OLD),
                procedure(9, "B", "new", GlobalId="g", LastDate=NEW),
            ],
            {"B": "new"},
            id="a global id outlives a renaming",
        ),
        pytest.param(
            [procedure(1, "A", "whole", LastDate=OLD), row("Trt", ITrt=1, TrtName="A", TrtType="U", LastDate=NEW)],
            {"A": "whole"},
            id="a stub replaces nothing",
        ),
        pytest.param([procedure(1, "A", "a"), procedure(1, "B", "b")], {"A": "a", "B": "b"}, id="numbers collide"),
    ],
)
def test_each_object_is_there_once(read, files, expected):
    for order in itertools.permutations(files):
        assert commands(read(*order)) == {f"procedure:GLOBAL|{name}": text for name, text in expected.items()}


@pytest.mark.parametrize("guids", [(None, None), ("z", "a")])
def test_namesakes_both_survive_and_the_older_keeps_the_plain_id(read, guids):
    older = procedure(2, "A", "older", FirstDate=OLD, GlobalId=guids[0])
    newer = procedure(1, "A", "newer", FirstDate=NEW, GlobalId=guids[1])
    together = commands(read(newer + older))
    assert together["procedure:GLOBAL|A"] == "older"
    assert sorted(together.values()) == ["newer", "older"]
    assert commands(read(newer, older)) == commands(read(older, newer)) == together


def test_folders_nest_across_files(read):
    inner = row("Folder", IFolder=3, ParIFolder=2, IProject=1, FolderName="Daily")
    outer = row("Folder", IFolder=2, ParIFolder=1, IProject=1, FolderName="Sales")
    head = only(read(procedure(1, "A", "x", IFolder=3), inner, outer, HOME), "SNP_TRT").head
    assert (head.id, head.parent) == ("procedure:DW|Loads|Sales|Daily|A", "folder:DW|Loads|Sales|Daily")


def test_folders_in_a_circle_still_end(read):
    circle = row("Folder", IFolder=1, ParIFolder=2, FolderName="A") + row(
        "Folder", IFolder=2, ParIFolder=1, FolderName="B"
    )
    assert len(read(circle).repository.heads("SNP_FOLDER")) == 2


def test_a_missing_folder_is_named_by_the_cross_reference(read):
    folder = cross_reference("SNP_FOLDER.7", "f", SNP_PROJECT="Warehouse", SNP_FOLDER="v1.2")
    job = procedure(1, "A", "x", IFolder=7) + folder
    assert list(commands(read(job))) == ["procedure:WAREHOUSE|v1.2|A"]
    assert list(commands(read(job, HOME))) == ["procedure:DW|v1.2|A"]


def described(name):
    return row("ReferencedObject", ObjectPKasString=5, Description=f"SNP_PROJECT : Warehouse #SNP_TRT : {name}")


@pytest.mark.parametrize(
    ("own", "others", "expected"),
    [
        pytest.param(procedure(5, "Own", "x"), [procedure(5, "Other", "x")], "Own", id="own file first"),
        pytest.param("", [procedure(5, "Only", "x")], "Only", id="the only one with the number"),
        pytest.param("", [procedure(5, "A", "x"), procedure(5, "B", "x")], None, id="ambiguous"),
        pytest.param("", [procedure(5, "From 12c", "x", GlobalId="g")], None, id="another generation's number"),
        pytest.param(described("B"), [procedure(5, "A", "x"), procedure(5, "B", "x")], "B", id="11g names it"),
        pytest.param(described("B"), [procedure(5, "A", "x")], None, id="11g names another"),
        pytest.param(
            cross_reference("SNP_TRT.5", "g", SNP_TRT="Old name"),
            [procedure(5, "Decoy", "x", GlobalId="h"), procedure(8, "Right", "x", GlobalId="g")],
            "Right",
            id="by global id",
        ),
        pytest.param(
            cross_reference("SNP_TRT.5", "gone", SNP_PROJECT="Warehouse", SNP_FOLDER="Loads", SNP_TRT="Right"),
            [HOME + procedure(8, "Right", "x", GlobalId="g", IFolder=1)],
            "Right",
            id="by qualified name",
        ),
        pytest.param(
            cross_reference("SNP_TRT.5", "gone", SNP_PROJECT="Warehouse", SNP_FOLDER="Tests", SNP_TRT="Right"),
            [HOME + procedure(5, "Right", "x", GlobalId="g", IFolder=1)],
            None,
            id="a namesake in another folder",
        ),
    ],
)
def test_following_a_number(read, own, others, expected):
    staged = read(row("Package", IPackage=1, PackName="P") + own, *others)
    found = staged.repository.follow(only(staged, "SNP_PACKAGE").head, "SNP_TRT", "5")
    assert (found and found.name) == expected


def test_a_dangling_reference_still_has_a_name(read):
    staged = read(row("Package", IPackage=1, PackName="P") + described("Purge"))
    assert staged.repository.reference(only(staged, "SNP_PACKAGE").head, "SNP_TRT", "5").name == "Purge"


def test_a_schema_allocation_in_two_files_is_one(read):
    allocation = row("PschemaCont", IContext=1, ILschema=2, IPschema=3)
    context, logical = row("Context", IContext=1, ContextCode="PROD"), row("Lschema", ILschema=2, LschemaName="DW")
    assert (
        only(read(context + allocation, logical + allocation), "SNP_PSCHEMA_CONT").head.id
        == "schema_allocation:PROD|DW"
    )
