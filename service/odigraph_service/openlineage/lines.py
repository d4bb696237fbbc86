"""Events as JSON Lines."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from openlineage.client.serde import Serde

from odigraph_service.openlineage.events import Event
from odigraph_service.output_files import output_file


def event_lines(events: Iterable[Event]) -> Iterator[str]:
    return (f"{Serde.to_json(event)}\n" for event in events)


def write_events(events: Iterable[Event], path: Path) -> int:
    """Returns how many were written."""
    with output_file(path) as file:
        return sum(bool(file.write(line.encode())) for line in event_lines(events))
