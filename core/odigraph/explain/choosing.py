"""Chooses which of a table's loads to show: those that run, and a design in place of a scenario that matches it."""

from collections.abc import Collection, Sequence

from odigraph import ids
from odigraph.assessment.terms import terms_of
from odigraph.explain.library import LoadLibrary, PlacedLoad
from odigraph.iterables import grouped
from odigraph.logic.form import LoadMode
from odigraph.model import Confidence, GeneratedFromEdge, Kind, RunEdge
from odigraph.queries.entities import entity
from odigraph.stores.protocol import Direction
from odigraph.withheld import unnumbered


class LoadChooser:
    def __init__(self, library: LoadLibrary) -> None:
        self._library = library
        self._designs: dict[str, set[str]] = {}
        self._chosen: dict[str, list[PlacedLoad]] = {}
        self.superseded: set[str] = set()
        """The ids of the scenario versions whose loads were passed over."""

    def loads_into(self, dataset: str, jobs: Collection[str] | None = None) -> list[PlacedLoad]:
        """A table's loads. With `jobs` it gives only theirs, even those of a superseded version."""
        nodes, every = self._library.nodes, self._library.loads_into(dataset)
        if jobs is not None:
            own = (each for each in every if each.job in jobs)
            return _shown([each for each in own if nodes.is_dormant(each.job) or not nodes.is_dormant(each.step)])
        if dataset not in self._chosen:
            self.superseded.update(each.job for each in every if each.job and nodes.is_dormant(each.job))
            by_job = grouped((each for each in every if not nodes.is_dormant(each.step or each.job)), lambda e: e.job)
            kept = [loads for job, loads in list(by_job.items()) if not (job and self._matches_design(job, by_job))]
            self._chosen[dataset] = _shown([each for loads in kept for each in loads])
        return self._chosen[dataset]

    def _matches_design(self, job: str, by_job: dict[str | None, list[PlacedLoad]]) -> bool:
        if ids.kind_of(job) is not Kind.SCENARIO:
            return False
        designed = [each for design in sorted(self._designs_of(job)) for each in by_job.get(design, ())]
        if not designed:
            return False
        label, own = entity(self._library.nodes[job]).label, by_job[job]
        is_typed = all(ids.kind_of(each.job or job) is Kind.PROCEDURE for each in designed)
        is_alike = self._texts(own) == self._texts(designed) if is_typed else self._has_terms(own, designed)
        if is_alike and _pairs(own) == _pairs(designed):
            for each in designed:
                each.scenarios.append(label)
            return True
        for each in own:
            each.notes.append(f"The scenario {label} differs from the design that it was generated from.")
        return False

    def _stages(self, loads: Sequence[PlacedLoad]) -> list[PlacedLoad]:
        return [stage for each in loads for stage in self._library.stages_of(each)]

    def _texts(self, loads: Sequence[PlacedLoad]) -> set[str]:
        stages = self._stages(loads)
        texts = [part.text for each in stages for part in each.load.formulas]
        texts += [rule.text for each in stages for rule in each.load.rules]
        return {" ".join(unnumbered(text).split()) for text in texts}

    def _has_terms(self, scenario: Sequence[PlacedLoad], designed: Sequence[PlacedLoad]) -> bool:
        """Whether the generated SQL has every constant, function and operator of the mappings or interfaces."""
        nodes = self._library.nodes
        built = {term for each in self._stages(scenario) if each.step for term in terms_of(nodes.step(each.step))}
        for each in designed:
            built |= {name.upper() for part in each.load.formulas for name in (part.routine or "").split(", ")}
            if each.step and not built.issuperset(terms_of(nodes.step(each.step), {r.line for r in each.load.rules})):
                return False
        return True

    def _designs_of(self, scenario: str) -> set[str]:
        """What it was generated from and, for a package, all that the package's steps run."""
        if scenario not in self._designs:
            snapshot = self._library.snapshot
            found = {edge.target for edge in snapshot.edges([scenario], Direction.OUT, GeneratedFromEdge)}
            packages = [design for design in found if ids.kind_of(design) is Kind.PACKAGE]
            found |= {edge.target for edge in snapshot.edges(packages, Direction.OUT, RunEdge)}
            self._designs[scenario] = {design for design in found if ids.kind_of(design) is not Kind.SCENARIO}
        return self._designs[scenario]


def _shown(loads: Sequence[PlacedLoad]) -> list[PlacedLoad]:
    """A DELETE of all rows is told as part of the load that follows it."""
    refilled = {each.job for each in loads if each.emptied_first}
    return [
        each
        for each in loads
        if not (each.load.mode is LoadMode.DELETE and not each.load.rules and each.job in refilled)
    ]


def _pairs(loads: Sequence[PlacedLoad]) -> set[tuple[str, str]]:
    """A KM reads the target to find what changed, which is no difference from the design."""
    by_step = {each.step: each.flows for each in loads}
    flows = (flow for own in by_step.values() for flow in own if flow.confidence is not Confidence.OBSERVED)
    return {(f.source, f.target) for f in flows if ids.dataset_of(f.source) != ids.dataset_of(f.target)}
