"""Walks over the dependencies between units."""

from collections.abc import Callable, Iterable, Mapping

import rustworkx


def reached(starts: Iterable[str], following: Callable[[str], Iterable[str]]) -> dict[str, str | None]:
    """The starts and all that follows them, each with the one that it was first reached from."""
    found: dict[str, str | None] = dict.fromkeys(starts)
    queue = list(found)
    for node in queue:
        for other in following(node):
            if other not in found:
                found[other] = node
                queue.append(other)
    return found


def groups_in_order(needs: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """Each group comes after those that it needs. A group is one node, or all the nodes of a cycle."""
    names = list(needs)
    numbers = {name: number for number, name in enumerate(names)}
    graph: rustworkx.PyDiGraph[str, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from(names)
    graph.add_edges_from_no_data(
        [(numbers[name], numbers[other]) for name in names for other in needs[name] if other in numbers]
    )
    # Kosaraju's and Tarjan's algorithms both finish a component after all that it leads to.
    return [sorted(names[number] for number in group) for group in rustworkx.strongly_connected_components(graph)]
