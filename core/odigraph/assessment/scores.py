"""Turns rated factors into a score."""

from collections.abc import Mapping

from odigraph.assessment.answer import Factor, Level, Score

Rating = tuple[int | None, str]
"""A score, and the facts behind it."""


def score(ratings: Mapping[str, Rating], weights: Mapping[str, float], bands: tuple[float, float]) -> Score:
    """`bands` are the highest values that are still low, and still medium."""
    factors = tuple(Factor(name, rated, weights.get(name, 1.0), facts) for name, (rated, facts) in ratings.items())
    weight = sum(factor.weight for factor in factors if factor.score)
    mean = sum(factor.weight * factor.score for factor in factors if factor.score) / weight if weight else 1
    value = round(mean / 3 * 10, 1)
    return Score(value, Level.LOW if value <= bands[0] else Level.MEDIUM if value <= bands[1] else Level.HIGH, factors)
