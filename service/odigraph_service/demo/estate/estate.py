"""The entry point of the builder."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from pathlib import Path

from odigraph_service.demo.estate import projects
from odigraph_service.demo.estate.interfaces import Interface
from odigraph_service.demo.estate.load_plans import LoadPlan
from odigraph_service.demo.estate.mappings import OdiMapping
from odigraph_service.demo.estate.models import DatastoreRow, Model
from odigraph_service.demo.estate.packages import PackageRow, Runnable
from odigraph_service.demo.estate.procedures import Options, Procedure
from odigraph_service.demo.estate.projects import Project, VariableRow
from odigraph_service.demo.estate.rows import RepositoryState, Row, Value
from odigraph_service.demo.estate.scenarios import Origin, Scenario
from odigraph_service.demo.estate.topology import ContextRow, ServerRow
from odigraph_service.demo.estate.writer import write_files, write_smart_export

_KM_TYPES = {"IKM": "KI", "LKM": "KL", "CKM": "KC", "RKM": "KR", "JKM": "KJ", "SKM": "KS"}
_PARTS = {
    **dict.fromkeys(("Techno", "Connect", "Lschema", "Context", "Agent", "Lagent"), "topology"),
    **dict.fromkeys(("Scen", "LoadPlan"), "scenarios"),
    **dict.fromkeys(("Session", "LpInst"), "logs"),
    "Model": "models",
}


class Estate:
    """An ODI repository of release 10, 11 or 12. Whatever is named and not yet there is made on the way.

    `offset` shifts its numeric ids, `seed` changes its global ids, and `changed` dates its objects.
    """

    def __init__(
        self,
        version: int = 12,
        *,
        project: str = "DW",
        context: str = "GLOBAL",
        seed: int = 0,
        offset: int = 0,
        changed: datetime = datetime(2024, 1, 15, 9, 30),
    ) -> None:
        self.ledger = RepositoryState(version, seed, offset, changed)
        self.default_context = ContextRow(self.ledger, context, default=True)
        self.models: dict[str, Model] = {}
        self._projects: dict[str, Project] = {}
        self._project_code, self._folder_path = project, "Loads"

    def context(self, code: str) -> ContextRow:
        known = self.ledger.named.get(("Context", code))
        return known if isinstance(known, ContextRow) else ContextRow(self.ledger, code, default=False)

    def server(
        self,
        name: str,
        technology: str = "ORACLE",
        *,
        url: str | None = None,
        user: str | None = None,
        link: str | None = None,
    ) -> ServerRow:
        known = self.ledger.named.get(("Connect", name))
        return known if isinstance(known, ServerRow) else ServerRow(self.ledger, name, technology, url, user, link)

    def schema(
        self, name: str, physical: str | None = None, *, server: ServerRow | str = "DB", work: str | None = None
    ) -> Model:
        """A logical schema, its physical schema in the default context, and its model, which is returned."""
        if name not in self.models:
            server = self.server(server) if isinstance(server, str) else server
            self.default_context.map(name, server.schema(physical or name, work=work))
            self.models[name] = Model(self.ledger, name, name, server.technology.name, server.name)
        return self.models[name]

    def files(self, name: str, directory: str) -> Model:
        return self.schema(name, directory, server=self.server("FILE_SERVER", "FILE"))

    def table(self, name: str, columns: str, *, key: str = "") -> DatastoreRow:
        """`name` is LOGICAL_SCHEMA.TABLE."""
        schema, _, table = name.partition(".")
        return self.schema(schema).table(table, columns, key=key)

    def project(self, code: str | None = None) -> Project:
        """The project that new objects go to. A code switches to another."""
        code = self._project_code = code or self._project_code
        if code not in self._projects:
            self._projects[code] = Project(self.ledger, code)
        return self._projects[code]

    def folder(self, path: str | None = None) -> Row:
        """The folder that new jobs go to. A path such as "Loads/Daily" switches to another."""
        self._folder_path = path or self._folder_path
        return self.project().folder(self._folder_path)

    def variable(
        self,
        name: str,
        default: str | int | None = None,
        *,
        query: str | None = None,
        on: str | None = None,
        is_global: bool = False,
    ) -> VariableRow:
        return VariableRow(self.ledger if is_global else self.project(), name, default, query, on)

    def sequence(self, name: str, *, on: str | None = None, native: str | None = None, is_global: bool = False) -> Row:
        """With `on`, a native sequence of that logical schema."""
        return projects.sequence(self.ledger if is_global else self.project(), name, on, native)

    def function(self, syntax: str, body: str | Mapping[str, str], *, is_global: bool = False) -> Row:
        """`body` is for Oracle, or gives one for each technology."""
        bodies = {"ORACLE": body} if isinstance(body, str) else body
        return projects.function(self.ledger if is_global else self.project(), syntax, bodies)

    def km(self, name: str, options: Options | None = None, description: str | None = None) -> Procedure:
        """The name starts with the type, as in "IKM Oracle Insert"."""
        return Procedure(self.project(), name, _KM_TYPES[name[:3]], options or {}).text("ITxtTrtTxt", description)

    def procedure(self, name: str, *commands: str, on: str | None = None, options: Options | None = None) -> Procedure:
        procedure = Procedure(self.folder(), name, "U", options or {})
        for command in commands:
            procedure.task(command, on)
        return procedure

    def mapping(self, name: str, *, reusable: bool = False, is_global: bool = False) -> OdiMapping:
        return OdiMapping(self.ledger if is_global else self.folder(), name, reusable)

    def interface(
        self, name: str, target: DatastoreRow | str, columns: str = "", *, on: str | None = None
    ) -> Interface:
        """A target given by name is temporary, with these columns, in the logical schema `on`."""
        return Interface(self.folder(), name, target, columns, on)

    def package(self, name: str, *steps: Runnable) -> PackageRow:
        package = PackageRow(self.folder(), name)
        for step in steps:
            package.step(step)
        return package

    def scenario(self, origin: Origin | str, version: str = "001", *, name: str | None = None) -> Scenario:
        """Generated from a design as it is now or, given only a name, empty."""
        if isinstance(origin, str):
            return Scenario(self.ledger, origin, version)
        scenario = Scenario(self.ledger, name or re.sub(r"\W", "_", origin.name.upper()), version)
        scenario.generate(origin)
        return scenario

    def load_plan(self, name: str, *scenarios: Scenario | str) -> LoadPlan:
        plan = LoadPlan(self.ledger, name)
        for scenario in scenarios:
            plan.root.run(scenario)
        return plan

    def add(self, kind: str, /, **fields: Value) -> Row:
        """Any top-level row, of class Snp<kind>."""
        return Row(self.ledger, kind).set(**fields)

    def write(self, path: Path, *, without: Collection[str] = ()) -> Path:
        """One Smart Export if the path ends in .xml, else a folder with a file for each object.

        `without` leaves out any of "topology", "models", "designs", "scenarios" and "logs".
        """
        objects = [top for top in self.ledger.objects if _PARTS.get(top.kind, "designs") not in without]
        if path.suffix == ".xml":
            return write_smart_export(path, objects, self.ledger.version)
        return write_files(path, objects)

    def drain(self) -> Iterator[Row]:
        """The objects made since the last call, which the estate then forgets: for those too large to hold."""
        objects, self.ledger.objects = self.ledger.objects, []
        return iter(objects)
