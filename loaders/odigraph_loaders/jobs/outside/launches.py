"""The command lines of startscen, startloadplan and startcmd."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from odigraph.model import Kind

_LAUNCHER = re.compile(
    r"(?:.*[/\\}%])?(?:start(?P<script>scen|loadplan)(?:\.(?:sh|cmd|bat))?|(?:odi|snps)start(?P<tool>scen|loadplan))",
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"\w+\.\w+")


class Launch(NamedTuple):
    kind: Kind
    name: str
    version: str | None
    context: str | None
    agent: str | None
    values: tuple[tuple[str, str], ...]
    line: int = 0
    """In the outermost script."""


def is_launcher(word: str) -> bool:
    return _LAUNCHER.fullmatch(word) is not None


def is_resolved(text: str | None) -> bool:
    """No shell or scheduler variable is left in it."""
    return not re.search(r"[$%`]|![\w]+!|\{\{|\{\}", text or "")


def read_launch(launcher: str, arguments: Sequence[str]) -> Launch:
    match = _LAUNCHER.fullmatch(launcher)
    is_scenario = match is not None and (match["script"] or match["tool"]).lower() == "scen"
    options, values, positional = {}, {}, []
    for argument in arguments:
        key, equals, value = argument.partition("=")
        key = key.lstrip("-").upper()
        if equals and _VARIABLE.fullmatch(key):
            values[key] = value
        elif equals:
            options[key] = value
        elif argument == "-1" or not argument.startswith("-"):
            positional.append(argument)
    given = dict(zip(("name", "version", "context") if is_scenario else ("name", "context"), positional, strict=False))
    return Launch(
        Kind.SCENARIO if is_scenario else Kind.LOAD_PLAN,
        options.get("SCEN_NAME") or options.get("LOAD_PLAN_NAME") or given.get("name", ""),
        options.get("SCEN_VERSION") or given.get("version"),
        options.get("CONTEXT") or given.get("context"),
        options.get("INSTANCE") or options.get("NAME") or options.get("AGENT_CODE"),
        tuple(sorted(values.items())),
    )
