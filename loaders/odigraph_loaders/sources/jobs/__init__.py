"""Procedures, packages, scenarios, load plans and schedules: what runs, in which order and with which values."""
