"""Origins that stand for what a routine is given, so that one summary serves every caller."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import count

from odigraph.model import Confidence, FlowType, Subtype
from odigraph_loaders.sql.plsql.contents import NONE, Content, Origins, RecordField, whole_tables
from odigraph_loaders.sql.plsql.texts import UnknownPiece, with_holes
from odigraph_loaders.trace import Table, ValueOrigin

_SYMBOLS = "\0"
_numbers = count()


def new_symbol() -> Table:
    return Table(_SYMBOLS, "", str(next(_numbers)))


def is_symbolic(origin: ValueOrigin) -> bool:
    return origin.table.database == _SYMBOLS


@lru_cache(maxsize=4096)
def _plain_shape(
    symbol: Table,
    path: str,
    fields: tuple[RecordField, ...] | None,
    ordered: bool,
    elements: tuple[RecordField, ...] | None,
) -> Content:
    """Most arguments stem from no column, so there is nothing to bind."""
    own, shaping, keys = (frozenset({ValueOrigin(symbol, path + suffix)}) for suffix in ("", "~", "(0)"))
    return Content(own, shaping, fields, None, (keys,), ordered, elements)


class Binding:
    """What the symbols stand for in one call."""

    def __init__(self, *, partial: bool = False) -> None:
        """A `partial` binding leaves the symbols that it does not know. Otherwise they stand for nothing."""
        self._partial = partial
        self._origins: dict[tuple[Table, str | None], set[ValueOrigin]] = {}
        self._applied: dict[Origins, Origins] = {}
        self.work = 0
        """How many origins it has bound and given out."""

    def abstract(self, symbol: Table, content: Content, *, with_texts: bool, path: str = "$") -> Content:
        """Returns the content's shape.

        Whole tables stay, since fields take names from them, and so do the files of handles.
        """
        if not (content.origins or content.shaping or content.fields or content.elements or content.keys or with_texts):
            return _plain_shape(symbol, path, content.fields, content.ordered, content.elements)
        stars = whole_tables(content.origins) | {origin for origin in content.origins if origin.table.is_file}
        fields = content.fields and tuple(
            RecordField(name, self.abstract(symbol, inner, with_texts=with_texts, path=f"{path}.{index}"))
            for index, (name, inner) in enumerate(content.fields)
        )

        elements = content.elements and tuple(
            RecordField(key, self.abstract(symbol, inner, with_texts=with_texts, path=f"{path}\0{key!r}\0"))
            for key, inner in content.elements
        )

        def symbolic(hole: UnknownPiece) -> UnknownPiece:
            return hole._replace(origins=self.bind(symbol, f"{path}'{hole.label}", hole.origins))

        return Content(
            self.bind(symbol, path, content.origins - stars) | stars,
            self.bind(symbol, f"{path}~", content.shaping),
            fields,
            with_holes(content.texts, symbolic) if with_texts and content.texts is not None else None,
            tuple(self.bind(symbol, f"{path}({depth})", keys) for depth, keys in enumerate(content.keys or (NONE,))),
            content.ordered,
            elements,
        )

    def bind(self, symbol: Table, path: str, origins: Iterable[ValueOrigin]) -> Origins:
        self._origins.setdefault((symbol, path), set()).update(origins)
        self._applied.clear()
        self.work += 1
        return frozenset({ValueOrigin(symbol, path)})

    def origins(self, origin: ValueOrigin) -> list[ValueOrigin]:
        if not is_symbolic(origin) or (self._partial and (origin.table, "$") not in self._origins):
            return [origin]
        if origin.column is None:
            bound = (real for (symbol, _), reals in self._origins.items() if symbol == origin.table for real in reals)
            direct = (real for real in bound if real.subtype.type is FlowType.DIRECT)
            return [real._replace(column=None, subtype=real.subtype.then(origin.subtype)) for real in direct]
        reals = self._origins.get((origin.table, origin.column), ())
        if origin.subtype is Subtype.IDENTITY and origin.confidence is Confidence.EXACT:
            return list(reals)
        return [
            ValueOrigin(table, column, subtype.then(origin.subtype), confidence.combined(origin.confidence))
            for table, column, subtype, confidence in reals
        ]

    def applied(self, origins: Origins) -> Origins:
        if origins and origins not in self._applied:
            self._applied[origins] = frozenset().union(*map(self.origins, origins))
            self.work += len(origins) + len(self._applied[origins])
        return self._applied.get(origins, origins)
