"""A graph's description as both stores keep it."""

import json
from dataclasses import asdict

from odigraph.errors import StoreError
from odigraph.model import GraphInfo
from odigraph.stores.protocol import FORMAT_VERSION


def info_to_json(info: GraphInfo) -> str:
    return json.dumps(asdict(info))


def info_from_json(text: str) -> GraphInfo:
    fields = json.loads(text)
    return GraphInfo(**fields | {"inputs": tuple(fields["inputs"])})


def check_format(location: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{location} has store format {version}, and this odigraph reads up to format {FORMAT_VERSION}. "
            "Upgrade odigraph."
        )
