"""`odigraph serve`."""

import os
import socket
from pathlib import Path
from typing import Annotated

import typer

import odigraph
from odigraph.assessment.settings import Settings, read_settings
from odigraph.config import Config, load_config
from odigraph.errors import InputError, StoreError
from odigraph.stores import DEFAULT_STORE
from odigraph.text import read_text
from odigraph_service.cli.options import ConfigOption, ReportFormat, StoreOption
from odigraph_service.cli.output import Styled, print_json, print_lines, print_message
from odigraph_service.web.access import AccessPolicy, host_name, is_loopback
from odigraph_service.web.app import create_app
from odigraph_service.web.server import PortBusyError, address, create_server, listen

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000


def command(
    host: Annotated[
        str, typer.Option("--host", envvar="ODIGRAPH_HOST", metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = DEFAULT_HOST,
    port: Annotated[
        int, typer.Option(envvar="ODIGRAPH_PORT", min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = DEFAULT_PORT,
    allowed: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-host",
            envvar="ODIGRAPH_ALLOWED_HOSTS",
            metavar="NAME",
            help="A name by which users reach the server, such as *.example.com. Repeatable.",
        ),
    ] = None,
    token_file: Annotated[
        Path | None,
        typer.Option(envvar="ODIGRAPH_TOKEN_FILE", metavar="FILE", help="Holds the token, in place of ODIGRAPH_TOKEN."),
    ] = None,
    config: ConfigOption = None,
    store: StoreOption = DEFAULT_STORE,
    output: ReportFormat = "text",
) -> None:
    """Serve the web page, GraphQL and REST. A new harvest shows without a restart.

    \b
    Examples:
      odigraph serve
      odigraph serve --host 0.0.0.0 --token-file token.txt --allow-host lineage.example.com
    """
    # The token has no option of its own, since other users can read a command line.
    token = read_text(token_file).strip() if token_file else os.environ.get("ODIGRAPH_TOKEN", "").strip() or None
    names = [_host_pattern(name) for given in allowed or () for name in given.split(",") if name.strip()]
    own = [host.lower()] if token and not is_loopback(host) else []
    access = AccessPolicy(token, (*names, *own))
    settings = read_settings(load_config(config).assess)
    _serve(store, access, settings, listen(host, port, access), output)


def serve_locally(store: str, config: Config, output: str) -> None:
    """On loopback, and on any free port if the usual one is taken."""
    access, settings = AccessPolicy(), read_settings(config.assess)
    try:
        listener = listen(DEFAULT_HOST, DEFAULT_PORT, access)
    except PortBusyError:
        listener = listen(DEFAULT_HOST, 0, access)
    _serve(store, access, settings, listener, output)


def _host_pattern(given: str) -> str:
    """People also paste an address from their browser."""
    if name := host_name(given.strip().rpartition("://")[2].partition("/")[0]):
        return name
    raise InputError(f"'{given}' is not a host name, such as lineage.example.com or *.example.com.")


def _serve(store: str, access: AccessPolicy, settings: Settings, listener: socket.socket, output: str) -> None:
    with listener, odigraph.open(store) as graph:
        try:
            graph.info()
        except StoreError as error:
            # A replica may start before the first harvest, or before its database.
            print_message(f"{error} Until that changes, every question gets a 503.")
        server, url = create_server(create_app(graph, access, settings)), address(listener)
        if output == "json":
            print_json({"url": url, "store": graph.store.location})
        else:
            print_lines(
                [["Serving on ", Styled(url, "cyan"), "  (GraphQL at /graphql, REST at /docs). Ctrl+C stops it."]]
            )
        server.run([listener])
