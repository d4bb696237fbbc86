"""Records in batches, so that a store which holds a batch already need not even read it."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import msgspec

Row = TypeVar("Row")


class Batch(NamedTuple, Generic[Row]):
    """Consecutive nodes, edges or flows, usually all those of one job."""

    read: Callable[[], Iterable[Row]]
    stamp: bytes | None = None
    """Batches with the same stamp hold the same records. It is stored, so it must tell nothing that they do not."""


class Batches(Generic[Row]):
    """One of a graph's streams. To a store that does not look for batches, it is a plain iterable of records."""

    def __init__(self, batches: Iterable[Batch[Row]]) -> None:
        self.batches = batches

    def __iter__(self) -> Iterator[Row]:
        for batch in self.batches:
            yield from batch.read()


def batches_of(records: Iterable[Row]) -> Iterable[Batch[Row]]:
    return records.batches if isinstance(records, Batches) else [Batch(lambda: records)]


def stamped(records: Sequence[Row]) -> Batch[Row]:
    return Batch(lambda: records, stamp_of(encoded(records)))


def stamp_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def encoded(value: object) -> bytes:
    """Gives MessagePack, or a pickle if a text holds half a surrogate pair, which a Java string can spell."""
    try:
        return msgspec.msgpack.encode(value)
    except UnicodeEncodeError:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
