"""The [assess] table of odigraph.toml."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from odigraph.assessment.effort import RATE_NAMES
from odigraph.config import Section

COMPLEXITY_FACTORS = ("components", "sources", "custom_kms", "oracle_sql", "cdc", "variables", "error_handling")
CRITICALITY_FACTORS = ("frequency", "consumers", "sla")
DEFAULT_ACTIVE_DAYS = 90
LAST_WAVE = 1_000


@dataclass(frozen=True, slots=True)
class Settings:
    active_days: int = DEFAULT_ACTIVE_DAYS
    wave_size: int | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    """The weight of each factor. One that is not given weighs 1."""
    slas: Mapping[str, float] = field(default_factory=dict)
    """A pattern of unit, table or consumer names → the hours by which it may be late."""
    stock_kms: tuple[str, ...] = ()
    custom_kms: tuple[str, ...] = ()
    rates: Mapping[str, float] = field(default_factory=dict)
    """Days of work, in place of the assumed ones."""
    exclude: tuple[str, ...] = ()
    """Patterns of the units that stay in ODI."""
    pins: Mapping[str, int] = field(default_factory=dict)
    """A pattern of units → their wave."""


def read_settings(section: Section) -> Settings:
    section.allow("active_days", "wave_size", "weights", "slas", "stock_kms", "custom_kms", "rates", "exclude", "waves")
    rates = section.section("rates").allow(*RATE_NAMES)
    given = section.section("weights").allow(*COMPLEXITY_FACTORS, *CRITICALITY_FACTORS)
    weights = {name: _amount(given, name, "a number, 0 or more") for name in given.values}
    for factors in (COMPLEXITY_FACTORS, CRITICALITY_FACTORS):
        if not any(weights.get(name, 1) for name in factors):
            raise section.error("weights", f"must leave one of {', '.join(factors)} above 0")
    slas = section.section("slas").leaves()
    return Settings(
        active_days=_whole(section, "active_days") or DEFAULT_ACTIVE_DAYS,
        wave_size=_whole(section, "wave_size"),
        weights=weights,
        slas={pattern: _amount(holder, key, "a number of hours") for pattern, holder, key in slas},
        stock_kms=section.texts("stock_kms"),
        custom_kms=section.texts("custom_kms"),
        rates={name: _amount(rates, name, "a number of days") for name in rates.values},
        exclude=section.texts("exclude"),
        pins={pattern: _wave(holder, key) for pattern, holder, key in section.section("waves").leaves()},
    )


def _wave(section: Section, key: str) -> int:
    wave = _whole(section, key) or 1
    if wave > LAST_WAVE:
        raise section.error(key, f"must be a wave from 1 to {LAST_WAVE:,}")
    return wave


def _amount(section: Section, key: str, expected: str) -> float:
    value = section.values[key]
    if type(value) not in (int, float) or not math.isfinite(value) or value < 0:
        raise section.error(key, f"must be {expected}, without quotes")
    return float(value)


def _whole(section: Section, key: str) -> int | None:
    value: int | None = section.values.get(key)
    if value is not None and (type(value) is not int or value < 1):
        raise section.error(key, "must be a whole number, 1 or more")
    return value
