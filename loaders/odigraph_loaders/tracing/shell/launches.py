"""The command lines of startscen, startloadplan and startcmd."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from odigraph_loaders.trace import MARKER
from odigraph_loaders.tracing.placeholders import PlaceholderResolver

# A launcher is called as $ODI_HOME/bin/startscen.sh, startloadplan.cmd or OdiStartScen.
_LAUNCHER = re.compile(
    r"(?:@|.*[/\\}%])?(?:start(?:scen|loadplan)(?:\.(?:sh|cmd|bat|exe))?|(?:odi|snps)start(?:scen|loadplan))",
    re.IGNORECASE,
)
_SCENARIO = re.compile(r"scen(?:\.\w+)?$", re.IGNORECASE)


class Launch(NamedTuple):
    kind: Literal["scenario", "load_plan"]
    name: str
    arguments: Mapping[str, str]
    """The arguments are as OdiStartScen or OdiStartLoadPlan would be given them."""


def is_launcher(word: str) -> bool:
    return _LAUNCHER.fullmatch(MARKER.sub("/", word)) is not None


def read_launch(words: Sequence[str], resolver: PlaceholderResolver) -> Launch | None:
    """Returns None in the reading where the job's name is a variable that no branch has filled."""
    is_scenario = _SCENARIO.search(words[0]) is not None
    keys = ("SCEN_NAME", "SCEN_VERSION", "CONTEXT") if is_scenario else ("LOAD_PLAN_NAME", "CONTEXT")
    named, positional = {}, []
    for word in words[1:]:
        argument = word if "=" in word else resolver.resolve(word)
        key, equals, value = argument.partition("=")
        if equals:
            named[resolver.placeholders.labelled(resolver.resolve(key)).lstrip("-").upper()] = value
        elif argument == "-1" or not argument.startswith("-"):
            positional.append(word)
    arguments = dict(zip(keys, positional, strict=False)) | named
    written = arguments.get(keys[0], "")
    name = resolver.resolve(written)
    return None if written and not name else Launch("scenario" if is_scenario else "load_plan", name, arguments)
