from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

import odigraph
from odigraph.assessment.settings import read_settings
from odigraph.comparison.rules import name_rules
from odigraph.config import load_config
from odigraph.errors import InputError
from odigraph.stores import DEFAULT_STORE
from odigraph.wording import counted, some, spoken
from odigraph_service.bundle.answer import Conversion, ConversionStatus
from odigraph_service.bundle.conversion import ConversionRequest, convert
from odigraph_service.bundle.folder import write_folder
from odigraph_service.bundle.names import slug
from odigraph_service.bundle.readme import summary
from odigraph_service.bundle.selection import UnitChoice
from odigraph_service.cli.layout import heading, left_out, wrapped
from odigraph_service.cli.options import AllOption, ConfigOption, JobsOption, ReportFormat, StoreOption
from odigraph_service.cli.output import Line, Style, Styled, print_json, print_lines
from odigraph_service.cli.unity_options import MapOption

_MOST_UNITS = 15
_STYLES: dict[ConversionStatus, Style] = {
    ConversionStatus.MANUAL: "red",
    ConversionStatus.PARTIAL: "yellow",
    ConversionStatus.CONVERTED: "green",
}


def command(
    folder: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the bundle goes.")],
    wave: Annotated[int | None, typer.Option("--wave", metavar="N", help="Only this wave of the assessment.")] = None,
    table: Annotated[str | None, typer.Option("--for", metavar="TABLE", help="Only what delivers this table.")] = None,
    jobs: JobsOption = None,
    maps: MapOption = None,
    catalog: Annotated[
        str | None, typer.Option("--catalog", metavar="NAME", help="For the schemas that no rule names.")
    ] = None,
    source: Annotated[
        Literal["designs", "scenarios"],
        typer.Option("--source", case_sensitive=False, help="What to convert where a unit has both."),
    ] = "designs",
    everything: AllOption = False,
    config: ConfigOption = None,
    store: StoreOption = DEFAULT_STORE,
    output: ReportFormat = "text",
) -> None:
    """Write a Databricks bundle: tables, SQL and jobs, with a README of what is left for a person.

    Names come from --map and the [unity] table of odigraph.toml. A file that you have edited is never overwritten.

    \b
    Examples:
      odigraph convert -o bundle --catalog main
      odigraph convert --wave 1 -o wave1 --map DW=main.gold
      odigraph convert --for MART.DAILY_REVENUE -o revenue --format json
    """
    if sum((wave is not None, table is not None, bool(jobs))) > 1:
        raise InputError("Give only one of --wave, --for and --job.")
    settings = load_config(config)
    request = ConversionRequest(
        name=slug(folder.resolve().name),
        choice=UnitChoice(wave, table, jobs or ()),
        rules=name_rules(maps or (), settings.unity),
        catalog=catalog,
        from_scenarios=source == "scenarios",
        settings=read_settings(settings.assess),
    )
    with odigraph.open(store) as graph:
        bundle = graph.ask(convert, request)
    kept, removed = write_folder(folder, bundle.files, bundle.manifest)
    conversion = replace(bundle.conversion, folder=str(folder), kept_files=tuple(kept), removed_files=tuple(removed))
    if output == "json":
        print_json(conversion)
    else:
        print_lines(_lines(conversion, everything=everything))


def _lines(conversion: Conversion, *, everything: bool) -> Iterator[Line]:
    yield [Styled(f"Wrote {conversion.folder}. {summary(conversion)}", "bold")]
    for note in conversion.notes:
        yield from wrapped(note)
    if conversion.left_out:
        yield from wrapped(f"Not converted, as unused or excluded: {some(unit.name for unit in conversion.left_out)}.")
    if conversion.kept_files:
        yield from wrapped(f"Kept as you edited them: {some(conversion.kept_files)}. A newer version is NAME.new.")
    if conversion.removed_files:
        yield f"Removed {counted(len(conversion.removed_files), 'unedited file')} of an earlier conversion."
    open_units = sorted(
        (unit for unit in conversion.units if unit.reasons), key=lambda unit: list(_STYLES).index(unit.status)
    )
    shown = open_units if everything else open_units[:_MOST_UNITS]
    yield from heading("Left for a person") if shown else ()
    for unit in shown:
        yield ["  ", Styled(unit.status, _STYLES[unit.status]), f"  {unit.name} ({spoken(unit.kind)})"]
        for reason in unit.reasons:
            yield from wrapped(reason, "    ")
    yield from left_out(open_units, len(shown), "  ")
    yield ""
    yield f"README.md has the rest. To try it: odigraph rehearse {conversion.folder}"
