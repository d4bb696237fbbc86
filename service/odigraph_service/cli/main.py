"""The entry point: finds the command, loads it alone, and turns errors into exit codes."""

import atexit
import gc
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from itertools import takewhile
from typing import Annotated, NamedTuple

import typer

from odigraph.collector import collector_paused
from odigraph.errors import OdigraphError
from odigraph_service.cli.output import prepare_streams, print_message, without_passwords

BAD_INPUT = 2
_HELP = ["-h", "--help"]
_MISPLACED = {
    "--context": "A store holds one context. Harvest each into its own: odigraph harvest … --context CODE --store FILE",
    "--json": "Give --format json.",
}
"""What to do instead, for options that people expect of every command."""


class Subcommand(NamedTuple):
    module: str
    summary: str


class Group(NamedTuple):
    help: str
    commands: Mapping[str, "Subcommand | Group"]


_EXPORT = Group(
    """Write the graph out.

    \b
    Examples:
      odigraph export flows --format csv > flows.csv
      odigraph export graph > graph.json
    """,
    {
        "flows": Subcommand("export_flows", "Every column flow, with its evidence."),
        "graph": Subcommand("export_graph", "Every node, edge and flow, in a stable order."),
        "openlineage": Subcommand("export_openlineage", "OpenLineage events."),
    },
)
_COMPARE = Group(
    """Compare ODI with what replaces it.

    \b
    Examples:
      odigraph compare unity --lineage column_lineage.csv --map DW=main.gold
    """,
    {"unity": Subcommand("compare_unity", "Do the loads in Databricks have ODI's wiring and logic?")},
)
_PUBLISH = Group(
    """Send lineage to a catalog.

    \b
    Examples:
      odigraph publish unity --map STG=main.bronze
    """,
    {"unity": Subcommand("publish_unity", "Register what still runs in ODI as external lineage.")},
)
_ODIGRAPH = Group(
    """Column-level lineage and impact analysis for Oracle Data Integrator.

    \b
    Examples:
      odigraph demo
      odigraph harvest exports/
      odigraph impact STG.ORDERS --change move
    """,
    {
        "demo": Subcommand("demo", "Try odigraph on a built-in estate."),
        "harvest": Subcommand("harvest", "Build the graph from exports or a repository."),
        "impact": Subcommand("impact", "What breaks if this is dropped, moved or changed?"),
        "recover": Subcommand("recover", "A job failed: what to hold, and what to run again."),
        "lineage": Subcommand("lineage", "Where data comes from, and where it goes."),
        "explain": Subcommand("explain", "How a figure is derived, or a table's specification."),
        "show": Subcommand("show", "All that is known about one thing."),
        "search": Subcommand("search", "Find things by a part of their name."),
        "gaps": Subcommand("gaps", "What could not be traced, and how to close it."),
        "sql": Subcommand("sql", "Trace SQL files, with no store."),
        "assess": Subcommand("assess", "Assess the estate for a migration."),
        "convert": Subcommand("convert", "Write a Databricks bundle: tables, SQL and jobs."),
        "reconcile": Subcommand("reconcile", "Do Oracle and Databricks hold the same values?"),
        "rehearse": Subcommand("rehearse", "Run a converted bundle on local Spark."),
        "diff": Subcommand("diff", "What changed between two graphs."),
        "copy": Subcommand("copy", "Copy the graph to another store."),
        "serve": Subcommand("serve", "Serve the web page, GraphQL and REST."),
        "export": _EXPORT,
        "compare": _COMPARE,
        "publish": _PUBLISH,
    },
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"odigraph {version('odigraph')}")
        raise typer.Exit


def _top_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None: ...


def _listed_only() -> None:
    """Stands in the help for a command that was not chosen, and so was not imported."""


def _application(group: Group, words: Sequence[str], options: Callable[..., None]) -> typer.Typer:
    # Plain help and tracebacks: rich is slow to import, and its tracebacks can show local variables.
    application = typer.Typer(
        help=group.help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": _HELP, "max_content_width": 110},
    )
    # Without a callback, typer would take a group of one command for that command.
    application.callback()(options)
    chosen = bool(words) and words[0] in group.commands
    for name in words[:1] if chosen else group.commands:
        entry = group.commands[name]
        if isinstance(entry, Group):
            application.add_typer(_application(entry, words[1:] if chosen else (), lambda: None), name=name)
        else:
            command = import_module(f"{__package__}.{entry.module}").command if chosen else _listed_only
            application.command(name, short_help=entry.summary)(command)
    return application


def main(arguments: Sequence[str] | None = None) -> None:
    """Always ends by raising SystemExit."""
    prepare_streams()
    given = takewhile(lambda word: word not in _HELP, sys.argv[1:] if arguments is None else arguments)
    words = [word for word in given if not word.startswith("-")]
    # Searching the modules for garbage, as they load and again at exit, takes a sixth of a short command's time.
    atexit.register(gc.freeze)
    try:
        with collector_paused():
            application = _application(_ODIGRAPH, words, _top_options)
        sys.exit(application(arguments, prog_name="odigraph", standalone_mode=False) or 0)
    except typer.TyperException as usage:
        usage.message = without_passwords(usage.message)
        usage.show()  # type: ignore[attr-defined]
        if advice := _MISPLACED.get(getattr(usage, "option_name", "")):
            print_message(advice)
        sys.exit(usage.exit_code)
    except MemoryError:
        print_message("Error: odigraph ran out of memory. Nothing stored was changed.")
        sys.exit(BAD_INPUT)
    except OdigraphError as error:
        print_message(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(130)
