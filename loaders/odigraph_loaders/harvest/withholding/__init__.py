"""The last step before the store: takes out of the graph's texts what is, or may be, a password that nothing marks.

Tracing is over by then, and only texts change, so no edge can be altered or lost.
"""

from odigraph.model import Graph
from odigraph_loaders.harvest.assembly import Assembly
from odigraph_loaders.harvest.withholding.known import KnownSecrets
from odigraph_loaders.harvest.withholding.names import Names
from odigraph_loaders.harvest.withholding.parameters import passed_secrets
from odigraph_loaders.harvest.withholding.pasted import PastedValues
from odigraph_loaders.harvest.withholding.shell import doubtful_words
from odigraph_loaders.harvest.withholding.texts import Texts
from odigraph_loaders.harvest.withholding.uses import ValueUses
from odigraph_loaders.reading.staging import Staged


def without_secrets(graph: Graph, staged: Staged, assembly: Assembly) -> Graph:
    """The names of the assembly's datasets and objects are never taken out."""
    names = Names(assembly.datasets.by_id.values(), assembly.nodes.values())
    every_script = [script.text for script in staged.scripts]
    uses = ValueUses(assembly.steps_and_gaps, assembly.nodes.values(), assembly.references, every_script, names.vaults)
    scripts = (script.text for script in staged.scripts if script.kind == "shell")
    in_scripts = {word for script in scripts for word in doubtful_words(script, names)}
    secrets = {*staged.secrets, *passed_secrets(every_script, assembly.steps_and_gaps)}
    texts = Texts(KnownSecrets(secrets, names), names, uses, PastedValues(staged.given, names, uses), in_scripts)
    return Graph(graph.info, map(texts.node, graph.nodes), map(texts.edge, graph.edges), texts.flows(graph.flows))
