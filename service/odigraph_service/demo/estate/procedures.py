"""Procedures and knowledge modules, which ODI stores alike."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from odigraph_service.demo.estate.rows import Row, Value
from odigraph_service.demo.estate.topology import technology_of

Options = Mapping[str, str | bool]


class ProcedureTask(NamedTuple):
    """A command on the target, with an optional command on the source. `on` names a logical schema."""

    name: str
    code: str | None
    on: str | None = None
    technology: str | None = None
    context: str | None = None
    source: str | None = None
    source_on: str | None = None
    source_technology: str | None = None
    source_context: str | None = None
    ignore_errors: bool = False
    encrypted: bool = False
    when: str | None = None
    """The option that turns it on."""

    def shared_fields(self) -> dict[str, Value]:
        """The fields that a procedure's line and a scenario's task name alike."""
        return {
            "DefLschemaName": self.on,
            "DefContextCode": self.context,
            "ColLschemaName": self.source_on,
            "ColContextCode": self.source_context,
            "IndErr": self.ignore_errors,
        }


class TaskList(Row):
    """A row that holds tasks."""

    def task(
        self,
        code: str | None,
        on: str | None = None,
        *,
        name: str | None = None,
        technology: str | None = None,
        context: str | None = None,
        source: str | None = None,
        source_on: str | None = None,
        source_technology: str | None = None,
        source_context: str | None = None,
        ignore_errors: bool = False,
        encrypted: bool = False,
        when: str | None = None,
    ) -> Self:
        """Adds a task. Its technologies default to those of its logical schemas, or else to Oracle."""
        self.append(
            ProcedureTask(
                name or f"Task {sum(child.kind in ('LineTrt', 'ScenTask') for child in self.children) + 1}",
                code,
                on,
                technology or technology_of(self.ledger, on),
                context,
                source,
                source_on,
                source_technology or (technology_of(self.ledger, source_on) if source else None),
                source_context,
                ignore_errors,
                encrypted,
                when,
            )
        )
        return self

    def append(self, task: ProcedureTask) -> None:
        raise NotImplementedError


class Procedure(TaskList):
    def __init__(self, owner: Row, name: str, trt_type: str, options: Options) -> None:
        super().__init__(owner, "Trt", name, top_level=True)
        self.set(TrtName=name, TrtType=trt_type, IProject=owner.ancestry()[0])
        self.tasks: list[ProcedureTask] = []
        self.defaults = options
        self.options = {
            option: self.add("UserExit", option, UeName=option, UeType="C" if isinstance(value, bool) else "V").set(
                ShortValue=value, Position=position
            )
            for position, (option, value) in enumerate(options.items())
        }

    def append(self, task: ProcedureTask) -> None:
        self.tasks.append(task)
        order = 10 * len(self.tasks)
        line = self.add("LineTrt", SqlName=task.name, OrdTrt=order, AlwaysExe=not task.when, **task.shared_fields())
        line.set(DefTechno=task.technology, ColTechno=task.source_technology)
        line.text("DefITxt", task.code, encrypted=task.encrypted)
        line.text("ColITxt", task.source, encrypted=task.encrypted)
        if task.when:
            line.add("LineTrtUe", ITrt=self, OrdTrt=order, IUserExit=self.options[task.when])

    def use(self, user: Row, options: Options) -> None:
        """Records the option values that a package step or an interface gives."""
        for option, value in options.items():
            used = user.add("UeUsed", IUserExit=self.options[option], IInstance=user, ShortValue=value)
            used.set(FkType=f"SNP_{user.kind.upper()}")
