"""Keeps what was read, encrypted, for the workers and for the next harvest."""
