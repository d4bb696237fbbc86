"""Masks a whole graph, but for the bodies that are known to have nothing to hide."""

from collections.abc import Callable, Iterable, Iterator, Set
from functools import partial
from itertools import chain
from pathlib import Path

from odigraph.ids import job_of
from odigraph.model import Graph, Node, StepNode, Text, only
from odigraph.stores.batches import Batch, Batches, Row, batches_of
from odigraph_loaders.harvest.assembly import Assembly
from odigraph_loaders.harvest.bodies import BodyPart
from odigraph_loaders.harvest.withholding.known import KnownSecrets, key_word
from odigraph_loaders.harvest.withholding.names import GraphNames
from odigraph_loaders.harvest.withholding.parameters import passed_secrets
from odigraph_loaders.harvest.withholding.pasted import PastedValues
from odigraph_loaders.harvest.withholding.roles import texts_of
from odigraph_loaders.harvest.withholding.shell import doubtful_words
from odigraph_loaders.harvest.withholding.texts import TextMasker
from odigraph_loaders.harvest.withholding.uses import ValueUses
from odigraph_loaders.reading.staging import Staged


def without_secrets(graph: Graph, staged: Staged, assembly: Assembly, cache: Path) -> tuple[Graph, set[str]]:
    """Also returns the ids of the objects that may hold a password. No dataset's or object's name is taken out."""
    names = GraphNames(assembly.datasets.by_id.values(), assembly.nodes.values())
    every_script = [script.text for script in staged.scripts]
    bodies = [body for body, facts in assembly.bodies if facts.stamps[BodyPart.NODES]]
    uses = ValueUses(bodies, assembly.nodes.values(), assembly.references, every_script, names.vaults, cache)
    scripts = (script.text for script in staged.scripts if script.kind == "shell")
    in_scripts = {word for script in scripts for word in doubtful_words(script, names)}
    known = KnownSecrets({*staged.secrets, *passed_secrets(every_script, partial(_steps_with, assembly))}, names)
    pasted = PastedValues(staged.given, names, uses)
    texts = TextMasker(known, names, uses, pasted, in_scripts)
    clean = _clean_stamps(assembly, names, known.key_words | set(map(key_word, pasted.values)), bool(in_scripts))
    clean |= assembly.stamps_without_texts
    masked = Graph(
        graph.info,
        _masked(graph.nodes, partial(map, texts.node), clean),
        _masked(graph.edges, partial(map, texts.edge), clean),
        _masked(graph.flows, texts.flows, clean),
    )
    return masked, set(_objects_with(known, assembly)) if known.key_words else set()


def _objects_with(known: KnownSecrets, assembly: Assembly) -> Iterator[str]:
    for body, facts in assembly.bodies:
        if not known.key_words.isdisjoint(body.words().split()):
            nodes, edges = facts.stamps[BodyPart.NODES], facts.stamps[BodyPart.EDGES]
            yield from (job_of(step.id) for step in only(StepNode, body.nodes() if nodes else ()))
            yield from (edge.source for edge in (body.edges() if edges else ()))
    for owner, record in chain(assembly.nodes.items(), ((edge.source, edge) for edge in assembly.references)):
        if known.may_be_in(text for about, text, _ in texts_of(record) if about.text is not Text.NAME):
            yield owner


def _steps_with(assembly: Assembly, fragments: Set[bytes]) -> Iterator[Node]:
    """Yields the steps of each body that has one of these within a word."""
    for body, facts in assembly.bodies:
        if facts.stamps[BodyPart.NODES] and any(map(body.words().__contains__, fragments)):
            yield from body.nodes()


def _clean_stamps(assembly: Assembly, names: GraphNames, key_words: Set[bytes], scripts_have_words: bool) -> set[bytes]:
    """Returns the stamps of the bodies that masking would not change. This is judged anew in every harvest."""
    if b"" in key_words:  # A value without a letter or a digit could stand anywhere.
        return set()
    return {
        stamp
        for body, facts in assembly.bodies
        if facts.assumptions and facts.assumptions.hold(names, scripts_have_words)
        if not key_words or key_words.isdisjoint(body.words().split())
        for stamp in facts.stamps
    }


def _masked(records: Iterable[Row], mask: Callable[[Iterable[Row]], Iterable[Row]], clean: Set[bytes]) -> Batches[Row]:
    """A masked batch loses its stamp, against which guesses at what it hides could be tested."""

    def read(batch: Batch[Row]) -> Iterable[Row]:
        return mask(batch.read())

    return Batches(batch if batch.stamp in clean else Batch(partial(read, batch)) for batch in batches_of(records))
