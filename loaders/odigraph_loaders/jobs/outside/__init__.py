"""Schedulers outside ODI: crontabs, scripts and scheduler exports that call startscen or startloadplan."""

from odigraph_loaders.jobs.outside.loader import load_schedulers, outside_uses

__all__ = ["load_schedulers", "outside_uses"]
