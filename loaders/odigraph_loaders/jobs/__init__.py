"""Procedures, scenarios, packages, load plans, variables and schedules: what runs, in which order, with which values."""
