"""One exported object, and the ledger that numbers them."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from hashlib import blake2b
from typing import Self, TypeAlias

from odigraph_service.demo.estate.layouts import layout

Value: TypeAlias = "str | int | datetime | Row | None"


class RepositoryState:
    """What the rows of one repository share: its release, its counters and its top-level objects."""

    def __init__(self, version: int, seed: int, offset: int, changed: datetime) -> None:
        self.version = version
        self.seed = seed
        self.changed = changed
        self.objects: list[Row] = []
        self.named: dict[tuple[str, str], Row] = {}
        """The objects that others name in text, such as logical schemas and functions, by class and name."""
        self._offset = offset
        self._counts: Counter[str] = Counter()

    def next_number(self, kind: str) -> int:
        self._counts[kind] += 1
        return self._offset + self._counts[kind]


class Row:
    """An <Object> of class Snp<kind>. A field that holds another row is written as that row's number.

    A row is exported with its owner, unless it is `top_level` or has none. Its global id stems from the seed and
    from its name or place within its owner, so the same object in two estates has the same one.
    """

    def __init__(
        self, owner: "Row | RepositoryState", kind: str, name: str | None = None, *, top_level: bool = False
    ) -> None:
        self.ledger: RepositoryState = owner if isinstance(owner, RepositoryState) else owner.ledger
        self.owner = owner if isinstance(owner, Row) else None
        self.kind = kind
        self.name = name or ""
        self.children: list[Row] = []
        self.fields: dict[str, Value] = {}
        self.number = self.ledger.next_number(kind)

        place = name or (len(self.owner.children) if self.owner and not top_level else self.number)
        within = self.owner.guid if self.owner else self.ledger.seed
        digits = blake2b(f"{within}/{kind}/{place}".encode(), digest_size=16).hexdigest()
        self.guid: str = f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"

        key, types = layout(kind)
        if self.owner and (owner_key := layout(self.owner.kind).key) and owner_key in types:
            self.fields[owner_key] = self.owner
        if key:
            self.fields[key] = self.number
        (self.owner.children if self.owner and not top_level else self.ledger.objects).append(self)

    def set(self, **fields: Value) -> Self:
        """Sets any fields, by their names in the export."""
        self.fields.update(fields)
        return self

    def add(self, kind: str, name: str | None = None, /, **fields: Value) -> "Row":
        """Adds any row to this one. Its own key, and the field that points to this row, are filled in."""
        return Row(self, kind, name).set(**fields)

    def text(self, field: str, text: str | None, *, encrypted: bool = False) -> Self:
        """Points a field such as DefITxt at a long text."""
        if text is not None:
            row = self.add("Txt", TxtOrd=0) if self.ledger.version == 10 else self.add("TxtHeader")
            self.fields[field] = row.set(Txt=text, Enc=encrypted)
        return self

    def register(self) -> Self:
        self.ledger.named[self.kind, self.name] = self
        return self

    def ancestry(self) -> list["Row"]:
        """The rows from the outermost owner down to this one."""
        return [*self.owner.ancestry(), self] if self.owner else [self]

    def rows(self) -> Iterator["Row"]:
        """This row, then all that are exported with it."""
        yield self
        for child in self.children:
            yield from child.rows()
