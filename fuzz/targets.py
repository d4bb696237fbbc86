"""What each fuzz target does with one input, and where its first inputs come from. Any exception is a finding."""

import io
import json
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from odigraph.config import Config
from odigraph.errors import InputError
from odigraph_loaders.harvest.withholding.arguments import ArgumentMasker
from odigraph_loaders.harvest.withholding.names import GraphNames
from odigraph_loaders.reading.cache.sealing import sealed_file
from odigraph_loaders.reading.cache.units import write_unit
from odigraph_loaders.reading.connections.urls import parse_url
from odigraph_loaders.reading.exports.elements import MalformedExportError, is_export, read_rows
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.reading.staging import stage
from odigraph_loaders.redaction import mask_logged, redact
from odigraph_loaders.repository.objects import Repository
from odigraph_loaders.resolving.addresses import jdbc_address
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.database_scripts.locations import Locator
from odigraph_loaders.sources.database_scripts.standalone import listed_catalog
from odigraph_loaders.sources.schedulers import find_launches, load_schedulers
from odigraph_loaders.sql import Tracer
from odigraph_loaders.sql.dialects import technology_for
from odigraph_loaders.trace import Trace
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.task import Command, TaskSettings
from odigraph_loaders.tracing.tracer import CommandTracer
from odigraph_loaders.unity.files import read_lineage
from odigraph_service.demo.estate import Estate
from odigraph_service.openlineage.events import EventOptions, events
from odigraph_service.openlineage.lines import event_lines
from odigraph_service.openlineage.tasks import read_estate
from tests.catalogs.wiring import unity_rows
from tests.faults.planted import FILES, TASKS
from tests.reading.test_redaction import NO_SECRETS, SECRETS
from tests.serving import shop

_TESTS = Path(__file__).parents[1] / "tests"
_SCRATCH = TemporaryDirectory()
_FOLDER = Path(_SCRATCH.name)
_DIALECTS = ("oracle", "tsql", "postgres", "teradata")


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[], Iterator[str]]


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _estate() -> Estate:
    estate = Estate()
    for table in ("STG.NORTH", "DW.SALES"):
        estate.table(table, "ID, NAME")
    estate.function("TIDY($(text))", "trim($(text))")
    estate.scenario(estate.package("NIGHT", estate.variable("REGION", "NORTH"), "OdiSleep -DELAY=1"))
    return estate


@cache
def _repository() -> Repository:
    return stage([str(_estate().write(_FOLDER / "export.xml"))], _FOLDER / "cache").repository


@cache
def _commands() -> CommandTracer:
    return CommandTracer(_repository(), Catalog(_repository(), Config()), Config())


def _check(trace: Trace) -> None:
    """The tracer turns its own exceptions into gaps, which would hide them here."""
    for gap in trace.gaps:
        assert not gap.detail.startswith("odigraph could not"), gap.detail


def _command(technology: str | None, data: bytes) -> None:
    _check(_commands().trace(Command(_text(data), technology, "DW"), None, TaskSettings("DW"), Run()).target)


def _command_seeds(technology: str | None) -> Iterator[str]:
    for path in sorted(_TESTS.glob("tracing/cases/*.toml")):
        for case in tomllib.loads(path.read_text("utf-8")).values():
            if "text" in case and case.get("technology") == technology and "too_large" not in case.get("gaps", ()):
                yield case["text"]
    yield TASKS[technology or "ORACLE"]


def _script(data: bytes) -> None:
    dialect = _DIALECTS[len(data) % len(_DIALECTS)]
    _check(
        Tracer().trace(_text(data), dialect, Locator(listed_catalog({}, ""), ()).nowhere(technology_for(dialect)).names)
    )


def _script_seeds() -> Iterator[str]:
    for path in sorted(_TESTS.glob("plsql/cases/*.cases")):
        yield from path.read_text("utf-8").split("\n\n")


def _scheduler(data: bytes) -> None:
    scripts = [Script("crontab", "schedule", _text(data)), Script("a.sh", "shell", _text(data))]
    load_schedulers(find_launches(scripts, _repository()), _repository())


def _redaction(data: bytes) -> None:
    text = _text(data)
    assert redact(text).count("\n") == mask_logged(text).count("\n") == text.count("\n")


def _withholding(data: bytes) -> None:
    text, arguments = _text(data), ArgumentMasker(GraphNames([], []), lambda word: "WITHHELD")
    in_sql = partial(arguments.in_sql, has_includes=True)
    for withhold in (arguments.in_shell, arguments.in_tools, arguments.in_program, in_sql):
        assert withhold(text).count("\n") == text.count("\n")


def _export(data: bytes) -> None:
    if is_export(data):
        with suppress(MalformedExportError):
            write_unit(sealed_file(_FOLDER, "unit", b"k" * 32), read_rows(io.BytesIO(data)))


def _export_seeds() -> Iterator[str]:
    return (path.read_text("latin-1") for path in sorted(_estate().write(_FOLDER / "exports").iterdir()))


def _url(data: bytes) -> None:
    jdbc_address(_text(data))
    with suppress(InputError):
        parse_url(_text(data))


def _url_seeds() -> Iterator[str]:
    yield from (text for text in (*SECRETS, *NO_SECRETS) if text.startswith("jdbc:"))
    yield from ("oracle://odi:secret@db:1521/ODI?schema=A,B&thick_mode=true", "sqlite:///odi.db")


def _lineage(data: bytes) -> None:
    (_FOLDER / "lineage").write_bytes(data)
    with suppress(InputError):
        read_lineage(_FOLDER / "lineage", since=date(2025, 1, 1) if len(data) % 2 else None)


def _lineage_seeds() -> Iterator[str]:
    rows = [row | {"event_date": "2025-01-31"} for row in unity_rows("s.a.x>d.t.x s.a?d.t")]
    yield from (json.dumps(rows), "\n".join(map(json.dumps, rows)))
    yield "\n".join(",".join(map(str, cells)) for cells in (rows[0], *(row.values() for row in rows)))
    with shop().open(_FOLDER) as graph:
        yield from event_lines(events(graph.ask(read_estate, (), ()), EventOptions()))


def _commands_in(technology: str | None) -> Target:
    return Target(partial(_command, technology), partial(_command_seeds, technology))


TARGETS = {
    "templates": _commands_in(None),
    "tools": _commands_in("SUNOPSIS_API"),
    "shell": _commands_in("OPERATING_SYSTEM"),
    "jython": _commands_in("JYTHON"),
    "groovy": _commands_in("GROOVY"),
    "plsql": Target(_script, _script_seeds),
    "schedulers": Target(_scheduler, lambda: iter(FILES.values())),
    "redaction": Target(_redaction, lambda: iter((*SECRETS, *NO_SECRETS))),
    "withholding": Target(_withholding, lambda: iter((*TASKS.values(), *FILES.values(), *SECRETS))),
    "exports": Target(_export, _export_seeds),
    "lineage": Target(_lineage, _lineage_seeds),
    "urls": Target(_url, _url_seeds),
}
