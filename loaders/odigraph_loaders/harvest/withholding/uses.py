"""Which variables and options are only ever data. Their values are no passwords, and so stay readable."""

import hashlib
import pickle
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from odigraph.ids import job_of, kind_of
from odigraph.model import DiagramNode, Edge, Kind, Node, RunEdge, StepNode, Text, UseEdge, VariableNode, kinds_of, only
from odigraph.walks import reached
from odigraph_loaders.harvest.bodies import Body, CachedParts
from odigraph_loaders.harvest.withholding.positions import Span, harmless_spans
from odigraph_loaders.harvest.withholding.roles import texts_of
from odigraph_loaders.reading.cache.results import SealedEntries
from odigraph_loaders.tracing.reading import NOT_SQL
from odigraph_loaders.tracing.tools.calls import BEGINS_WITH_TOOL

_MENTION = re.compile(r"""[#:](?:\w+\.)?(?P<variable>\w+)|get(?:Option|UserExit)\s*\(\s*\\?"(?P<option>[^"\\]+)""")
_OPTION_TAG = re.compile(r'<%=\s*\w+\.get(?:Option|UserExit)\s*\(\s*"([^"]+)"\s*\)\s*%>')
_PASSED = re.compile(r"""(?<=[\s"]-)(?:\w+\.)(?P<to>\w+)=(?P<value>#(?:\w+\.)?\w+)(?![^\s"])""")
"""An argument of OdiStartScen that hands one variable to another, as -SALES.REGION=#SALES.AREA does."""
_DESIGNS = kinds_of(DiagramNode)
_RECENT_TEXTS = 512


def variable_key(name: str) -> str:
    """The key omits the project, as code may. So a value is readable only if its namesakes' would be."""
    return f"#{name.rpartition('.')[2].strip().upper()}"


def option_key(procedure: str, name: str) -> str:
    return f"{procedure} {name.strip().upper()}"


class UseFindings(NamedTuple):
    """How some code uses variables and options, each of which goes by its key."""

    as_data: set[str]
    unknown: set[str]
    given_by: defaultdict[str, set[str]]
    """For each variable or option, those whose values it is given."""
    printed: set[str]
    """The names of the options that are pasted into SQL where they are more than data."""

    def add(self, other: "UseFindings") -> None:
        self.as_data.update(other.as_data)
        self.unknown.update(other.unknown)
        self.printed.update(other.printed)
        for key, givers in other.given_by.items():
            self.given_by[key] |= givers


class ValueUses:
    """The `bodies` are only read if some value is in doubt. What is found in each is kept in the `cache` folder."""

    def __init__(
        self,
        bodies: Iterable[Body] = (),
        objects: Iterable[Node] = (),
        edges: Iterable[Edge] = (),
        scripts: Iterable[str] = (),
        vaults: Set[str] = frozenset(),
        cache: Path | None = None,
    ) -> None:
        self._bodies = bodies
        self._objects = list(objects)
        self._edges = edges
        self._scripts = scripts
        self._vaults = vaults
        self._cache = cache
        self._variables = {variable_key(node.name) for node in self._objects if isinstance(node, VariableNode)}
        self.spans = lru_cache(_RECENT_TEXTS)(partial(harmless_spans, vaults=vaults))

    def are_harmless(self, key: str) -> bool:
        """True if this variable or option has a use, and SQL only ever compares or stores it."""
        return key in self._harmless

    def is_printed_unsafely(self, option: str) -> bool:
        """True if some procedure pastes an option of this name into its SQL, where it is more than data."""
        return option.strip().upper() in self._found.printed

    @cached_property
    def _harmless(self) -> set[str]:
        found = self._found

        def with_givers(keys: Iterable[str]) -> set[str]:
            return set(reached(keys, lambda key: found.given_by.get(key, ())))

        # What is handed to a holder without any harmless use is of unknown use itself.
        harmless = with_givers(found.as_data)
        return harmless - with_givers(found.unknown | (found.given_by.keys() - harmless))

    @cached_property
    def _found(self) -> UseFindings:
        reader = _UseReader(self._variables, self.spans)
        reader.read_objects(self._objects, self._edges, self._scripts)
        entries = self._cache and SealedEntries(self._cache, "uses of values")
        setting = hashlib.sha256(ascii((sorted(self._variables), sorted(self._vaults))).encode()).digest()
        for body in self._bodies:
            if entries and isinstance(body.parts, CachedParts):
                key = hashlib.sha256(body.parts.key + setting).digest()
                if not (data := entries.get(key)):
                    entries.put(key, data := pickle.dumps(self._found_in(body)))
                reader.found.add(pickle.loads(data))
            else:
                reader.found.add(self._found_in(body))
        if entries:
            entries.save()
        return reader.found

    def _found_in(self, body: Body) -> UseFindings:
        reader = _UseReader(self._variables, self.spans)
        for step in only(StepNode, body.nodes()):
            reader.read_step(step)
        return reader.found


class _UseReader:
    def __init__(self, variables: Set[str], spans: Callable[[str, str, bool], list[Span]]) -> None:
        self._variables = variables
        self._spans = spans
        self.found = UseFindings(set(), set(), defaultdict(set), set())

    def read_objects(self, objects: Iterable[Node], edges: Iterable[Edge], scripts: Iterable[str]) -> None:
        for node in objects:
            for about, text, key in texts_of(node):
                if about.text is Text.VALUE and key:
                    self._read_values({key: text}, variable_key, "")
                elif about.text is not Text.PROSE and not text.startswith(f"{Kind.STEP}:"):  # Neither uses a value.
                    self.found.unknown.update(self._mentions(text, ""))
        for edge in edges:
            if isinstance(edge, RunEdge):
                self._read_values(edge.options, partial(option_key, edge.target), edge.source)
            elif isinstance(edge, UseEdge):
                self.found.unknown.update(self._mentions(" ".join(edge.options.values()), edge.source))
        for script in scripts:
            self.found.unknown.update(self._mentions(script, ""))

    def read_step(self, step: StepNode) -> None:
        job = job_of(step.id)
        self._read_values(step.values, variable_key, job)
        for code, technology, dialect in (
            (step.code, step.technology, step.dialect),
            (step.source_code, step.source_technology, step.source_dialect),
        ):
            if not code or not any(self._mentions(code, job)):
                continue
            if BEGINS_WITH_TOOL.match(code) or (technology or "").upper() in NOT_SQL:
                for passed in _PASSED.finditer(code):
                    self._read_values({passed["to"]: passed["value"]}, variable_key, job)
                self.found.unknown.update(self._mentions(_PASSED.sub("", code), job))
            else:
                self._read_sql(code, dialect or "oracle", job)

    def _read_sql(self, code: str, dialect: str, job: str) -> None:
        # A tag that only prints an option becomes one word. Any other tag is code, whose use of a value is unknown.
        options = dict(enumerate(_OPTION_TAG.findall(code)))
        numbers = iter(options)
        sql = _OPTION_TAG.sub(lambda _: f"#ODIOPTION{next(numbers)}X", code)
        for start, end, is_harmless in self._spans(sql, dialect, kind_of(job) in _DESIGNS):
            piece = sql[start:end]
            printed = [options[int(n)] for n in re.findall(r"#ODIOPTION(\d+)X", piece) if int(n) in options]
            keys = [option_key(job, option) for option in printed]
            self.found.printed.update(option.strip().upper() for option in printed if not is_harmless)
            (self.found.as_data if is_harmless else self.found.unknown).update(keys, self._mentions(piece, job))

    def _read_values(self, values: Mapping[str, str], key_of: Callable[[str], str], job: str) -> None:
        for name, value in values.items():
            if givers := set(self._mentions(value or "", job)):
                self.found.given_by[key_of(name)] |= givers

    def _mentions(self, text: str, job: str) -> Iterator[str]:
        """A variable's name may run on into other text, as in #REGION_2024."""
        for mention in _MENTION.finditer(text):
            if mention["option"]:
                yield option_key(job, mention["option"])
                continue
            name = variable_key(mention["variable"])
            stems = (name[:end] for end in range(2, len(name) + 1) if name[end : end + 1] in ("", "_"))
            yield from (stem for stem in stems if stem in self._variables)
