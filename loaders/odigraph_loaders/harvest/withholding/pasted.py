"""ODI pastes an option's value into the SQL of its procedure and scenarios. A withheld one goes from there too."""

from collections.abc import Iterable
from functools import cached_property

from odigraph_loaders.harvest.withholding.names import GraphNames
from odigraph_loaders.harvest.withholding.uses import ValueUses
from odigraph_loaders.harvest.withholding.words import is_doubtful_value


class PastedValues:
    def __init__(self, given: Iterable[tuple[str, str]], names: GraphNames, uses: ValueUses) -> None:
        """`given` has each variable or option with each of its values."""
        self._given = given
        self._names = names
        self._uses = uses

    def within(self, sql: str, dialect: str) -> set[str]:
        """Returns the values that are a whole string where it is more than data. Scenarios do not mark them."""
        if not self.values or self.values.isdisjoint(sql.split("'")):
            return set()
        unsafe = (
            sql[start:end] for start, end, is_harmless in self._uses.spans(sql, dialect, False) if not is_harmless
        )
        return {word for piece in unsafe for word in piece.split("'") if word in self.values}

    @cached_property
    def values(self) -> set[str]:
        return {
            value.strip("'")
            for name, value in self._given
            if is_doubtful_value(name, value, self._names) and self._uses.is_printed_unsafely(name)
        }
