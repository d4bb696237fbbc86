"""Finds the one node that a user means by what they type."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from odigraph import ids
from odigraph.errors import InputError, NameLookupError
from odigraph.liveness import is_marked_dormant
from odigraph.model import (
    JOB_KINDS,
    DataServerNode,
    DatasetNode,
    Kind,
    Node,
    PhysicalSchemaNode,
    ScenarioNode,
    SchemaNode,
    TagNode,
    only,
)
from odigraph.queries.containers import SCHEMA_KINDS, in_schemas_named
from odigraph.queries.entities import database_of
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import UNNAMED_KINDS, Snapshot, has_suffix

MAX_CANDIDATES = 20
NAMED_KINDS = frozenset(Kind) - UNNAMED_KINDS

KIND_WORDS: dict[str, frozenset[Kind]] = {
    **{kind.value: frozenset({kind}) for kind in Kind if kind in NAMED_KINDS},
    "table": frozenset({Kind.DATASET}),
    "file": frozenset({Kind.DATASET}),
    "schema": SCHEMA_KINDS,
    "server": frozenset({Kind.DATA_SERVER}),
    "job": JOB_KINDS,
}
"""What may stand before a colon to say which kind of thing is meant."""

_BOOKKEEPING = {Kind.PROJECT, Kind.FOLDER, Kind.MODEL, Kind.CONTEXT, Kind.AGENT, Kind.SCHEDULE, Kind.TAG}
_QUOTED = re.compile(r'"([^"]*)"|`([^`]*)`|\[([^\]]*)\]')
_NEAR = 0.7
_NEAR_MATCHES = 5
_NEAR_POOL = 300
_MAX_PREFIXES = 2


def find(snapshot: Snapshot, name: str) -> Node:
    """Raises NameLookupError with candidates, each spelt so that it finds one thing."""
    name = name.strip()
    if not name:
        raise NameLookupError("The name is empty.")
    if ":" in name and (exact := snapshot.nodes([name])):
        return exact[name]
    matches = _matches(snapshot, name, None, _MAX_PREFIXES)
    if len(matches) == 1:
        return matches[0]
    if matches:
        candidates = sorted(_spellings(snapshot, matches))
        shown = candidates[:MAX_CANDIDATES]
        more = [f"and {len(candidates) - len(shown)} more"] if len(candidates) > len(shown) else []
        message = _listing(f"'{name}' could mean {len(matches)} things. Use one of:", [*shown, *more])
        raise NameLookupError(message, shown, ambiguous=True)
    if kind_word(name.partition(":")[0]) == Kind.TAG:
        tags = [tag.id for tag in snapshot.scan_nodes(TagNode)]
        message = f"The graph has no {name}. Tags come from [tags] in odigraph.toml, as it was at the harvest."
        raise NameLookupError(_listing(f"{message} It has:", tags) if tags else message, tags)
    near = _spellings(snapshot, _near_matches(snapshot, name))
    message = f"Nothing in the graph is named '{name}'."
    raise NameLookupError(_listing(f"{message} Did you mean:", near) if near else message, near)


def find_each(snapshot: Snapshot, names: str | Sequence[str]) -> list[Node]:
    """One name or several. Two names for one thing give it once."""
    found = [find(snapshot, name) for name in ([names] if isinstance(names, str) else names or [""])]
    return list({node.id: node for node in found}.values())


def tagged(snapshot: Snapshot, nodes: Sequence[Node]) -> list[Node]:
    """The nodes, each once, with every tag replaced by the columns that it marks."""
    found: dict[str, Node] = {}
    for node in nodes:
        if not isinstance(node, TagNode):
            found[node.id] = node
        elif members := snapshot.contents([node.id]):
            found |= {column.id: column for _, column in members}
        else:
            patterns = ", ".join(node.patterns)
            raise InputError(f"{node.id} marks no column: none matches {patterns}. Check [tags] in odigraph.toml.")
    return list(found.values())


def kind_word(typed: str) -> str | None:
    word = typed.casefold().replace("-", "_").replace(" ", "_")
    return word if word in KIND_WORDS else None


def is_of(node: Node, word: str | None) -> bool:
    """Whether a word of KIND_WORDS covers the node. Tables and files are of one kind, but are not each other."""
    is_file = isinstance(node, DatasetNode) and node.type == "file"
    return node.kind in kinds_meant_by(word) and (word not in ("table", "file") or is_file == (word == "file"))


def kinds_meant_by(word: str | None) -> frozenset[Kind]:
    return KIND_WORDS[word] if word else NAMED_KINDS


def _listing(heading: str, items: Sequence[str]) -> str:
    return "\n  ".join([heading, *items])


def _matches(snapshot: Snapshot, name: str, word: str | None, prefixes: int) -> list[Node]:
    """A name may itself hold a colon, an @ or quotes, so it is tried as it stands before it is taken apart."""
    unquoted = _QUOTED.sub(lambda quoted: quoted[quoted.lastindex or 0], name).lstrip("#")
    path = ".".join(unquoted.replace("\\", "/").rsplit("/", 1))
    for spelling in dict.fromkeys([name, unquoted, path]):
        if found := [node for node in snapshot.named(spelling) if is_of(node, word)]:
            return _preferred(found, spelling)
    if found := [node for node in _in_project(snapshot, unquoted) if is_of(node, word)]:
        return found
    prefix, colon, rest = (part.strip() for part in name.partition(":"))
    if colon and rest and prefixes:
        if (narrower := kind_word(prefix)) and (found := _matches(snapshot, rest, narrower, prefixes - 1)):
            return found
        if found := _on_server(snapshot, prefix, rest, word):
            return found
    scenario, at, version = name.rpartition("@")
    if at and Kind.SCENARIO in kinds_meant_by(word):
        versions = only(ScenarioNode, snapshot.named(scenario))
        for same in (str.strip, lambda text: text.casefold().lstrip("0")):
            if alike := [node for node in versions if same(node.version or "") == same(version)]:
                return [*alike]
    return _implied_schemas(snapshot, name) if Kind.PHYSICAL_SCHEMA in kinds_meant_by(word) else []


def _in_project(snapshot: Snapshot, name: str) -> list[Node]:
    """Variables and sequences as ODI's code writes them: PROJECT.NAME or GLOBAL.NAME."""
    project, _, bare = name.partition(".")
    named = (node for node in snapshot.named(bare) if node.kind in (Kind.VARIABLE, Kind.SEQUENCE)) if bare else ()
    return [node for node in named if ids.parts(node.id)[0].casefold() == project.casefold()]


def _on_server(snapshot: Snapshot, server: str, name: str, word: str | None) -> list[Node]:
    databases = {node.database for node in only(DataServerNode, snapshot.named(server)) if node.database}
    name = _QUOTED.sub(lambda quoted: quoted[quoted.lastindex or 0], name)
    named = [node for node in snapshot.named(name) if is_of(node, word)]
    if not named and Kind.PHYSICAL_SCHEMA in kinds_meant_by(word):
        named = _implied_schemas(snapshot, name)
    return _preferred([node for node in named if database_of(node) in databases], name)


def _implied_schemas(snapshot: Snapshot, name: str) -> list[Node]:
    """Schemas that hold datasets but are in no topology. Their ids are accepted back as names."""
    wanted = name if name.startswith(f"{Kind.PHYSICAL_SCHEMA}:") else None
    schemas: dict[str, Node] = {}
    for dataset in in_schemas_named(snapshot, ids.parts(name)[-1] if wanted else name):
        id_ = ids.node_id(Kind.PHYSICAL_SCHEMA, dataset.database or "", dataset.schema or "")
        if dataset.schema and wanted in (None, id_):
            schemas[id_] = PhysicalSchemaNode(id_, dataset.schema, database=dataset.database, schema=dataset.schema)
    return list(schemas.values())


def _preferred(matches: list[Node], typed: str) -> list[Node]:
    """Settles only those ties where nobody would mean the other. A table and a job of one name stay ambiguous."""
    kinds = {node.kind for node in matches}
    only_versions = kinds == {Kind.SCENARIO} and len({node.name for node in matches}) == 1
    differ_by_case = len({(node.kind, node.name.casefold()) for node in matches}) == 1
    preferences: list[Callable[[Node], bool]] = [
        lambda node: "." not in typed or node.name.casefold() == typed.casefold(),
        lambda node: node.kind not in _BOOKKEEPING,
        lambda node: node.kind is not Kind.COLUMN,
        lambda node: not (node.kind is Kind.VIEW and Kind.DATASET in kinds),
        lambda node: not (only_versions and is_marked_dormant(node)),
        lambda node: not differ_by_case or f".{node.name}".endswith(f".{typed}"),
    ]
    for preference in preferences:
        matches = [node for node in matches if preference(node)] or matches
    # A logical schema, and the physical schemas of two logins to one database, may all be one place.
    distinct: dict[object, Node] = {}
    for node in sorted(matches, key=lambda node: node.kind is Kind.LOGICAL_SCHEMA):
        place = (node.database, node.schema) if isinstance(node, SchemaNode) else None
        distinct.setdefault(place if place and all(place) else node.id, node)
    return list(distinct.values())


def _spellings(snapshot: Snapshot, matches: Sequence[Node]) -> list[str]:
    """For each node, the simplest name that tells it from the others."""
    datasets = Nodes(snapshot)
    datasets.load(ids.dataset_of(node.id) for node in matches if node.kind is Kind.COLUMN)
    several_kinds = len({node.kind for node in matches}) > 1
    choices = []
    for node in matches:
        holder = datasets[ids.dataset_of(node.id)] if node.kind is Kind.COLUMN else node
        name = f"{node.name}@{node.version}" if isinstance(node, ScenarioNode) else node.name
        prefix = f"{node.kind}:" if several_kinds else ""
        servers = holder.servers if isinstance(holder, DatasetNode) else ()
        choices.append([prefix + name, *(f"{server}:{name}" for server in servers)])
    uses = Counter(spelling for spellings in choices for spelling in spellings)
    names = [node.name for node in matches if "." in node.name]
    return [
        node.id
        if "." not in node.name and not several_kinds and any(has_suffix(name, node.name) for name in names)
        else next((spelling for spelling in spellings if uses[spelling] == 1), node.id)
        for node, spellings in zip(matches, choices, strict=True)
    ]


def _near_matches(snapshot: Snapshot, name: str) -> list[Node]:
    from difflib import SequenceMatcher

    typed = name.rpartition(":")[2].casefold()
    word = typed.rpartition(".")[2]
    # One slip of the finger leaves the word's first half or its second half whole.
    fragments = dict.fromkeys([word, word[: len(word) // 2], word[len(word) // 2 :], typed.rpartition(".")[0]])
    pool = {
        node.id: node
        for fragment in filter(None, fragments)
        for kinds in (NAMED_KINDS - {Kind.COLUMN}, {Kind.COLUMN})
        for node in snapshot.search(fragment, kinds, _NEAR_POOL)
    }

    def likeness(node: Node) -> float:
        ending = ".".join(node.name.casefold().split(".")[-typed.count(".") - 1 :])
        return max(SequenceMatcher(None, typed, ending).ratio(), _NEAR if word and word in ending else 0)

    near = [node for node in pool.values() if likeness(node) >= _NEAR]
    return sorted(near, key=lambda node: (-likeness(node), node.kind is Kind.COLUMN, node.id))[:_NEAR_MATCHES]
