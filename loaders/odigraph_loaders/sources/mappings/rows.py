"""A mapping's rows, indexed by what owns them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from odigraph.iterables import grouped
from odigraph_loaders.repository.objects import Bundle, Head, Repository, Row
from odigraph_loaders.sources.mappings.kms import property_name

_OWNERS = ("I_MAP_ATTR", "I_MAP_CP", "I_MAP_COMP", "I_PHY_NODE", "I_EXEC_UNIT", "I_DEPLOY_SPEC", "I_MAPPING")


class Property(NamedTuple):
    name: str
    value: str
    """Where it points at an object, that object's qualified name."""
    expressions: list[Row]
    """Those with text."""
    row: Row

    @property
    def text(self) -> str:
        return self.expressions[0]["TXT"] if self.expressions else self.value


def in_order(rows: Iterable[Row], column: str) -> list[Row]:
    return sorted(rows, key=lambda row: int(row.get(column, 0)))


class MappingRows:
    def __init__(self, bundle: Bundle, repository: Repository) -> None:
        self.bundle = bundle
        self.head = bundle.head
        self._repository = repository
        self.outside = {row.get("I_MAP_REF"): row for row in bundle.rows("SNP_MAP_REF")}
        """The references to objects outside the mapping. One that nothing points to means nothing."""
        self.references = grouped(bundle.rows("SNP_MAP_EXPR_REF"), lambda row: row.get("I_OWNER_MAP_EXPR"))
        self.attribute_expressions: dict[str | None, list[Row]] = defaultdict(list)
        texts: dict[str | None, list[Row]] = defaultdict(list)
        for row in bundle.rows("SNP_MAP_EXPR"):
            if row.get("TXT", "").strip() and row.get("IS_ACTIVE") not in ("0", "N"):
                if "I_OWNER_MAP_PROP" in row:
                    texts[row["I_OWNER_MAP_PROP"]].append(row)
                else:
                    self.attribute_expressions[row.get("I_OWNER_MAP_ATTR")].append(row)
        self._properties: dict[tuple[str, str], list[Property]] = defaultdict(list)
        self._index_properties(texts)

    def properties(self, owner: str, row: Row) -> list[Property]:
        """Returns the properties with a value, nested ones too, of the row whose key is in the column `owner`."""
        return self._properties.get((owner, row.get(owner, "")), [])

    def property(self, owner: str, row: Row, name: str) -> Property | None:
        return next((each for each in self.properties(owner, row) if each.name == name), None)

    def name_of(self, reference: str | None) -> str:
        row = self.outside.get(reference, {})
        return row.get("QUALIFIED_NAME", "") + row.get("QUALIFIED_NAME2", "") + row.get("QUALIFIED_NAME3", "")

    def follow(self, reference: str | None, table: str) -> Head | None:
        row = self.outside.get(reference)
        return self._repository.follow(self.head, table, row.get("I_REF_ID"), row.get("REF_GUID")) if row else None

    def current_name(self, reference: str | None, table: str, column: str) -> str:
        """A reference keeps the name that the object had when the mapping was saved."""
        head = self.follow(reference, table)
        return (head and head.row.get(column)) or self.name_of(reference)

    def _index_properties(self, texts: dict[str | None, list[Row]]) -> None:
        rows = {row.get("I_MAP_PROP"): row for row in self.bundle.rows("SNP_MAP_PROP")}
        for number, row in rows.items():
            if "PROP_VALUE" not in row and "I_PROP_XREF_VALUE" not in row and number not in texts:
                continue
            name = property_name(row.get("NAME", ""))
            *_, root = _with_parents(row, rows)
            if root is not row:
                name = f"{property_name(root.get('NAME', ''))}.{name}"
            owner = next((column for column in _OWNERS if column in root), None)
            if owner and name != "XMLDIAGRAMSETTINGS":
                value = self.name_of(row["I_PROP_XREF_VALUE"]) if "I_PROP_XREF_VALUE" in row else row.get("PROP_VALUE")
                self._properties[owner, root[owner]].append(Property(name, value or "", texts.get(number, []), row))
            if owner == "I_MAP_ATTR":
                # Whatever such a property is for, the attribute depends on what it refers to.
                referring = (each for each in texts.get(number, ()) if each.get("I_MAP_EXPR") in self.references)
                self.attribute_expressions[root[owner]] += referring


def _with_parents(row: Row, rows: dict[str | None, Row]) -> Iterator[Row]:
    yield row
    for _ in rows:  # Bounded, since a damaged export may hold a cycle.
        if (parent := rows.get(row.get("I_MAP_PROP_PARENT", ""))) is None:
            return
        yield (row := parent)
