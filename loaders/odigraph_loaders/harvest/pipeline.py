"""The harvest from end to end. The store is not touched until the whole graph is ready."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from odigraph.collector import collecting_rarely
from odigraph.config import Config
from odigraph.errors import StoreError
from odigraph.gap_reasons import Reason
from odigraph.model import GraphInfo
from odigraph.stores.protocol import Store
from odigraph_loaders.harvest import safeguards
from odigraph_loaders.harvest.assembly import Assembly, harvest_time
from odigraph_loaders.harvest.declarations import Declarations, assign_owners
from odigraph_loaders.harvest.objects import ObjectLoader, load_objects
from odigraph_loaders.harvest.pieces import Piece, pack
from odigraph_loaders.harvest.receipts import Receipt, receipt_for
from odigraph_loaders.harvest.reuse import Reusing, Shelf
from odigraph_loaders.harvest.tags import assign_tags
from odigraph_loaders.harvest.watched_repository import WatchedRepository
from odigraph_loaders.harvest.withholding import without_secrets
from odigraph_loaders.parallel import DEFAULT_WORKERS
from odigraph_loaders.reading.staging import Staged, stage
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.data_dictionary.loader import read_dictionaries
from odigraph_loaders.sources.data_dictionary.options import prepare_driver
from odigraph_loaders.sources.database_scripts.loader import DatabaseCode
from odigraph_loaders.sources.fragment import Fragment, Loader
from odigraph_loaders.sources.interfaces.loader import InterfaceLoader
from odigraph_loaders.sources.jobs.created import declare_created
from odigraph_loaders.sources.jobs.loader import JobLoader
from odigraph_loaders.sources.mappings.loader import MappingLoader
from odigraph_loaders.sources.models.loader import ModelLoader
from odigraph_loaders.sources.run_logs.observed import Observations
from odigraph_loaders.sources.run_logs.usage import Usage, WithUsage
from odigraph_loaders.sources.schedulers import find_launches, load_schedulers
from odigraph_loaders.sources.topology.loader import topology_fragment
from odigraph_loaders.trace import Gap
from odigraph_loaders.tracing.tracer import CommandTracer

Progress = Callable[[str, int, int], None]
"""Is told the phase, the work done and the work in all."""


@dataclass(frozen=True, slots=True)
class HarvestOptions:
    context: str | None = None
    config: Config = field(default_factory=Config)
    replace: bool = False
    keep_going: bool = False
    workers: int = DEFAULT_WORKERS
    since: datetime | None = None
    """Where run history starts."""
    dictionaries: Sequence[str] = field(default=(), repr=False)
    """Each is DATASERVER=URL."""


@dataclass(frozen=True, slots=True)
class HarvestResult:
    info: GraphInfo
    skipped: Sequence[str]
    """Files that are neither exports nor scripts."""
    bad_files: Sequence[str]
    """With `keep_going`, what is wrong with each file that could not be read."""


def _silent(phase: str, done: int, total: int) -> None: ...


@collecting_rarely()
def harvest(
    inputs: Sequence[str],
    store: Store,
    cache: Path,
    options: HarvestOptions | None = None,
    progress: Progress = _silent,
) -> HarvestResult:
    """Replaces the store's graph. `cache` is a folder that keeps what was read and traced, for the next harvest."""
    options = options or HarvestOptions()
    old = store.current()
    if cache.is_file():
        raise StoreError(f"{cache} is a file, and the cache must be a folder. The store is unchanged.")
    prepare_driver(options.dictionaries)
    try:
        receipt = _receipt(inputs, store, cache, options)
        if old and receipt and (skipped := receipt.skipped_files(old)) is not None:
            renewed = replace(old, harvested_at=harvest_time())
            if store.renew(renewed):
                return HarvestResult(renewed, skipped, [])
        staged = stage(
            inputs,
            cache,
            keep_going=options.keep_going,
            workers=options.workers,
            progress=partial(progress, "Reading"),
            since=options.since,
            settings=options.config.script_settings,
        )
        staged = replace(staged, repository=WatchedRepository(staged.repository))
        with ExitStack() as resources:
            resources.callback(staged.close)
            catalog = Catalog(staged.repository, options.config, options.context)
            if old and not options.replace:
                safeguards.check_same_origin(old, staged.inputs, catalog.topology.context)
            assembly = Assembly(catalog.topology, cache, resources)
            for piece in _pieces(staged, catalog, Shelf(cache), options, partial(progress, "Tracing")):
                assembly.add(piece)
            assembly.add(pack(Declarations(options.config, assembly, catalog.topology).fragment()))
            assign_owners(options.config, assembly)
            assign_tags(options.config.tags, assembly)
            period = staged.runs.period
            graph = assembly.graph(staged.inputs, logs={"from": period[0], "to": period[1]} if period else None)
            graph = without_secrets(graph, staged, assembly)
            safeguards.check_context_is_mapped(catalog.topology, assembly.logical_schemas)
            safeguards.check_not_empty(graph.info, len(staged.skipped))
            # A bad file must be met again, and a file may have come or gone since the harvest began.
            if receipt and not staged.bad_files and receipt == _receipt(inputs, store, cache, options):
                receipt.write(staged.skipped)
                graph = graph._replace(info=replace(graph.info, stamp=receipt.stamp))
            progress("Storing", 0, 1)
            store.replace(graph, None if options.replace else partial(safeguards.check_replacement, new=graph.info))
            progress("Storing", 1, 1)
    except OSError as error:
        raise StoreError(f"{error.filename or cache}: {error.strerror}. The store is unchanged.") from error
    return HarvestResult(graph.info, staged.skipped, [str(bad) for bad in staged.bad_files])


def _receipt(inputs: Sequence[str], store: Store, cache: Path, options: HarvestOptions) -> Receipt | None:
    settings = replace(options, replace=False, keep_going=False, workers=1)  # These leave a good graph as it is.
    return None if options.dictionaries else receipt_for(inputs, settings, cache, store.location)


def _pieces(
    staged: Staged, catalog: Catalog, shelf: Shelf, options: HarvestOptions, progress: Callable[[int, int], None]
) -> Iterator[Piece]:
    repository, config = staged.repository, options.config
    dictionaries = read_dictionaries(options.dictionaries, catalog)
    scripts = [*staged.scripts, *(script for dictionary in dictionaries for script in dictionary.scripts())]
    for_scripts = tuple(line for line in config.script_settings if line not in staged.export_settings)
    # It declares its objects, so it precedes any tracing.
    database = DatabaseCode(scripts, repository, catalog, replace(config, script_settings=for_scripts))
    for dictionary in dictionaries:
        dictionary.declare_tables()
    created = declare_created(repository, catalog, CommandTracer(repository, catalog, config, staged.scripts))
    commands = CommandTracer(repository, catalog, config, staged.scripts)
    launches = find_launches(scripts, repository)
    tracers: list[Loader] = [
        MappingLoader(repository, catalog, commands),
        InterfaceLoader(repository, catalog, commands),
        JobLoader(repository, catalog, commands, launches, Observations(staged.runs, catalog.topology.context)),
    ]
    # A datastore is read again in less time than its fragment is.
    loaders: list[Loader] = [ModelLoader(repository, catalog), *(Reusing(each, shelf) for each in tracers)]
    usage = Usage(staged.runs, repository, catalog.topology.context)
    loader = ObjectLoader(
        repository, [WithUsage(each, usage) for each in loaders], config.suppressed_flows, database.triggers
    )
    heads = loader.heads()
    shelf.keep_only(heads)
    yield pack(topology_fragment(repository, catalog.topology))
    for done, piece in enumerate(load_objects(loader, heads, options.workers), 1):
        yield piece
        progress(done, len(heads))
    yield from (pack(dictionary.fragment(repository)) for dictionary in dictionaries)
    for fragment in database.fragments():
        yield pack(fragment, config.suppressed_flows)
    schedulers = load_schedulers(launches, repository)
    for dictionary in dictionaries:
        dictionary.add_schedules(schedulers)
    yield pack(schedulers)
    yield pack(created)
    yield pack(_bad_files(staged))


def _bad_files(staged: Staged) -> Fragment:
    fragment = Fragment()
    for bad in staged.bad_files:
        fragment.add_gap(None, None, Gap(Reason.BAD_FILE, str(bad), bad.line), file=bad.label)
    for label, gap in staged.misread:
        fragment.add_gap(None, None, gap, file=label)
    return fragment
