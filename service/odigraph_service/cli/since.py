"""Reads `--since`, for every command that has it."""

import re
from datetime import datetime, timedelta

from odigraph.errors import InputError

_DAYS = {"d": 1, "w": 7, "m": 30, "y": 365}
_LENGTH = re.compile(r"[-+]?(\d{1,5}) ?(?:(d)(?:ays?)?|(w)(?:eeks?)?|(m)(?:onths?)?|(y)(?:ears?)?)?", re.IGNORECASE)


def parse_since(text: str) -> datetime:
    """A length of time before now, such as 90 or 12w, or a date. Only year-first dates are unambiguous."""
    try:
        if length := _LENGTH.fullmatch(text.strip()):
            unit = "".join(filter(None, length.groups()[1:])).lower() or "d"
            return datetime.now() - timedelta(int(length[1]) * _DAYS[unit])
        return datetime.fromisoformat(text.strip().replace("/", "-")).replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise InputError(
            f"--since {text}: give a length such as 90d, 12w, 6m or 1y, or a date as YYYY-MM-DD."
        ) from None
