"""Where a graph holds harvested text, and what is left of each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import lru_cache, partial
from itertools import chain
from operator import attrgetter
from typing import Any

from odigraph.ids import job_of
from odigraph.iterables import batched
from odigraph.logic.storage import LOGIC, pack, unescaped, unpack, with_texts
from odigraph.model import Attributes, Edge, Flow, Kind, Node, node_from, with_attributes
from odigraph.sql_spelling import spelling
from odigraph.withheld import stand_in_for
from odigraph_loaders.harvest.withholding.arguments import Arguments, may_run_programs
from odigraph_loaders.harvest.withholding.known import KnownSecrets
from odigraph_loaders.harvest.withholding.names import Names
from odigraph_loaders.harvest.withholding.pasted import PastedValues
from odigraph_loaders.harvest.withholding.replacing import without_words
from odigraph_loaders.harvest.withholding.uses import ValueUses, option_key, variable_key
from odigraph_loaders.harvest.withholding.words import is_doubtful_value
from odigraph_loaders.tracing.scripts.code import LANGUAGES
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, TOOLS
from odigraph_loaders.tracing.tools.calls import BEGINS_WITH_TOOL

_FLOWS_AT_ONCE = 200
_RECENT_TEXTS = 512
"""Scenarios follow their procedure, and repeat its code."""
_CODE = {
    "code": "technology",
    "sql": "technology",
    "source_code": "source_technology",
    "source_sql": "source_technology",
}
_VALUES = frozenset({"default", "defaults", "value", "values", "options"})
_PROSE = frozenset({"description", "detail", "subject", "url", "syntax"})
_OTHER_CODE = frozenset({"implementations", "constraints", "designs"})
_TEXTS = _VALUES | _PROSE | _OTHER_CODE
_STRING = re.compile(spelling("generic").string)


class Texts:
    """Nodes must come first, since what a step's code withholds is withheld from its evidence too."""

    def __init__(
        self, known: KnownSecrets, names: Names, uses: ValueUses, pasted: PastedValues, in_scripts: Set[str]
    ) -> None:
        """`in_scripts` are the doubtful words of the shell scripts that steps may run."""
        self._in_scripts = in_scripts
        self._known = known
        self._is_clean = lru_cache(_RECENT_TEXTS)(lambda sql: not (may_run_programs(sql) or known.may_be_in([sql])))
        self._names = names
        self._uses = uses
        self._pasted = pasted
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """Of the words that each job withholds. They tell two calls with the same arguments from two with others."""
        self._arguments: defaultdict[str, set[str]] = defaultdict(set)
        """Those that each step withholds. Every step that starts programs is among its keys."""

    def node(self, node: Node) -> Node:
        id_, kind, name, attributes = node.id, node.kind, node.name, node.attributes
        if kind is Kind.STEP:
            name = self._known.erased(name, is_code=False)
            texts: dict[str, Any] = {key: self._code(key, id_, attributes) for key in _CODE if key in attributes}
            for key in _CODE:
                if readings := attributes.get(f"{key}_by_variant"):
                    texts[f"{key}_by_variant"] = [self._code(key, id_, {**attributes, key: each}) for each in readings]
            if "values" in attributes:
                texts["values"] = self._attribute("values", attributes["values"], job_of(id_))
            if LOGIC in attributes:
                texts[LOGIC] = self._logic(attributes[LOGIC], id_)
            if "value" in attributes:  # ODI names such a step after its variable.
                holder = next(iter(attributes.get("values", ())), name)
                texts["value"] = self._attribute("value", attributes["value"], job_of(id_), holder)
        elif _TEXTS.isdisjoint(attributes):
            return node
        else:
            texts = {key: self._attribute(key, value, id_, name) for key, value in attributes.items() if key in _TEXTS}
            if kind is Kind.GAP and "detail" in texts:
                texts["detail"] = self._evidence(texts["detail"], attributes.get("step"))
        return node_from(id_, kind, name, {**attributes, **texts})

    def edges(self, edges: Iterable[Edge]) -> Iterator[Edge]:
        for edge in edges:
            if "options" in edge.attributes:
                options = self._attribute("options", edge.attributes["options"], edge.source, callee=edge.target)
                yield with_attributes(edge, {**edge.attributes, "options": options})
            else:
                yield edge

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

    def _attribute(self, key: str, value: Any, job: str, holder: str = "", callee: str = "") -> Any:
        """`holder` is the name of the variable or option that has the value, and `callee` has that option."""
        if isinstance(value, list):
            return [self._attribute(key, item, job) for item in value]
        if isinstance(value, dict):
            return {
                name: self._attribute(name if key in _OTHER_CODE and name in _VALUES else key, item, job, name, callee)
                for name, item in value.items()
            }
        if not isinstance(value, str):
            return value
        text = self._known.erased(value, is_code=key in _OTHER_CODE)
        if key in _VALUES and is_doubtful_value(holder, text, self._names):
            use = option_key(callee, holder) if key == "options" else variable_key(holder)
            return text if self._uses.are_harmless(use) else self._stand_in(job, text)
        if key in _VALUES or key == "description":
            return Arguments(self._names, self._uses, partial(self._stand_in, job)).in_prose(text)
        return text

    def _code(self, key: str, step: str, attributes: Attributes) -> str:
        code: str = attributes[key]
        technology = attributes.get(_CODE[key], "").upper()
        is_tool = BEGINS_WITH_TOOL.match(code) or technology == TOOLS
        is_sql = not (is_tool or technology == OPERATING_SYSTEM or technology in LANGUAGES)
        if is_sql and (pasted := self._pasted.within(code, attributes.get("dialect", "oracle"))):
            code = _STRING.sub(partial(_without, pasted, partial(self._argument, step)), code)
        if is_sql and self._is_clean(code):
            return code
        arguments = Arguments(self._names, self._uses, partial(self._argument, step))
        code = self._known.erased(code, is_code=not is_tool and technology != OPERATING_SYSTEM)
        if is_sql:
            return arguments.in_sql(code, has_includes=attributes.get("dialect") == "oracle")
        self._arguments.setdefault(step, set())
        if technology in LANGUAGES:
            return arguments.in_program(code)
        return arguments.in_tools(code) if is_tool else arguments.in_shell(code)

    def _logic(self, packed: str, step: str) -> str:
        """Each text loses what a flow's expression would. Most steps have nothing to lose, and are not unpacked."""
        if not (step in self._arguments or may_run_programs(packed) or self._known.may_be_in([unescaped(packed)])):
            return packed
        arguments = Arguments(self._names, self._uses, partial(self._argument, step))

        def cleaned(text: str) -> str:
            return self._evidence(arguments.in_sql(self._known.erased(text, is_code=True), has_includes=False), step)

        return pack(with_texts(load, cleaned) for load in unpack(packed))

    def _evidence(self, text: str, step: str | None) -> str:
        """A script's arguments are pasted into the strings of its SQL."""
        if step is None or step not in self._arguments:
            return text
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
