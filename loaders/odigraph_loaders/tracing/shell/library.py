"""Finds the harvested file that a command names."""

from collections.abc import Iterable

from odigraph_loaders.lookups import Watched
from odigraph_loaders.reading.scripts import Script, ScriptKind

SCRIPT_SUFFIX = r"\.(?:sh|ksh|bash|bat|cmd|ps1)\b"


class ScriptLibrary:
    def __init__(self, scripts: Iterable[Script]) -> None:
        self._by_name: Watched[str, list[tuple[list[str], ScriptKind, str]]] = Watched()
        for script in scripts:
            parts = _parts(script.label)
            self._by_name.setdefault(parts[-1], []).append((parts, script.kind, script.text.replace("\r\n", "\n")))

    def has(self, path: str, kind: ScriptKind) -> bool:
        """Returns whether a file of that name was harvested, in any folder."""
        return any(its == kind for _, its, _ in self._by_name.get(_parts(path)[-1], ()))

    def find(self, path: str, kind: ScriptKind | None = None) -> str | None:
        """A script is rarely harvested where it runs, so the longest common ending decides. A tie finds nothing."""
        wanted = _parts(path)
        namesakes = self._by_name.get(wanted[-1], ())
        scored = [(_common_ending(wanted, parts), text) for parts, its, text in namesakes if kind in (None, its)]
        best = max((score for score, _ in scored), default=0)
        texts = {text for score, text in scored if score == best}
        return texts.pop() if len(texts) == 1 else None


def _parts(path: str) -> list[str]:
    return path.lower().replace("\\", "/").replace("!", "/").split("/")


def _common_ending(some: list[str], others: list[str]) -> int:
    pairs = zip(reversed(some), reversed(others), strict=False)
    return next((count for count, (one, other) in enumerate(pairs) if one != other), min(len(some), len(others)))
