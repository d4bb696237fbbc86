import json
from datetime import date
from types import SimpleNamespace

import pytest

from odigraph.comparison import lineage_from_rows
from odigraph.errors import InputError
from odigraph_loaders.unity import files
from odigraph_loaders.unity.files import read_lineage

HEADER = "source_table_full_name,source_column_name,target_table_full_name,target_column_name"
CSV = f"{HEADER}\nc.s.a,größe,c.d.t,x\nc.s.a,y,c.d.t,y\n"
RECORDS = [dict(zip(HEADER.split(","), line.split(","), strict=True)) for line in CSV.splitlines()[1:]]
LINKS = {"c.d.t": {("c.s.a", "größe", "x"): True, ("c.s.a", "y", "y"): True}}
STATEMENT = {
    "manifest": {"schema": {"columns": [{"name": name} for name in HEADER.split(",")]}},
    "result": {"data_array": [list(record.values()) for record in RECORDS]},
}

SAME = {
    "plain": CSV,
    "byte-order mark": CSV.encode("utf-8-sig"),
    "Excel in Europe": f"sep=;\n{CSV.replace(',', ';')};;;\n".replace("\n", "\r\n").encode("cp1252"),
    "Unicode text": CSV.replace(",", "\t").encode("utf-16"),
    "pipes and spaces": CSV.replace(",", " | "),
    "old Mac lines": CSV.replace("\n", "\r"),
    "typed headings": CSV.replace(HEADER, HEADER.replace("_", " ").title()),
    "upper case": CSV.replace(HEADER, HEADER.upper()).replace("c.s.a", "C.S.A"),
    "title and footer": f"Lineage, March\n\n{CSV}\n2 rows\n",
    "reads with null targets": f"{CSV}c.s.a,y,null,null\nc.s.b,y,NULL,\n,,,\n",
    "a struct as Spark quotes it": CSV.replace("\nc.s.a", '\n"{\\"job\\":1,\\"run\\":2}",c.s.a').replace(
        HEADER, f"meta,{HEADER}"
    ),
    "joined files": CSV + CSV,
    "names in parts": CSV.replace("c.s.a", "c,s,a").replace(
        "source_table_full_name", "source_table_catalog,source_table_schema,source_table_name"
    ),
    "JSON": json.dumps(RECORDS, indent=2),
    "JSON Lines without nulls": "\n\n".join(map(json.dumps, [{"source_table_full_name": "c.s.a"}, *RECORDS])),
    "JSON in a wrapper": json.dumps({"rows": RECORDS, "count": 2}, indent=2),
    "a statement's reply": json.dumps(STATEMENT),
}
REFUSED = {
    "": "empty",
    "a,b\n1,2\n": "no column source_table_full_name and no target_table_full_name. It has: a, b",
    CSV.replace("target_column_name", "other"): "no column target_column_name",
    f"{CSV}c.s.a,a,b,c.d.t,x\n": "Line 4 has 5 cells, but the header has 4",
    f'{CSV}c.s.a,"y,c.d.t,y\nc.s.a,z,c.d.t,z\n': "A quote is out of place in or before line 5",
    '[{"a": 1}]': "no column source_table_full_name",
    json.dumps(RECORDS)[:-1]: "cut short",
    json.dumps(RECORDS[0]) + "\n{": "Line 2 is not valid JSON",
    json.dumps(STATEMENT | {"result": {"next_chunk_index": 1}}): "only a part",
    '{"eventTime": "2025-01-01T00:00:00Z", "job": {}, "outputs": [{}]}': "Event 1 is not an OpenLineage event",
    "// lineage\n" + json.dumps(RECORDS, indent=1): "JSON must start on the first line",
    "PK\x03\x04": "workbook",
}


def read(folder, content, **options):
    (folder / "lineage").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_lineage(folder / "lineage", **options)


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_every_form_gives_the_same_lineage(tmp_path, content):
    assert read(tmp_path, content).links == LINKS


@pytest.mark.parametrize(("content", "message"), REFUSED.items(), ids=REFUSED.values())
def test_bad_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"lineage: .*{message}"):
        read(tmp_path, content)


def test_a_large_file_is_streamed_as_utf8(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_DECODED_BYTES", 10)
    assert read(tmp_path, CSV.encode("utf-8-sig")).links == LINKS
    with pytest.raises(InputError, match="must be saved as UTF-8"):
        read(tmp_path, CSV.encode("utf-16"))


def test_a_path_stands_in_for_a_missing_table_name(tmp_path):
    content = f"{HEADER},source_path\nnull,x,c.d.t,x,dbfs:/Volumes/In/\nc.s.a,y,c.d.t,y,s3://b/a\n"
    assert set(read(tmp_path, content).links["c.d.t"]) == {("/volumes/in", "x", "x"), ("c.s.a", "y", "y")}


def test_the_time_window(tmp_path):
    content = f"{HEADER},event_time\nc.s.a,old,c.d.t,x,2025-01-31T23:00:00Z\nc.s.a,new,c.d.t,x,2025/2/1 0:10\n"
    assert set(read(tmp_path, content, since=date(2025, 2, 1)).links["c.d.t"]) == {("c.s.a", "new", "x")}
    for bad, message in ((content.replace("2025/2/1", "01/02/2025"), "01/02/2025"), (CSV, "no column event_date")):
        with pytest.raises(InputError, match=message):
            read(tmp_path, bad, since=date(2025, 2, 1))


def kept_since_february(tmp_path, days):
    rows = "".join(f'c.s.a,n{number},c.d.t,x,"{day}"\n' for number, day in enumerate(days))
    links = read(tmp_path, f"{HEADER},event_date\n{rows}", since=date(2025, 2, 1)).links
    return sorted(int(column[1:]) for _, column, _ in links["c.d.t"])


@pytest.mark.parametrize(
    "days",
    [
        ("02/01/2025", "01/02/2025", "13/02/2025"),
        ("1/2/2025 23:59", "2/1/2025 0:00", "2/13/2025 1:00 PM"),
        ("1/31/25", "2/1/25", "3/2/25"),
        ("02.01.2025", "01.02.2025", "03.02.2025"),
        ("31 Jan 2025", "1 February 2025", "13-FEB-25"),
        ("Jan 31, 2025", "Feb 1, 2025 0:00", "February 13 2025"),
        ("45688.99", "45689", "45701,5"),
        ("2025-01-31", "2025-02-01", "03/04/2025"),
    ],
)
def test_dates_as_spreadsheets_save_them(tmp_path, days):
    assert kept_since_february(tmp_path, days) == [1, 2]


@pytest.mark.parametrize(
    ("days", "cause"),
    [
        (("02/01/2025", "03/04/2025"), "'02/01/2025' could have its day or its month first"),
        (("13/02/2025", "02/13/2025"), "'02/13/2025' has its day and month in another order"),
        (("25/02/24",), "could have its day or its year first"),
        (("31/02/2025",), "is not a date"),
        (("20250201",), "is not a date"),
    ],
)
def test_dates_that_cannot_be_told(tmp_path, days, cause):
    with pytest.raises(InputError, match=cause):
        kept_since_february(tmp_path, days)


def test_rows_from_spark_or_pandas():
    spark_row = SimpleNamespace(asDict=lambda: RECORDS[0])
    read_only = RECORDS[1] | {"target_table_full_name": float("nan")}
    assert lineage_from_rows(iter([spark_row, RECORDS[1], read_only])).links == LINKS


def event(run, state, column, kind="DIRECT"):
    def dataset(path, table, **facets):
        symlinks = {"identifiers": [{"namespace": "unity-catalog", "name": table, "type": "TABLE"}]}
        return {"namespace": "s3://lake", "name": path, "facets": {"symlinks": symlinks, **facets}}

    origin = {"namespace": "s3://lake", "name": "1", "field": column, "transformations": [{"type": kind}]}
    return {
        "eventTime": "2025-01-01T00:00:00Z",
        "eventType": state,
        "run": {"runId": run},
        "job": {"namespace": "spark", "name": "load"},
        "inputs": [dataset("1", "c.s.a")],
        "outputs": [dataset("2", "c.d.t", columnLineage={"fields": {"X": {"inputFields": [origin]}}})],
    }


def test_spark_events_name_tables_by_symlink_and_failed_runs_do_not_count(tmp_path):
    good = [event("1", "COMPLETE", "A"), event("1", "COMPLETE", "K", "INDIRECT")]
    lineage = read(tmp_path, json.dumps([*good, event("2", "START", "B"), event("2", "FAIL", "B")]))
    assert {table: set(links) for table, links in lineage.links.items()} == {
        "c.d.t": {("c.s.a", "a", "x"), ("c.s.a", "", "")}
    }


def test_every_row_is_counted_and_read_past_the_remembered_ones(tmp_path, monkeypatch):
    monkeypatch.setattr("odigraph.comparison.rows._MOST_REMEMBERED", 1)
    lineage = read(tmp_path, CSV + CSV)
    assert (lineage.links, lineage.rows) == (LINKS, 4)


def test_rows_give_the_same_links_in_batches_of_any_size(tmp_path, monkeypatch):
    monkeypatch.setattr("odigraph.comparison.rows._ROWS_PER_BATCH", 1)
    header = "source_table_full_name,source_column_name,target_table_full_name,target_column_name,direct_access"
    rows = ["c.s.a,x,c.d.t,x,true", "c.s.a,x,C.D.T,x,false", "c.s.a,y,`c`.d.t,y,true", "c.s.b,y,c.d.t,y,false"]
    (path := tmp_path / "a.csv").write_text("\n".join([header, *rows, "c.d.u,x,c.d.u,x,true", "null,x,c.d.v,x,true"]))
    links = {("c.s.a", "x", "x"): True, ("c.s.a", "y", "y"): True, ("c.s.b", "y", "y"): False}
    assert files.read_lineage(path).links == {"c.d.t": links, "c.d.v": {}}
