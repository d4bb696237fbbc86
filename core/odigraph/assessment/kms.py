"""The knowledge modules, and whether each is Oracle's own. A KM's name alone never makes it stock or custom."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from odigraph.assessment.equivalents import km_equivalent
from odigraph.assessment.listings import KmRow, Origin
from odigraph.assessment.settings import Settings
from odigraph.assessment.work import UnitWork
from odigraph.iterables import grouped
from odigraph.model import KmNode, ModelNode, UseEdge, only
from odigraph.names import fits
from odigraph.stores.protocol import Direction, Snapshot

CUSTOMISED = (Origin.CUSTOM, Origin.MODIFIED)

_AUTHOR = re.compile(r"^\W*AUTHOR[ \t]*:[ \t]*(\S.*)", re.IGNORECASE | re.MULTILINE)
_VENDOR = re.compile(
    r"(?:Oracle|Sunopsis|Hyperion|ODI)(?:\W+(?:Corp\w*|Inc|USA|America|Solutions|Data Integrator|S\.?A))*\W*",
    re.IGNORECASE,
)
"""Oracle's KMs are signed by Oracle, the companies that it bought, or the product. "Oracle Partner Ltd" is not."""
_VENDOR_WORDING = re.compile(r"Knowledge Module|\b[CIJLRS]KM\b|Oracle|Sunopsis", re.IGNORECASE)
_BUILT_IN = re.compile(
    r"XKM (?:SQL|Oracle|File|Hive|Pig|Spark) .*|.* \(Built-In\)|IKM (?:Oracle|SQL) (?:Insert|Update|Merge)"
    r"|IKM Oracle Multi-Insert|LKM Oracle to Oracle (?:Pull|Push) \(DB Link\)|LKM SQL Multi-Connect"
)
_IMPORT_TIME = timedelta(days=1)
_BULK_CHANGE = 3
"""This many KMs changed in one minute were imported again or upgraded, not edited."""

_Verdict = tuple[Origin, str]


def km_rows(snapshot: Snapshot, works: Mapping[str, UnitWork], settings: Settings) -> Iterator[KmRow]:
    kms = sorted(snapshot.scan_nodes(KmNode), key=lambda km: ((km.type or ""), km.name, km.id))
    verdicts = _verdicts(kms, settings)
    users = {work.id: work.name for work in works.values()}
    models = {model.id: f"model {model.name}" for model in snapshot.scan_nodes(ModelNode)}
    every = [(users[work.id], use) for work in works.values() for use in only(UseEdge, work.uses)]
    every += [(models[use.source], use) for use in snapshot.edges(models, Direction.OUT, UseEdge)]
    uses = grouped(every, lambda pair: pair[1].target)
    for km in kms:
        options = {option for _, use in uses[km.id] for option in use.options.items()}
        yield KmRow(
            id=km.id,
            name=km.name,
            type=km.type,
            project=km.project,
            origin=verdicts[km.id][0],
            evidence=verdicts[km.id][1],
            tasks=km.tasks,
            used_by=tuple(sorted({user for user, _ in uses[km.id]})),
            options=tuple(f"{name}={value.strip()}" for name, value in sorted(options)),
            equivalent=km_equivalent(km.type, km.name),
        )


def _verdicts(kms: Sequence[KmNode], settings: Settings) -> dict[str, _Verdict]:
    """A KM that says nothing of itself takes the verdict of a copy with the same code."""
    minutes = Counter((km.tasks_changed or "")[:16] for km in kms)
    releases = grouped(kms, lambda km: (km.name, km.version))
    verdicts = {km.id: _verdict(km, settings, minutes, releases[km.name, km.version]) for km in kms}
    for digest, copies in grouped(kms, lambda km: km.digest).items():
        known = sorted(copies, key=lambda km: list(Origin).index(verdicts[km.id][0]))[0]
        if digest and verdicts[known.id][0] is not Origin.UNKNOWN:
            unknown = [km.id for km in copies if verdicts[km.id][0] is Origin.UNKNOWN]
            verdicts |= dict.fromkeys(unknown, (verdicts[known.id][0], f"It has the same code as {known.name}"))
    return verdicts


def _verdict(km: KmNode, settings: Settings, minutes: Mapping[str, int], same_release: Sequence[KmNode]) -> _Verdict:
    if any(fits(km.name, pattern) for pattern in settings.custom_kms):
        return Origin.CUSTOM, "odigraph.toml says so"
    if any(fits(km.name, pattern) for pattern in settings.stock_kms):
        return Origin.STOCK, "odigraph.toml says so"
    if km.encrypted:
        return Origin.ENCRYPTED, "Its code is encrypted"
    if km.seeded:
        return Origin.STOCK, "The repository marks it as seeded"
    if not km.harvested:
        if not km.project and _BUILT_IN.fullmatch(km.name):
            return Origin.STOCK, "It is a global KM that is built into ODI 12c, and cannot be edited"
        return Origin.UNKNOWN, "It was not harvested"
    description = km.description or ""
    author = _AUTHOR.search(description)
    if author is None:
        if description and not km.version and not _VENDOR_WORDING.search(description):
            return Origin.CUSTOM, "It has no KM version, and a description that is not Oracle's"
        return Origin.UNKNOWN, "Its description names no author"
    if not _VENDOR.fullmatch(author[1]):
        return Origin.CUSTOM, f"Its author is {author[1].strip()}"
    return _vendor_verdict(km, minutes, same_release)


def _vendor_verdict(km: KmNode, minutes: Mapping[str, int], same_release: Sequence[KmNode]) -> _Verdict:
    created, changed = km.created or "", km.tasks_changed or ""
    try:
        is_edited = datetime.fromisoformat(changed) - datetime.fromisoformat(created) > _IMPORT_TIME
    except ValueError:
        return Origin.UNKNOWN, "Its author is Oracle, but it has no dates to show that it is unchanged"
    if is_edited and minutes[changed[:16]] >= _BULK_CHANGE:
        return Origin.UNKNOWN, f"Its author is Oracle, but it changed with other KMs on {changed[:10]}"
    if is_edited:
        return Origin.MODIFIED, f"Its author is Oracle. It came in on {created[:10]}, and was edited on {changed[:10]}"
    if len({each.digest for each in same_release if each.digest}) > 1:
        return Origin.UNKNOWN, "Its author is Oracle, but copies of this version differ in their code"
    return Origin.STOCK, "Its author is Oracle, and no task has changed since the day that it came in"
