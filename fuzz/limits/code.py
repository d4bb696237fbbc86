"""Code that becomes a gap, while the harvest goes on."""

from collections.abc import Callable
from pathlib import Path

import odigraph
from fuzz.limits.trial import Trial, command
from odigraph_service.demo.estate import Estate
from odigraph_service.demo.estate.mappings import OdiMapping

_LOAD = "insert into DW.SALES (ID) select {} from DW.ORDERS"
_SHELL = "OPERATING_SYSTEM"


def _gaps(folder: Path) -> str:
    with odigraph.open(str(folder / "odigraph.db")) as graph:
        gaps = [f"{gap.reason}: {gap.detail}" for gap in graph.gaps()]
        return "\n".join([*gaps, f"{len(gaps)} gaps and {len(list(graph.flows()))} flows"])


def _trial(name: str, says: str, build: Callable[[Estate], object], files: dict[str, str] | None = None) -> Trial:
    def write(folder: Path) -> None:
        estate = Estate()
        estate.table("DW.SALES", "ID")
        estate.table("DW.ORDERS", "ID")
        estate.function("TIDY($(text))", "trim($(text))")
        estate.scenario("NIGHT")
        build(estate)
        estate.write(folder / "input")
        for file, text in (files or {}).items():
            (folder / "input" / file).write_text(text)

    return Trial(name, write, command("harvest input --workers 1", _gaps), 0, says)


def _task(name: str, says: str, code: str, technology: str | None = None, files: dict[str, str] | None = None) -> Trial:
    return _trial(name, says, lambda estate: estate.procedure("Load").task(code, "DW", technology=technology), files)


def _scheduled(name: str, script: str) -> Trial:
    return _trial(name, "too_large: .*too many commands", lambda _: None, {"night.sh": script})


def _each(pattern: str, times: int) -> str:
    """Each copy has its number for {0}, and the next for {1}."""
    return "".join(pattern.format(number, number + 1) for number in range(times))


def _nested(opening: str, core: str, closing: str, times: int) -> str:
    return opening * times + core + closing * times


def _reusing(estate: Estate, inner: OdiMapping, name: str, times: int) -> OdiMapping:
    outer = estate.mapping(name, reusable=True)
    uses = [outer.reuse(inner, f"R{number}") for number in range(times)]
    outer.output_signature(uses[0], {"X": "R0.X"})
    return outer


def _reused(*times: int) -> Callable[[Estate], None]:
    """Each reusable mapping uses the one before it so many times."""

    def build(estate: Estate) -> None:
        inner = estate.mapping("Core", reusable=True)
        inner.output_signature(inner.source(estate.table("DW.SOURCE", "ID"), "S"), {"X": "S.ID"})
        for level, uses in enumerate(times):
            inner = _reusing(estate, inner, f"Level {level}", uses)
        load = estate.mapping("Load")
        load.target(estate.table("DW.TARGET", "X"), load.reuse(inner, "R"), {"X": "R.X"})

    return build


_BRANCHES = _each("if f({0}) = 1 then s := 'delete from T{0}'; end if;\n", 65)
_DOUBLED = "declare s clob := 'delete from T where 1=1 '; begin " + "s := s || s; " * 18 + "execute immediate s; end;"
_VARIANTS = "begin " + _LOAD.format(_each("$IF $$C{0} $THEN {0} $ELSE ID $END + ", 6) + "1") + "; end;"
_CONDITION = '<% if (odiRef.getSysDate("{0}").isEmpty()) {{ %>delete from A{0};<% }} %>\n'
_REPEATED = "<% for (i = 0; i < 8001; i++) { %>" + "-" * 1000 + "<% } %>"
_CALLS = _each("def f{0}(): f{1}()\n", 20) + "def f20(): pass\nf0()"
_VALUES = "for x in {0}; do for y in {0}; do startscen.sh NIGHT 001 GLOBAL N=$x$y; done; done".format(_each("{} ", 32))
_SHELL_CALLS = _each("f{0}() {{ f{1}; }}\n", 50) + "f50() { startscen.sh NIGHT 001 GLOBAL; }\nf0"
_NAMED_SCRIPTS = {
    "night.cron": "0 2 * * * night.sh",
    "night.sh": "for x in {0}; do for y in {0}; do sh load_${{x}}_$y.sh; done; done".format(_each("{} ", 12)),
    **{f"load_{x}_{y}.sh": "startscen.sh NIGHT 001 GLOBAL" for x in range(12) for y in range(12)},
}
_INCLUDES = {"all.sql": "@one.sql\n" * 501, "one.sql": "commit;\n"}

TRIALS = [
    _task("SQL: length", "too_large: .*4,000,000 char", _LOAD.format("ID" + " + 1" * 1_000_000)),
    _task("SQL: nesting", "too_large: .*500 levels", _LOAD.format(_nested("(", "ID", ")", 501))),
    _task("SQL: open quotes", "and 0 flows", _each("select q'[{} from dual;\n", 51) + _LOAD.format("ID")),
    _task("PL/SQL: nesting", "too_large: .*250 levels", _nested("begin ", "null; ", "end; ", 251)),
    _task("PL/SQL: steps", "too_large: ", "declare n number; begin\n" + "n := 1;\n" * 300_001 + "end;"),
    _task("PL/SQL: texts", "dynamic_sql: ", f"declare s clob; begin {_BRANCHES} execute immediate s; end;"),
    _task("PL/SQL: a text's length", "dynamic_sql: ", _DOUBLED),
    _task("PL/SQL: variants", "unparsable: ", _VARIANTS),
    _task("tags: text", "too_large: .*8,000,000 char", _REPEATED),
    _task("tags: combinations", "too_large: ", _each(_CONDITION, 8)),
    _task("tags: readings", "too_large: ", _each(_CONDITION, 2001)),
    _task("Jython: steps", "too_large: .*100,000 steps", "n = 0\nwhile n < 50001: n = n + 1", "JYTHON"),
    _task("Jython: calls", "too_large: .*deeper than 20", _CALLS, "JYTHON"),
    _task("user functions: calls", "too_large: .*functions", _LOAD.format("TIDY(ID) || " * 20_001 + "ID")),
    _task("user functions: nesting", "too_large: .*deeper than 50", _LOAD.format(_nested("TIDY(", "ID", ")", 51))),
    _task("OS command: commands", "too_large: .*50,000 others", "true\n" * 50_001, _SHELL),
    _task("OS command: calls", "too_large: .*50 deep", _SHELL_CALLS, _SHELL),
    _task("OS command: SQL*Plus", "too_large: .*500 scripts", "sqlplus /@DB @all.sql", _SHELL, _INCLUDES),
    _scheduled("scheduler: commands", "true\n" * 50_001 + "startscen.sh NIGHT 001 GLOBAL"),
    _scheduled("scheduler: calls", _SHELL_CALLS),
    _trial("scheduler: script names", "too_large: ", lambda _: None, _NAMED_SCRIPTS),
    _scheduled("scheduler: readings", _VALUES),
    _trial("mapping: components", "too_large: .*5,000 components", _reused(41, 41)),
    _trial("mapping: nesting", "too_large: .*32 deep", _reused(*[1] * 32)),
]
