"""The way in: reads every input into the staging folder, and presents them as one repository."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from odigraph.config import ScriptSettings
from odigraph.errors import InputError
from odigraph_loaders.failures import contained
from odigraph_loaders.reading.cache.folder import prune
from odigraph_loaders.reading.cache.units import read_index
from odigraph_loaders.reading.files import BadFile, Export, Misread, Outcome, ScriptFile, Skipped
from odigraph_loaders.reading.inputs import InputFile, find_files, is_url, stage_files, with_short_labels
from odigraph_loaders.reading.merging import StagedInput
from odigraph_loaders.reading.run_logs.records import RunHistory, beyond, combine
from odigraph_loaders.reading.scripts import Script, settings_for
from odigraph_loaders.reading.staged_repository import StagedRepository, write_repository
from odigraph_loaders.redaction import FoundSecrets
from odigraph_loaders.repository.objects import Repository
from odigraph_loaders.repository.tables import LOG_HEAD_TABLES
from odigraph_loaders.trace import Gap

Progress = Callable[[int, int], None]
"""Is told the bytes read so far, and the bytes in all."""


@dataclass(frozen=True, slots=True)
class Staged:
    repository: Repository
    scripts: Sequence[Script]
    skipped: Sequence[str]
    bad_files: Sequence[BadFile]
    misread: Sequence[Misread]
    inputs: tuple[str, ...]
    """Absolute paths, and URLs without credentials."""
    runs: RunHistory
    secrets: frozenset[str] = field(repr=False)
    """Values that some input shows to be secret. They are masked there, but may stand unmarked elsewhere."""
    given: frozenset[tuple[str, str]] = field(repr=False)
    """Each variable or option with each of its values."""
    single_use: Sequence[Path]
    """Staged files whose keys end with this harvest."""
    export_settings: frozenset[ScriptSettings] = frozenset()
    """The lines of [scripts] that choose between exports."""

    def close(self) -> None:
        """The repository cannot be read after this."""
        for path in self.single_use:
            path.unlink(missing_ok=True)


def stage(
    inputs: Sequence[str],
    folder: Path,
    *,
    keep_going: bool = False,
    workers: int = 1,
    progress: Progress | None = None,
    since: datetime | None = None,
    settings: Sequence[ScriptSettings] = (),
) -> Staged:
    """`folder` is the next harvest's cache. `since` is the start of the run history, by default 90 days back."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    roots = [Path(text) for text in inputs if not is_url(text)]
    outcomes = []
    with closing(_read_files(roots, folder, workers, progress, settings)) as reading:
        for outcome, root in reading:
            if isinstance(outcome, BadFile) and not keep_going:
                raise InputError(str(outcome))
            outcomes.append((outcome, root))
    exports = {each.unit: each.label for each, _ in reversed(outcomes) if isinstance(each, Export)}
    choices = [
        (each.unit, line)
        for each, root in outcomes
        if isinstance(each, Export)
        for line in settings_for(each.label, root, settings)
        if line.preferred is not None
    ]
    preferred = {unit: 1 if line.preferred else -1 for unit, line in reversed(choices)}
    sources = [
        StagedInput(label, unit, read_index(unit), preferred=preferred.get(unit, 0)) for unit, label in exports.items()
    ]
    origins, histories = {str(root.resolve()) for root in roots}, []
    unread_logs: list[Gap] = []
    # SQLAlchemy is slow to import, so it waits until there is a database or a log to read.
    if urls := [text for text in inputs if is_url(text)]:
        from odigraph_loaders.reading.live.reader import read_databases

        for source, history in read_databases(urls, folder, since, unread_logs.append):
            origins.add(source.label)
            sources.append(source)
            histories.append(history)
    repository = write_repository(folder, sorted(sources, key=lambda source: source.label))
    if any(map(repository.heads, LOG_HEAD_TABLES)):
        from odigraph_loaders.reading.run_logs.exported import exported_history

        with contained("the exported sessions", unread_logs.append):
            histories.append(beyond(exported_history(repository, since), combine(histories)))
    outcomes += [(Misread("run history", gap), Path()) for gap in unread_logs]
    prune(folder, {source.unit.path.name for source in sources})
    scripts = [(each, root) for each, root in outcomes if isinstance(each, ScriptFile)]
    found = _findings(sources, [script.found for script, _ in scripts], repository)
    return Staged(
        repository,
        scripts=with_short_labels([(each.script, root) for each, root in scripts]),
        skipped=[each.label for each, _ in outcomes if isinstance(each, Skipped)],
        bad_files=[each for each, _ in outcomes if isinstance(each, BadFile)],
        misread=[each for each, _ in outcomes if isinstance(each, Misread)],
        inputs=tuple(sorted(origins)),
        runs=RunHistory() if unread_logs else combine(histories),  # A part would make jobs look unused.
        secrets=found.secrets(),
        given=frozenset(found.given),
        single_use=[repository.file.path, *(source.unit.path for source in sources if source.live)],
        export_settings=frozenset(line for _, line in choices),
    )


def _findings(
    sources: Sequence[StagedInput], in_scripts: Sequence[FoundSecrets], repository: StagedRepository
) -> FoundSecrets:
    found = FoundSecrets()
    for findings in (*in_scripts, *(source.contents.found for source in sources)):
        found.add(findings)
    for source in sources:
        for table, number, value in source.contents.unnamed:
            found.give(repository.name_of(source.label, table, number) or "", value)
    return found


def _read_files(
    roots: Sequence[Path], folder: Path, workers: int, progress: Progress | None, settings: Sequence[ScriptSettings]
) -> Generator[tuple[Outcome, Path], None, None]:
    found = list(find_files(roots))
    yield from ((each, Path()) for each in found if isinstance(each, BadFile))
    files = [each for each in found if isinstance(each, InputFile)]
    done, total = 0, sum(file.size for file in files)
    for file, outcomes in zip(files, stage_files(files, folder, workers, settings), strict=True):
        yield from ((outcome, file.root) for outcome in outcomes)
        done += file.size
        if progress:
            progress(done, total)
