"""Checks of the arguments that several questions share."""

from enum import StrEnum
from typing import TypeVar

from odigraph.errors import InputError

_Choice = TypeVar("_Choice", bound=StrEnum)


def check_bounds(**bounds: int | None) -> None:
    for name, bound in bounds.items():
        if bound is not None and bound < 1:
            raise InputError(f"The {name} must be 1 or more, not {bound}.")


def choice(choices: type[_Choice], word: str) -> _Choice:
    try:
        return choices(word.lower())
    except ValueError:
        raise InputError(f"'{word}' is not a {choices.__name__.lower()}. Use one of: {', '.join(choices)}.") from None
