"""What one run of a job remembers from task to task."""

from odigraph_loaders.trace import Table
from odigraph_loaders.tracing.language.memory import State
from odigraph_loaders.tracing.placeholders import Placeholders
from odigraph_loaders.tracing.sql_history import SqlHistory


class Run:
    """The state that the tasks of one run of a job share."""

    def __init__(self, deciding: set[str] | None = None) -> None:
        """A run within another, such as a variable's refresh, adds to the other's `Placeholders.deciding`."""
        self.sql = SqlHistory()
        self.placeholders = Placeholders(deciding)
        self.states: list[State] = [{}]
        """Each way in which the variables of templates and scripts can stand."""
        self.file_texts: dict[Table, str] = {}
        """What the run wrote into files, such as a control file for SQL*Loader."""
        self.file_columns: dict[Table, tuple[str, ...]] = {}
        self.file_spellings: dict[str, Table] = {}
        """The files go by dataset id. Tasks may spell a Windows path in different cases."""
        self.work_tables: dict[str, Table] = {}
        """These are the work tables that the run has created, by name in upper case."""
        self.linked_work_tables: dict[tuple[str, str], tuple[Table, str]] = {}
        """These are those that it has named through a database link, as entries of `CommandRecord.supplied`."""
        self.own_names: set[str] = set()
        """The tables that it creates or drops under a name that holds the session's number."""

    def copy(self) -> "Run":
        """Returns a run that goes on from here without changing this one. It knows nothing of the SQL so far."""
        other = Run.__new__(Run)  # Each task makes a copy, and few use it.
        other.sql, other.placeholders, other.states = SqlHistory(), self.placeholders, self.states
        other.file_texts, other.file_columns = self.file_texts.copy(), self.file_columns.copy()
        other.file_spellings, other.work_tables = self.file_spellings, self.work_tables.copy()
        other.linked_work_tables, other.own_names = self.linked_work_tables.copy(), self.own_names.copy()
        return other
