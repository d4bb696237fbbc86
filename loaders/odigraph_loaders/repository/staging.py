"""The way in: reads every input into the staging folder, and presents them as one repository."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from odigraph.errors import InputError
from odigraph_loaders.repository.cache import prune
from odigraph_loaders.repository.files import BadFile, Export, Skipped, stage_file
from odigraph_loaders.repository.merging import Source
from odigraph_loaders.repository.objects import Repository
from odigraph_loaders.repository.scripts import Script
from odigraph_loaders.repository.staged_repository import write_repository
from odigraph_loaders.repository.units import read_index

_BYTES_WORTH_A_PROCESS = 32 << 20


@dataclass(frozen=True, slots=True)
class Staged:
    repository: Repository
    scripts: Sequence[Script]
    skipped: Sequence[str]
    bad_files: Sequence[BadFile]
    inputs: tuple[str, ...]
    """Absolute paths, and URLs without credentials."""


def stage(
    inputs: Sequence[str],
    folder: Path,
    *,
    keep_going: bool = False,
    workers: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> Staged:
    """`progress` is told the bytes read and the bytes in all."""
    roots = sorted({Path(text) for text in inputs})
    folder.mkdir(parents=True, exist_ok=True)
    paths = [
        path
        for root in roots
        for path in ([root] if not root.is_dir() else sorted(root.rglob("*")))
        if not path.is_dir()
    ]
    outcomes = []
    for path in paths:
        for outcome in stage_file(path, folder):
            if isinstance(outcome, BadFile) and not keep_going:
                raise InputError(str(outcome))
            outcomes.append(outcome)
    exports = {each.unit: each.label for each in reversed(outcomes) if isinstance(each, Export)}
    repository = write_repository(
        folder, [Source(label, unit.name, read_index(unit)) for unit, label in exports.items()]
    )
    prune(folder, [*exports, repository.path])
    return Staged(
        repository,
        [each for each in outcomes if isinstance(each, Script)],
        [each.label for each in outcomes if isinstance(each, Skipped)],
        [each for each in outcomes if isinstance(each, BadFile)],
        tuple(sorted(str(root.resolve()) for root in roots)),
    )
