"""The harvest from end to end. The store is not touched until the whole graph is ready."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path

from odigraph.collector import collecting_rarely, making_long_lived
from odigraph.config import Config
from odigraph.errors import StoreError
from odigraph.model import GraphInfo
from odigraph.stores.protocol import Store
from odigraph_loaders.harvest import safeguards
from odigraph_loaders.harvest.assembly import Assembly, harvest_time
from odigraph_loaders.harvest.masking import without_secrets
from odigraph_loaders.harvest.objects import ObjectLoader, PieceMaker, load_objects
from odigraph_loaders.harvest.pieces import Piece, pack
from odigraph_loaders.harvest.receipts import Receipt, receipt_for
from odigraph_loaders.harvest.reuse import CachingLoader, PieceCache
from odigraph_loaders.harvest.watched_repository import WatchedRepository
from odigraph_loaders.parallel import DEFAULT_WORKERS
from odigraph_loaders.reading.cache.results import CacheSettings
from odigraph_loaders.reading.cache.sealing import DamagedCacheError
from odigraph_loaders.reading.staging import stage
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.protocol import GraphSource, SourceInputs
from odigraph_loaders.sources.registry import SOURCES

Progress = Callable[[str, int, int], None]
"""Is told the phase, the work done and the work in all."""

_OBJECTS_PER_OWN_PIECE = 40
"""While workers load ODI's objects, the main process traces the other sources' code at this pace."""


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
    for source_type in SOURCES:
        source_type.prepare(options.dictionaries)
    try:
        receipt = _receipt(inputs, store, cache, options)
        if old and receipt and (skipped := receipt.skipped_files(old)) is not None:
            renewed = replace(old, harvested_at=harvest_time())
            if store.renew(renewed):
                return HarvestResult(renewed, skipped, [])
        build = partial(_build, inputs, store, old, cache, options, receipt, progress)
        with suppress(DamagedCacheError):
            return build(trusts_cache=True)
        return build(trusts_cache=False)
    except OSError as error:
        raise StoreError(f"{error.filename or cache}: {error.strerror}. The store is unchanged.") from error


def _build(
    inputs: Sequence[str],
    store: Store,
    old: GraphInfo | None,
    cache: Path,
    options: HarvestOptions,
    receipt: Receipt | None,
    progress: Progress,
    *,
    trusts_cache: bool,
) -> HarvestResult:
    """Without `trusts_cache`, every entry of the cache is checked first, and made again if it is damaged."""
    staged = stage(
        inputs,
        cache,
        keep_going=options.keep_going,
        workers=options.workers,
        progress=partial(progress, "Reading"),
        since=options.since,
        settings=options.config.script_settings,
        trusts_cache=trusts_cache,
    )
    staged = replace(staged, repository=WatchedRepository(staged.repository))
    with closing(staged):
        with making_long_lived():
            catalog = Catalog(staged.repository, options.config, options.context)
        if old and not options.replace:
            safeguards.check_same_origin(old, staged.inputs, catalog.topology.context)
        assembly = Assembly(catalog.topology)
        results = CacheSettings(staged.repository, cache, options.workers)
        sources = SourceInputs(SOURCES, staged, catalog, options.config, results, options.dictionaries)
        kept = PieceCache(cache, is_trusted=trusts_cache)
        # Assembling the pieces as they come would add the whole graph's memory to the workers'.
        pieces = list(_pieces(sources, kept, options.workers, partial(progress, "Tracing")))
        with making_long_lived():
            for piece in pieces:
                assembly.add(piece)
        for source in sources.sources:
            for fragment in source.complete(assembly):
                assembly.add(pack(fragment))
        period = staged.runs.period
        with making_long_lived():
            graph = assembly.graph(staged.inputs, logs={"from": period[0], "to": period[1]} if period else None)
        graph, with_secrets = without_secrets(graph, staged, assembly, cache)
        staged.remember_files(with_secrets)
        safeguards.check_context_is_mapped(catalog.topology, assembly.logical_schemas)
        safeguards.check_not_empty(graph.info, len(staged.skipped))
        # A bad file must be met again, and a file may have come or gone since the harvest began.
        if receipt and not staged.bad_files and receipt == _receipt(inputs, store, cache, options):
            receipt.write(staged.skipped)
            graph = graph._replace(info=replace(graph.info, stamp=receipt.stamp))
        progress("Storing", 0, 1)
        store.replace(graph, None if options.replace else partial(safeguards.check_replacement, new=graph.info))
        progress("Storing", 1, 1)
    return HarvestResult(graph.info, staged.skipped, [str(bad) for bad in staged.bad_files])


def _receipt(inputs: Sequence[str], store: Store, cache: Path, options: HarvestOptions) -> Receipt | None:
    settings = replace(options, replace=False, keep_going=False, workers=1)  # These leave a good graph as it is.
    return None if options.dictionaries else receipt_for(inputs, settings, cache, store.location)


def _pieces(
    inputs: SourceInputs, cache: PieceCache, workers: int, progress: Callable[[int, int], None]
) -> Iterator[Piece]:
    """ODI's objects are loaded together, at the place of the first source that has a loader."""
    sources, repository, suppressed = inputs.sources, inputs.repository, inputs.config.suppressed_flows

    def own_pieces(some: Iterable[GraphSource]) -> Iterator[Piece]:
        return (pack(fragment, suppressed) for source in some for fragment in source.fragments())

    by_source = [list(source.loaders()) for source in sources]
    first = next(position for position, loaders in enumerate(by_source) if loaders)
    amendments = [amendment for source in sources for amendment in source.amendments()]
    makers: dict[str, CachingLoader] = {}
    for each in chain(*by_source):
        make = PieceMaker(repository, each, amendments, suppressed)
        makers |= dict.fromkeys(each.tables, CachingLoader(make, repository, cache))
    loader = ObjectLoader(repository, makers)
    heads = loader.heads()
    cache.keep_only(heads)
    yield from own_pieces(sources[:first])
    later, made_early = own_pieces(sources[first:]), list[Piece]()
    for done, piece in enumerate(load_objects(loader, heads, workers), 1):
        yield piece
        progress(done, len(heads))
        if workers > 1 and done % _OBJECTS_PER_OWN_PIECE == 0:  # Otherwise the workers' cores would idle afterwards.
            made_early += islice(later, 1)
    yield from chain(made_early, later)
