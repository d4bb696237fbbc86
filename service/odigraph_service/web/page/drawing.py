"""A lineage diagram as the page draws it. A box is a table or a consumer, under the jobs that fill it."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from odigraph import ids
from odigraph.queries.entities import Entity
from odigraph_service.web.page.layout import Point

JOB_HEIGHT = 28
HEAD_HEIGHT = 48
ROW_HEIGHT = 24


class WireOrigin(StrEnum):
    """Where an edge was found. Of several, the first counts."""

    PROCEDURE = "procedure"
    MAPPING = "mapping"
    DATABASE = "database"
    SCENARIO = "scenario"
    DECLARED = "declared"


@dataclass(frozen=True, slots=True)
class BoxRow:
    """A column within a table's box.

    `lit` rows are on the chosen column's path. Those that also `carry` it pass its value along.
    """

    id: str
    name: str
    type: str | None
    lit: bool
    carries: bool


@dataclass(frozen=True, slots=True)
class LoadingJob:
    """A job that is drawn above the table that it loads."""

    job: Entity
    origin: WireOrigin


@dataclass(frozen=True, slots=True)
class Box(Entity):
    """From top to bottom: its `loaders`, its head, a search field if it is `wide`, its rows, and a foot if `wide`.

    `upstream` and `downstream` count the neighbours that are not shown.
    """

    schema: str | None
    table: str
    type: str
    x: float
    y: float
    width: int
    height: int
    own: bool
    opened: bool
    lit: bool
    loaders: tuple[LoadingJob, ...]
    rows: tuple[BoxRow, ...]
    wide: bool
    columns: int
    """How many it has, if it is open."""
    matches: int
    """How many of them the search in it finds."""
    upstream: int
    downstream: int
    gaps: int


@dataclass(frozen=True, slots=True)
class Wire:
    """Each end is a box or one of its rows. One that ends at a box enters through the first of its `jobs`.

    `lane` is where it crosses the columns between, from left to right.
    """

    source: str
    target: str
    source_name: str
    target_name: str
    source_table: str
    target_table: str
    start_y: float
    end_y: float
    lane: tuple[Point, ...]
    origin: WireOrigin
    direct: bool
    inferred: bool
    lit: bool
    carries: bool
    jobs: tuple[Entity, ...]


@dataclass(frozen=True, slots=True)
class Diagram:
    """`up` and `down` are those of the asked expansions whose table is in the picture."""

    subject: Entity
    column: Entity | None
    tables: tuple[Box, ...]
    wires: tuple[Wire, ...]
    up: tuple[str, ...]
    down: tuple[str, ...]
    note: str | None
    left_out: tuple[str, ...]
    """The sentence that names the scenario versions which are not drawn, if there are any."""
    truncated: bool
    job_height: int = JOB_HEIGHT
    head_height: int = HEAD_HEIGHT
    row_height: int = ROW_HEIGHT


class WireRow(NamedTuple):
    source: str
    target: str
    type: str
    jobs: str
    inferred: bool
    source_id: str
    target_id: str


def wire_rows(diagram: Diagram) -> Iterator[WireRow]:
    """One for each edge on the screen."""
    for wire in diagram.wires:
        jobs = ", ".join(job.label for job in wire.jobs)
        type_ = "DIRECT" if wire.direct else "INDIRECT"
        yield WireRow(wire.source_name, wire.target_name, type_, jobs, wire.inferred, wire.source, wire.target)


def column_name(column: str) -> str:
    return ids.parts(column)[-1]
