"""The DATASERVER=URL of each dictionary to read."""

from collections.abc import Sequence

from odigraph.errors import InputError


def server_and_url(option: str) -> tuple[str, str]:
    server, equals, url = option.partition("=")
    if not equals or not server.strip() or ":" in server or "@" in server:
        raise InputError("--dictionary takes DATASERVER=URL, as in DWH=oracle://USER@HOST:1521/SERVICE.")
    return server.strip(), url


def prepare_driver(options: Sequence[str]) -> None:
    """A dictionary is read after the repository, but one that needs thick mode must ask before either connects."""
    if options:
        # SQLAlchemy is slow to import, and most harvests do without it.
        from odigraph_loaders.reading.connections.connection import choose_driver_mode
        from odigraph_loaders.reading.connections.urls import parse_url

        choose_driver_mode([parse_url(server_and_url(option)[1]) for option in options])
