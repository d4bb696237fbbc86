"""Changed formulas, filters, joins and load modes, each with the tables, reports and owners downstream."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from odigraph import ids
from odigraph.diff.answer import Detail, LogicChange, Reach
from odigraph.diff.facts import sql_meaning
from odigraph.diff.matching import Keys, Matching
from odigraph.diff.other_logic import Succession, changed_code, changed_removals, changed_variables
from odigraph.diff.pairing import Pairing
from odigraph.diff.side import BATCH, ComparedGraph
from odigraph.iterables import batched, grouped
from odigraph.logic.form import Formula, Load, Rule
from odigraph.logic.storage import loads_of
from odigraph.model import Kind, Node, StepNode, WriteEdge
from odigraph.queries.entities import entity, owner_of
from odigraph.queries.lineage import Level, Way, lineage
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction
from odigraph.walks import reached

MAX_REACHED = 1_000
_WORK_TABLES = ""
"""ODI names them anew for each scenario, so all of a job's count as one target."""

_Texts = dict[int, str]
"""What each text means, as a number, with the text as it is written."""


@dataclass(slots=True)
class _Logic:
    """All that one job does to one target."""

    formulas: defaultdict[str, _Texts] = field(default_factory=lambda: defaultdict(dict))
    """The texts that give each column its value."""
    rows: defaultdict[str, _Texts] = field(default_factory=lambda: defaultdict(dict))
    """The texts that decide which rows the target gets, by their kind."""


def compare_logic(
    old: ComparedGraph, new: ComparedGraph, pairing: Pairing, unlike: Collection[str], matching: Matching
) -> Iterator[LogicChange]:
    """`unlike` are the new ids of the jobs whose steps differ. Code that never runs has no logic to change."""
    targets = {matching.new_keys[id_]: node for id_, node in new.datasets.items()}
    reach = cache(lambda starts: _reach(new, starts))
    succeeded = {before.id for before, _ in pairing.pairs}
    unpaired: list[Succession] = [(None, job) for job in pairing.added]
    unpaired += [(job, None) for job in pairing.removed if job.id not in succeeded]
    others = [
        *changed_variables(old, new, pairing.pairs, matching.new_keys),
        *changed_removals(old, new, unpaired, matching),
    ]
    for batch in batched((pair for pair in pairing.pairs if pair[1].id in unlike), BATCH):
        told: set[tuple[str, str]] = set()
        had = _read(old, [before.id for before, _ in batch], matching.old_keys)
        has = _read(new, [after.id for _, after in batch], matching.new_keys)
        for before, after in batch:
            was, now = had[before.id], has[after.id]
            for key in sorted({*was, *now}):
                columns = list(_differing(was[key].formulas, now[key].formulas))
                rows = list(_differing(was[key].rows, now[key].rows))
                details = (*(each._replace(what=f"formula of {each.what}") for each in columns), *rows)
                for target in _loaded(new, after, targets.get(key)) if details and (not key or key in targets) else ():
                    named = [ids.column_id(target.id, each.what) for each in columns]
                    starts = sorted(new.snapshot.nodes(named)) if not rows else []
                    told.add((after.id, matching.new_keys[target.id]))
                    yield LogicChange(entity(after), entity(target), details, reach(tuple(starts or [target.id])))
        rest = [*changed_code(old, new, batch, matching), *changed_removals(old, new, batch, matching)]
        others += [each for each in rest if (each[0].id, each[1]) not in told]
    for (job, key), own in grouped(others, lambda each: (entity(each[0]), each[1])).items():
        if key in targets and not targets[key].error_table:
            details = tuple(dict.fromkeys(detail for _, _, detail in own))
            yield LogicChange(job, entity(targets[key]), details, reach((targets[key].id,)))


def _read(side: ComparedGraph, jobs: Sequence[str], keys: Keys) -> defaultdict[str, defaultdict[str, _Logic]]:
    """The logic that can run, by job and by the key of the target."""
    nodes = Nodes(side.snapshot)
    steps = [(job, node) for job, node in nodes.load_contents(jobs) if isinstance(node, StepNode)]
    nodes.load_places(step.id for _, step in steps)
    found: defaultdict[str, defaultdict[str, _Logic]] = defaultdict(lambda: defaultdict(_Logic))
    for job, step in steps:
        for load in () if nodes.is_dormant(step.id) else loads_of(step):
            key = keys[load.target] if load.target in side.datasets else _WORK_TABLES
            _add(found[job][key], load, side, keys, step.dialect or "oracle")
    return found


def _add(logic: _Logic, load: Load, side: ComparedGraph, keys: Keys, dialect: str) -> None:
    def meaning(part: Formula | Rule) -> int:
        sources = frozenset(keys[source] for source in part.sources if ids.dataset_of(source) in side.datasets)
        return hash((sql_meaning(keys.unqualified(part.text), dialect, any_case=True), sources))

    own = list(map(meaning, load.formulas))

    def behind(positions: Iterable[int]) -> _Texts:
        return {own[at]: load.formulas[at].text for at in reached(positions, lambda at: load.formulas[at].inputs)}

    for column in load.columns:
        logic.formulas[column.name] |= behind(column.formulas)
        uses = ["not inserted"] * (not column.inserted) + ["not updated"] * (not column.updated)
        uses += ["checked for null"] * column.checked_not_null + ([column.history.value] if column.history else [])
        logic.formulas[column.name] |= {hash(use): f"({use})" for use in uses}
    for rule in load.rules:
        text = " ".join(filter(None, [rule.type and f"{rule.type}:", rule.text, rule.note and f"({rule.note})"]))
        logic.rows[rule.kind.value] |= {hash((meaning(rule), rule.type, rule.note)): text} | behind(rule.inputs)
    for what, words in (("load mode", [load.mode.value]), ("update key", load.key), ("checks", load.checks)):
        logic.rows[what] |= {hash(word): word for word in words}


def _differing(had: Mapping[str, _Texts], has: Mapping[str, _Texts]) -> Iterator[Detail]:
    for what in dict.fromkeys([*had, *has]):
        was, now = had.get(what, {}), has.get(what, {})
        if was.keys() != now.keys():
            lost, gained = _only(was, now), _only(now, was)
            yield Detail(what, lost, f"{gained} (from other columns)" if lost == gained else gained)


def _only(texts: _Texts, others: _Texts) -> str | None:
    return "\n".join(text for meaning, text in texts.items() if meaning not in others) or None


def _loaded(side: ComparedGraph, job: Node, target: Node | None) -> list[Node]:
    """What a change in a work table can reach is all that the job loads."""
    if target:
        return [target]
    writes = side.snapshot.edges([job.id], Direction.OUT, WriteEdge)
    loaded = {write.target for write in writes if write.operation.may_load}
    return [side.datasets[each] for each in sorted(loaded) if not side.datasets[each].error_table]


def _reach(side: ComparedGraph, starts: Sequence[str]) -> Reach:
    found = lineage(side.snapshot, starts, Way.DOWNSTREAM, limit=MAX_REACHED)
    # A column that filters another load changes all of that load's rows.
    if found.level is Level.COLUMN and (shaped := [node.id for node in found.nodes if node.kind is Kind.DATASET]):
        further = lineage(side.snapshot, shaped, Way.DOWNSTREAM, limit=MAX_REACHED)
        found = replace(found, nodes=found.nodes + further.nodes, truncated=found.truncated or further.truncated)
    datasets = dict.fromkeys(ids.dataset_of(node.id) for node in found.nodes)
    nodes = [node for id_ in datasets if (node := side.datasets.get(id_) or side.objects.get(id_))]
    own = ids.dataset_of(starts[0])
    return Reach(
        tables=tuple(entity(node) for node in nodes if node.kind is Kind.DATASET and node.id != own),
        consumers=tuple(entity(node) for node in nodes if node.kind is Kind.CONSUMER),
        owners=tuple(sorted(set(filter(None, map(owner_of, nodes))))),
        truncated=found.truncated,
    )
