"""What one run of a job remembers from task to task."""

from odigraph_loaders.commands.language.memory import State
from odigraph_loaders.commands.pastes import Pastes
from odigraph_loaders.commands.sql_history import SqlHistory
from odigraph_loaders.trace import Table


class Run:
    def __init__(self) -> None:
        self.sql = SqlHistory()
        self.pastes = Pastes()
        self.states: list[State] = [{}]
        """Each way in which the variables of templates and scripts can stand."""
        self.file_texts: dict[Table, str] = {}
        """What the run wrote into files, such as a control file for SQL*Loader."""
        self.file_columns: dict[Table, tuple[str, ...]] = {}
        self.own_names: set[str] = set()
        """The tables that it creates or drops under a name that holds the session's number."""

    def aside(self) -> "Run":
        """A run that goes on from here without changing this one. It knows nothing of the SQL so far."""
        other = Run()
        other.pastes, other.states, other.own_names = self.pastes, self.states, set(self.own_names)
        other.file_texts, other.file_columns = dict(self.file_texts), dict(self.file_columns)
        return other
