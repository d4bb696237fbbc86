"""Generates the ODI repository of a bank, at any scale, for the benchmarks.

    python -m benchmarks.estate OUT --scale 0.1                 a file for each object, in four folders
    python -m benchmarks.estate OUT --scale 0.1 --smart         OUT/bank.xml, one Smart Export
    python -m benchmarks.estate OUT --scale 0.1 --edit 0.01     changes the meaning of 1% of the jobs and tables in OUT

common/ holds the topology and variables, mappings/ the models and mappings, code/ the Procedures, packages, scenarios
and load plans, and database/ the stored PL/SQL.
Tables stand in layers. Each job reads a few neighbouring tables of the layer below, which makes diamonds, and often
a hub table. A few jobs write back to a lower layer, which makes cycles. Every load is logged by one shared Procedure,
one generic scenario archives a quarter of the targets, and a tenth of the Procedures call PL/SQL that calls PL/SQL.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from odigraph_service.demo.estate import Estate, schedule, write_files, write_smart_export
from odigraph_service.demo.estate.mappings import OdiMapping
from odigraph_service.demo.estate.models import DatastoreRow
from odigraph_service.demo.estate.procedures import Procedure
from odigraph_service.demo.estate.projects import VariableRow
from odigraph_service.demo.estate.rows import Row
from odigraph_service.demo.estate.scenarios import Scenario

TABLES, MAPPINGS, PROCEDURES, SCENARIOS = 20_000, 5_000, 3_000, 10_000
STORED_PACKAGES = 150

MAX_LOADS_PER_PROCEDURE = 20
"""With this, scale 1 has about two million flows."""

_LAYERS = ("SRC", "STG", "ODS", "DWH", "MART")
_HUBS = ("CALENDAR", "CURRENCY", "BRANCH", "CUSTOMER")
_TABLES_PER_MODEL = 200
_SCENARIOS_PER_PLAN, _SCENARIOS_PER_WAVE = 100, 10
_FOLDERS = {"Model": "mappings", "Mapping": "mappings"} | dict.fromkeys(("Trt", "Package", "Scen", "LoadPlan"), "code")
_ROUTINES_PER_PACKAGE = 10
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

    target: DatastoreRow
    sources: dict[str, DatastoreRow]
    columns: dict[str, str]
    condition: str


class Shared(NamedTuple):
    """What the jobs have in common."""

    batch: VariableRow
    logging: Procedure
    logging_scenario: Scenario
    archiving: Scenario


def generate(scale: float, edited: float = 0) -> Iterator[tuple[str, Row, bool]]:
    """Each top-level object, after its folder, and whether it is in the share `edited` that was changed."""
    estate = Estate(project="BANK")
    layers, hubs = _tables(estate, max(round(TABLES * scale), 10 * len(_LAYERS)))
    shared = _shared_objects(estate)
    tables = [table for layer in layers for table in layer]
    widened = Random("edits").sample(tables, round(len(tables) * edited))
    for table in widened:
        del table.columns[table.column("ADDED NUMBER(18,2)").name]  # No job knows of it yet.
    for top in estate.drain():
        yield _FOLDERS.get(top.kind, "common"), top, any(table.model is top for table in widened)

    mappings, jobs = round(MAPPINGS * scale), round((MAPPINGS + PROCEDURES) * scale)
    second_versions = round(SCENARIOS * scale) - jobs - jobs // _SCENARIOS_PER_WAVE
    edits = set(Random("edits").sample(range(jobs), round(jobs * edited)))
    order = Random("kinds").sample(range(jobs), jobs)
    unplanned: list[tuple[str, DatastoreRow]] = []
    for number, rank in enumerate(order):
        random = Random(number)
        count = 1 if rank < mappings else random.randint(1, MAX_LOADS_PER_PROCEDURE)
        loads = [_load(random, layers, hubs, number, jobs, shift) for shift in range(count)]
        if number in edits:
            loads[0] = loads[0]._replace(condition=f"{loads[0].condition} AND S0.ID > 0")
        estate.folder(f"Area {number // 50}")
        design = _mapping(estate, loads[0], number) if rank < mappings else _procedure(estate, loads, number, random)
        if isinstance(design, Procedure):
            design.task(shared.logging_scenario.start(), technology="SUNOPSIS_API")
            if rank % 10 == 0:
                design.task(f"begin CTL.CHECKS_{rank % _stored_packages(scale)}.CHECK_0; end;", "CTL")
        if number % 4 == 0 and second_versions > 0:
            second_versions -= 1
            _age(estate.scenario(design, "001"), number)
        unplanned.append((estate.scenario(design, "002").name, loads[0].target))
        if len(unplanned) == _SCENARIOS_PER_PLAN or number + 1 == jobs:
            _load_plan(estate, f"NIGHT_{number // _SCENARIOS_PER_PLAN}", unplanned, shared)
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


def _shared_objects(estate: Estate) -> Shared:
    control = estate.schema("CTL", server="WAREHOUSE")
    log = _name(control.table("LOAD_LOG", "ID NUMBER(12), BATCH NUMBER(12), LOGGED DATE", key="ID"))
    batch = estate.variable("BATCH", 0, query=f"select max(BATCH) + 1 from {log}", on="CTL")
    logging = estate.procedure(
        "Log a load", f"insert into {log} select max(ID) + 1, #BANK.BATCH, sysdate from {log}", on="CTL"
    )
    for name in ("SCHEMA_NAME", "TABLE_NAME"):
        estate.variable(name)
    copy = "insert into ARCHIVE.#BANK.TABLE_NAME (ID) select ID from #BANK.SCHEMA_NAME.#BANK.TABLE_NAME"
    archiving = estate.procedure("Archive a table", copy, on="CTL")
    return Shared(batch, logging, estate.scenario(logging), estate.scenario(archiving))


def _load_plan(estate: Estate, name: str, loads: list[tuple[str, DatastoreRow]], shared: Shared) -> None:
    """Each package starts a few loads in turn, and the plan runs its packages two at a time."""
    scenarios = []
    for start in range(0, len(loads), _SCENARIOS_PER_WAVE):
        package = estate.package(f"{name} part {start}", shared.batch)
        for position, (scenario, target) in enumerate(loads[start : start + _SCENARIOS_PER_WAVE], start):
            package.step(f"OdiStartScen -SCEN_NAME={scenario} -SCEN_VERSION=-1", scenario)
            package.step(shared.logging, f"Log {scenario}")
            if position % 4 == 0:
                values = f"-BANK.SCHEMA_NAME={target.model.logical_schema} -BANK.TABLE_NAME={target.name}"
                package.step(shared.archiving.start(values), f"Archive after {scenario}")
        scenarios.append(estate.scenario(package))
    plan = estate.load_plan(name)
    for start in range(0, len(scenarios), 2):
        plan.root.parallel(*scenarios[start : start + 2], name=f"Wave {start}")
    schedule(plan)


def _stored_packages(scale: float) -> int:
    return max(round(STORED_PACKAGES * scale), 1)


def _write_stored_code(folder: Path, scale: float) -> None:
    """Each routine notes a table's highest key and calls the next. The last calls into an earlier package."""
    layers, _ = _tables(Estate(), max(round(TABLES * scale), 10 * len(_LAYERS)))
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(_stored_packages(scale)):
        routines = []
        for position, table in enumerate(Random(number).sample(layers[-1], _ROUTINES_PER_PACKAGE // 2) * 2):
            is_last = position == _ROUTINES_PER_PACKAGE - 1
            callee = (
                f"CTL.CHECKS_{number // 2}.CHECK_{_ROUTINES_PER_PACKAGE // 2}" if is_last else f"CHECK_{position + 1}"
            )
            routines.append(
                f"procedure CHECK_{position} is\n  highest number;\nbegin\n"
                f"  select max(ID) into highest from {table.model.logical_schema}.{table.name};\n"
                f"  insert into CTL.CHECKED_{number} (ROUTINE, HIGHEST) values ({position}, highest);\n"
                f"  if highest > {position} then {callee}; end if;\nend;\n"
            )
        heads = "".join(f"procedure CHECK_{position};\n" for position in range(_ROUTINES_PER_PACKAGE))
        (folder / f"checks_{number}.sql").write_text(
            f"create or replace package CTL.CHECKS_{number} as\n{heads}end;\n/\n"
            f"create or replace package body CTL.CHECKS_{number} as\n{''.join(routines)}end;\n/\n"
        )


def _tables(estate: Estate, count: int) -> tuple[list[list[DatastoreRow]], list[DatastoreRow]]:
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
    random: Random, layers: list[list[DatastoreRow]], hubs: list[DatastoreRow], number: int, jobs: int, shift: int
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


def _name(table: DatastoreRow) -> str:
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
    if not edited:
        _write_stored_code(out / "database", scale)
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
