"""Walks from a column back to its first sources. Each column and formula is visited once, however many paths meet."""

from odigraph import ids
from odigraph.explain.answer import Derivation
from odigraph.explain.choosing import Chooser
from odigraph.explain.describing import Describer
from odigraph.explain.formulas import Position, walk
from odigraph.explain.library import LoadLibrary, PlacedLoad
from odigraph.model import ColumnNode, narrowed
from odigraph.queries.entities import entity
from odigraph.walks import levels


def derivation(library: LoadLibrary, chooser: Chooser, describer: Describer, column: ColumnNode) -> Derivation:
    nodes = library.nodes
    wanted: dict[PlacedLoad, list[ColumnNode]] = {}
    walked: set[Position] = set()
    first_sources = []

    def sources_of(frontier: list[str]) -> list[str]:
        library.fetch(map(ids.dataset_of, frontier))
        nodes.load(frontier)
        found: list[str] = []
        for id_ in frontier:
            name, dataset = ids.parts(id_)[-1].upper(), ids.dataset_of(id_)
            loads = chooser.loads_into(dataset) if ids.is_column(id_) else []
            filling = [each for each in loads if name in each.columns or each.has_unknown_columns]
            for placed in filling:
                wanted.setdefault(placed, []).append(narrowed(ColumnNode, nodes[id_]))
                roots = [((placed, at), "") for at in placed.columns[name].formulas] if name in placed.columns else []
                found += [source for step in walk(library, roots, walked) for source in step.sources]
            if not filling and id_ != column.id:
                first_sources.append(id_)
        return found

    on_the_way = [id_ for level in levels([column.id], sources_of) for id_ in level]
    return Derivation(
        entity(column),
        column.type,
        tuple(describer.load(placed, columns, repeats=False) for placed, columns in wanted.items()),
        tuple(map(describer.typed, first_sources)),
        describer.gaps(wanted, dict.fromkeys(map(ids.dataset_of, on_the_way))),
    )
