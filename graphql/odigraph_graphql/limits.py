"""How much one query may ask for."""

from typing import Any, NamedTuple

from graphql import (
    FieldNode,
    FragmentSpreadNode,
    GraphQLError,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
    ValidationContext,
    ValidationRule,
)

from odigraph.errors import InputError

MAX_DEPTH = 15
MAX_ALIASES = 30
MAX_FIELDS = 1_000
MAX_TOKENS = 3_000
MAX_SUBJECTS = 200
DEFAULT_PAGE = 100
MAX_PAGE = 1_000
DEFAULT_ITEMS = 10_000
MAX_ITEMS = 100_000
"""This limit holds in one impact or lineage answer, and in all the lists of one query together."""
MAX_ROWS_READ = 200_000
"""Once a query's impacts and other walks have read this much of the store, it may start no further one."""


class LimitError(InputError):
    """The query asks for more than a stated limit."""


def check_range(argument: str, value: int, most: int) -> int:
    if not 1 <= value <= most:
        raise LimitError(f"`{argument}` must be from 1 to {most:,}, not {value:,}.")
    return value


class _Size(NamedTuple):
    depth: int = 0
    aliases: int = 0
    fields: int = 0


class SizeRule(ValidationRule):
    """Measures each fragment once. Strawberry's limiters expand every spread, which takes exponential time."""

    def __init__(self, context: ValidationContext) -> None:
        super().__init__(context)
        self._fragments: dict[str, _Size] = {}

    def enter_operation_definition(self, operation: OperationDefinitionNode, *_: Any) -> None:
        size = self._measure(operation.selection_set)
        for found, most, what in (
            (size.depth, MAX_DEPTH, "levels"),
            (size.aliases, MAX_ALIASES, "aliases"),
            (size.fields, MAX_FIELDS, "fields"),
        ):
            if found > most:
                message = f"The query has {found:,} {what}, and the limit is {most:,}."
                self.report_error(GraphQLError(message, operation, extensions={"code": "LIMIT"}))

    def _measure(self, selections: SelectionSetNode | None) -> _Size:
        sizes = []
        for selection in selections.selections if selections else ():
            if isinstance(selection, FieldNode):
                inner = self._measure(selection.selection_set)
                # Tools ask for the schema deeply, and graphql-core has its own bound for that.
                depth = 0 if selection.name.value.startswith("__") else inner.depth + 1
                sizes.append(_Size(depth, inner.aliases + bool(selection.alias), inner.fields + 1))
            elif isinstance(selection, InlineFragmentNode):
                sizes.append(self._measure(selection.selection_set))
            elif isinstance(selection, FragmentSpreadNode):
                sizes.append(self._fragment(selection.name.value))
        depths, aliases, fields = zip(_Size(), *sizes, strict=True)
        return _Size(max(depths), sum(aliases), sum(fields))

    def _fragment(self, name: str) -> _Size:
        if name not in self._fragments:
            self._fragments[name] = _Size()  # Ends a cycle, which another rule reports.
            if fragment := self.context.get_fragment(name):
                self._fragments[name] = self._measure(fragment.selection_set)
        return self._fragments[name]
