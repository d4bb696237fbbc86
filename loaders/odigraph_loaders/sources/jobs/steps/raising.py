"""Recognises code that fails on purpose: to report an error, or because sessions that it waits for have failed."""

import re
from typing import Literal

from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, Command
from odigraph_loaders.tracing.tools.calls import BEGINS_WITH_TOOL, tool_calls
from odigraph_loaders.tracing.variables.syntax import SQL

_LAST_STATEMENTS = {
    "JYTHON": re.compile(r"raise\b|sys\.exit\s*\(\s*-?[1-9]"),
    "GROOVY": re.compile(r"throw\b"),
    "BEANSHELL": re.compile(r"throw\b"),
    OPERATING_SYSTEM: re.compile(r"(?i)exit\s+(?:/b\s+)?[1-9]|false$"),
}
_TEMPLATE_CODE = re.compile(r"<[%?$@](?!=)")
"""Finds `<% if (...) { %>`, and passes over `<%=value%>`."""
_WAITS = {"WAITFORCHILDSESSION": "MAX_CHILD_ERROR", "WAITFORLOADPLANS": "MAX_LP_ERROR"}
_SQL_RAISE = re.compile(r"\b(?:raise_application_error|raise\s+exception|raiserror|throw\s+\d+)\b", re.IGNORECASE)
_SQL_CONDITION = re.compile(r"\b(?:if|case|when|loop|while|catch|create|procedure|function)\b", re.IGNORECASE)


def always_raises(command: Command) -> bool:
    """Tells whether the command fails whatever the data. It is false wherever a condition may come into it."""
    if _TEMPLATE_CODE.search(command.text):
        return False
    if last_statement := _LAST_STATEMENTS.get(command.technology or ""):
        lines = [line.rstrip() for line in command.text.splitlines() if not re.match(r"\s*(?:#\s|//|$)", line)]
        is_conditional = len(lines) > 1 and re.match(r"\s*(?:if\b.*\)|else)$", lines[-2])
        return bool(lines and last_statement.match(lines[-1]) and not is_conditional)
    text = command.text.lower()
    if "rais" not in text and "throw" not in text:
        return False
    code = SQL.code_only(command.text)
    return bool(_SQL_RAISE.search(code)) and not _SQL_CONDITION.search(code)


def child_error_limit(command: Command) -> int | Literal["all"] | None:
    """Returns how many failures of awaited jobs make the command fail, or "all". A variable is taken for one."""
    calls = tool_calls(Listing(command.text)) if BEGINS_WITH_TOOL.match(command.text) else ()
    limit = next((call.get(_WAITS[call.tool]).lower() for call in calls if call.tool in _WAITS), "")
    if limit in ("", "all"):
        return "all" if limit else None
    return (int(limit) or None) if re.fullmatch(r"[0-9]{1,9}", limit) else 1
