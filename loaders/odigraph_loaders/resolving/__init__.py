"""Topology, models and database objects: what a name means in the chosen context."""
