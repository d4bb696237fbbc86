"""Generates the ODI repository of a bank, at any scale, for the benchmarks.

    python -m benchmarks.estate OUT --scale 0.1                 OUT/common, OUT/mappings and OUT/code
    python -m benchmarks.estate OUT --scale 0.1 --smart         OUT/bank.xml, one Smart Export
    python -m benchmarks.estate OUT --scale 0.1 --edit 0.01     changes the meaning of 1% of the jobs and tables in OUT

common/ holds the topology, mappings/ the models and mappings, and code/ the Procedures, scenarios and load plans.
Tables stand in layers. Each job reads a few neighbouring tables of the layer below, which makes diamonds, and often
a hub table. A few jobs write back to a lower layer, which makes cycles.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from odigraph_service.estate import Estate, schedule, write_files, write_smart_export
from odigraph_service.estate.mappings import OdiMapping
from odigraph_service.estate.models import Datastore
from odigraph_service.estate.procedures import Procedure
from odigraph_service.estate.rows import Row

TABLES, MAPPINGS, PROCEDURES, SCENARIOS = 20_000, 5_000, 3_000, 10_000

MAX_LOADS_PER_PROCEDURE = 20
"""With this, scale 1 has about two million flows."""

_LAYERS = ("SRC", "STG", "ODS", "DWH", "MART")
_HUBS = ("CALENDAR", "CURRENCY", "BRANCH", "CUSTOMER")
_TABLES_PER_MODEL = 200
_SCENARIOS_PER_PLAN, _SCENARIOS_PER_WAVE = 100, 10
_FOLDERS = {"Model": "mappings", "Mapping": "mappings", "Trt": "code", "Scen": "code", "LoadPlan": "code"}
_SUBJECTS = ("ACCOUNT", "LOAN", "CARD", "PAYMENT", "TRADE", "LIMIT", "RATING", "FEE", "LEDGER", "DEPOSIT")
_MEASURES = ("AMOUNT", "BALANCE", "RATE", "CODE", "STATUS", "SCORE", "COUNT", "TERM")
_COLUMN_NAMES = [f"{subject}_{measure}_{n}" for n in range(1, 6) for subject in _SUBJECTS for measure in _MEASURES]
_EXPRESSIONS = (
    *["{a}"] * 6,
    "NVL({a}, {n})",
    "ROUND({a} * {b} / {n}, 2)",
    "CASE WHEN {a} > {n} THEN {b} ELSE 0 END",
    "DECODE({a}, {n}, {b}, {a})",
    "GREATEST({a}, {b}) + {n}",
)


class Load(NamedTuple):
    """The loading of one table."""

    target: Datastore
    sources: dict[str, Datastore]
    columns: dict[str, str]
    condition: str


def generate(scale: float, edited: float = 0) -> Iterator[tuple[str, Row, bool]]:
    """Each top-level object, after its folder, and whether it is in the share `edited` that was changed."""
    estate = Estate(project="BANK")
    layers, hubs = _tables(estate, max(round(TABLES * scale), 10 * len(_LAYERS)))
    tables = [table for layer in layers for table in layer]
    widened = Random("edits").sample(tables, round(len(tables) * edited))
    for table in widened:
        del table.columns[table.column("ADDED NUMBER(18,2)").name]  # No job knows of it yet.
    for top in estate.drain():
        yield _FOLDERS.get(top.kind, "common"), top, any(table.model is top for table in widened)

    mappings, jobs = round(MAPPINGS * scale), round((MAPPINGS + PROCEDURES) * scale)
    second_versions = round(SCENARIOS * scale) - jobs
    edits = set(Random("edits").sample(range(jobs), round(jobs * edited)))
    order = Random("kinds").sample(range(jobs), jobs)
    unplanned: list[str] = []
    for number, rank in enumerate(order):
        random = Random(number)
        count = 1 if rank < mappings else random.randint(1, MAX_LOADS_PER_PROCEDURE)
        loads = [_load(random, layers, hubs, number, jobs, shift) for shift in range(count)]
        if number in edits:
            loads[0] = loads[0]._replace(condition=f"{loads[0].condition} AND S0.ID > 0")
        estate.folder(f"Area {number // 50}")
        design = _mapping(estate, loads[0], number) if rank < mappings else _procedure(estate, loads, number, random)
        if number % 4 == 0 and second_versions > 0:
            second_versions -= 1
            _age(estate.scenario(design, "001"), number)
        unplanned.append(estate.scenario(design, "002").name)
        if len(unplanned) == _SCENARIOS_PER_PLAN or number + 1 == jobs:
            _load_plan(estate, f"NIGHT_{number // _SCENARIOS_PER_PLAN}", unplanned)
            unplanned = []
        for top in estate.drain():
            changed = number in edits and top.kind in ("Mapping", "Trt", "Scen")
            yield _FOLDERS.get(top.kind, "common"), top, changed


def _age(scenario: Row, number: int) -> None:
    """An earlier version had another condition."""
    for row in scenario.children:
        for field in ("DefTxt", "ColTxt"):
            if isinstance(code := row.fields.get(field), str):
                row.fields[field] = code.replace(f" > {number}", f" >= {number}")


def _load_plan(estate: Estate, name: str, scenarios: list[str]) -> None:
    plan = estate.load_plan(name)
    for start in range(0, len(scenarios), _SCENARIOS_PER_WAVE):
        plan.root.parallel(*scenarios[start : start + _SCENARIOS_PER_WAVE], name=f"Wave {start}")
    schedule(plan)


def _tables(estate: Estate, count: int) -> tuple[list[list[Datastore]], list[Datastore]]:
    random = Random("tables")
    warehouse = estate.server("WAREHOUSE", user="ETL")

    def columns(width: int) -> str:
        return ", ".join(["ID NUMBER(12)", *(f"{name} NUMBER(18,2)" for name in random.sample(_COLUMN_NAMES, width))])

    hubs = [estate.schema("REF", server=warehouse).table(name, columns(8), key="ID") for name in _HUBS]
    layers = []
    for layer in _LAYERS:
        tables = []
        for number in range((count - len(hubs)) // len(_LAYERS)):
            server = "CORE_BANKING" if layer == "SRC" else warehouse
            model = estate.schema(f"{layer}_{number // _TABLES_PER_MODEL}", server=server)
            width = random.randint(120, 300) if random.random() < 0.01 else random.randint(4, 16)
            tables.append(model.table(f"{random.choice(_SUBJECTS)}_{layer}_{number}", columns(width), key="ID"))
        layers.append(tables)
    return layers, hubs


def _load(
    random: Random, layers: list[list[Datastore]], hubs: list[Datastore], number: int, jobs: int, shift: int
) -> Load:
    loaded_layers = len(layers) - 1
    level = 1 + number * loaded_layers // jobs
    # Loaded tables are evenly spaced, and most sources are among them, so that chains run through every layer.
    spacing = max(len(layers[0]) * loaded_layers // jobs, 1)
    position = number % -(-jobs // loaded_layers) * spacing + shift
    source_level = level + 1 if 1 < level < loaded_layers and random.random() < 0.05 else level - 1

    below = layers[source_level]
    offsets = [0, *random.sample([-2 * spacing, -spacing, 1, spacing, 2 * spacing], random.randint(0, 2))]
    tables = [below[(position + offset) % len(below)] for offset in offsets]
    if random.random() < 0.6:
        tables.append(random.choices(hubs, weights=(8, 4, 2, 1))[0])
    sources = {f"S{index}": table for index, table in enumerate(tables)}
    available = [f"{alias}.{name}" for alias, table in sources.items() for name in table.columns if name != "ID"]

    def expression() -> str:
        a, b = random.sample(available, 2)
        return random.choice(_EXPRESSIONS).format(a=a, b=b, n=random.randint(1, 9999))

    target = layers[level][position % len(layers[level])]
    columns = {name: "S0.ID" if name == "ID" else expression() for name in target.columns}
    return Load(target, sources, columns, f"{random.choice(available)} > {number}")


def _mapping(estate: Estate, load: Load, number: int) -> OdiMapping:
    mapping = estate.mapping(f"Load {load.target.name} {number}")
    rows, *others = (mapping.source(table, alias) for alias, table in load.sources.items())
    for other in others:
        combine = mapping.lookup if load.sources[other.name].name in _HUBS else mapping.join
        rows = combine(rows, other, f"S0.ID = {other.name}.ID")
    rows = mapping.filter(rows, load.condition)
    computed = {name: text for name, text in load.columns.items() if " " in text}
    if computed:
        rows = mapping.expression(rows, computed, "CALC")
    mapping.target(load.target, rows, {**load.columns, **{name: f"CALC.{name}" for name in computed}})
    if number % 3:
        mapping.design(options={"TRUNCATE_TARGET_TABLE": True})
    else:
        mapping.design(ikm="IKM Oracle Incremental Update")
    return mapping


def _procedure(estate: Estate, loads: list[Load], number: int, random: Random) -> Procedure:
    procedure = estate.procedure(f"Refresh {loads[0].target.name} {number}")
    for position, load in enumerate(loads):
        _add_tasks(procedure, load, number * MAX_LOADS_PER_PROCEDURE + position, random)
    return procedure


def _add_tasks(procedure: Procedure, load: Load, number: int, random: Random) -> None:
    on, target = load.target.model.logical_schema, _name(load.target)
    first = load.sources["S0"].model
    if first.server != load.target.model.server:
        local = {alias: table for alias, table in load.sources.items() if table.model.server == first.server}
        hub_aliases = tuple(f"{alias}." for alias in load.sources if alias not in local)
        columns = {name: text for name, text in load.columns.items() if not any(a in text for a in hub_aliases)}
        condition = " AND ".join(part for part in load.condition.split(" AND ") if not part.startswith(hub_aliases))
        remote = Load(load.target, local, columns, condition or f"S0.ID > {number}")
        insert = f"insert into {target} ({', '.join(columns)})\nvalues ({', '.join(f':{name}' for name in columns)})"
        procedure.task(f"truncate table {target}", on)
        procedure.task(insert, on, source=_select(remote), source_on=first.logical_schema)
    else:
        for statement in random.choice(_STYLES)(load, number):
            procedure.task(statement, on, ignore_errors=statement.startswith("drop"))
    last = list(load.columns)[-1]
    procedure.task(f"update {target} set {last} = 0 where {last} < -{number}", on).task("commit", on)


def _name(table: Datastore) -> str:
    return f'<%=odiRef.getObjectName("L", "{table.name}", "{table.model.logical_schema}", "D")%>'


def _select(load: Load) -> str:
    first, *others = load.sources
    joins = "".join(f"\njoin {_name(load.sources[alias])} {alias} on {alias}.ID = {first}.ID" for alias in others)
    columns = ",\n  ".join(f"{text} as {name}" for name, text in load.columns.items())
    return f"select {columns}\nfrom {_name(load.sources[first])} {first}{joins}\nwhere {load.condition}"


def _reload(load: Load, number: int) -> list[str]:
    target, columns = _name(load.target), ", ".join(load.columns)
    query = f"with batch_{number} as (\n{_select(load)}\n)\nselect {columns} from batch_{number}"
    return [f"truncate table {target}", f"insert into {target} ({columns})\n{query}"]


def _merge(load: Load, number: int) -> list[str]:
    updates = ", ".join(f"t.{name} = n{number}.{name}" for name in load.columns if name != "ID")
    values = ", ".join(f"n{number}.{name}" for name in load.columns)
    return [
        f"merge into {_name(load.target)} t\nusing ({_select(load)}) n{number}\non (t.ID = n{number}.ID)\n"
        f"when matched then update set {updates}\n"
        f"when not matched then insert ({', '.join(load.columns)}) values ({values})"
    ]


def _cursor_loop(load: Load, number: int) -> list[str]:
    values = ", ".join(f"r.{name}" for name in load.columns)
    return [
        f"declare\n  cursor c{number} is {_select(load)};\nbegin\n  for r in c{number} loop\n"
        f"    insert into {_name(load.target)} ({', '.join(load.columns)}) values ({values});\n  end loop;\nend;"
    ]


def _through_scratch_table(load: Load, number: int) -> list[str]:
    scratch, columns = f"TMP_{number}", ", ".join(load.columns)
    return [
        f"create table {scratch} as\n{_select(load)}",
        f"delete from {_name(load.target)} where ID in (select ID from {scratch})",
        f"insert into {_name(load.target)} ({columns})\nselect {columns} from {scratch}",
        f"drop table {scratch}",
    ]


_STYLES: tuple[Callable[[Load, int], list[str]], ...] = (_reload, _merge, _cursor_loop, _through_scratch_table)


def write(out: Path, scale: float, *, smart: bool = False, edited: float = 0) -> None:
    """With `edited`, only the changed files are written, over those of an earlier call with the same scale."""
    objects = generate(scale, edited)
    if smart:
        write_smart_export(out / "bank.xml", (top for _, top, _ in objects))
        return
    for folder, top, changed in objects:
        if changed or not edited:
            write_files(out / folder, [top])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=0.1, help="1 is 5,000 mappings (default: %(default)s)")
    parser.add_argument("--smart", action="store_true", help="write one Smart Export")
    parser.add_argument("--edit", type=float, default=0, metavar="SHARE", help="change this share of jobs and tables")
    arguments = parser.parse_args()
    write(arguments.out, arguments.scale, smart=arguments.smart, edited=arguments.edit)


if __name__ == "__main__":
    main()
