"""What the inputs give away about their secrets, so that each can be removed wherever else it stands."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from odigraph.withheld import MASK
from odigraph_loaders.redaction.values import (
    LOGIN,
    is_flag,
    is_login_name,
    is_secret_name,
    mask_value,
)

SOUGHT_LENGTHS = range(4, 257)
"""A shorter value stands in any text by chance, and a longer one is no password."""

_ODI_REFERENCE = re.compile(
    r"""[#:](?:\w+\.)?(\w+)|<[%?]=\s*\w+\.get(?:Option|UserExit)\(\s*\\?"(\w+)\\?"\s*\)\s*[%?]>"""
)


@dataclass(slots=True)
class FoundSecrets:
    values: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    """These variables and options stand where a password does. They are in upper case, without a project."""
    given: set[tuple[str, str]] = field(default_factory=set)
    """Each variable or option with each of its values, since another file may show it to be secret."""

    def mask(self, value: str) -> str:
        self.suspect(value)
        return mask_value(value)

    def mask_login(self, value: str) -> str:
        login = LOGIN.fullmatch(value)
        return login[1] + self.mask(login[2]) if login else value

    def suspect(self, value: str) -> None:
        """In code, a word in capitals is more often a state or a key, as in token = 'EXPIRED', so it is not sought."""
        if not (value.replace("_", "").isalpha() and value.isupper()):
            self.note(value)

    def note(self, value: str) -> None:
        value = value.strip().strip("'\"")
        if reference := _ODI_REFERENCE.fullmatch(value):
            self.names.add((reference[1] or reference[2]).upper())
        if len(value) in SOUGHT_LENGTHS and MASK not in value and not is_flag(value) and mask_value(value) != value:
            self.values.add(value)

    def give(self, name: str, value: str) -> None:
        if (len(value) in SOUGHT_LENGTHS or value.startswith("#")) and not is_flag(value):
            self.given.add((name, value))

    def add(self, other: "FoundSecrets") -> None:
        self.values |= other.values
        self.names |= other.names
        self.given |= other.given

    def secrets(self) -> frozenset[str]:
        """Follows each secret back through the variables and options that pass it on."""
        found, by_name = FoundSecrets(set(self.values), set(self.names)), defaultdict(list)
        for name, value in self.given:
            by_name[name.rpartition(".")[2].upper()].append(value)
            if is_secret_name(name):
                found.note(value)
            elif is_login_name(name):
                found.mask_login(value)
        while names := found.names & by_name.keys():
            for name in names:
                for value in by_name.pop(name):
                    found.note(value)
        return frozenset(found.values)
