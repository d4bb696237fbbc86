"""The SQL files of a bundle. Code that several steps share is written once."""

from typing import NamedTuple

from odigraph_service.bundle.code.script import SqlFileDraft
from odigraph_service.bundle.names import slug, unused
from odigraph_service.bundle.variables import OdiVariable


class SqlFile(NamedTuple):
    name: str
    path: str
    variables: tuple[OdiVariable, ...] = ()


class SqlFiles:
    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        """The text of each file, by its path."""
        self.scripts: dict[str, SqlFileDraft] = {}
        self._stems: dict[tuple[str, str, str], str] = {}
        self._taken: set[str] = set()

    def add(self, folder: str, name: str, script: SqlFileDraft) -> SqlFile:
        path = self.add_text(folder, name, script.text())
        self.scripts[path] = script
        return SqlFile(name, path, tuple(script.variables))

    def add_text(self, folder: str, name: str, text: str) -> str:
        if (key := (folder, name, text)) not in self._stems:
            self._stems[key] = stem = unused(f"src/{folder}/{slug(name)}", self._taken)
            self._taken.add(stem)
            self.texts[f"{stem}.sql"] = text
        return f"{self._stems[key]}.sql"
