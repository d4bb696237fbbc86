"""What a script's variables can hold. Strings may contain markers for the parts that are not known."""

import ast
from dataclasses import dataclass, field
from typing import Any, Self

from odigraph_loaders.trace import ValueOrigin

Value = Any
"""None, a boolean, number, string, list or dict, one of the classes here, or an object of the script's library."""

MAX_ITEMS = 100_000
"""One list may hold this many items."""


@dataclass(frozen=True, slots=True)
class UnknownValue:
    """A value that only a run can tell, or something from a library, such as a class."""

    path: str
    """How it was reached, such as `java.lang.Runtime.getRuntime`."""
    origins: frozenset[ValueOrigin] = frozenset()
    inert: bool = False
    """It is mere data, whose methods cannot move any."""
    marker: str | None = None
    """The paste that it is the value of."""
    identity: str = ""
    """What tells it from others that were reached in the same way."""


@dataclass(slots=True)
class Buffer:
    """A StringBuilder or StringBuffer."""

    text: str = ""


@dataclass(frozen=True, slots=True)
class Function:
    parameters: tuple[str, ...]
    body: list[ast.stmt]
    code: str
    """The text that defines it, which may be an earlier task's."""
    defaults: dict[str, Value] = field(default_factory=dict, compare=False)
    enclosing: tuple[dict[str, Value], ...] = field(default=(), compare=False)

    def __deepcopy__(self, memo: object) -> Self:
        return self


@dataclass(slots=True, eq=False)
class Class:
    """Only its static members are followed."""

    name: str
    members: dict[str, Value]
