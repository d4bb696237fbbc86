"""Rules for the attributes of any record: when one is absent, and how two descriptions of one thing combine."""

from functools import cache

from msgspec.structs import astuple, fields, replace

from odigraph.model import Record, RecordT


def without_blanks(record: RecordT) -> RecordT:
    """Returns the record with each optional attribute that is an empty string made absent.

    ODI does not tell an empty text from a missing one, so the graph does not either.
    """
    values = astuple(record)
    if "" not in values:
        return record
    pairs = zip(_defaults(type(record)).items(), values, strict=True)
    return replace(record, **{name: None for (name, default), value in pairs if value == "" and default is None})


def filled(record: RecordT, fallback: RecordT) -> RecordT:
    """Returns the record with each attribute that it lacks taken from `fallback`."""
    triples = zip(_defaults(type(record)).items(), astuple(record), astuple(fallback), strict=True)
    return replace(record, **{name: other for (name, default), own, other in triples if own == default != other})


@cache
def _defaults(record_type: type[Record]) -> dict[str, object]:
    """A required field has msgspec's NODEFAULT, which equals no value."""
    return {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in fields(record_type)
    }
