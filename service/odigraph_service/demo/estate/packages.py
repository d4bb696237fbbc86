"""Packages: steps joined by their paths on success and failure."""

from typing import Self

from odigraph_service.demo.estate.interfaces import Interface
from odigraph_service.demo.estate.mappings import OdiMapping
from odigraph_service.demo.estate.procedures import Options, Procedure
from odigraph_service.demo.estate.projects import VariableRow
from odigraph_service.demo.estate.rows import Row

Runnable = OdiMapping | Interface | Procedure | VariableRow | str
"""A variable is refreshed, and text is a call of an ODI tool."""


class PackageStepRow(Row):
    def __init__(self, package: "PackageRow", subject: Runnable, name: str, options: Options) -> None:
        super().__init__(package, "Step")
        self.subject = subject
        self.options = options
        self.value: str | None = None
        self.set(StepName=name, Nno=len(package.steps)).ok(None).ko(None)

    def ok(self, following: "PackageStepRow | None") -> Self:
        return self.set(OkNextStep=following, OkExit=following is None)

    def ko(self, following: "PackageStepRow | None") -> Self:
        return self.set(KoNextStep=following, KoExit=following is None)


class PackageRow(Row):
    def __init__(self, folder: Row, name: str) -> None:
        super().__init__(folder, "Package", name, top_level=True)
        self.set(PackName=name)
        self.steps: list[PackageStepRow] = []

    def step(
        self, subject: Runnable, name: str | None = None, *, options: Options | None = None, linked: bool = True
    ) -> PackageStepRow:
        """Adds a step that follows the success of the last one, unless `linked` is false."""
        step = PackageStepRow(
            self, subject, name or (subject.split()[0] if isinstance(subject, str) else subject.name), options or {}
        )
        match subject:
            case OdiMapping():
                step.set(StepType="M", IMapping=subject, IDeploySpec=subject.first_design())
            case Interface():
                step.set(StepType="F", IPop=subject)
            case Procedure():
                subject.use(step.set(StepType="T", ITrt=subject), step.options)
            case VariableRow():
                step.set(StepType="V", IVar=subject)
            case str():
                step.set(StepType="SE").text("ITxtAction", subject)
        if linked and self.steps:
            self.steps[-1].ok(step)
        self.steps.append(step)
        return step

    def os_command(self, command: str, name: str | None = None) -> PackageStepRow:
        return self.step(command, name).set(StepType="OE")

    def declare(self, variable: VariableRow) -> PackageStepRow:
        return self.step(variable).set(StepType="VD")

    def assign(self, variable: VariableRow, value: str) -> PackageStepRow:
        step = self.step(variable).set(StepType="VS", VarOp="=").text("ITxtVarValue", value)
        step.value = value
        return step

    def evaluate(self, variable: VariableRow, operator: str, value: str) -> PackageStepRow:
        """True takes the `ok` path, and false the `ko` path."""
        return self.assign(variable, value).set(StepType="VE", VarOp=operator)
