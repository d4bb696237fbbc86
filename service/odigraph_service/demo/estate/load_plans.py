"""Load plans: a tree of steps whose leaves run scenarios."""

from typing import Self

from odigraph_service.demo.estate.projects import VariableRow, qualified_name
from odigraph_service.demo.estate.rows import RepositoryState, Row
from odigraph_service.demo.estate.scenarios import Scenario


class PlanStep(Row):
    """Each method that adds a step adds it under this one, and returns it."""

    def __init__(self, plan: "LoadPlan", parent: "PlanStep | None", step_type: str, name: str) -> None:
        super().__init__(plan, "LpStep")
        self.plan = plan
        self.steps: list[PlanStep] = []
        self.set(LpStepName=name, LpStepType=step_type, ParILpStep=parent, IndEnabled=True, ExceptBehavior="R")
        self.set(StepOrder=len(parent.steps) if parent else 0)
        if parent:
            parent.steps.append(self)

    def run(self, scenario: Scenario | str, version: str | None = None) -> "PlanStep":
        """Version -1, the default for a scenario given by name, is the latest."""
        name, own_version = (scenario, "-1") if isinstance(scenario, str) else (scenario.name, scenario.version)
        return PlanStep(self.plan, self, "RS", name).set(ScenName=name, ScenVersion=version or own_version)

    def serial(self, *scenarios: Scenario | str, name: str = "Serial") -> "PlanStep":
        return self._group("SE", name, scenarios)

    def parallel(self, *scenarios: Scenario | str, name: str = "Parallel") -> "PlanStep":
        return self._group("PA", name, scenarios)

    def case(self, variable: VariableRow) -> "PlanStep":
        return self._group("CS", f"Case {variable.name}", ()).set(VarName=self.plan.declare(variable))

    def when(self, operator: str, value: str, *scenarios: Scenario | str) -> "PlanStep":
        return self._group("CW", f"When {operator} {value}", scenarios).set(VarOp=operator, VarValue=value)

    def otherwise(self, *scenarios: Scenario | str) -> "PlanStep":
        return self._group("CE", "Else", scenarios)

    def _group(self, step_type: str, name: str, scenarios: tuple[Scenario | str, ...]) -> "PlanStep":
        group = PlanStep(self.plan, self, step_type, name)
        for scenario in scenarios:
            group.run(scenario)
        return group

    def assign(self, variable: VariableRow, value: str | None = None) -> Self:
        """Overwrites a variable at this step or, with no value, refreshes it."""
        self.add(
            "LpStepVar",
            ILoadPlan=self.plan,
            VarName=self.plan.declare(variable),
            VarValue=value,
            IndRefresh=value is None,
        )
        return self

    def on_error(self, exception: "PlanStep", *, ignore: bool = False) -> Self:
        return self.set(ILpStepExcept=exception, ExceptBehavior="I" if ignore else "R")

    def disable(self) -> Self:
        return self.set(IndEnabled=False)


class LoadPlan(Row):
    def __init__(self, ledger: RepositoryState, name: str) -> None:
        super().__init__(ledger, "LoadPlan", name)
        self.set(LoadPlanName=name)
        self.root = PlanStep(self, None, "SE", "root_step")
        self._declared: set[str] = set()

    def exception(self, name: str, *scenarios: Scenario | str) -> PlanStep:
        step = PlanStep(self, None, "EX", name)
        for scenario in scenarios:
            step.run(scenario)
        return step

    def declare(self, variable: VariableRow) -> str:
        name = qualified_name(variable)
        if name not in self._declared:
            self._declared.add(name)
            row = self.add("LpVar", name, VarName=name, VarDatatype=variable.fields["VarDatatype"])
            row.set(RefreshSql=variable.query, LschemaName=variable.logical_schema)
        return name
