"""`odigraph harvest --check`."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime

from odigraph.errors import InputError
from odigraph.wording import counted, listed
from odigraph_loaders.reading.connections.connection import choose_driver_mode
from odigraph_loaders.reading.connections.encryption import Encryption
from odigraph_loaders.reading.connections.urls import parse_url
from odigraph_loaders.reading.inputs import is_url
from odigraph_loaders.reading.live.check import MAX_COUNTED_ROWS, DatabaseCheck, SchemaCheck, check_repository
from odigraph_loaders.repository.tables import RepositoryPart
from odigraph_loaders.sources.data_dictionary.check import check_dictionary
from odigraph_loaders.sources.data_dictionary.options import server_and_url
from odigraph_service.cli.output import Line, Styled, print_json, print_lines

_ENCRYPTION = {
    Encryption.TLS: "yes, with TLS",
    Encryption.NATIVE: "yes, with Oracle's Native Network Encryption",
    Encryption.NONE: "NO. Code crosses the network in the clear",
    Encryption.LOCAL: "not needed for a local file",
    Encryption.UNKNOWN: "this database does not say",
}
_MOST_SCHEMAS = 8
_WIDTH = 110


def check(inputs: Sequence[str], dictionaries: Sequence[str], since: datetime | None, *, as_json: bool) -> None:
    repositories = [parse_url(text) for text in inputs if is_url(text)]
    servers = [(server, parse_url(url)) for server, url in map(server_and_url, dictionaries)]
    if not repositories and not servers:
        raise InputError("--check tries databases. Give a repository's URL, or --dictionary.")
    choose_driver_mode([*repositories, *(target for _, target in servers)])
    with_logs = since is None or since < datetime.now()
    results = [check_repository(target, with_logs=with_logs) for target in repositories]
    results += [check_dictionary(server, target) for server, target in servers]
    failed = sum(not result.ready for result in results)
    cautions = [] if failed or len(repositories) < len(inputs) else _cautions(results)
    if as_json:
        databases = [asdict(result) | {"ready": result.ready} for result in results]
        print_json({"ready": not failed, "cautions": cautions, "databases": databases})
    else:
        print_lines(line for result in results for line in _database_lines(result))
        print_lines([*(f"Caution: {text}" for text in cautions), *([] if failed else ["Ready to harvest."])])
    if failed:
        raise InputError(f"{failed} of {counted(len(results), 'database')} cannot be harvested in full yet.")


def _cautions(results: Sequence[DatabaseCheck]) -> list[str]:
    """A part that the account cannot see at all looks like a part that is kept elsewhere."""
    parts = {part for each in results if not each.dictionary_of for schema in each.schemas for part in schema.holds}
    if parts and RepositoryPart.MASTER.value not in parts:
        return ["No master repository was seen, so databases will be unknown. Add its schema or its URL."]
    if parts == {RepositoryPart.MASTER.value}:
        return ["No work repository was seen, so there will be no jobs. Add its schema or its URL."]
    return []


def _database_lines(result: DatabaseCheck) -> Iterator[Line]:
    yield [Styled(result.address, "bold")]
    if result.server:
        yield f"  Connected:  to {result.server}" + (f" as {result.account}" if result.account else "")
        yield f"  Encrypted:  {_ENCRYPTION[result.encryption]}"
    for schema in result.schemas:
        if result.dictionary_of:
            yield f"  Dictionary: of {schema.name}, for {listed(schema.holds, _MOST_SCHEMAS) or 'no schema'}"
        else:
            yield f"  Repository: {schema.name}, {_described(schema)}"
        yield from _schema_lines(schema)
    if result.problem:
        yield ["  Problem:    ", Styled(result.problem, "red")]


def _described(schema: SchemaCheck) -> str:
    if not schema.holds:
        return "of which this account can read nothing. A grant fails harmlessly on a table that it does not have"
    version = f" (version {schema.version})" if schema.version else ""
    return f"ODI {schema.release or 'of an unknown release'}{version}: {', '.join(schema.holds)}"


def _schema_lines(schema: SchemaCheck) -> Iterator[Line]:
    counts = [f"{name}={count:,}{'+' * (count == MAX_COUNTED_ROWS)}" for name, count in schema.rows.items() if count]
    if empty := len(schema.rows) - len(counts):
        counts.append(f"({counted(empty, 'empty table')})")
    yield from _wrapped("Rows:", " ".join(counts))
    if schema.grants:
        yield ["  Grants:     ", Styled(f"{len(schema.grants)} missing. Ask for:", "red")]
        yield from (f"    {grant}" for grant in schema.grants)
    elif schema.missing:
        yield from _wrapped("Missing:", " ".join(schema.missing))
    else:
        yield "  Grants:     none missing"


def _wrapped(label: str, text: str) -> list[str]:
    start = f"  {label:<12}"
    return textwrap.wrap(text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start))
