"""A harvest that would mislead leaves the stored graph as it was."""

import pytest

from odigraph.errors import InputError
from odigraph.stores import open_store
from odigraph_loaders.sources.jobs.loader import JobLoader
from odigraph_service.demo.estate import Estate
from tests.harvesting import Harvested


def estate_of(jobs):
    estate = Estate(context="PROD")
    estate.table("STG.A", "X")
    for number in range(jobs):
        estate.procedure(f"Load {number}", f"insert into STG.B{number} (Y) select X from STG.A", on="STG")
    estate.context("DEV").map("STG", estate.server("DB").schema("STG_DEV"))
    estate.context("EMPTY")
    return estate


@pytest.fixture
def first(harvested):
    return harvested(estate_of(10))


@pytest.mark.parametrize(
    ("jobs", "options", "message"),
    [
        (8, {"replace": False}, "holds 10 jobs and the inputs only 8"),
        (10, {"replace": False, "context": "DEV"}, "holds context PROD, not DEV"),
        (10, {"context": "EMPTY"}, "Give --context DEV or PROD"),
        (0, {"without": {"models"}}, "no job and no table"),
    ],
)
def test_refusals(first, harvested, jobs, options, message):
    with pytest.raises(InputError, match=message):
        harvested(estate_of(jobs), **options)
    assert open_store(first.location).current() == first.result.info


def test_other_inputs_need_replace(first, tmp_path):
    other = estate_of(10).write(tmp_path / "other.xml")
    with pytest.raises(InputError, match=r"other inputs: .*export\.xml"):
        Harvested(tmp_path, other, replace=False)
    assert Harvested(tmp_path, other, replace=True).result.info.inputs == (str(other),)


def test_losing_a_tenth_of_the_jobs_is_allowed(first, harvested):
    assert harvested(estate_of(9), replace=False).result.info.jobs == 9


def test_a_bad_file_stops_the_harvest_or_becomes_a_gap(first, harvested, tmp_path):
    cut = tmp_path / "cut.xml"
    cut.write_bytes((tmp_path / "export.xml").read_bytes()[:3000])
    with pytest.raises(InputError, match=r"cut\.xml.*line"):
        harvested(estate_of(10), cut)
    assert open_store(first.location).current() == first.result.info
    graph = harvested(estate_of(10), cut, keep_going=True)
    assert [gap["reason"] for gap in graph.gaps()] == ["bad_file"]
    assert graph.flows == first.flows


def test_an_object_that_odigraph_misreads_is_a_gap_and_costs_no_other(harvested, monkeypatch):
    load = JobLoader.load
    monkeypatch.setattr(
        JobLoader, "load", lambda self, bundle: {}[1] if bundle.head.name == "Load 0" else load(self, bundle)
    )
    graph = harvested(estate_of(2))
    assert [gap["reason"] for gap in graph.gaps("Load 0")] == ["internal_error"]
    assert graph.direct() == {("STG.A.X", "STG.B1.Y")}
