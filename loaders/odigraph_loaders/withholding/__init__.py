"""The last step before the store: takes out of the graph's texts what is, or may be, a password that nothing marks.

Tracing is over by then, and only texts change, so no edge can be altered or lost.
"""

from collections.abc import Iterable

from odigraph.model import Graph, Node
from odigraph_loaders.fragment import Dataset
from odigraph_loaders.repository.staging import Staged
from odigraph_loaders.withholding.known import KnownSecrets
from odigraph_loaders.withholding.names import Names
from odigraph_loaders.withholding.shell import doubtful_words
from odigraph_loaders.withholding.texts import Texts


def without_secrets(graph: Graph, staged: Staged, datasets: Iterable[Dataset], objects: Iterable[Node]) -> Graph:
    """The names of `datasets` and `objects` are never taken out."""
    names = Names(datasets, objects)
    scripts = (script.text for script in staged.scripts if script.kind == "shell")
    in_scripts = {word for script in scripts for word in doubtful_words(script, names)}
    texts = Texts(KnownSecrets(staged.secrets, names), names, in_scripts)
    return Graph(graph.info, map(texts.node, graph.nodes), texts.edges(graph.edges), texts.flows(graph.flows))
