"""Finds out once, when a job is traced, on what conditions its steps and flows need no masking.

Masking depends on the whole graph, which is not known yet. So it is tried with no known password, and with every
word that it asks about taken for a name. If that changes nothing, neither does real masking, as long as those words
are names and no password is among the job's words. A harvest can check both without unpacking the job.
"""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from odigraph.model import Edge, Flow, Node
from odigraph_loaders.harvest.withholding.known import KnownSecrets, words_of
from odigraph_loaders.harvest.withholding.names import GraphNames
from odigraph_loaders.harvest.withholding.pasted import PastedValues
from odigraph_loaders.harvest.withholding.texts import TextMasker
from odigraph_loaders.harvest.withholding.uses import ValueUses

_NO_USES = ValueUses()


class Assumptions(Struct, array_like=True, gc=False):
    names: list[str]
    made_of_names: list[str]
    quotes_programs: bool
    """Some evidence stems from a program that a step starts, and so loses the doubtful words of every script."""

    def hold(self, names: GraphNames, scripts_have_words: bool) -> bool:
        if self.quotes_programs and scripts_have_words:
            return False
        return all(map(names.__contains__, self.names)) and all(map(names.explain, self.made_of_names))


def screen(nodes: Sequence[Node], edges: Sequence[Edge], flows: Sequence[Flow]) -> tuple[Assumptions | None, bytes]:
    """Returns the assumptions, unless masking changes the records even so, and the distinct words of their texts."""
    if not (nodes or edges or flows):
        return None, b""
    names, known = _AssumedNames(), _NoSecrets()
    texts = TextMasker(known, names, _NO_USES, PastedValues((), names, _NO_USES), frozenset())
    masked = list(map(texts.node, nodes)), list(map(texts.edge, edges)), list(texts.flows(flows))
    assumptions = Assumptions(sorted(names.whole), sorted(names.explained), texts.quotes_programs)
    words = b" ".join(sorted(set(words_of(" ".join(known.texts)))))
    return assumptions if masked == (nodes, edges, flows) else None, words


class _AssumedNames(GraphNames):
    def __init__(self) -> None:
        self.whole: set[str] = set()
        self.explained: set[str] = set()

    def __contains__(self, word: str) -> bool:
        self.whole.add(word)
        return True

    def explain(self, word: str) -> bool:
        self.explained.add(word)
        return True


class _NoSecrets(KnownSecrets):
    """Collects every text that masking would search for passwords."""

    def __init__(self) -> None:
        self.texts: set[str] = set()

    def may_be_in(self, texts: Iterable[str]) -> bool:
        self.texts.update(texts)
        return False

    def erased(self, text: str, *, is_code: bool) -> str:
        self.texts.add(text)
        return text
