"""Example queries on the demo. The console offers them, and the tests run them."""

from importlib.resources import files
from typing import NamedTuple


class Example(NamedTuple):
    """`title` is the comment on the file's first line."""

    name: str
    title: str
    query: str


def examples() -> list[Example]:
    """The example queries, with those on impact first."""
    found = []
    for file in files(__package__).iterdir():
        if file.name.endswith(".graphql"):
            query = file.read_text(encoding="utf-8")
            found.append(Example(file.name.removesuffix(".graphql"), query.splitlines()[0].removeprefix("# "), query))
    return sorted(found, key=lambda example: (not example.name.startswith("impact"), example.name))
