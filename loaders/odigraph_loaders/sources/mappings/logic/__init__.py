"""Gives each target of a mapping or an interface its load: formulas, rules, and the whole query as SQL."""
