"""Follows the code in a command: that in its tags, and the command itself where it is a script."""

import ast
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph_loaders.tracing.choices import Choices
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.effects.statements import SqlRunner
from odigraph_loaders.tracing.language.interpreter import MAX_STEPS, ScriptInterpreter
from odigraph_loaders.tracing.language.java import parse_java
from odigraph_loaders.tracing.language.jython import parse_jython
from odigraph_loaders.tracing.language.memory import ScriptMemory
from odigraph_loaders.tracing.language.nodes import ScriptSyntaxError
from odigraph_loaders.tracing.language.operations import Operations
from odigraph_loaders.tracing.listing import Listing, ListingBuilder
from odigraph_loaders.tracing.scripts.external_calls import ExternalCalls
from odigraph_loaders.tracing.shell.shell import Shell
from odigraph_loaders.tracing.templates.odi_ref import OdiRef
from odigraph_loaders.tracing.templates.tags import name_calls, parse_template
from odigraph_loaders.tracing.tools.runner import ToolRunner

MAX_REPEATS = 5
"""How often a pass runs again over tags of its own kind that it printed, as an option's value may hold."""

_MARKS = ("%", "?", "$", "@")


class Language(NamedTuple):
    parse: Callable[[str], list[ast.stmt]]
    space: str
    python: bool = False


_BEANSHELL = Language(lru_cache(256)(parse_java), "@")
LANGUAGES = {
    "JYTHON": Language(lru_cache(256)(parse_jython), "jython", python=True),
    "GROOVY": Language(lru_cache(256)(partial(parse_java, groovy=True)), "groovy"),
    "BEANSHELL": _BEANSHELL,
    "JAVA_BEANSHELL": _BEANSHELL,
}


def print_names(listing: Listing, mark: str, odi_ref: OdiRef, choices: Choices) -> Listing:
    """Renders a pass whose tags only print names, as most do, without the interpreter. Leaves any other as it is."""
    parts = name_calls(listing.text, mark)
    if parts is None or choices.steps + len(parts) > MAX_STEPS:
        return listing
    choices.steps += len(parts)
    output = ListingBuilder(listing)
    for part, line in parts:
        if isinstance(part, str):
            output.copy(part, line)
        else:
            output.insert(odi_ref.call(*part), line)
    return output.listing()


class ScriptRunner:
    """Runs the tags and the script of one command through the interpreter."""

    def __init__(
        self,
        record: CommandRecord,
        statements: SqlRunner,
        odi_ref: OdiRef,
        runners: tuple[ToolRunner, Shell],
        memory: ScriptMemory,
    ) -> None:
        self._record = record
        self._external_calls = partial(ExternalCalls, record, statements, odi_ref, runners)
        self._memory = memory

    def render(self, listing: Listing, mark: str) -> Listing | None:
        """Renders one pass. Returns None where it ends in an exception, so that the command never runs."""
        for _ in range(MAX_REPEATS):
            if f"<{mark}" not in listing.text:
                break
            program, error = parse_template(listing.text, mark)
            if error:
                detail = f"The code in <{mark} {mark}> cannot be read: {error}"
                self._record.gap(Reason.UNRESOLVED_TEMPLATE, detail, listing.line(error.line), listing.text)
            interpreter = self._interpreter(listing, (mark, *_MARKS), Reason.UNRESOLVED_TEMPLATE, python=False)
            if not interpreter.run(program):
                return None
            for line in interpreter.unknown_loops:
                detail = "How often this loop prints its text is only known at run time"
                self._record.gap(Reason.UNRESOLVED_TEMPLATE, detail, listing.line(line))
            before, listing = listing, interpreter.output.listing()
            if before.text == listing.text:
                break
        return listing

    def run(self, listing: Listing, language: Language) -> bool:
        """Returns False where the script ends in an exception."""
        try:
            program = language.parse(listing.text)
        except ScriptSyntaxError as error:
            self._record.gap(
                Reason.SCRIPT, f"The script cannot be read: {error}", listing.line(error.line), listing.text
            )
            return True
        return self._interpreter(listing, (language.space,), Reason.DYNAMIC_SQL, python=language.python).run(program)

    def _interpreter(
        self, listing: Listing, spaces: tuple[str, ...], reason: Reason, *, python: bool
    ) -> ScriptInterpreter:
        operations = Operations(self._record.resolver, reason, python=python)
        interpreter = ScriptInterpreter(operations, self._memory, spaces, listing)
        interpreter.library = self._external_calls(interpreter, listing)
        return interpreter
