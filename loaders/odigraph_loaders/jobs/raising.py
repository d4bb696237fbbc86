"""Recognises code that exists to fail, as on the last step of a path that reports an error."""

import re

from odigraph_loaders.commands.task import OPERATING_SYSTEM, Command

_LAST_STATEMENTS = {
    "JYTHON": re.compile(r"raise\b|sys\.exit\s*\(\s*-?[1-9]"),
    "GROOVY": re.compile(r"throw\b"),
    "BEANSHELL": re.compile(r"throw\b"),
    OPERATING_SYSTEM: re.compile(r"(?i)exit\s+(?:/b\s+)?[1-9]|false$"),
}
_SQL_NOISE = re.compile(r"'[^']*'|--[^\n]*|/\*.*?(?:\*/|$)", re.DOTALL)
_SQL_RAISE = re.compile(r"\b(?:raise_application_error|raise\s+exception|raiserror|throw\s+\d+)\b", re.IGNORECASE)
_SQL_CONDITION = re.compile(r"\b(?:if|case|when|loop|while|catch|create|procedure|function)\b", re.IGNORECASE)


def always_raises(command: Command) -> bool:
    """False wherever a condition may come into it."""
    if re.search(r"<[%?$@](?!=)", command.text):
        return False
    if last_statement := _LAST_STATEMENTS.get(command.technology or ""):
        lines = [line.rstrip() for line in command.text.splitlines() if not re.match(r"\s*(?:#\s|//|$)", line)]
        is_conditional = len(lines) > 1 and re.match(r"\s*(?:if\b.*\)|else)$", lines[-2])
        return bool(lines and last_statement.match(lines[-1]) and not is_conditional)
    if not _SQL_RAISE.search(command.text):
        return False
    code = _SQL_NOISE.sub(" ", command.text)
    return bool(_SQL_RAISE.search(code)) and not _SQL_CONDITION.search(code)
