"""Effort, and the units that are left out of the waves or pinned to one."""

import pytest

from odigraph.assessment.counts import INVENTORY_PARTS
from odigraph.assessment.settings import read_settings
from odigraph.config import Section
from odigraph.errors import InputError
from odigraph_service.demo.estate import Estate
from tests.assessment.views import messages, named, waves
from tests.graphs import Sketch


def chain():
    sketch = Sketch()
    for name, load in {"A": "insert S.A < S.IN", "B": "insert S.B < S.A", "C": "insert S.C < S.B"}.items():
        sketch.job(f"procedure:{name}", load)
    return sketch


def bridges(assessment):
    return [(w.number, b.name, b.direction, b.until_wave) for w in assessment.waves for b in w.bridges]


def test_days_follow_the_rates_and_a_bridge_is_set_up_once(assessed):
    sketch = chain()
    sketch.job("procedure:D", "insert S.D < S.C S.A")
    sketch.gap("procedure:B", "unparsable")
    assessment = assessed(sketch, rates={"low": 2, "bridge": 10})
    unit = named(assessment.units, "B")
    assert (unit.effort_days, unit.effort_reason) == (3, "2 (low) + 1 (gaps)")
    assert [wave.effort_days for wave in assessment.waves] == [22, 13, 12, 2]
    assert {rate.name for rate in assessment.inventory.rates if not rate.assumed} == {"low", "bridge"}


def test_an_excluded_unit_stays_in_odi_with_bridges_on_both_sides(assessed):
    assessment = assessed(chain(), exclude=("b",))
    assert sorted(waves(assessment)[0]) == ["A", "C"]
    assert "stays in ODI" in named(assessment.units, "B").left_out
    assert {(1, "S.A", "to_odi", None), (1, "S.B", "to_databricks", None)} < set(bridges(assessment))


def test_what_depends_on_a_pinned_unit_moves_after_it(assessed):
    assessment = assessed(chain(), pins={"B": 4})
    assert {unit.name: unit.wave for unit in assessment.units} == {"A": 1, "B": 4, "C": 5}
    assert [wave.number for wave in assessment.waves] == [1, 4, 5]


def test_a_unit_pinned_before_its_supplier_gets_a_bridge(assessed):
    assert (1, "S.B", "to_databricks", 2) in bridges(assessed(chain(), pins={"C": 1}))


def test_a_design_that_nothing_runs_is_in_no_wave_unless_pinned(assessed):
    sketch = chain()
    sketch.edge("generated_from", sketch.job("scenario:B|001", "insert S.B < S.A"), "procedure:B")
    assessment = assessed(sketch)
    assert (waves(assessment), named(assessment.units, "A").left_out) == ([["B"]], "Nothing runs it")
    assert bridges(assessment) == [(1, "S.A", "to_databricks", None)]
    assert waves(assessed(sketch, pins={"A": 1})) == [["A"], ["B"]]


def test_dual_is_never_bridged(assessed):
    sketch = Sketch()
    sketch.job("mapping:M", "insert S.T < SYS.DUAL")
    assert bridges(assessed(sketch)) == []


def test_a_setting_that_names_no_unit_is_an_error(assessed):
    sketch = Sketch()
    sketch.job("procedure:Load orders", "insert S.T < S.U")
    with pytest.raises(InputError, match=r"assess\.exclude.*'Load order'.*Did you mean: Load orders"):
        assessed(sketch, exclude=("Load order",))


@pytest.mark.parametrize("values", [{"rates": {"lo": 1}}, {"rates": {"low": -1}}, {"waves": {"A": 10**9}}])
def test_bad_rates_and_pins_are_refused(values):
    with pytest.raises(InputError, match=next(iter(values))):
        read_settings(Section(values))


def test_a_generic_scenario_reads_only_the_table_that_each_call_names(assessed_estate):
    estate = Estate()
    for name in ("IN", "A", "B", "COPY"):
        estate.table(f"S.{name}", "K")
    estate.variable("T")
    copy = estate.scenario(estate.procedure("Copy", "insert into S.COPY select K from S.#DW.T", on="S"))
    a, b = (estate.procedure(name, f"insert into S.{name} select K from S.IN", on="S") for name in "AB")
    estate.package("In order", a, copy.start("-DW.T=A"), b, copy.start("-DW.T=B"))
    estate.package("Too early", copy.start("-DW.T=B"), b)
    [message] = messages(assessed_estate(estate), "read_before_load")
    assert message.startswith("Too early reads S.B")


def test_the_inventory_stays_that_of_the_whole_estate_for_one_table(assessed):
    def inventory(target):
        counts = assessed(chain(), target).inventory.counts
        return {count.label: count.count for count in counts if count.part in INVENTORY_PARTS}

    assert inventory("S.A") == inventory(None)
    assert inventory(None)["Designs with no scenario"] == 3
