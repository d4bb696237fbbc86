"""The input, or the lines of odigraph.toml, that close one gap, with names spelt as a harvest accepts them."""

import json
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from odigraph.gap_reasons import SCRIPT_SETTINGS, Reason
from odigraph.model import JOB_KINDS, GapNode, Kind, Node
from odigraph.queries.reader import Nodes
from odigraph.step_names import WHOLE_JOB, numbered_name
from odigraph.stores.protocol import Snapshot

_DECLARE = "Declare the step's flows in odigraph.toml, or write moves_data = false in their place."
_DECLARED_BY_READING = frozenset({Reason.UNSUPPORTED, Reason.SCRIPT})
_TABLE_REASONS = frozenset({Reason.UNKNOWN_COLUMNS, Reason.AMBIGUOUS_COLUMN})


class Remedy(NamedTuple):
    """Words in capitals within `toml`, such as SERVER or VALUE, are what only the user knows."""

    words: str
    toml: str | None = None


class Remedies:
    def __init__(self, snapshot: Snapshot, nodes: Nodes, jobs: Collection[str]) -> None:
        """`jobs` are those that have the gaps. `nodes` must hold them."""
        self._snapshot = snapshot
        self._nodes = nodes
        contents = nodes.load_contents(jobs)
        self._step_names = Counter((job, _folded(node)) for job, node in contents if node.kind is Kind.STEP)
        self._job_names: dict[str, str] = {}

    def of(self, gap: GapNode, mentions: Collection[str]) -> Remedy:
        reason = gap.reason
        if setting := _setting(reason, gap.subject, gap.file):
            return setting
        declaration = self._declaration(gap.job, gap.step) if gap.job else None
        if reason in _TABLE_REASONS and mentions:
            words = f"Harvest the model or the CREATE TABLE of {', '.join(mentions)}, or use --dictionary."
        elif reason in _DECLARED_BY_READING and declaration:
            return Remedy(_DECLARE, declaration)
        else:
            words = reason.input
        return Remedy(f"{words} Or {_DECLARE[0].lower()}{_DECLARE[1:]}", declaration) if declaration else Remedy(words)

    def _declaration(self, job: str, step: str | None) -> str:
        name = WHOLE_JOB
        if step:
            node = self._nodes.step(step)
            is_plain = self._step_names[job, _folded(node)] == 1 and _folded(node) not in ("", WHOLE_JOB)
            name = node.name if is_plain else numbered_name(node)
        ends = dict.fromkeys(("source", "target"), "SCHEMA.TABLE.COLUMN")
        settings = {"job": self._job_name(self._nodes[job]), "step": name, **ends}
        return "\n".join(["[[flows.declared]]", *(f"{key} = {_quoted(value)}" for key, value in settings.items())])

    def _job_name(self, job: Node) -> str:
        """Its name, or its id if another job has that name too."""
        if job.id not in self._job_names:
            named = (node for node in self._snapshot.named(job.name) if node.kind in JOB_KINDS)
            has_namesake = any(node.id != job.id and _folded(node) == _folded(job) for node in named)
            self._job_names[job.id] = job.id if has_namesake else job.name
        return self._job_names[job.id]


def _setting(reason: Reason, subject: str | None, file: str | None) -> Remedy | None:
    """One setting or export closes every gap that has the same subject."""
    match reason:
        case Reason.UNRESOLVED_VARIABLE if subject and subject.startswith("#"):
            words = f"List the values of {subject} in odigraph.toml, or harvest the run logs."
            return Remedy(words, f'[variables]\n{_quoted(subject[1:])} = ["VALUE"]')
        case Reason.MISSING_OBJECT if file == SCRIPT_SETTINGS:
            return Remedy("Correct the pattern in odigraph.toml or remove it, or harvest the files that it means.")
        case Reason.MISSING_OBJECT if subject:
            return Remedy(f"Export the {subject}, with its child components, and harvest it with the rest.")
        case Reason.UNKNOWN_LINK if subject:
            words = f"Name the data server that {subject} leads to in odigraph.toml."
            return Remedy(words, f'[aliases.links]\n{_quoted(subject)} = "SERVER"')
        case Reason.UNMAPPED_SCHEMA if subject:
            words = f"Say where {subject} is in odigraph.toml, or harvest a topology and a --context that map it."
            return Remedy(words, f'[aliases.schemas]\n{_quoted(subject)} = "SERVER:SCHEMA"')
        case Reason.UNMAPPED_SCHEMA if file:
            words = "Say where the script is run in odigraph.toml."
            return Remedy(words, f'[scripts]\n{_quoted(file)} = "SERVER:SCHEMA"')
        case Reason.CONFLICTING_DEFINITIONS if file:
            words = "Name the file that is in force in odigraph.toml: this one, or one of the others."
            return Remedy(words, f"[scripts]\n{_quoted(file)} = {{ preferred = true }}")
        case Reason.GUESSED_ENCODING if file:
            words = "Name the file's encoding in odigraph.toml, such as cp1252, or save the file as UTF-8."
            return Remedy(words, f'[scripts]\n{_quoted(file)} = {{ encoding = "ENCODING" }}')
    return None


def _folded(node: Node) -> str:
    return node.name.strip().casefold()


def _quoted(text: str) -> str:
    """A JSON string is a TOML string, once DEL is escaped."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
