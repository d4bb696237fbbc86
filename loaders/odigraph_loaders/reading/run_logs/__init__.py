"""Sums up ODI's run logs, from a database or from session exports."""
