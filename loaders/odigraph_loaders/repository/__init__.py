"""Reads exports and live repositories into one row model."""
