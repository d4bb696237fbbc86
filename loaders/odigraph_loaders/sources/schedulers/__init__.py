"""Schedulers outside ODI: crontabs, scripts and scheduler exports that call startscen or startloadplan."""

from odigraph_loaders.sources.schedulers.launches import Launches, find_launches
from odigraph_loaders.sources.schedulers.loader import load_schedulers

__all__ = ["Launches", "find_launches", "load_schedulers"]
