"""odigraph.toml: what only the user knows."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from odigraph.errors import InputError
from odigraph.model import Subtype
from odigraph.text import read_text

DEFAULT_PATH = Path("odigraph.toml")
MAX_NESTING = 50


@dataclass(frozen=True, slots=True)
class Section:
    """One table of the file. Its readers check types, and their errors name the setting."""

    values: Mapping[str, Any] = field(default_factory=dict)
    file: str = str(DEFAULT_PATH)
    path: str = ""

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.file}: {self.path}{key} {problem}")

    def allow(self, *keys: str) -> "Section":
        """A misspelt setting is an error, since ignoring it would give a wrong answer quietly."""
        for key in self.values:
            if key not in keys:
                raise self.error(key, f"is not a setting. The settings here are: {', '.join(keys)}")
        return self

    def section(self, key: str) -> "Section":
        values = self.values.get(key, {})
        if not isinstance(values, dict):
            raise self.error(key, f"must be a table, written [{self.path}{key}]")
        if self.path.count(".") >= MAX_NESTING:
            raise self.error(key, f"is nested more than {MAX_NESTING} deep")
        return Section(values, self.file, f"{self.path}{key}.")

    def sections(self, key: str) -> list["Section"]:
        items = self.values.get(key, [])
        items = [items] if isinstance(items, dict) else items
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise self.error(key, f"must be a list of tables, each written [[{self.path}{key}]]")
        return [Section(item, self.file, f"{self.path}{key}[{number}].") for number, item in enumerate(items, 1)]

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is not None and not isinstance(value, str):
            raise self.error(key, "must be text in quotes")
        return None if value is None else value.strip()

    def required(self, key: str) -> str:
        if value := self.text(key):
            return value
        raise self.error(key, "is missing")

    def texts(self, key: str) -> tuple[str, ...]:
        """One value or a list of them."""
        value = self.values.get(key, [])
        items = value if isinstance(value, list) else [value]
        if any(isinstance(item, list | dict) for item in items):
            raise self.error(key, "must be a value or a list of values")
        return tuple(map(str, items))

    def leaves(self) -> Iterator[tuple[str, "Section", str]]:
        """Yields each dotted name with its section and key. Unquoted, `SALES.REGION = …` nests in TOML."""
        for key, value in self.values.items():
            if isinstance(value, dict):
                for name, section, leaf in self.section(key).leaves():
                    yield f"{key}.{name}", section, leaf
            else:
                yield key, self, key

    def text_by_name(self) -> dict[str, str]:
        return {name: section.required(key) for name, section, key in self.leaves()}


@dataclass(frozen=True, slots=True)
class DeclaredFlow:
    """With `step`, it closes that step's gaps, and may lack an end: the step only reads, only writes, or neither."""

    source: str | None
    target: str | None
    job: str | None = None
    subtype: Subtype = Subtype.TRANSFORMATION
    step: str | None = None


@dataclass(frozen=True, slots=True)
class SuppressedFlows:
    """Patterns with * and ?. A table's name covers its columns."""

    source: str = "*"
    target: str = "*"
    job: str = "*"


@dataclass(frozen=True, slots=True)
class ScriptSettings:
    """One line of [scripts]. For each setting, the first matching line that gives it counts."""

    pattern: str
    location: str | None = None
    """The SERVER, SERVER:SCHEMA or SCHEMA that the files are run in."""
    dialect: str | None = None
    encoding: str | None = None
    """Of those files that are not Unicode."""
    preferred: bool | None = None
    """Where other files define the same object, these are in force."""


@dataclass(frozen=True, slots=True)
class Consumer:
    name: str
    reads: tuple[str, ...]
    type: str | None = None
    owner: str | None = None


@dataclass(frozen=True, slots=True)
class Config:
    """The keys of `variables`, `schema_aliases` and `link_aliases` are in upper case."""

    file: str = str(DEFAULT_PATH)
    variables: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    schema_aliases: Mapping[str, str] = field(default_factory=dict)
    """A schema as SQL names it, or a logical schema without topology → SCHEMA or SERVER:SCHEMA."""
    link_aliases: Mapping[str, str] = field(default_factory=dict)
    """A database link → SERVER or SERVER:SCHEMA."""
    script_settings: tuple[ScriptSettings, ...] = ()
    declared_flows: tuple[DeclaredFlow, ...] = ()
    suppressed_flows: tuple[SuppressedFlows, ...] = ()
    consumers: tuple[Consumer, ...] = ()
    owners: Mapping[str, str] = field(default_factory=dict)
    """A pattern of dataset or job names → their owner. The first match wins."""
    tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """A tag, in lower case → the patterns of the columns that it marks."""
    unity: Section = field(default_factory=Section)
    assess: Section = field(default_factory=Section)
    openlineage: Section = field(default_factory=Section)


def load_config(path: Path | None = None) -> Config:
    """Without a path, reads odigraph.toml in the current folder, if it is there."""
    if path is None and not DEFAULT_PATH.exists():
        return Config()
    path = path or DEFAULT_PATH
    try:
        root = Section(tomllib.loads(read_text(path)), str(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    root.allow(
        "variables", "aliases", "scripts", "flows", "consumers", "owners", "tags", "unity", "assess", "openlineage"
    )
    aliases = root.section("aliases").allow("schemas", "links")
    flows = root.section("flows").allow("declared", "suppressed")
    return Config(
        file=root.file,
        variables={
            name.lstrip("#:").upper(): section.texts(key) for name, section, key in root.section("variables").leaves()
        },
        schema_aliases={name.upper(): value for name, value in aliases.section("schemas").text_by_name().items()},
        link_aliases={name.upper(): value for name, value in aliases.section("links").text_by_name().items()},
        script_settings=tuple(_script_settings(root.section("scripts"))),
        declared_flows=tuple(map(_declared_flow, flows.sections("declared"))),
        suppressed_flows=tuple(map(_suppressed_flows, flows.sections("suppressed"))),
        consumers=tuple(map(_consumer, root.sections("consumers"))),
        owners=root.section("owners").text_by_name(),
        tags=_tags(root.section("tags")),
        unity=root.section("unity"),
        assess=root.section("assess"),
        openlineage=root.section("openlineage"),
    )


def _script_settings(section: Section, prefix: str = "") -> Iterator[ScriptSettings]:
    keys = "location", "dialect", "encoding", "preferred"
    for pattern, value in section.values.items():
        if not isinstance(value, dict):
            yield ScriptSettings(prefix + pattern, section.required(pattern))
        elif set(pattern).isdisjoint("*?/\\.") and value.keys().isdisjoint(keys):
            # Without quotes, `load.sql = …` nests in TOML.
            yield from _script_settings(section.section(pattern), f"{prefix}{pattern}.")
        else:
            own = section.section(pattern).allow(*keys)
            if not isinstance(preferred := value.get("preferred"), bool | None):
                raise own.error("preferred", "must be true or false")
            try:
                " ".encode(own.text("encoding") or "utf-8")
            except (LookupError, ValueError):
                raise own.error("encoding", "is not an encoding, such as cp1252, cp1251 or shift_jis") from None
            yield ScriptSettings(
                prefix + pattern, own.text("location"), own.text("dialect"), own.text("encoding"), preferred
            )


def _declared_flow(section: Section) -> DeclaredFlow:
    section.allow("source", "target", "job", "step", "subtype", "moves_data")
    subtype = (section.text("subtype") or Subtype.TRANSFORMATION).upper()
    if subtype not in Subtype.__members__:
        raise section.error("subtype", f"must be one of {', '.join(Subtype)}")
    if not (section.text("step") or "moves_data" in section.values):
        source, target = section.required("source"), section.required("target")
        return DeclaredFlow(source, target, section.text("job"), Subtype(subtype))
    flow = DeclaredFlow(
        section.text("source"),
        section.text("target"),
        section.required("job"),
        Subtype(subtype),
        section.required("step"),
    )
    if section.values.get("moves_data", True) is not bool(flow.source or flow.target):
        raise section.error("moves_data", "must be false if there is no source and no target, and left out otherwise")
    return flow


def _suppressed_flows(section: Section) -> SuppressedFlows:
    if not section.allow("source", "target", "job").values:
        raise section.error("source", "is missing: give a source, a target or a job")
    return SuppressedFlows(**{key: section.required(key) for key in section.values})


def _tags(tags: Section) -> dict[str, tuple[str, ...]]:
    patterns: dict[str, tuple[str, ...]] = {}
    for name, section, key in tags.leaves():
        if not all(map(str.strip, section.texts(key) or [""])):
            raise section.error(key, 'must list patterns of columns, such as ["*.EMAIL*"]')
        patterns[name.lower()] = (*patterns.get(name.lower(), ()), *map(str.strip, section.texts(key)))
    return patterns


def _consumer(section: Section) -> Consumer:
    section.allow("name", "reads", "type", "owner")
    if not section.texts("reads"):
        raise section.error("reads", "is missing")
    return Consumer(section.required("name"), section.texts("reads"), section.text("type"), section.text("owner"))
