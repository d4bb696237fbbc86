"""Events as JSON Lines."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from openlineage.client.serde import Serde

from odigraph.errors import InputError
from odigraph_service.openlineage.events import Event


def event_lines(events: Iterable[Event]) -> Iterator[str]:
    return (f"{Serde.to_json(event)}\n" for event in events)


def write_events(events: Iterable[Event], path: Path) -> int:
    """Returns how many were written."""
    try:
        with path.open("w", encoding="utf-8", newline="\n") as file:
            return sum(bool(file.write(line)) for line in event_lines(events))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
