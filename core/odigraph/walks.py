"""Plain walks over any graph. Each is breadth first, so it takes linear time and never enumerates paths."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

_Vertex = TypeVar("_Vertex", bound=Hashable)


def reached(
    starts: Iterable[_Vertex], following: Callable[[_Vertex], Iterable[_Vertex]]
) -> dict[_Vertex, _Vertex | None]:
    """Returns the starts and all that follows them, each with the one that it was first reached from."""
    found: dict[_Vertex, _Vertex | None] = dict.fromkeys(starts)
    queue = list(found)
    for node in queue:
        for other in following(node):
            if other not in found:
                found[other] = node
                queue.append(other)
    return found


def levels(starts: Iterable[_Vertex], expand: Callable[[list[_Vertex]], Iterable[_Vertex]]) -> Iterator[list[_Vertex]]:
    """Yields the starts, then what is new at each distance. `expand` takes a whole level, to ask a store once."""
    level = list(dict.fromkeys(starts))
    seen = set(level)
    while level:
        yield level
        level = [node for node in dict.fromkeys(expand(level)) if node not in seen]
        seen.update(level)


def groups_in_order(needs: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """Each group comes after those that it needs. A group is one node, or all the nodes of a cycle."""
    import rustworkx  # It takes longer to import than a question about one table takes to answer.

    names = list(needs)
    numbers = {name: number for number, name in enumerate(names)}
    graph: rustworkx.PyDiGraph[str, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from(names)
    graph.add_edges_from_no_data(
        [(numbers[name], numbers[other]) for name in names for other in needs[name] if other in numbers]
    )
    # Kosaraju's and Tarjan's algorithms both finish a component after all that it leads to.
    return [sorted(names[number] for number in group) for group in rustworkx.strongly_connected_components(graph)]
