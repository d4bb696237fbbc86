"""Without its model, a design gives only a datastore's label. The design's scenarios have the table's real name."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence
from odigraph_loaders.lookups import Memo, Watched
from odigraph_loaders.repository.objects import Head, Repository, Row
from odigraph_loaders.sources.mappings.stores import ResolvedDatastore
from odigraph_loaders.trace import Gap

_CACHED_SCENARIOS = 50
_DESIGNS = (("SNP_POP", "I_POP"), ("SNP_MAPPING", "I_MAPPING"))
_OBJECT_NAME = re.compile(
    r'getObjectName\w*\(\s*"[LR]"\s*,\s*"(?P<name>[^"%][^"]*)"\s*,\s*"(?P<schema>[^"]*)"[^()]*\)\s*\?>'
    r"(?:\s+(?:as\s+)?(?P<alias>[\w$#]+))?",
    re.IGNORECASE,
)
"""Such as `<?=odiRef.getObjectName("L", "TB_ORDERS", "SALES", "D")?> ORD`."""


class _ScenarioTable(NamedTuple):
    """A table as one step of a scenario names it."""

    step: str
    schema: str
    resource: str
    alias: str | None = None
    label: str | None = None
    """A step gives both names of its target."""


class ScenarioNames:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._scenarios: Watched[str, list[tuple[Head, str | None]]] = Watched()
        """By design, each scenario that holds its code. A package's comes with the name of the step that does."""
        self._tables: Memo[str, list[_ScenarioTable]] = Memo(_CACHED_SCENARIOS)
        steps: dict[str, list[tuple[Head, str | None]]] = {}
        for scenario in repository.heads("SNP_SCEN"):
            designs: list[tuple[Head, str | None]] = [
                (design, None) for design in self._designs(scenario, scenario.row)
            ]
            if package := repository.follow(scenario, "SNP_PACKAGE", scenario.row.get("I_PACKAGE")):
                if package.id not in steps:
                    rows = repository.load(package).rows("SNP_STEP")
                    steps[package.id] = [
                        (each, row.get("STEP_NAME")) for row in rows for each in self._designs(package, row)
                    ]
                designs += steps[package.id]
            for design, step in designs:
                self._scenarios.setdefault(design.id, []).append((scenario, step))

    def store(
        self, design: Head, label: str, alias: str | None, schema: str, named: Callable[[str], ResolvedDatastore]
    ) -> ResolvedDatastore:
        """`named` finds the store of a resource name in the logical schema. A name that is not certain is a gap."""
        names = self._resources(design, label, alias, schema)
        stores = [named(name) for name in names or [label]]
        store = stores[0]
        if len(names) == 1:
            return store
        datastore = f"{store.model}.{label}" if store.model else label
        taken = " or ".join(names or [label])
        detail = f"The datastore {datastore} was not harvested, so its table is taken to be {taken}"
        return store._replace(
            tables=tuple((table, Confidence.INFERRED) for each in stores for table, _ in each.tables),
            gaps=(*store.gaps, Gap(Reason.MISSING_OBJECT, detail, subject=store.model and f"model {store.model}")),
        )

    def _resources(self, design: Head, label: str, alias: str | None, schema: str) -> list[str]:
        """Finds resources by the surest evidence: the label itself, then the alias, then a table of that very name."""
        tables = [
            table
            for scenario, step in self._scenarios.get(design.id, ())
            for table in self._named_in(scenario)
            if step in (None, table.step)
        ]
        in_schema = [table for table in tables if table.schema.upper() == schema.upper()]
        evidence = (
            [table for table in in_schema if table.label == label],
            [table for table in in_schema if alias and (table.alias or "").upper() == alias.upper()],
            [table for table in in_schema if table.resource.upper() == label.upper()],
        )
        return sorted({table.resource for table in next(filter(None, evidence), ())})

    def _named_in(self, scenario: Head) -> list[_ScenarioTable]:
        return self._tables.get(scenario.id, lambda: list(dict.fromkeys(self._read(scenario))))

    def _read(self, scenario: Head) -> Iterator[_ScenarioTable]:
        bundle = self._repository.load(scenario)
        steps = {row.get("NNO"): row.get("STEP_NAME", "") for row in bundle.rows("SNP_SCEN_STEP")}
        for row in bundle.rows("SNP_SCEN_STEP"):
            if "RES_NAME" in row:
                yield _ScenarioTable(
                    steps[row.get("NNO")], row.get("LSCHEMA_NAME", ""), row["RES_NAME"], label=row.get("TABLE_NAME")
                )
        for row in bundle.rows("SNP_SCEN_TASK"):
            for match in _OBJECT_NAME.finditer(f"{row.get('COL_TXT', '')};{row.get('DEF_TXT', '')}"):
                yield _ScenarioTable(steps.get(row.get("NNO"), ""), match["schema"], match["name"], match["alias"])

    def _designs(self, origin: Head, row: Row) -> Iterator[Head]:
        found = (self._repository.follow(origin, table, row[column]) for table, column in _DESIGNS if column in row)
        return filter(None, found)
