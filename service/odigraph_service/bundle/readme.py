"""A bundle's README: how to deploy it, and what is left for a person."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from odigraph.wording import counted, some, spoken
from odigraph_service.bundle.answer import Conversion, ConversionStatus, ConvertedUnit
from odigraph_service.bundle.manifest import Manifest

_DEPLOYING = """## Deploy

```sh
odigraph rehearse . --data DATA -o RESULT    # Try it on local Spark first
databricks bundle deploy --var warehouse_id=ID --var time_zone=Europe/Paris
databricks bundle run setup --var warehouse_id=ID
```

`setup` creates the schemas, volumes, tables and views. Every schedule is paused.
odigraph has run none of this on Databricks, so compare the rows with ODI's before you switch over.

You may edit any file. `odigraph convert` then leaves it alone, and puts its own newer version beside it as `NAME.new`.
"""
_ALWAYS = """## Differences from ODI

- Delta commits each statement. A task that fails keeps what its earlier statements did, where ODI may have rolled back.
- Delta enforces NOT NULL, but no key and no length of text. The defaults of columns are not carried over.
- `src/shared/number_session.sql`, where there is one, stands in for ODI's session number and counts from 1.
- A sequence is a table in `odi_state`. Insert Oracle's last number into it before the first run; a load also goes on
  above the highest value in the column that it fills. Two tasks must not use one sequence at the same time.
"""


def summary(conversion: Conversion) -> str:
    counts = Counter(unit.status for unit in conversion.units)
    statuses = ", ".join(f"{counts[status]:,} {status}" for status in ConversionStatus)
    return f"{counted(len(conversion.units), 'unit')} in {counted(len(conversion.jobs), 'job')}: {statuses}."


def readme(title: str, conversion: Conversion, manifest: Manifest) -> str:
    lines = [
        f"# {_text(title)}",
        "",
        f"A Databricks bundle that odigraph converted from ODI. {summary(conversion)}",
        "",
        _DEPLOYING,
    ]
    lines += ["## Left for a person", "", *(list(_work(conversion.units)) or ["Nothing fails on purpose.", ""])]
    sources = [(table.odi_name, table.name) for table in manifest.tables if not table.written and not table.view]
    sources += [(file.odi_name, file.path) for file in manifest.files]
    lines += _section("Sources to supply", "No job of this bundle loads these.", ("In ODI", "In Databricks"), sources)
    users, namesakes = defaultdict(list), Counter(unit.name for unit in conversion.units)
    for unit in conversion.units:
        for note in unit.notes:
            users[note].append(f"{unit.name} ({spoken(unit.kind)})" if namesakes[unit.name] > 1 else unit.name)
    notes = [*((note, "") for note in conversion.notes), *((note, some(names)) for note, names in users.items())]
    lines += _section("Assumptions to check", "", ("Assumption", "Units"), notes)
    units = [
        (unit.name, spoken(unit.kind), unit.status, unit.job or "", ", ".join(unit.files)) for unit in conversion.units
    ]
    lines += [
        _ALWAYS,
        *_section(
            "Units",
            "A unit without a job is a task of the jobs that run it.",
            ("Unit", "Kind", "Status", "Job", "Files"),
            units,
        ),
    ]
    left_out = [(unit.name, spoken(unit.kind), unit.reason) for unit in conversion.left_out]
    lines += _section(
        "Not converted", "`odigraph convert --job NAME` converts any of them.", ("Unit", "Kind", "Why"), left_out
    )
    return "\n".join(lines)


def _work(units: Iterable[ConvertedUnit]) -> Iterator[str]:
    for unit in sorted(
        (unit for unit in units if unit.reasons), key=lambda unit: -list(ConversionStatus).index(unit.status)
    ):
        yield from (f"### {_text(unit.name)} ({spoken(unit.kind)}, {unit.status})", "")
        yield from (f"- {_text(reason)}" for reason in unit.reasons)
        if unit.files:
            yield f"- In {', '.join(f'[{path}]({path})' for path in unit.files)}"
        yield ""


def _section(title: str, lead: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    table = [f"| {' | '.join(map(_text, row))} |" for row in (headings, *rows)]
    return (
        [f"## {title}", "", *([lead, ""] if lead else []), table[0], "|---" * len(headings) + "|", *table[1:], ""]
        if rows
        else []
    )


def _text(text: str) -> str:
    """A name from a repository is never markup."""
    return re.sub(r"[\\`*\[\]<>|$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
