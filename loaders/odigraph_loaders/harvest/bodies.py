"""The bulk of a fragment: its steps, gaps, own edges and flows. They stay packed unless the store needs them."""

import pickle
from collections.abc import Sequence
from enum import IntEnum
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.msgpack import Decoder

from odigraph.errors import StoreError
from odigraph.model import Confidence, Edge, Flow, Node, Subtype, union_of
from odigraph.stores.batches import encoded
from odigraph_loaders.reading.cache.folder import staged_name
from odigraph_loaders.reading.cache.sealing import read_sealed

AnyNode: Any = union_of(Node)
AnyEdge: Any = union_of(Edge)

_Codes = list[int]
_NODES, _EDGES = Decoder(list[AnyNode]), Decoder(list[AnyEdge])
_FLOWS = Decoder(
    tuple[list[str | None], list[_Codes], list[Subtype], list[Confidence], list[int | None], list[bool]],
)


class BodyPart(IntEnum):
    NODES = 0
    EDGES = 1
    FLOWS = 2
    WORDS = 3
    """The distinct words of all its texts, which show whether a password may be among them."""
    SUMMARY = 4


class CachedParts(NamedTuple):
    """Where the parts of a body lie in the cache."""

    path: str
    mark: bytes
    """The file begins with these random bytes."""
    key: bytes
    sizes: tuple[int, ...]

    def read(self, part: BodyPart) -> bytes:
        place = self.key, sum(self.sizes[:part]), self.sizes[part]
        try:
            return read_sealed(self.path, *place)
        except StoreError:  # Another harvest may have replaced the file meanwhile.
            return read_sealed(replaced_path(Path(self.path), self.mark), *place)


def replaced_path(path: Path, mark: bytes) -> Path:
    """Returns where the file with this mark is moved when another takes its place."""
    return path.with_name(staged_name(mark, "traced"))


class Body(NamedTuple):
    parts: tuple[bytes, ...] | CachedParts

    def nodes(self) -> list[Node]:
        return list(decoded(self.read(BodyPart.NODES), _NODES))

    def edges(self) -> list[Edge]:
        return list(decoded(self.read(BodyPart.EDGES), _EDGES))

    def flows(self) -> list[Flow]:
        texts, codes, subtypes, confidences, lines, on_source = decoded(self.read(BodyPart.FLOWS), _FLOWS)
        sources, targets, jobs, steps, expressions = (map(texts.__getitem__, column) for column in codes)
        rows = zip(sources, targets, subtypes, confidences, jobs, steps, lines, expressions, on_source, strict=True)
        return list(map(tuple.__new__, repeat(Flow), rows))

    def words(self) -> bytes:
        return self.read(BodyPart.WORDS)

    def read(self, part: BodyPart) -> bytes:
        return self.parts.read(part) if isinstance(self.parts, CachedParts) else self.parts[part]


def encoded_flows(flows: Sequence[Flow]) -> bytes:
    """Flows repeat a few long ids, so each text is written once, and the flows hold its position."""
    if not flows:
        return b""
    sources, targets, subtypes, confidences, jobs, steps, lines, expressions, on_source = zip(*flows, strict=True)
    columns = sources, targets, jobs, steps, expressions
    texts = list(dict.fromkeys(chain(*columns)))
    position_of = dict(zip(texts, range(len(texts)), strict=True)).__getitem__
    codes = [list(map(position_of, column)) for column in columns]
    return encoded((texts, codes, subtypes, confidences, lines, on_source))


def decoded(data: bytes, decoder: Decoder[Any]) -> Any:
    """Reverses `encoded`. The data must come from this harvest, or have been sealed by an earlier one."""
    return pickle.loads(data) if data.startswith(pickle.PROTO) else decoder.decode(data)
