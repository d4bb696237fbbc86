"""Finds the objects that scenarios, load plans and tools refer to by name."""

from dataclasses import replace

from odigraph.gap_reasons import Reason
from odigraph.ids import node_id
from odigraph.model import Kind
from odigraph.names import version_order
from odigraph.wording import spoken
from odigraph_loaders.lookups import Watched
from odigraph_loaders.repository.naming import GLOBAL, UNKNOWN
from odigraph_loaders.repository.objects import Head, Repository
from odigraph_loaders.trace import Call, Gap, Trace
from odigraph_loaders.tracing.task import TaskTrace
from odigraph_loaders.tracing.variables.declarations import stand_in

_LATEST = "-1"
_ORIGINS = (
    (Kind.PACKAGE, "SNP_PACKAGE", "I_PACKAGE"),
    (Kind.MAPPING, "SNP_MAPPING", "I_MAPPING"),
    (Kind.INTERFACE, "SNP_POP", "I_POP"),
    (Kind.PROCEDURE, "SNP_TRT", "I_TRT"),
    (Kind.VARIABLE, "SNP_VAR", "I_VAR"),
)


def origin_of(scenario: Head, repository: Repository) -> tuple[Kind | None, Head | None]:
    """Returns the kind of design that the scenario was generated from, and that design if it was harvested."""
    for kind, table, column in _ORIGINS:
        if column in scenario.row:
            return kind, repository.follow(scenario, table, scenario.row[column])
    return None, None


def version_of(scenario: Head) -> str:
    return scenario.row.get("SCEN_VERSION", "").strip()


def called_id(scenario: Head) -> str:
    """Returns the id of the version's copy that calls are resolved to. The other copies get the same calls."""
    return scenario.rivals[0][0] if scenario.rivals else scenario.id


def is_rival(scenario: Head) -> bool:
    return called_id(scenario) != scenario.id


def qualified_name(head: Head) -> str:
    return f"{head.project or GLOBAL}.{head.name}".upper()


def missing_job(kind: str, name: str, version: str | None = None) -> str:
    """Returns the detail of the gap for a call that finds nothing."""
    which = f" version {version}" if version and version != _LATEST else ""
    return f"The {spoken(kind)} {name}{which} was not harvested"


class JobIndex:
    def __init__(self, repository: Repository) -> None:
        self._load_plans = Watched({head.name.strip().upper(): head for head in repository.heads("SNP_LOAD_PLAN")})
        self._versions: Watched[str, list[Head]] = Watched()
        for head in sorted(repository.heads("SNP_SCEN"), key=lambda head: version_order(version_of(head))):
            if not is_rival(head):
                self._versions.setdefault(head.name.strip().upper(), []).append(head)
        self._variables = Watched({qualified_name(head): head.id for head in repository.heads("SNP_VAR")})
        kms = (head for head in repository.heads("SNP_TRT") if head.row.get("TRT_TYPE", "U") != "U")
        self._kms = Watched({qualified_name(head): head.id for head in kms})

    def job(self, kind: str, name: str, version: str | None = None) -> Head | None:
        return self.load_plan(name) if kind == Kind.LOAD_PLAN else self.scenario(name, version)

    def load_plan(self, name: str) -> Head | None:
        return self._load_plans.get(name.strip().upper())

    def scenario(self, name: str, version: str | None = None) -> Head | None:
        """No version, or -1, means the highest."""
        versions = self._versions.get(name.strip().upper(), [])
        version = (version or "").strip().upper()
        if version in ("", _LATEST):
            return versions[-1] if versions else None
        return next((head for head in versions if version_of(head).upper() == version), None)

    def with_calls(self, task: TaskTrace) -> Trace:
        """Returns the target command's trace, with a call for each job that it starts, or a gap if that is missing."""
        calls, gaps = list(task.target.calls), list(task.target.gaps)
        for start in task.starts:
            if job := self.job(start.kind, start.name, start.version):
                calls.append(Call(job.id, start.line, False, not start.synchronous, start.after_accesses))
            else:
                gaps.append(Gap(Reason.MISSING_OBJECT, missing_job(start.kind, start.name, start.version), start.line))
        return replace(task.target, calls=list(dict.fromkeys(calls)), gaps=gaps)

    def is_latest(self, scenario: Head) -> bool:
        return self._versions[scenario.name.strip().upper()][-1].id == called_id(scenario)

    def variable(self, qualified: str) -> str:
        """Returns the node id of PROJECT.NAME, whether or not it was harvested."""
        return self._variables.get(self.design_name(qualified)) or stand_in(Kind.VARIABLE, qualified.upper())

    def design_name(self, variable: str) -> str:
        """A variable that was exported alone from 10g or 11g does not say which project it is in."""
        name = variable.upper()
        unplaced = f"{UNKNOWN}.{name.rpartition('.')[2]}"
        return unplaced if name not in self._variables and unplaced in self._variables else name

    def km(self, project: str, name: str) -> str:
        return self._kms.get(f"{project}.{name}".upper()) or node_id(Kind.KM, project, name)
