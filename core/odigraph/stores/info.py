"""What both stores share in reading: a graph's description, its format, and the error for a damaged record."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from enum import StrEnum
from typing import TypeVar

from odigraph.errors import StoreError
from odigraph.model import GraphInfo
from odigraph.stores.protocol import FORMAT_VERSION

_Word = TypeVar("_Word", bound=StrEnum)


def info_to_json(info: GraphInfo) -> str:
    return json.dumps(asdict(info))


def info_from_json(text: str) -> GraphInfo:
    fields = json.loads(text)
    return GraphInfo(**fields | {"inputs": tuple(fields["inputs"])})


def check_format(location: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{location} has store format {version}, and this odigraph reads up to format {FORMAT_VERSION}. "
            "Upgrade odigraph."
        )


def unreadable(what: str, error: Exception) -> StoreError:
    """The error for a stored record that the model refuses. `what` is such as "a node"."""
    cause = f"{error} is unknown or missing" if isinstance(error, KeyError) else error
    return StoreError(f"The store holds {what} that odigraph cannot read: {cause}. Harvest again into a new store.")


def members(enum: type[_Word], words: Iterable[str]) -> list[_Word]:
    """The members that a flow's stored words stand for. A dictionary is several times faster than calling the enum."""
    try:
        return list(map({member.value: member for member in enum}.__getitem__, words))
    except KeyError as error:
        raise unreadable("a flow", error) from error
