"""Who made the events. It is given to each facet, since the client's own setting is global."""

from importlib.metadata import version

NAME = "odigraph"
VERSION = version(NAME)
PRODUCER = f"urn:{NAME}:{VERSION}"
