"""Finding, recognising and refusing files."""

import io
import os
import pickle
import sys
import zipfile
from dataclasses import replace

import pytest

from odigraph.errors import InputError
from odigraph_loaders.reading import files, inputs
from odigraph_loaders.reading.cache import folder as cache
from odigraph_loaders.reading.exports import elements as export_xml
from odigraph_loaders.reading.exports import layouts
from odigraph_loaders.repository import grouping
from tests.reading.estates import small_estate
from tests.reading.exports import HEADER, commands, contents, document, export, procedure, row

PURGE = procedure(1, "Purge", "delete from CAFÉ\nwhere 1 = 1")
EXPECTED = {"procedure:GLOBAL|Purge": "delete from CAFÉ\nwhere 1 = 1"}
MANY = [procedure(n, f"P{n}", f"select {n}") for n in range(2, 2 * layouts.SIGHTINGS_WORTH_A_PATTERN)]
"""Enough for the objects after them to be read by pattern."""


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        document(PURGE).encode("latin-1"),
        document(PURGE).replace("\n", "\r\n").encode("latin-1"),
        document(PURGE).encode("utf-8-sig"),
        document(PURGE).encode("utf-16"),
        document(PURGE).replace("ISO-8859-1", "UTF-8").encode(),
        document(PURGE).partition("\n")[2].encode(),
        ("\n" + document(PURGE) + "\n\x1a").encode("latin-1"),
        document(PURGE).replace("<SunopsisExport>", "<!-- nightly -->\n<SunopsisExport>").encode("latin-1"),
        document(PURGE).replace("<![CDATA[", "").replace("]]>", "").replace('"', "'").encode("latin-1"),
        zipped(inner=zipped(purge=document(PURGE).encode("latin-1"))),
    ],
    ids=["plain", "crlf", "bom", "utf16", "utf8", "undeclared", "padded", "comment", "reformatted", "nested zip"],
)
def test_an_export_is_known_by_its_content_however_it_was_saved(staged, tmp_path, data):
    (tmp_path / "1.SnpTrt").write_bytes(data)
    assert commands(staged(tmp_path / "1.SnpTrt")) == EXPECTED


@pytest.mark.parametrize("before", [[], MANY], ids=["parsed", "by pattern"])
@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("a[b[1]] ]", "a[b[1]] ]"),
        ("x]]]]><![CDATA[>y", "x]]>y"),
        ("page\x0cbreak", "page break"),
        ('</Object>\n<Object class="SnpTrt"></Object>', '</Object>\n<Object class="SnpTrt"></Object>'),
        ("nullif(a, b)", "nullif(a, b)"),
    ],
)
def test_awkward_text_is_read_alike_by_parser_and_by_pattern(staged, tmp_path, before, written, read):
    path = export(tmp_path / "a.xml", *before, procedure(1, "Odd", written))
    assert commands(staged(path))["procedure:GLOBAL|Odd"] == read


def test_objects_in_a_comment_are_not_read(staged, tmp_path):
    path = export(tmp_path / "a.xml", *MANY, f"<!-- {PURGE} -->")
    assert len(commands(staged(path))) == len(MANY)


def test_small_buffers_change_nothing(staged, tmp_path, monkeypatch):
    path = small_estate().write(tmp_path / "smart.xml")
    expected = contents(staged(path))
    monkeypatch.setattr(grouping, "BYTES_IN_MEMORY", 2000)
    monkeypatch.setattr(export_xml, "_CHUNK_CHARACTERS", 300)
    path.write_bytes(path.read_bytes() + b"\n")
    assert contents(staged(path)) == expected


@pytest.mark.parametrize("before", [[], MANY], ids=["early", "late"])
@pytest.mark.parametrize("ending", ['<Object class="x"><Field', "<Object></Field>\n\n</Object></SunopsisExport>", ""])
def test_a_broken_export_is_refused_with_its_line(staged, tmp_path, before, ending):
    text = HEADER + "".join([*before, PURGE])
    (tmp_path / "cut.xml").write_text(text + ending, encoding="latin-1")
    line = text.count("\n") + 1
    with pytest.raises(InputError, match=rf"cut\.xml, line {line}: the export is truncated"):
        staged(tmp_path / "cut.xml")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'<!DOCTYPE SunopsisExport [<!ENTITY e SYSTEM "other.txt">]><SunopsisExport>&e;</SunopsisExport>', "DOCTYPE"),
        (document(PURGE).replace("ISO-8859-1", "UTF-8").encode("latin-1"), "line 15: .*not in the encoding"),
        (document().replace("ISO-8859-1", "Klingon").encode(), "unknown encoding"),
        (HEADER.encode()[:50], "truncated"),
        (b"", "empty"),
        (zipped(a=document(PURGE))[:-30], "zip is truncated"),
        (zipped(a=bytes(3 << 20)), "expands to more than"),
    ],
    ids=["entity", "wrong encoding", "unknown encoding", "cut in the root", "empty", "cut zip", "bomb"],
)
def test_bad_files_are_refused(staged, tmp_path, monkeypatch, data, message):
    monkeypatch.setattr(files, "ZIP_ALLOWANCE_BYTES", 1 << 20)
    (tmp_path / "bad.xml").write_bytes(data)
    with pytest.raises(InputError, match=f"bad.xml.*{message}"):
        staged(tmp_path / "bad.xml")


def test_zips_nest_only_so_deep(staged, tmp_path):
    data = b""
    for _ in range(files.MAX_ZIP_DEPTH + 1):
        data = zipped(inner=data)
    (tmp_path / "deep.zip").write_bytes(data)
    with pytest.raises(InputError, match="nested more than"):
        staged(tmp_path / "deep.zip")


def test_a_missing_path_is_named_without_any_password(staged):
    with pytest.raises(InputError, match=r"^scott/REDACTED@DW: cannot be read"):
        staged("scott/tiger@DW")


def test_keep_going_takes_nothing_from_a_bad_file_and_all_from_the_rest(staged, tmp_path):
    export(tmp_path / "in/good.xml", PURGE)
    (tmp_path / "in/cut.xml").write_text(HEADER + procedure(2, "Half", "x"), encoding="latin-1")
    result = staged(tmp_path / "in", keep_going=True)
    assert commands(result) == EXPECTED
    assert [bad.label for bad in result.bad_files] == [(tmp_path / "in/cut.xml").as_posix()]


def test_other_files_are_scripts_or_are_skipped(staged, tmp_path):
    members = {
        "db/pay.PKB": "create user a identified by tiger;".encode("utf-16"),
        "run": b"#!/bin/ksh\nstartscen.sh A 001 PROD",
        "load.ctl": b"LOAD DATA",
        "__MACOSX/._load.ctl": b"",
        "driver.jar": zipped(**{"setup.sql": "commit;"}),
        "nightly.txt": b"0 2 * * * /opt/run.sh",
        "jobs.xml": b"<jobs><job cmd='startloadplan.sh NIGHT'/></jobs>",
        "notes.md": b"Use startscen.",
        "logo.png": b"\x89PNG\0\0\0",
    }
    (tmp_path / "in.zip").write_bytes(zipped(**members))
    result = staged(tmp_path / "in.zip")
    assert {script.label.removeprefix("in.zip/"): script.kind for script in result.scripts} == {
        "db/pay.PKB": "sql",
        "run": "shell",
        "load.ctl": "control",
        "nightly.txt": "schedule",
        "jobs.xml": "schedule",
    }
    assert result.scripts[0].text == "create user a identified by REDACTED;"
    assert len(result.skipped) == 3


def test_a_file_is_read_once_and_the_staging_never(staged, tmp_path):
    export(tmp_path / "a.xml", PURGE)
    (tmp_path / "a.sql").write_text("commit;", encoding="utf-8")
    staged(tmp_path)
    result = staged(tmp_path, tmp_path / "a.sql")
    assert (len(result.scripts), result.skipped) == (1, [])


def test_workers_give_the_same_repository(staged, tmp_path, monkeypatch):
    folder = small_estate().write(tmp_path / "in")
    monkeypatch.setattr(inputs, "_BYTES_WORTH_WORKERS", 0)
    progress = []
    result = staged(folder, workers=2, progress=lambda *done: progress.append(done))
    parallel = replace(result, repository=pickle.loads(pickle.dumps(result.repository)))  # As a worker is sent it.
    assert contents(parallel) == contents(staged(small_estate().write(tmp_path / "smart.xml")))
    assert progress[-1] == (sum(path.stat().st_size for path in folder.iterdir()),) * 2


def test_an_objects_digest_does_not_depend_on_what_the_process_read_before(staged, tmp_path):
    def digest(name, *others):
        repository = staged(export(tmp_path / name, procedure(1, "Purge", chr(0xA4)), *others)).repository
        return next(repository.digest(head) for head in repository.heads("SNP_TRT") if head.name == "Purge")

    first = digest("first.xml")
    sys.intern(chr(0xA4))  # Python has one such string, and staging interns the values of other objects.
    assert digest("second.xml", *MANY) == first


def test_an_unchanged_file_is_not_parsed_again(staged, tmp_path, monkeypatch):
    path = export(tmp_path / "a.xml", PURGE)
    staged(path)
    monkeypatch.delattr(files, "read_rows")
    assert commands(staged(path.rename(tmp_path / "b.xml"))) == EXPECTED


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-5], lambda data: bytes(20) + data[20:]])
def test_a_damaged_cache_is_made_again(staged, tmp_path, damage):
    path = export(tmp_path / "a.xml", PURGE)
    staged(path)
    [unit] = (tmp_path / "staging").glob("*.unit")
    unit.write_bytes(damage(unit.read_bytes()))
    assert commands(staged(path)) == EXPECTED


def test_only_long_unused_files_of_our_own_are_pruned(staged, tmp_path):
    first = staged(export(tmp_path / "a.xml", PURGE))
    staged(export(tmp_path / "b.xml", row("Project", IProject=1, ProjectCode="B")))
    assert commands(first) == EXPECTED, "a harvest that is still running keeps its files"
    (tmp_path / "staging/mine.txt").touch()
    for path in (tmp_path / "staging").iterdir():
        os.utime(path, (0, path.stat().st_mtime - cache.UNUSED_SECONDS - 1))
    staged(tmp_path / "b.xml").close()
    assert sorted(path.suffix for path in (tmp_path / "staging").iterdir()) == [".txt", ".unit"]
