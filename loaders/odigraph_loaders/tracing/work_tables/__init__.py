"""Folds away the tables that are private to a run, such as C$ and I$ tables."""
