"""Scenarios: written task by task, or generated from a design as it stands at that moment."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import quoteattr

from odigraph_service.demo.estate.generated_sql import load_tasks
from odigraph_service.demo.estate.interfaces import Interface
from odigraph_service.demo.estate.mappings import OdiMapping
from odigraph_service.demo.estate.packages import PackageRow, Runnable
from odigraph_service.demo.estate.procedures import Options, Procedure, ProcedureTask, TaskList
from odigraph_service.demo.estate.projects import VariableRow, qualified_name
from odigraph_service.demo.estate.queries import LoadQuery, interface_query, mapping_query
from odigraph_service.demo.estate.rows import RepositoryState, Row
from odigraph_service.demo.estate.topology import technology_of

Origin = OdiMapping | Interface | Procedure | VariableRow | PackageRow

_ORIGIN_FIELDS = {"Mapping": "IMapping", "Pop": "IPop", "Trt": "ITrt", "Var": "IVar", "Package": "IPackage"}
_STEP_TYPES = {"Mapping": "M", "Pop": "F", "Trt": "T", "Var": "V"}
_TASK_TYPES = {"M": "J", "F": "J", "V": "V"}
_CHANNELS = {"SUNOPSIS_API": "S", "OPERATING_SYSTEM": "O", "JYTHON": "B", "GROOVY": "B", "BEANSHELL": "B"}
_OPTION = re.compile(r'<%=\s*(?:odi|snp)Ref\.get(?:Option|UserExit)\s*\(\s*"(\w+)"\s*\)\s*%>')
_VARIABLE = re.compile(r"[#:](?:\w+\.)?(\w+)")
_PIECE = 250


class Scenario(TaskList):
    """A scenario. `task` adds to the latest step."""

    def __init__(self, ledger: RepositoryState, name: str, version: str) -> None:
        super().__init__(ledger, "Scen", f"{name}.{version}")
        self.name = name
        self.version = version
        self.set(ScenName=name, ScenVersion=version)
        self.steps: list[Row] = []
        self._task_count = 0
        self._declared: set[Row] = set()

    def start(self, arguments: str = "") -> str:
        """The tool call that runs it."""
        return f"OdiStartScen -SCEN_NAME={self.name} -SCEN_VERSION={self.version} {arguments}".strip()

    def step(self, name: str, step_type: str = "T") -> Row:
        """Adds a step that follows the success of the last one."""
        step = self.add("ScenStep", StepName=name, StepType=step_type, Nno=len(self.steps), OkExit=True, KoExit=True)
        if self.steps:
            self.steps[-1].set(OkNextStep=len(self.steps), OkExit=False)
        self.steps.append(step)
        return step

    def append(self, task: ProcedureTask) -> None:
        step = self.steps[-1] if self.steps else self.step(self.name)
        self._task_count += 1
        place = {"Nno": step.fields["Nno"], "ScenTaskNo": self._task_count}
        row = self.add("ScenTask", OrdTrt=10 * self._task_count, **place, **task.shared_fields())
        row.set(DefTechIntName=task.technology, ColTechIntName=task.source_technology, DefIndEnc=task.encrypted)
        row.set(TaskType=_TASK_TYPES.get(str(step.fields["StepType"]), "S"))
        row.set(ExeChannel=_CHANNELS.get(task.technology or "", "J"))
        if step.fields["StepType"] == "M":
            row.set(TaskName1=task.name, MapTaskType="EM")
        else:
            row.set(TaskName1="Procedure", TaskName2=step.fields["StepName"], TaskName3=task.name)
        if self.ledger.version > 10:
            row.set(DefTxt=task.code, ColTxt=task.source)
        else:
            for side, text in (("D", task.code or ""), ("C", task.source or "")):
                for order, start in enumerate(range(0, len(text), _PIECE)):
                    self.add("ScenTxt", OrdType=side, TxtOrd=order, Txt=text[start : start + _PIECE], **place)
        for name in _VARIABLE.findall(f"{task.code} {task.source}"):
            if variable := self.ledger.named.get(("Var", name)):
                self.declare(variable)

    def declare(self, variable: Row) -> None:
        if variable not in self._declared:
            self._declared.add(variable)
            defaults = {field: variable.fields.get(field) for field in ("VarDatatype", "DefV", "DefN", "IndStore")}
            self.add("VarScen", VarName=qualified_name(variable), **defaults)

    def generate(self, origin: Origin) -> None:
        self.fields[_ORIGIN_FIELDS[origin.kind]] = origin
        if not isinstance(origin, PackageRow):
            self.step(origin.name, _STEP_TYPES[origin.kind])
            self._compile(origin, {})
            return
        for step in origin.steps:
            row = self.step(str(step.fields["StepName"]), str(step.fields["StepType"]))
            row.set(VarOp=step.fields.get("VarOp"), VarValue=step.value, ContextCode=step.fields.get("ContextCode"))
            self._compile(step.subject, step.options)
        for step, row in zip(origin.steps, self.steps, strict=True):
            for path in ("Ok", "Ko"):
                following = step.fields[f"{path}NextStep"]
                row.fields[f"{path}NextStep"] = following.fields["Nno"] if isinstance(following, Row) else None
                row.fields[f"{path}Exit"] = following is None

    def _compile(self, subject: Runnable, options: Options) -> None:
        step = self.steps[-1]
        match subject:
            case OdiMapping():
                self._load(mapping_query(subject))
            case Interface():
                self._load(interface_query(subject))
            case Procedure():
                for task in _procedure_tasks(subject, {**subject.defaults, **options}):
                    self.append(task)
            case VariableRow():
                self.declare(subject)
                step.set(VarName=qualified_name(subject))
                if step.fields["StepType"] == "V":
                    on = subject.logical_schema
                    self.append(
                        ProcedureTask(subject.name, _deferred(subject.query, {}), on, technology_of(self.ledger, on))
                    )
            case str():
                technology = "OPERATING_SYSTEM" if step.fields["StepType"] == "OE" else "SUNOPSIS_API"
                self.append(ProcedureTask(str(step.fields["StepName"]), _deferred(subject, {}), technology=technology))

    def _load(self, query: LoadQuery) -> None:
        table = query.target
        step = self.steps[-1].set(LschemaName=table.model.logical_schema, ModCode=table.model.name)
        step.set(TableName=table.name, ResName=table.resource)
        if step.fields["StepType"] == "M":
            step.set(GenInfo=_generation_info(query))
        for task in load_tasks(query):
            self.append(task)


def _procedure_tasks(procedure: Procedure, options: Options) -> Iterator[ProcedureTask]:
    for task in procedure.tasks:
        if not task.when or options[task.when]:
            yield task._replace(code=_deferred(task.code, options), source=_deferred(task.source, options))


def _deferred(code: str | None, options: Options) -> str | None:
    """Generation fills in the options, and leaves names for the agent to resolve."""
    if code is None:
        return None
    values = {name: str(int(value)) if isinstance(value, bool) else value for name, value in options.items()}
    return _OPTION.sub(lambda match: values[match[1]], code).replace("<%", "<?").replace("%>", "?>")


def _generation_info(query: LoadQuery) -> str:
    values = {name: str(value).lower() if isinstance(value, bool) else value for name, value in query.options.items()}
    options = "".join(f'<option name={quoteattr(n)} value={quoteattr(v)} default="false"/>' for n, v in values.items())
    node = f'<node name={quoteattr(query.target.name)} type="IKM" km={quoteattr(query.ikm)}>'
    return f"<map-generation-info>{node}{options}</node></map-generation-info>"
