"""What the caller tells the translator about names, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass

from odigraph_loaders.names import ObjectName


@dataclass(frozen=True, slots=True)
class TranslatedColumn:
    name: str
    type: str
    """The type is as the source database spells it, such as NUMBER(10,2). It is empty if unknown."""
    new_name: str | None = None
    """Its name on Databricks, unquoted, if that is not its own name in lower case."""

    @property
    def delta_name(self) -> str:
        return self.new_name or self.name.lower()


@dataclass(frozen=True, slots=True)
class TranslatedTable:
    name: str
    """The name is given as Databricks SQL, such as main.gold.orders."""
    columns: tuple[TranslatedColumn, ...]
    dialect: str = "oracle"
    """The dialect of the columns' types."""


@dataclass(frozen=True, slots=True)
class BoundVariable:
    sql: str
    """The Databricks expression that gives its value, such as :batch_id."""
    type: str
    default: str | None = None
    typed: bool = False
    """This is True if the expression has the variable's Delta type already. Otherwise it is a STRING."""


@dataclass(frozen=True, slots=True)
class Sequence:
    table: str
    """A Delta table with the one column last_value DECIMAL(38,0). Its greatest row is the last number given out."""
    start: int = 1
    increment: int = 1


@dataclass(frozen=True, slots=True)
class TranslationEnvironment:
    table: Callable[[ObjectName], TranslatedTable | None]
    variable: Callable[[str], BoundVariable | None] = lambda name: None
    """Is given VARIABLE or PROJECT.VARIABLE."""
    sequence: Callable[[str], Sequence | None] = lambda name: None
    """Is given SEQUENCE, SCHEMA.SEQUENCE or PROJECT.SEQUENCE."""


@dataclass(frozen=True, slots=True)
class StatementTranslation:
    statements: tuple[str, ...] = ()
    """Without semicolons. There are none for a statement that Databricks does not need, such as COMMIT."""
    reasons: tuple[str, ...] = ()
    """Why it was refused."""
    notes: tuple[str, ...] = ()
    """What the translation assumes about the source database's settings."""
    columns: tuple[TranslatedColumn, ...] = ()
    """These are the columns of a query, or of what the statement creates, with Oracle's names for their types."""
