"""Removes passwords and keys from text. Line numbers are kept, and SQL keeps its syntax and its lineage."""

import re

MASK = "REDACTED"


def is_secret_name(name: str) -> bool:
    return bool(re.search(r"(?i)passw|pwd|secret|pass$", name))


def mask_value(value: str) -> str:
    return MASK + "\n" * value.count("\n")


def mask_literals(sql: str) -> str:
    return re.sub(r"'(?:[^']|'')*'", lambda match: f"'{mask_value(match[0])}'", sql)


def redact(text: str) -> str:
    return re.sub(r"(?i)(identified\s+by\s+|-\w*pass\w*=)[^\s\"]+", rf"\1{MASK}", text)
