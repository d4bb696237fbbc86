"""Makes the fields that most types have. A field's type is the annotation that it is assigned to.

Resolvers pass the core's own records along: the GraphQL types only describe them, and are never instantiated.
"""

from collections.abc import Callable, Collection
from typing import Annotated, Any

import strawberry

from odigraph import ids
from odigraph.model import Edge, Kind, Node, Relation
from odigraph.stores.protocol import Direction
from odigraph_graphql.limits import DEFAULT_PAGE
from odigraph_graphql.paging import After, First, page
from odigraph_graphql.reading import Info, Reading

Kinds = Annotated[list[Kind] | None, strawberry.argument(description="Only these kinds.")]


def plain(description: str) -> Any:
    """The record's field of the same name."""
    return strawberry.field(description=description)


def resolved(resolve: Callable[..., Any], description: str) -> Any:
    return strawberry.field(resolve, description=description)


def computed(description: str, compute: Callable[[Any], object]) -> Any:
    def resolve(root: Any) -> Any:
        return compute(root)

    return resolved(resolve, description)


def linked(description: str, id_of: Callable[[Any], str | None]) -> Any:
    """The node whose id the record holds."""

    async def resolve(root: Any, info: Info) -> Any:
        node = id_of(root)
        return await info.context.node.load(node) if node else None

    return resolved(resolve, description)


def dormancy(description: str, place_of: Callable[[Any], str | None]) -> Any:
    async def resolve(root: Any, info: Info) -> Any:
        place = place_of(root)
        return await info.context.dormant.load(place) if place else False

    return resolved(resolve, description)


def paged(description: str, items_of: Callable[[Any], Any]) -> Any:
    """A list that the record holds."""

    def resolve(root: Any, info: Info, first: First = DEFAULT_PAGE, after: After = None) -> Any:
        return page(info.context, items_of(root), first, after)

    return resolved(resolve, description)


def neighbours(description: str, relation: Relation, direction: Direction, kinds: Collection[Kind] = ()) -> Any:
    """The nodes at the far ends of a node's edges, each once."""

    async def resolve(root: Node, info: Info, first: First = DEFAULT_PAGE, after: After = None) -> Any:
        found = page(info.context, await _far_ends(info.context, root, relation, direction, kinds), first, after)
        found.items = await info.context.node.load_many(found.items)
        return found

    return resolved(resolve, description)


def neighbour(description: str, relation: Relation, direction: Direction, kinds: Collection[Kind] = ()) -> Any:
    """The node at the far end, for a relation that has at most one."""

    async def resolve(root: Node, info: Info) -> Any:
        far = await _far_ends(info.context, root, relation, direction, kinds)
        return await info.context.node.load(far[0]) if far else None

    return resolved(resolve, description)


def edges(description: str, relation: Relation, direction: Direction) -> Any:
    async def resolve(root: Node, info: Info, first: First = DEFAULT_PAGE, after: After = None) -> Any:
        return page(info.context, await info.context.edges(relation, direction).load(root.id), first, after)

    return resolved(resolve, description)


def chosen_edges(description: str, direction: Direction) -> Any:
    """The edges of the relation that the query names."""

    async def resolve(
        root: Node,
        info: Info,
        relation: Annotated[Relation, strawberry.argument(description="Which edges.")],
        first: First = DEFAULT_PAGE,
        after: After = None,
    ) -> Any:
        return page(info.context, await info.context.edges(relation, direction).load(root.id), first, after)

    return resolved(resolve, description)


def flows(description: str, direction: Direction) -> Any:
    async def resolve(root: Node, info: Info, first: First = DEFAULT_PAGE, after: After = None) -> Any:
        return page(info.context, await info.context.flows(direction).load(root.id), first, after)

    return resolved(resolve, description)


def own_flows(description: str) -> Any:
    async def resolve(root: Node, info: Info, first: First = DEFAULT_PAGE, after: After = None) -> Any:
        return page(info.context, await info.context.flows_of.load(root.id), first, after)

    return resolved(resolve, description)


async def _far_ends(
    reading: Reading, node: Node, relation: Relation, direction: Direction, kinds: Collection[Kind]
) -> list[str]:
    found: list[Edge] = await reading.edges(relation, direction).load(node.id)
    far = dict.fromkeys(edge.target if direction is Direction.OUT else edge.source for edge in found)
    return [end for end in far if not kinds or ids.kind_of(end) in kinds]
