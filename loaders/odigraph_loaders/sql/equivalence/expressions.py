"""Turns sqlglot's expressions into terms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from sqlglot import exp
from sqlglot.helper import ensure_list

from odigraph_loaders.sql.equivalence import functions
from odigraph_loaders.sql.equivalence.blocks import BlockSource, QueryBlock, SourceRole
from odigraph_loaders.sql.equivalence.rewrites import make
from odigraph_loaders.sql.equivalence.scripts import CALL_MARK, PARAMETER
from odigraph_loaders.sql.equivalence.terms import (
    AGGREGATE,
    ANY_ROW,
    NULL,
    WINDOW,
    Term,
    TermType,
    UnreadableError,
    literal,
    output,
)

_OPERATORS: dict[type[exp.Expr], str] = {
    exp.And: "and",
    exp.Or: "or",
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.NullSafeEQ: "<=>",
    exp.Mul: "*",
    exp.Mod: "mod",
    exp.DPipe: "concat",
}
_DEFAULT_FRAME = "range between unbounded preceding and current row"


class TermRows(NamedTuple):
    block: QueryBlock
    columns: list[tuple[str, Term]]

    def nested(self, role: SourceRole = SourceRole.INNER) -> "TermRows":
        """Returns the same rows, as they are seen by a query that selects from this one."""
        source = BlockSource(role, block=self.block)
        return TermRows(QueryBlock([source]), [(name, output(source.id, term)) for name, term in self.columns])


class TermRelation(NamedTuple):
    alias: str
    columns: list[tuple[str, Term]]
    open_source: BlockSource | None = None
    """A table that may have more columns than are known."""


@dataclass(slots=True)
class TermScope:
    """What the names in one SELECT mean."""

    block: QueryBlock
    subquery: Callable[[exp.Expr, "TermScope"], TermRows]
    parent: "TermScope | None" = None
    variables: Iterable[str] = ()
    relations: list[TermRelation] = field(default_factory=list)
    merged: dict[str, Term] = field(default_factory=dict)
    """The columns of JOIN … USING."""
    aliases: dict[str, Term] = field(default_factory=dict)
    windows: dict[str, exp.Window] = field(default_factory=dict)

    def column(self, table: str, name: str) -> Term:
        if not table and name in self.merged:
            return self.merged[name]
        relations = [each for each in self.relations if not table or each.alias == table]
        found = [term for each in relations for label, term in each.columns if label == name]
        if not found and not table and name in self.aliases:
            return self.aliases[name]
        if not found and not table and name in self.variables:
            return Term("parameter", value=f"variable {name}")
        found = found or [each.open_source.column(name) for each in relations if each.open_source]
        if len(found) == 1:
            return found[0]
        if self.parent and not found and not (table and relations):
            return self.parent.column(table, name)
        problem = "could be in several of its tables" if found else "is in none of its tables"
        raise UnreadableError(f"The column {'.'.join(filter(None, (table, name)))} {problem}.")

    def exists(self, rows: TermRows, *conditions: Term) -> Term:
        rows.block.filters = [*rows.block.filters, *conditions]
        self.block.sources.append(source := BlockSource(SourceRole.SUBQUERY, block=rows.block))
        return Term("exists", source=source.id, type=TermType("boolean"))


def condition_of(node: exp.Expr, scope: TermScope, *, negated: bool = False) -> Term:
    """Only here may NULL count as false, which lets IN (SELECT …) become EXISTS."""
    node = node.unnest() if isinstance(node, exp.Paren) else node
    if isinstance(node, exp.Not):
        return condition_of(node.this, scope, negated=not negated)
    if isinstance(node, exp.And | exp.Or):
        op = "and" if isinstance(node, exp.And) != negated else "or"
        return make(op, *(condition_of(part, scope, negated=negated) for part in node.flatten(unnest=False)))
    if isinstance(node, exp.In) and node.args.get("query"):
        rows = scope.subquery(node.args["query"], scope).nested()
        sought = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
        pairs = [(term_of(each, scope), term) for each, (_, term) in zip(sought, rows.columns, strict=True)]
        if not negated:
            return scope.exists(rows, *(make("=", *pair) for pair in pairs))
        # NOT IN is not true either if a NULL hides whether the value is there.
        possible = (make("or", make("=", *pair), *(make("is_null", each) for each in pair)) for pair in pairs)
        return make("not", scope.exists(rows, *possible))
    return make("not", term_of(node, scope)) if negated else term_of(node, scope)


def term_of(node: exp.Expr, scope: TermScope) -> Term:
    term = _leaf(node, scope) or _predicate(node, scope) or _formula(node, scope) or _unknown(node, scope)
    return make("not", term) if node.args.get("negate") else term


def ordering(order: exp.Expr | None, value: Callable[[exp.Expr], Term]) -> Term:
    keys = []
    for each in order.expressions if order else ():
        direction = literal("desc" if each.args.get("desc") else "asc")
        nulls = literal("nulls first" if each.args.get("nulls_first") else "nulls last")
        keys += [] if (key := value(each.this)).is_constant else [make("ordered", key, direction, nulls)]
    return make("order", *keys)


def _leaf(node: exp.Expr, scope: TermScope) -> Term | None:
    match node:
        case exp.Column() if not node.is_star:
            return scope.column(node.table.lower(), node.name.lower())
        case exp.Literal() if node.is_string:
            parts = enumerate(PARAMETER.split(node.name))
            return make("concat", *(_parameter(part) if at % 2 else literal(part) for at, part in parts))
        case exp.Literal():
            return literal(Fraction(node.name))
        case exp.Boolean():
            return literal(bool(node.this))
        case exp.Null():
            return NULL
        case exp.Star():
            return ANY_ROW
        case exp.Placeholder() | exp.Parameter():
            return _parameter(node.name)
        case exp.Exists():
            return scope.exists(scope.subquery(node.this, scope).nested())
        case exp.Query():
            block, columns = scope.subquery(node, scope).nested(SourceRole.SUBQUERY)
            scope.block.sources += block.sources
            return columns[0][1]
    return None


def _parameter(name: str) -> Term:
    return Term("parameter", value=name.lower(), type=TermType(is_mandatory=True))


def _predicate(node: exp.Expr, scope: TermScope) -> Term | None:
    def part(name: str) -> Term:
        return term_of(node.args[name], scope)

    match node:
        case exp.Not():
            return make("not", part("this"))
        case exp.GT() | exp.GTE():
            return make("<" if isinstance(node, exp.GT) else "<=", part("expression"), part("this"))
        case exp.NullSafeNEQ():
            return make("not", make("<=>", part("this"), part("expression")))
        case exp.Is() if isinstance(node.expression, exp.Null):
            return make("is_null", part("this"))
        case exp.Is() if isinstance(node.expression, exp.Boolean):
            return make("is_true", part("this") if node.expression.this else make("not", part("this")))
        case exp.Between():
            return make("and", make("<=", part("low"), value := part("this")), make("<=", value, part("high")))
        case exp.In() if node.expressions and not isinstance(node.this, exp.Tuple):
            value = part("this")
            return make("or", *(make("=", value, term_of(each, scope)) for each in node.expressions))
        case exp.In() | exp.Any() | exp.All():
            raise UnreadableError(f"This use of {node.key.upper()} is not understood.")
        case exp.Like() | exp.RegexpLike():
            return make("like" if isinstance(node, exp.Like) else "rlike", part("this"), part("expression"))
    op = _OPERATORS.get(type(node))
    return make(op, part("this"), part("expression")) if op else None


def _formula(node: exp.Expr, scope: TermScope) -> Term | None:
    def parts(*names: str) -> list[Term]:
        return [term_of(node.args[name], scope) for name in names if node.args.get(name)]

    match node:
        case exp.Paren() | exp.Alias() | exp.RespectNulls():
            return term_of(node.this, scope)
        case exp.Add() | exp.Sub():
            left, right = parts("this", "expression")
            return functions.add(left, right, 1 if isinstance(node, exp.Add) else -1)
        case exp.Div():
            return make("*", *parts("this"), make("inverse", *parts("expression")))
        case exp.Neg():
            return make("*", *parts("this"), literal(-1))
        case exp.Cast() if not isinstance(node, exp.TryCast):
            return functions.cast(term_of(node.this, scope), node.to)
        case exp.Case():
            return _case(node, scope)
        case exp.Interval() if isinstance(node.args.get("unit"), exp.Var):
            return make("interval", make("number", *parts("this")), literal(node.args["unit"].name.lower()))
        case exp.Extract() if node.name.lower() in ("year", "quarter", "month", "day", "hour", "minute"):
            return make(node.name.lower(), *parts("expression"))
        case exp.Trim():
            op = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.text("position").upper(), "trim")
            args = parts("this", "expression")
            # Spark's own LTRIM(characters, text) has them the other way round.
            return make(op, args[0]) if args[1:] in ([], [literal(" ")]) else make(f"{op} of", *args)
        case exp.StrPosition() if not node.args.get("position"):
            return make("instr", *parts("this", "substr"))
        case exp.Substring():
            return make("substr", *parts("this", "start", "length"))
        case exp.CurrentDate() | exp.CurrentTimestamp():
            return functions.call("now" if isinstance(node, exp.CurrentTimestamp) else "current_date", [])
        case exp.Distinct():
            return make("distinct", *(term_of(each, scope) for each in node.expressions))
        case exp.Window():
            return _window(node, scope)
        case exp.Filter():
            return _filtered(term_of(node.this, scope), condition_of(node.expression.this, scope))
        case exp.Anonymous():
            return functions.call(_name(node), _arguments(node, scope))
    return None


def _name(node: exp.Anonymous) -> str:
    return node.name.removesuffix(CALL_MARK).lower()


def _arguments(node: exp.Anonymous, scope: TermScope) -> list[Term]:
    args = node.expressions
    if _name(node) in functions.UNIT_FIRST and len(args) == 3:
        return [literal(args[0].name.lower()), *(term_of(each, scope) for each in args[1:])]
    return [term_of(each, scope) for each in args]


def _case(node: exp.Case, scope: TermScope) -> Term:
    subject, args = node.this and term_of(node.this, scope), []
    for branch in node.args["ifs"]:
        test = make("=", subject, term_of(branch.this, scope)) if subject else condition_of(branch.this, scope)
        args += [test, term_of(branch.args["true"], scope)]
    return make("case", *args, term_of(node.args["default"], scope) if node.args.get("default") else NULL)


def _filtered(call: Term, condition: Term) -> Term:
    """`SUM(a) FILTER (WHERE c)` is `SUM(CASE WHEN c THEN a END)`."""
    if call.op.removeprefix(AGGREGATE) not in ("sum", "count", "min", "max", "avg") or call.args[0].op == "distinct":
        return make(f"{AGGREGATE}filtered", call, condition)
    return make(call.op, make("case", condition, literal(1) if call.args[0] == ANY_ROW else call.args[0], NULL))


def _window(node: exp.Window, scope: TermScope) -> Term:
    named = scope.windows.get(node.text("alias").lower(), node)
    keys, order, spec = (node.args.get(part) or named.args.get(part) for part in ("partition_by", "order", "spec"))
    function = node.this.this if isinstance(node.this, exp.IgnoreNulls) else node.this
    if not isinstance(function, exp.Anonymous):
        raise UnreadableError("A window function has a form that is not understood.")
    name = functions.plain_name(_name(function)) + ("" if function is node.this else " ignoring nulls")
    frame = spec.sql("databricks").lower() if spec else ""
    return make(
        WINDOW + name,
        *_arguments(function, scope),
        make("partition", *(term for each in keys or () if not (term := term_of(each, scope)).is_constant)),
        ordering(order, lambda each: term_of(each, scope)),
        literal("" if order and frame == _DEFAULT_FRAME else frame),
    )


def _unknown(node: exp.Expr, scope: TermScope) -> Term:
    """Every part of the node goes into the term, so that it is only equal to the same node."""
    if isinstance(node, exp.DataType | exp.Var | exp.Identifier):
        return literal(node.sql("databricks").lower())
    if isinstance(node, exp.Column | exp.Lambda):
        raise UnreadableError(f"`{node.sql('databricks').replace(CALL_MARK, '')}` is not understood.")
    names = sorted(name for name, value in node.args.items() if value and name != "negate")
    values = [each for name in names for each in ensure_list(node.args[name])]
    args = [term_of(each, scope) if isinstance(each, exp.Expr) else literal(str(each)) for each in values]
    lead = AGGREGATE if isinstance(node, exp.AggFunc) else ""
    return make(f"{lead}{node.key} [{' '.join(names)}]", *args)
