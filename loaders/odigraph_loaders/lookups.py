"""Notes what tracing one object looks up outside it, so that the next harvest can tell if its fragment still holds.

All else that a loader holds counts as a whole: if any of it differs, every object is traced again. So a plain dict is
always safe, and `Watched` only spares work. But a loader must not change as it works, except within a `Memo`.
Where such a result goes on growing, its look-ups must go through a `SharedLookups`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, ItemsView, Iterable, Iterator, Mapping, MutableMapping, ValuesView
from contextvars import ContextVar
from typing import Any, Generic, TypeVar, overload

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")
Argument = TypeVar("Argument")
Default = TypeVar("Default")

Lookups = set[tuple[int, Any]]
"""The `id` of each LookupSource, with a question that it was asked. Or `_SHARED`, with a SharedLookups."""

_EVERYTHING = ...
_SHARED = 0
_lookups: ContextVar[Lookups | None] = ContextVar("lookups", default=None)


class recording:
    """Gathers the look-ups of its block, apart from any recording around it."""

    __slots__ = ("_token",)

    def __enter__(self) -> Lookups:
        lookups: Lookups = set()
        self._token = _lookups.set(lookups)
        return lookups

    def __exit__(self, *_: object) -> None:
        _lookups.reset(self._token)


class LookupSource(ABC):
    """Questions are made of built-in types, so that they can be kept and asked again."""

    @abstractmethod
    def answer(self, question: Any) -> object: ...

    def condensed(self, questions: Iterable[Any]) -> Iterable[Any]:
        """Turns all that one object has noted into the questions that are kept, and later answered."""
        return questions

    def note(self, question: Hashable = _EVERYTHING) -> None:
        if (lookups := _lookups.get()) is not None:
            lookups.add((id(self), question))


class Watched(LookupSource, MutableMapping[Key, Value]):
    """A dict, of which an object depends only on the keys that it asks for. It is filled before any tracing."""

    def __init__(self, items: Mapping[Key, Value] | None = None) -> None:
        self._items = dict(items or {})

    def answer(self, question: Any) -> object:
        return self._items if question is _EVERYTHING else (question in self._items, self._items.get(question))

    @overload
    def get(self, key: Key, /) -> Value | None: ...

    @overload
    def get(self, key: Key, default: Value | Default, /) -> Value | Default: ...

    def get(self, key: Key, default: object = None, /) -> object:
        """Mapping's own would raise and catch an error at each miss."""
        if (lookups := _lookups.get()) is not None:
            lookups.add((id(self), key))
        return self._items.get(key, default)

    def values(self) -> ValuesView[Value]:
        self.note()
        return self._items.values()

    def items(self) -> ItemsView[Key, Value]:
        self.note()
        return self._items.items()

    def __getitem__(self, key: Key) -> Value:
        self.note(key)
        return self._items[key]

    def __contains__(self, key: Hashable) -> bool:
        self.note(key)
        return key in self._items

    def __iter__(self) -> Iterator[Key]:
        self.note()
        return iter(self._items)

    def __len__(self) -> int:
        self.note()
        return len(self._items)

    def __setitem__(self, key: Key, value: Value) -> None:
        self._items[key] = value

    def __delitem__(self, key: Key) -> None:
        del self._items[key]


class SharedLookups:
    """The look-ups of a state that objects share and add to as they work. Whoever uses it depends on them all."""

    def __init__(self) -> None:
        self.lookups: Lookups = set()

    def during(self, work: Callable[[Argument], Value], argument: Argument) -> Value:
        self.note()
        token = _lookups.set(self.lookups)
        try:
            return work(argument)
        finally:
            _lookups.reset(token)

    def note(self) -> None:
        if (lookups := _lookups.get()) is not None:
            lookups.add((_SHARED, self))

    def __reduce__(self) -> tuple[Any, ...]:
        """It arrives in another process empty, as the Memo with that state does."""
        return SharedLookups, ()


def with_shared(lookups: Lookups) -> Lookups:
    """Adds all that the SharedLookups among them hold, at any depth."""
    found, waiting = set(lookups), [lookups]
    while waiting:
        for shared in [question for source, question in waiting.pop() if source == _SHARED]:
            waiting.append(shared.lookups - found)
            found |= shared.lookups
    return found


class Memo(Generic[Key, Value]):
    """Results that objects share. Each that uses one depends on all that was looked up for it."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self._results: dict[Key, tuple[Value, tuple[tuple[int, Any], ...]]] = {}

    def get(self, key: Key, compute: Callable[[], Value]) -> Value:
        outer = _lookups.get()
        if (result := self._results.get(key)) is None:
            if len(self._results) == self._limit:
                self._results.clear()
            with recording() as own:
                try:
                    result = self._results[key] = compute(), tuple(own)
                finally:  # The caller may go on after a failure, which then depends on these too.
                    if outer is not None:
                        outer |= own
        elif outer is not None:
            outer.update(result[1])
        return result[0]

    def clear(self) -> None:
        self._results.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        """It arrives in another process empty, and its content is no part of a loader's fingerprint."""
        return Memo, (self._limit,)
