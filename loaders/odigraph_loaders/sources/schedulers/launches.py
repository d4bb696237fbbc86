"""Finds the jobs that schedulers' entries and scripts start."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Kind
from odigraph_loaders.failures import contained
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.repository.objects import Repository
from odigraph_loaders.sources.schedulers.entries import SchedulerEntry, entries_of
from odigraph_loaders.sources.shared.rows import plain_text
from odigraph_loaders.trace import Gap
from odigraph_loaders.tracing.choices import MAX_TOTAL_STEPS, Choices, explore
from odigraph_loaders.tracing.listing import LimitError, Listing
from odigraph_loaders.tracing.placeholders import PlaceholderResolver, Placeholders
from odigraph_loaders.tracing.shell.calls import ProgramCall, ProgramHandler
from odigraph_loaders.tracing.shell.interpreter import MAX_COMMANDS, ShellInterpreter
from odigraph_loaders.tracing.shell.launches import is_launcher, read_launch
from odigraph_loaders.tracing.shell.library import SCRIPT_SUFFIX, ScriptLibrary
from odigraph_loaders.tracing.task import OPERATING_SYSTEM

MAX_LAUNCH_READINGS = 1000
"""Of one call of a launcher whose arguments have several possible values."""
MIN_SEARCH_STEPS = 2_000
"""Each script and entry is followed this far, and a step more for each of its lines, however tangled the others are."""

_SCRIPT_PATH = re.compile(rf"(?<![\w./\\-])[\w./\\-]+{SCRIPT_SUFFIX}", re.IGNORECASE)
_VARIABLE = re.compile(r"\w+\.\w+")


class StartedJob(NamedTuple):
    """What only a run can tell stays in it as the name of a variable."""

    kind: Kind
    name: str
    version: str | None
    context: str | None
    agent: str | None
    values: tuple[tuple[str, str], ...]
    line: int
    """In the outermost script."""


class ScheduledLaunch(NamedTuple):
    file: str
    entry: SchedulerEntry
    started: StartedJob


class Launches(NamedTuple):
    found: list[ScheduledLaunch]
    gaps: dict[str, Gap]
    """For each file that was not followed whole."""


def find_launches(scripts: Iterable[Script], repository: Repository) -> Launches:
    """A script is a caller only if nothing harvested runs it."""
    # Schedulers' entries come first, while the search has its whole allowance.
    scripts = sorted(scripts, key=lambda script: (script.kind != "schedule", script.label))
    shell_scripts = [script for script in scripts if script.kind == "shell" and not is_launcher(script.label)]
    library = ScriptLibrary(shell_scripts)
    search = _Search(library)
    found, alone, gaps = list[ScheduledLaunch](), list[tuple[str, StartedJob]](), dict[str, Gap]()
    texts = {script.label: library.find(script.label) or script.text for script in shell_scripts}
    for file, kind, text, *_ in scripts:
        with contained(file, partial(gaps.__setitem__, file)):
            for entry in entries_of(text) if kind == "schedule" else ():
                found += [ScheduledLaunch(file, entry, started) for started in search.run(file, entry.command, entry)]
            # One that another script has run by now is no caller itself, so it is not searched again.
            if file in texts and texts[file] not in search.called:
                alone += [(file, started) for started in search.run(file, texts[file])]
    if not all(texts[file] in search.called for file, _ in alone):
        search.called.update(filter(None, map(library.find, _scripts_run_by_odi(repository))))
    found += [
        ScheduledLaunch(file, SchedulerEntry("script", each.line), each)
        for file, each in alone
        if texts[file] not in search.called
    ]
    for file in sorted(search.cut_short):
        gaps.setdefault(
            file, Gap(Reason.TOO_LARGE, f"{file} runs too many commands to follow, so it may start more jobs")
        )
    return Launches(found, gaps)


class _Search:
    def __init__(self, library: ScriptLibrary) -> None:
        self.called: set[str] = set()
        """The texts of the scripts that something else runs."""
        self.cut_short: set[str] = set()
        self._library = library
        self._allowance = MAX_TOTAL_STEPS
        """It shrinks with each search that uses it up, so that scripts in one tangle do not each pay for all of it."""

    def run(self, file: str, text: str, entry: SchedulerEntry | None = None) -> list[StartedJob]:
        """Follows the command of one entry of the file, or else the whole of a script."""
        placeholders, left = Placeholders(), self._allowance + text.count("\n")

        def read(choices: Choices) -> _Launchers:
            nonlocal left
            resolver = PlaceholderResolver(placeholders, choices)
            launchers = _Launchers(resolver)
            interpreter = ShellInterpreter(resolver, self._library, launchers, entry.variables if entry else None)
            interpreter.most_commands = min(left, MAX_COMMANDS)
            try:
                interpreter.run(Listing(text), file=None if entry else file)
            except (LimitError, RecursionError):
                launchers.complete = False
            left -= choices.steps + len(choices.answers)
            self.called |= interpreter.followed - {text}
            return launchers

        explored = explore(read)
        if left <= 0:
            self._allowance = max(self._allowance // 10, MIN_SEARCH_STEPS)
        if not (explored.every_combination and all(reading.complete for reading in explored.results)):
            self.cut_short.add(file)
        return list(dict.fromkeys(started for reading in explored.results for started in reading.started))


class _Launchers(ProgramHandler):
    """Of all that a scheduler runs, only the launchers belong to ODI's lineage."""

    def __init__(self, resolver: PlaceholderResolver) -> None:
        self.started: list[StartedJob] = []
        self.complete = True
        self._resolver = resolver

    def start(self, call: ProgramCall) -> None:
        placeholders, choices = self._resolver.placeholders, self._resolver.choices
        explored = explore(
            lambda own: _started(call, PlaceholderResolver(placeholders, own)), choices.answers, MAX_LAUNCH_READINGS
        )
        choices.steps += len(explored.results)
        self.complete &= explored.every_combination
        self.started += filter(None, explored.results)


def _started(call: ProgramCall, resolver: PlaceholderResolver) -> StartedJob | None:
    if (launch := read_launch(call.words, resolver)) is None:
        return None
    given = {key: resolver.placeholders.labelled(resolver.resolve(value)) for key, value in launch.arguments.items()}
    return StartedJob(
        Kind(launch.kind),
        resolver.placeholders.labelled(launch.name),
        given.get("SCEN_VERSION") or None,
        given.get("CONTEXT") or None,
        given.get("INSTANCE") or given.get("NAME") or given.get("AGENT_CODE"),
        tuple(sorted(item for item in given.items() if _VARIABLE.fullmatch(item[0]))),
        call.line,
    )


def _scripts_run_by_odi(repository: Repository) -> Iterator[str]:
    for table, row_table in (("SNP_TRT", "SNP_LINE_TRT"), ("SNP_PACKAGE", "SNP_STEP"), ("SNP_SCEN", "SNP_SCEN_TASK")):
        for bundle in map(repository.load, repository.heads(table)):
            for row in bundle.rows(row_table):
                code = plain_text(bundle, row, "DEF_I_TXT", "DEF_TXT") or plain_text(bundle, row, "I_TXT_ACTION") or ""
                technology = row.get("DEF_TECHNO") or row.get("DEF_TECH_INT_NAME")
                if technology == OPERATING_SYSTEM or row.get("STEP_TYPE") == "OE" or "OSCOMMAND" in code.upper():
                    yield from _SCRIPT_PATH.findall(code)
