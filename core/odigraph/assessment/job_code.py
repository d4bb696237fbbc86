"""What `drift` needs of one job's code. It is worked out once, however many scenarios hold a copy of the job."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from functools import cached_property

from odigraph import ids
from odigraph.assessment.code import expressions_of
from odigraph.assessment.jobs import actions_of
from odigraph.assessment.terms import is_comparable, terms_of
from odigraph.iterables import grouped
from odigraph.logic.storage import loads_of
from odigraph.model import AccessEdge, Flow, Kind, StepNode
from odigraph.programs import Program

_Access = tuple[str | None, str]
"""A step with a dataset that it reads or writes."""


class JobCode:
    def __init__(self, program: Program, flows: Sequence[Flow]) -> None:
        self.program = program
        self.flows = flows

    @cached_property
    def datasets(self) -> set[str]:
        return {dataset for _, dataset in _accesses(self.program)}

    @cached_property
    def functions(self) -> set[str]:
        """The names of the user functions that the job uses, in upper case."""
        used = (action.target for action in actions_of(self.program))
        return {ids.parts(each)[-1].upper() for each in used if ids.kind_of(each) is Kind.FUNCTION}

    @cached_property
    def terms(self) -> dict[str, list[str]]:
        """By step, the constants, functions and operators that a scenario of the job must have."""
        by_step = grouped(self.flows, lambda flow: flow.step)
        steps = filter(is_comparable, self.program.steps.values())
        return {step.id: terms_of(step, _flowing_lines(step, by_step[step.id])) for step in steps}

    def flows_in(self, scenario: "JobCode") -> Iterable[Flow]:
        """Other callers, or its defaults, give a design other tables. The variants nearest to the scenario count."""
        return self._variants.nearest_flows(scenario.datasets) if self.program.job.variants else self.flows

    @cached_property
    def _variants(self) -> "_VariantIndex":
        return _VariantIndex(self.program, self.flows)


class _VariantIndex:
    """Finds a generic job's variants by the tables that set them apart, without a look at each variant.

    A logging Procedure that 1,000 packages call, each with its own table's name, has 1,000 variants.
    """

    def __init__(self, program: Program, flows: Iterable[Flow]) -> None:
        self._accesses = [_accesses(variant) for variant in program.variants]
        datasets = [{dataset for _, dataset in own} for own in self._accesses]
        shared = set.intersection(*datasets)
        self._sizes = [len(own - shared) for own in datasets]
        self._by_size = grouped(range(len(datasets)), self._sizes.__getitem__)
        self._by_dataset = defaultdict(list)
        for number, own in enumerate(datasets):
            for dataset in own - shared:
                self._by_dataset[dataset].append(number)
        optional = _accesses(program) - set.intersection(*self._accesses)
        self._flows: defaultdict[_Access | None, list[tuple[Flow, set[_Access]]]] = defaultdict(list)
        """Each flow with the optional accesses that it needs, under one of those."""
        for flow in flows:
            needs = optional & {(flow.step, ids.dataset_of(end)) for end in (flow.source, flow.target)}
            self._flows[next(iter(needs), None)].append((flow, needs))

    def nearest_flows(self, used: Set[str]) -> list[Flow]:
        """The flows of the variants that have the fewest tables outside `used`."""
        inside = Counter(number for dataset in used for number in self._by_dataset.get(dataset, ()))
        outside = {number: self._sizes[number] - count for number, count in inside.items()}
        fewest = min([*outside.values(), *self._by_size])
        nearest = [*(number for number, count in outside.items() if count == fewest), *self._by_size.get(fewest, ())]
        accesses = {access for number in nearest for access in self._accesses[number]}
        return [flow for key in (None, *accesses) for flow, needs in self._flows.get(key, ()) if needs <= accesses]


def _accesses(program: Program) -> set[_Access]:
    return {(action.step, action.target) for action in actions_of(program) if isinstance(action, AccessEdge)}


def _flowing_lines(step: StepNode, flows: Iterable[Flow]) -> set[int | None]:
    """The lines of a mapping's step that lead to its target. SQL counts whole, so its loads are not unpacked."""
    if not expressions_of(step):
        return set()
    return {flow.line for flow in flows} | {rule.line for load in loads_of(step) for rule in load.rules}
