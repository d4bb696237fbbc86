"""Recognises the text files beside the exports that bear on lineage."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from odigraph.config import ScriptSettings
from odigraph.names import fits

ScriptKind = Literal["sql", "shell", "control", "schedule"]

_SUFFIXES: dict[ScriptKind, str] = {
    "sql": "sql ddl dml pks pkb pkh pkg pck plb pls plsql prc fnc trg vw mvw syn tps tpb spc bdy hql",
    "shell": "sh ksh bash csh zsh bat cmd ps1",
    "control": "ctl",
    "schedule": "cron crontab jil",
}
_KINDS = {f".{suffix}": kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_SHEBANG = re.compile(r"#!.*\b(?:ba|k|z|c|da|pw)?sh\b")
_SCHEDULES = re.compile(
    r"""start(?:scen|loadplan)
    | ^[ \t]*insert_job[ \t]*:  # AutoSys
    | <DEFTABLE  # Control-M
    | schemas\.microsoft\.com/windows/[\d/]+mit/task
    | ^[\d*][\d*,/-]*+(?:[ \t]+[\w*,/-]++){4}[ \t].{1,400}\.k?sh\b  # A crontab under another name
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_LONE_RETURNS = re.compile(r"(?<!\r)\r++(?!\n)")
_DOCUMENTS = frozenset({".md", ".rst", ".html", ".htm", ".log", ".out"})


class Script(NamedTuple):
    label: str
    """Its path within the input that holds it, so it is the same wherever that input lies."""
    kind: ScriptKind
    text: str
    location: str | None = None
    """SERVER:SCHEMA, for code that was read from a data dictionary."""
    settings: tuple[ScriptSettings, ...] = ()
    """The lines of [scripts] that match it."""
    encoding_is_guessed: bool = False


def settings_for(path: str, root: Path, settings: Sequence[ScriptSettings]) -> tuple[ScriptSettings, ...]:
    """A pattern matches the whole path, or an end of it that lies within the current folder or the input `root`.

    So "database/*.sql" matches database/load.sql whether the input is that folder or one above it.
    """
    if not settings:
        return ()
    whole = Path(path).absolute()
    bases = (Path.cwd(), root.absolute().parent)
    ends = [f"/{whole.relative_to(base).as_posix()}" for base in bases if whole.is_relative_to(base)]

    def matches(pattern: str) -> bool:
        is_whole = fits(whole.as_posix(), Path(pattern).absolute().as_posix())
        return is_whole or any(fits(end, f"*/{pattern}") for end in ends)

    patterns = (each.pattern.replace("\\", "/").removeprefix("./").rstrip("/") for each in settings)
    return tuple(each for each, own in zip(settings, patterns, strict=True) if matches(own) or matches(f"{own}/*"))


def tidied(text: str) -> str:
    """Removes the stray NULs of spooled code, and puts a line feed for each of an old Mac's line ends."""
    return _LONE_RETURNS.sub(lambda returns: "\n" * len(returns[0]), text.replace("\0", " "))


def kind_by_name(name: str) -> ScriptKind | None:
    path = PurePosixPath(name.lower())
    if kind := _KINDS.get(path.suffix):
        return kind
    return "schedule" if "crontab" in path.name or path.parent.name in ("cron.d", "crontabs") else None


def kind_by_content(name: str, text: str) -> ScriptKind | None:
    if _SHEBANG.match(text):
        return "shell"
    if PurePosixPath(name.lower()).suffix not in _DOCUMENTS and _SCHEDULES.search(text):
        return "schedule"
    return None
