"""What is known of a value. A collection or a cursor is described by any one of its elements or rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import zip_longest
from typing import NamedTuple

from odigraph.model import FlowType, Subtype
from odigraph_loaders.sql.host import HostValue, StatementResult
from odigraph_loaders.sql.notes import NO_NOTES, Note, Notes, notes, united_notes
from odigraph_loaders.sql.plsql.texts import (
    ANY_TEXT,
    NULL_TEXT,
    Texts,
    UnknownPiece,
    bounded,
    forked,
    literal,
    unforked,
    with_holes,
)
from odigraph_loaders.trace import OutputColumn, ValueOrigin

Origins = frozenset[ValueOrigin]
NONE: Origins = frozenset()
MAX_KEYS = 32
"""Elements of one collection that are kept apart. With more, each has the sources of all."""
_MAX_RECORD_DEPTH = 6
_DEPTH_OF_ELEMENTS = 3


class RecordField(NamedTuple):
    name: str | None
    content: "Content"


class Content(NamedTuple):
    """The abstract value of a variable or an expression: its origins, its fields and the texts that it may be."""

    origins: Origins = NONE
    """In a record, what all fields depend on, and the tables whose unknown columns it also holds."""
    shaping: Origins = NONE
    """What chose the rows that it came from."""
    fields: tuple[RecordField, ...] | None = None
    texts: Texts | None = None
    """This is None where nothing of its text is known."""
    keys: tuple[Origins, ...] = ()
    """What an associative array's subscripts came from, and then those of the arrays in it."""
    ordered: bool = False
    """`fields` holds them all, in their order."""
    elements: tuple[RecordField, ...] | None = None
    """The elements of a collection that are known apart, by key, after one without a name for all the others.

    Empty once there were too many. It then stays so, or a loop might never settle.
    """
    notes: Notes = NO_NOTES
    """The formulas that may have given it."""

    def parts(self) -> Iterator["Content"]:
        yield self
        for field in self.fields or ():
            yield from field.content.parts()

    @property
    def all_origins(self) -> Origins:
        return self.origins if self.fields is None else NONE.union(*(part.origins for part in self.parts()))

    @property
    def all_shaping(self) -> Origins:
        return self.shaping if self.fields is None else NONE.union(*(part.shaping for part in self.parts()))

    def position(self, name: str) -> int | None:
        key = name.upper()
        return next((index for index, field in enumerate(self.fields or ()) if (field.name or "").upper() == key), None)

    def field(self, name: str) -> "Content":
        if (position := self.position(name)) is not None:
            return self.at(position)
        stars = whole_tables(self.origins)
        if len(stars) == 1:
            return Content(self.origins - stars | {star._replace(column=name) for star in stars}, self.shaping)
        return Content(self.origins if self.fields is not None else through(self.origins), self.shaping)

    def at(self, position: int) -> "Content":
        content = (self.fields or ())[position].content
        shared = self.origins - whole_tables(self.origins)
        return content.depending_on(shared, self.shaping)

    def depending_on(self, origins: Origins, shaping: Origins = NONE) -> "Content":
        if not origins and not shaping:
            return self
        elements = self.elements and _each(self.elements, lambda element: element.depending_on(origins, shaping))
        return self._replace(origins=self.origins | origins, shaping=self.shaping | shaping, elements=elements)

    def element(self, key: str | None) -> "Content":
        """Returns the element with that key or, for None, any that is not known apart."""
        if not self.elements:
            return self.inner()
        return next((content for name, content in self.elements if name == key), self.elements[0].content)

    def inner(self) -> "Content":
        """Returns any one element."""
        return self._replace(elements=None, keys=self.keys[1:]) if self.elements or self.keys else self

    def unplaced(self) -> "Content":
        """Returns the collection, with its elements no longer known apart."""
        return self._replace(elements=None) if self.elements else self

    def with_elements(self, others: "Content", by_key: Mapping[str, "Content"]) -> "Content":
        """The collection's content must already describe any one of the elements."""
        keyed = (RecordField(key, by_key[key]) for key in sorted(by_key))
        return self._replace(elements=(RecordField(None, others), *keyed) if len(by_key) <= MAX_KEYS else ())

    def columns(self) -> list["Content"]:
        return [self.at(position) for position in range(len(self.fields or ()))]

    def with_field(self, name: str, content: "Content") -> "Content":
        fields, position = self.fields or (), self.position(name)
        field = RecordField(name if position is None else fields[position].name, shallow(content))
        if position is None:
            return self._replace(fields=(*fields, field), ordered=False, texts=None)
        return self._replace(fields=(*fields[:position], field, *fields[position + 1 :]))

    def mapped(self, change: Callable[[Origins], Origins]) -> "Content":
        fields = self.fields and _each(self.fields, lambda content: content.mapped(change))
        elements = self.elements and _each(self.elements, lambda content: content.mapped(change))
        texts = self.texts and with_holes(self.texts, lambda hole: hole._replace(origins=change(hole.origins)))
        origins, shaping = change(self.origins), change(self.shaping)
        return Content(
            origins, shaping, fields, texts, tuple(map(change, self.keys)), self.ordered, elements, self.notes
        )

    def retexted(self, change: Callable[[Texts], Texts]) -> "Content":
        if self.fields is None and self.texts is None and self.elements is None:
            return self
        fields = self.fields and _each(self.fields, lambda content: content.retexted(change))
        elements = self.elements and _each(self.elements, lambda content: content.retexted(change))
        return self._replace(fields=fields, texts=self.texts and change(self.texts), elements=elements)

    def as_texts(self, label: str) -> Texts:
        return self.texts if self.texts is not None else literal(UnknownPiece(label, self.all_origins))

    def as_value(self) -> HostValue:
        """Returns the content as the statement tracer takes it."""
        if not self.ordered:
            return HostValue(self.all_origins, notes=self.notes if self.fields is None else NO_NOTES)
        columns = zip(self.fields or (), self.columns(), strict=True)
        outputs = tuple(OutputColumn(field.name, column.all_origins) for field, column in columns)
        own = (Note("", None, list(field.content.notes.all), []) for field in self.fields or ())
        return HostValue(self.all_origins, outputs, field_notes=notes(own))


UNKNOWN = Content()
NULL = Content(texts=NULL_TEXT)
NEVER = Content(texts=frozenset())
"""The result of a call that does not return."""


def _each(fields: Iterable[RecordField], change: Callable[[Content], Content]) -> tuple[RecordField, ...]:
    return tuple(RecordField(name, change(content)) for name, content in fields)


def whole_tables(origins: Origins) -> Origins:
    """Returns the tables whose unknown columns are passed on under their own names."""
    return frozenset(origin for origin in origins if origin.column is None and origin.subtype is Subtype.IDENTITY)


def through(origins: Iterable[ValueOrigin], subtype: Subtype = Subtype.TRANSFORMATION) -> Origins:
    return frozenset(origin._replace(subtype=origin.subtype.then(subtype)) for origin in origins)


def computed(operands: Sequence[Content], texts: Texts | None = None) -> Content:
    origins = through(NONE.union(*(operand.all_origins for operand in operands)))
    return Content(origins, NONE.union(*(operand.all_shaping for operand in operands)), texts=texts)


def record(fields: Iterable[tuple[str | None, Content]]) -> Content:
    return Content(fields=tuple(RecordField(*field) for field in fields), ordered=True)


def from_value(value: HostValue) -> Content:
    if value.fields is None:
        return Content(value.origins)
    row = record((output.name, Content(output.origins)) for output in value.fields)
    others = value.origins - row.all_origins
    return row._replace(shaping=frozenset(origin for origin in others if origin.subtype.type is FlowType.INDIRECT))


def from_result(result: StatementResult) -> Content:
    stars = whole_tables(result.shaping)
    row = record((output.name, Content(output.origins)) for output in result.outputs)
    return row._replace(origins=stars, shaping=result.shaping - stars, ordered=result.complete and bool(row.fields))


def conformed(content: Content, declared: Content) -> Content:
    """Returns the content under the field names of the type that receives it."""
    if not declared.fields or not declared.ordered:
        return content
    if content.elements:
        elements = _each(content.elements, lambda element: conformed(element, declared))
        return conformed(content.unplaced(), declared)._replace(elements=elements)
    if content.fields is None and content.texts == NULL_TEXT:
        return declared._replace(origins=content.origins)
    if not content.ordered or len(content.fields or ()) != len(declared.fields):
        return content
    pairs = zip(declared.fields, content.fields or (), strict=True)
    return content._replace(
        fields=tuple(RecordField(wanted.name, conformed(given.content, wanted.content)) for wanted, given in pairs)
    )


def either(left: Content, right: Content) -> Content:
    if left is right:
        return left
    if left == right:
        return _with_notes_of(left, right)
    shapes = [side for side in (left, right) if side.fields is not None]
    united = Content(
        left.origins | right.origins,
        left.shaping | right.shaping,
        _either_fields(left, right),
        _either_texts(left, right),
        either_keys(left.keys, right.keys),
        bool(shapes) and all(side.ordered for side in shapes) and len({len(side.fields or ()) for side in shapes}) == 1,
        notes=united_notes(left.notes, right.notes),
    )
    if left.elements is None and right.elements is None:
        return united
    keys = {key for side in (left, right) for key, _ in side.elements or () if key}
    if len(keys) > MAX_KEYS or () in (left.elements, right.elements):
        return united._replace(elements=())
    by_key = {key: either(left.element(key), right.element(key)) for key in keys}
    return united.with_elements(either(left.element(None), right.element(None)), by_key)


def _with_notes_of(content: Content, equal: Content) -> Content:
    if content.fields and content.fields is not equal.fields:
        pairs = zip(content.fields, equal.fields or (), strict=True)
        content = content._replace(
            fields=tuple(RecordField(a.name, _with_notes_of(a.content, b.content)) for a, b in pairs)
        )
    both = united_notes(content.notes, equal.notes)
    return content if both is content.notes else content._replace(notes=both)


def either_keys(left: Sequence[Origins], right: Sequence[Origins]) -> tuple[Origins, ...]:
    return (
        tuple(a | b for a, b in zip_longest(left, right, fillvalue=NONE))[:_MAX_RECORD_DEPTH] if left or right else ()
    )


def any_of(contents: Iterable[Content]) -> Content:
    listed = list(contents)
    return reduce(either, listed) if listed else NULL


def collection(elements: Sequence[Content]) -> Content:
    """Returns what a constructor makes of its arguments."""
    whole = any_of(element.unplaced() for element in elements)
    if not (whole.all_origins or whole.all_shaping):
        return whole
    return whole.with_elements(NULL, {str(key): shallow(element) for key, element in enumerate(elements, 1)})


def alternatives(contents: Sequence[Content], fork: object) -> Content:
    """Unites contents such that what is taken from one is never combined with what is taken from another."""
    return any_of(content.retexted(partial(forked, fork=fork, way=way)) for way, content in enumerate(contents))


def _either_texts(left: Content, right: Content) -> Texts | None:
    if None in (left.texts, right.texts) and unforked(left.texts or right.texts or NULL_TEXT) == NULL_TEXT:
        return None
    return bounded(left.as_texts("a run-time value") | right.as_texts("a run-time value"))


def _either_fields(left: Content, right: Content) -> tuple[RecordField, ...] | None:
    if left.fields is None or right.fields is None:
        return left.fields if right.fields is None else right.fields
    if left.ordered and right.ordered and len(left.fields) == len(right.fields):
        pairs = zip(left.fields, right.fields, strict=True)
        return tuple(RecordField(mine.name, either(mine.content, theirs.content)) for mine, theirs in pairs)
    names = {(field.name or "").upper(): field.name or "" for field in (*left.fields, *right.fields)}
    return tuple(RecordField(name, either(_own(left, name), _own(right, name))) for name in names.values())


def _own(content: Content, name: str) -> Content:
    position = content.position(name)
    if position is not None:
        return (content.fields or ())[position].content
    return content.field(name) if whole_tables(content.origins) else NULL


def widened(old: Content, new: Content) -> Content:
    """Does what `either` does, but texts stop growing, so that a loop or a recursion settles."""
    return _with_texts_of(old, either(old, new))


def _with_texts_of(old: Content, grown: Content) -> Content:
    if grown.texts != old.texts:
        grown = grown._replace(texts=old.texts and old.texts | {ANY_TEXT})
    if grown.elements:
        elements = tuple(RecordField(key, _with_texts_of(old.element(key), element)) for key, element in grown.elements)
        grown = grown._replace(elements=elements)
    if not grown.fields or not old.fields:
        return grown
    fields = tuple(
        RecordField(field.name, _with_texts_of(old.fields[index].content, field.content))
        if index < len(old.fields)
        else field
        for index, field in enumerate(grown.fields)
    )
    return grown._replace(fields=fields)


def shallow(content: Content, depth: int = _MAX_RECORD_DEPTH) -> Content:
    """Limits how deeply a content nests, so that a value that comes to hold itself stops growing."""
    if content.elements:
        left = depth - _DEPTH_OF_ELEMENTS
        elements = _each(content.elements, lambda element: shallow(element, left)) if left > 0 else None
        content = content._replace(elements=elements)
    if content.fields is None:
        return content
    if depth == 0:
        return Content(content.all_origins, content.all_shaping)
    return content._replace(fields=_each(content.fields, lambda inner: shallow(inner, depth - 1)))
