"""Assesses an estate for a move to Databricks. docs/assessment.md explains each score and finding."""
