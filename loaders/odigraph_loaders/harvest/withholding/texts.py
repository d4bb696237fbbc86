"""Masks each text of a graph according to the role that its attribute declares."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import lru_cache, partial
from itertools import chain
from operator import attrgetter

from msgspec.structs import replace

from odigraph.ids import job_of
from odigraph.iterables import batched
from odigraph.logic.storage import pack, unescaped, unpack, with_texts
from odigraph.model import Edge, Flow, GapNode, Node, StepNode, Text
from odigraph.sql_spelling import spelling
from odigraph.withheld import stand_in_for
from odigraph_loaders.harvest.withholding.arguments import ArgumentMasker, may_run_programs
from odigraph_loaders.harvest.withholding.known import KnownSecrets
from odigraph_loaders.harvest.withholding.names import GraphNames
from odigraph_loaders.harvest.withholding.pasted import PastedValues
from odigraph_loaders.harvest.withholding.replacing import without_words
from odigraph_loaders.harvest.withholding.roles import with_texts_changed
from odigraph_loaders.harvest.withholding.uses import ValueUses, option_key, variable_key
from odigraph_loaders.harvest.withholding.words import is_doubtful_value
from odigraph_loaders.tracing.scripts.code import LANGUAGES
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, TOOLS
from odigraph_loaders.tracing.tools.calls import BEGINS_WITH_TOOL

_FLOWS_AT_ONCE = 200
_RECENT_TEXTS = 512
"""Scenarios follow their procedure, and repeat its code."""
_STRING = re.compile(spelling("generic").string)


class TextMasker:
    """Nodes must come first, since what a step's code withholds is withheld from its evidence too."""

    def __init__(
        self, known: KnownSecrets, names: GraphNames, uses: ValueUses, pasted: PastedValues, in_scripts: Set[str]
    ) -> None:
        """`in_scripts` are the doubtful words of the shell scripts that steps may run."""
        self._in_scripts = in_scripts
        self._known = known
        self._is_clean = lru_cache(_RECENT_TEXTS)(lambda sql: not (may_run_programs(sql) or known.may_be_in([sql])))
        self._names = names
        self._uses = uses
        self._pasted = pasted
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """Each job numbers the words that it withholds, so that calls with equal arguments stay equal."""
        self._arguments: defaultdict[str, set[str]] = defaultdict(set)
        """This has the words that each step withholds. Every step that starts programs is among its keys."""
        self.quotes_programs = False
        """True once the evidence of such a step has been masked."""

    def node(self, node: Node) -> Node:
        if isinstance(node, StepNode) and (name := self._known.erased(node.name, is_code=False)) != node.name:
            node = replace(node, name=name)
        return with_texts_changed(node, partial(self._text, node))

    def edge(self, edge: Edge) -> Edge:
        return with_texts_changed(edge, partial(self._text, edge))

    def flows(self, flows: Iterable[Flow]) -> Iterator[Flow]:
        """There are millions, so they are looked at one by one only in a batch that may have something to hide."""
        return chain.from_iterable(map(self._flows, batched(flows, _FLOWS_AT_ONCE)))

    def _flows(self, flows: Sequence[Flow]) -> Iterable[Flow]:
        if self._known.may_be_in(filter(None, map(attrgetter("expression"), flows))):
            flows = [
                flow._replace(expression=self._known.erased(flow.expression, is_code=True)) if flow.expression else flow
                for flow in flows
            ]
        if self._arguments.keys().isdisjoint(map(attrgetter("step"), flows)):
            return flows
        return (
            flow._replace(expression=self._evidence(flow.expression, flow.step))
            if flow.step in self._arguments and flow.expression
            else flow
            for flow in flows
        )

    def _text(self, record: Node | Edge, role: Text, text: str, key: str | None) -> str:
        if isinstance(record, StepNode):
            if role is Text.CODE:
                return self._code(text, record.id, record.technology, record.dialect)
            if role is Text.SOURCE_CODE:
                return self._code(text, record.id, record.source_technology, record.source_dialect or record.dialect)
            if role is Text.LOGIC:
                return self._logic(text, record.id)
        text = self._known.erased(text, is_code=role is Text.EXPRESSION)
        if role is Text.EXPRESSION:
            return text
        if role is Text.PHRASE:
            return self._evidence(text, record.step) if isinstance(record, GapNode) else text
        stand_in = partial(self._stand_in, _job_of(record))
        if role in (Text.VALUE, Text.OPTION) and is_doubtful_value(
            holder := key or _variable(record), text, self._names
        ):
            callee = record.target if isinstance(record, Edge) else ""
            use = option_key(callee, holder) if role is Text.OPTION else variable_key(holder)
            return text if self._uses.are_harmless(use) else stand_in(text)
        return ArgumentMasker(self._names, self._uses, stand_in).in_prose(text)

    def _code(self, code: str, step: str, technology: str | None, dialect: str | None) -> str:
        technology = (technology or "").upper()
        is_tool = BEGINS_WITH_TOOL.match(code) or technology == TOOLS
        is_sql = not (is_tool or technology == OPERATING_SYSTEM or technology in LANGUAGES)
        if is_sql and (pasted := self._pasted.within(code, dialect or "oracle")):
            code = _STRING.sub(partial(_without, pasted, partial(self._argument, step)), code)
        if is_sql and self._is_clean(code):
            return code
        arguments = ArgumentMasker(self._names, self._uses, partial(self._argument, step))
        code = self._known.erased(code, is_code=not is_tool and technology != OPERATING_SYSTEM)
        if is_sql:
            return arguments.in_sql(code, has_includes=dialect == "oracle")
        self._arguments.setdefault(step, set())
        if technology in LANGUAGES:
            return arguments.in_program(code)
        return arguments.in_tools(code) if is_tool else arguments.in_shell(code)

    def _logic(self, packed: str, step: str) -> str:
        """Each text loses what a flow's expression would. Most steps have nothing to lose, and are not unpacked."""
        if not (step in self._arguments or may_run_programs(packed) or self._known.may_be_in([unescaped(packed)])):
            return packed
        arguments = ArgumentMasker(self._names, self._uses, partial(self._argument, step))

        def cleaned(text: str) -> str:
            return self._evidence(arguments.in_sql(self._known.erased(text, is_code=True), has_includes=False), step)

        return pack(with_texts(load, cleaned) for load in unpack(packed))

    def _evidence(self, text: str, step: str | None) -> str:
        """A script's arguments are pasted into the strings of its SQL."""
        if step is None or step not in self._arguments:
            return text
        self.quotes_programs = True
        stand_in = partial(self._stand_in, job_of(step))
        for words in (self._arguments[step], self._in_scripts):
            text = _STRING.sub(partial(_without, words, stand_in), text)
        return text

    def _argument(self, step: str, word: str) -> str:
        self._arguments[step].add(word)
        return self._stand_in(job_of(step), word)

    def _stand_in(self, job: str, word: str) -> str:
        numbers = self._numbers[job]
        return stand_in_for(numbers.setdefault(word, len(numbers) + 1))


def _without(words: Set[str], stand_in: Callable[[str], str], string: re.Match[str]) -> str:
    return without_words(string[0], words, stand_in)


def _job_of(record: Node | Edge) -> str:
    if isinstance(record, Edge):
        return record.source
    return job_of(record.id) if isinstance(record, StepNode) else record.id


def _variable(record: Node | Edge) -> str:
    """The variable whose value this record holds. ODI names a step that sets or tests one after it."""
    if isinstance(record, Edge):
        return ""
    return next(iter(record.values), record.name) if isinstance(record, StepNode) else record.name
