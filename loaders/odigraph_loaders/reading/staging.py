"""The way in: reads every input into the staging folder, and presents them as one repository."""

import time
from collections.abc import Callable, Collection, Generator, Mapping, Sequence, Set
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from odigraph.collector import making_long_lived
from odigraph.config import ScriptSettings
from odigraph.errors import InputError
from odigraph_loaders.failures import contained
from odigraph_loaders.reading.cache.folder import prune
from odigraph_loaders.reading.cache.units import Index, unpacked_index
from odigraph_loaders.reading.files import BadFile, Export, Misread, Outcome, ScriptFile, Skipped
from odigraph_loaders.reading.inputs import InputFile, find_files, is_url, stage_files, stage_input, with_short_labels
from odigraph_loaders.reading.known_files import KnownFiles
from odigraph_loaders.reading.merging import StagedInput
from odigraph_loaders.reading.run_logs.records import RunHistory, beyond, combine
from odigraph_loaders.reading.scripts import Script, settings_for
from odigraph_loaders.reading.staged_repository import StagedRepository, merged_repository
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
    folder: Path
    unit_names: Collection[str]
    remember_files: Callable[[Set[str]], None]
    """Lists the exports that the next harvest need not read. It is given the ids of the objects with a password."""
    export_settings: frozenset[ScriptSettings] = frozenset()
    """The lines of [scripts] that choose between exports."""

    def close(self) -> None:
        """The repository cannot be read after this."""
        for path in self.single_use:
            path.unlink(missing_ok=True)
        # Only now has the harvest renewed all the entries that it uses, however old they were.
        prune(self.folder, self.unit_names)


def stage(
    inputs: Sequence[str],
    folder: Path,
    *,
    keep_going: bool = False,
    workers: int = 1,
    progress: Progress | None = None,
    since: datetime | None = None,
    settings: Sequence[ScriptSettings] = (),
    trusts_cache: bool = False,
) -> Staged:
    """`folder` is the next harvest's cache. `since` is the start of the run history, by default 90 days back.

    With `trusts_cache`, an unchanged export is not read, and its staged form is not checked. If that is damaged, the
    repository raises DamagedCacheError when it gets there.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    roots = [Path(text) for text in inputs if not is_url(text)]
    found_at, listed = time.time_ns(), list(find_files(roots))
    files = [each for each in listed if isinstance(each, InputFile)]
    outcomes: list[tuple[Outcome, Path]] = [(each, Path()) for each in listed if isinstance(each, BadFile)]
    if outcomes and not keep_going:
        raise InputError(str(outcomes[0][0]))
    known = KnownFiles(folder, files, settings, found_at)
    recalled = known.recall(partial(stage_input, folder, settings)) if trusts_cache else {}
    by_file = {}
    with closing(_read_files(files, recalled, folder, workers, progress, settings)) as reading:
        for file, own in reading:
            if not keep_going and (bad := [each for each in own if isinstance(each, BadFile)]):
                raise InputError(str(bad[0]))
            by_file[file] = own
            outcomes += [(each, file.root) for each in own]
    exports = {each.unit: each for each, _ in reversed(outcomes) if isinstance(each, Export)}
    with making_long_lived():
        indexes = {unit: unpacked_index(each.packed_index) for unit, each in exports.items()}
    choices = [
        (each.unit, line)
        for each, root in outcomes
        if isinstance(each, Export)
        for line in settings_for(each.label, root, settings)
        if line.preferred is not None
    ]
    preferred = {unit: 1 if line.preferred else -1 for unit, line in reversed(choices)}
    sources = [
        StagedInput(each.label, unit, indexes[unit], preferred=preferred.get(unit, 0)) for unit, each in exports.items()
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
    with making_long_lived():
        repository = merged_repository(folder, sorted(sources, key=lambda source: source.label))
    if any(map(repository.heads, LOG_HEAD_TABLES)):
        from odigraph_loaders.reading.run_logs.exported import exported_history

        with contained("the exported sessions", unread_logs.append):
            histories.append(beyond(exported_history(repository, since), combine(histories)))
    outcomes += [(Misread("run history", gap), Path()) for gap in unread_logs]
    scripts = [(each, root) for each, root in outcomes if isinstance(each, ScriptFile)]
    found = _findings(sources, [script.found for script, _ in scripts], repository)
    secrets = found.secrets()
    marked = {unit for unit, index in indexes.items() if _has_secret(index, secrets)}

    def remember_files(with_secrets: Set[str]) -> None:
        labels = repository.sources_of(with_secrets)
        units = marked.union(unit for unit, export in exports.items() if export.label in labels)
        known.save(by_file, lambda export: export.unit in units)

    return Staged(
        repository,
        scripts=with_short_labels([(each.script, root) for each, root in scripts]),
        skipped=[each.label for each, _ in outcomes if isinstance(each, Skipped)],
        bad_files=[each for each, _ in outcomes if isinstance(each, BadFile)],
        misread=[each for each, _ in outcomes if isinstance(each, Misread)],
        inputs=tuple(sorted(origins)),
        runs=RunHistory() if unread_logs else combine(histories),  # A part would make jobs look unused.
        secrets=secrets,
        given=frozenset(found.given),
        single_use=[repository.file.path, *(source.unit.path for source in sources if source.live)],
        folder=folder,
        unit_names={source.unit.path.name for source in sources},
        remember_files=remember_files,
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


def _has_secret(index: Index, secrets: Set[str]) -> bool:
    """Whether an export marks a secret, or gives a variable a value that another input shows to be one."""
    if not secrets:
        return False
    values = FoundSecrets()
    for *_, value in (*index.found.given, *index.unnamed):
        values.note(value)
    return bool(index.found.secrets() or values.values & secrets)


def _read_files(
    files: Sequence[InputFile],
    recalled: Mapping[InputFile, list[Outcome]],
    folder: Path,
    workers: int,
    progress: Progress | None,
    settings: Sequence[ScriptSettings],
) -> Generator[tuple[InputFile, list[Outcome]], None, None]:
    unknown = [file for file in files if file not in recalled]
    done, total = 0, sum(file.size for file in unknown)
    with closing(stage_files(unknown, folder, workers, settings)) as staging:
        for file in files:
            if (outcomes := recalled.get(file)) is None:
                outcomes = next(staging)
                done += file.size
                if progress:
                    progress(done, total)
            yield file, outcomes
