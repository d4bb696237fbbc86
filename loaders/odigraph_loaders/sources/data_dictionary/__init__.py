"""Adds what an Oracle database says of itself: its tables, its code and its scheduler's jobs."""
