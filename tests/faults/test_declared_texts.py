"""A known password leaves every attribute that is not declared as a name, at any depth."""

from enum import Enum
from typing import Literal, get_args, get_origin

import pytest

from odigraph.logic.form import Formula, Load, LoadMode
from odigraph.logic.storage import pack
from odigraph.model import Edge, Node, Record, Text, concrete_types, declared_attributes
from odigraph_loaders.harvest.withholding.known import KnownSecrets
from odigraph_loaders.harvest.withholding.names import GraphNames
from odigraph_loaders.harvest.withholding.pasted import PastedValues
from odigraph_loaders.harvest.withholding.roles import have_maskable_texts
from odigraph_loaders.harvest.withholding.texts import TextMasker
from odigraph_loaders.harvest.withholding.uses import ValueUses

SECRET = "Zq7vXk29pw"
TEXT = f"open('{SECRET}') at once"


def planted(annotation, role):
    """A value of this type, with the secret in each text that is not a name."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return arguments[0]
    if origin is dict:
        return {"KEY": planted(arguments[1], role)}
    if origin is tuple:
        return (planted(arguments[0], role),)
    if arguments:
        return planted(str if str in arguments else arguments[0], role)
    if issubclass(annotation, Record):
        return record_of(annotation)
    if issubclass(annotation, Enum):
        return next(iter(annotation))
    if role is Text.LOGIC:
        return pack([Load("dataset:|S|T", next(iter(LoadMode)), 1, (), (Formula("A", TEXT),), ())])
    return ("name" if role is Text.NAME else TEXT) if annotation is str else annotation(1)


def record_of(record_type, *ends):
    attributes = declared_attributes(record_type)
    return record_type(*ends, **{name: planted(annotation, about.text) for name, annotation, about in attributes})


def masker():
    names, uses = GraphNames((), ()), ValueUses()
    return TextMasker(KnownSecrets({SECRET}, names), names, uses, PastedValues((), names, uses), set())


@pytest.mark.parametrize("record_type", [*concrete_types(Node), *concrete_types(Edge)])
def test_a_known_password_leaves_every_declared_text(record_type):
    record = record_of(record_type, "step:procedure:P|1", "name")
    masked = masker().node(record) if isinstance(record, Node) else masker().edge(record)
    assert repr(masked) == repr(record).replace(SECRET, "REDACTED")
    assert have_maskable_texts([record]) == (masked != record)


def test_the_secret_is_planted_in_nested_records():
    designs = next(each for each in concrete_types(Node) if each.kind == "mapping")
    assert record_of(designs, "mapping:M", "M").designs[0].kms[0].options == {"KEY": TEXT}
