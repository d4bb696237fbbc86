"""The usual ways to delete duplicates by ROWID. Delta has none, so the table is written again without them."""

from dataclasses import dataclass, field

from sqlglot import exp

from odigraph_loaders.sql.databricks.calls import sort_keys
from odigraph_loaders.sql.databricks.expressions import expression
from odigraph_loaders.sql.databricks.joins import source
from odigraph_loaders.sql.databricks.parsing import call_name, only
from odigraph_loaders.sql.databricks.scope import BlockScope, FromItem, conjuncts
from odigraph_loaders.sql.databricks.targets import ChangeTarget
from odigraph_loaders.sql.databricks.values import RefusalError, assume, bracketed, case, column_list, listed

_ANY_COPY = "Where ROWID chooses which duplicate stays, any one may stay, since Delta's rows have no order."
_OTHER_USE = "ROWID is used for more than keeping one row of each key in one table."
# Each comparison that spares only the row that the function picks.
_SPARING = {(exp.GT, "MIN"), (exp.LT, "MAX"), (exp.NEQ, "MIN"), (exp.NEQ, "MAX")}


@dataclass(frozen=True, slots=True)
class Duplicates:
    select: exp.Select
    """The block that reads the table."""
    keys: list[exp.Expr]
    order: list[exp.Expr] = field(default_factory=list)
    spares_null_keys: bool = False


def is_row_id(node: exp.Expr) -> bool:
    return isinstance(node, exp.Column) and node.name.upper() == "ROWID"


def without_duplicates(test: exp.Expr, target: ChangeTarget, relation: FromItem, scope: BlockScope) -> str:
    """`test` is the whole condition of a DELETE from `relation`."""
    test = test.unnest()
    found = _grouped(test) or _correlated(test, relation) or _numbered(test)
    if found is None or not isinstance(node := found.select.args["from_"].this, exp.Table):
        raise RefusalError(_OTHER_USE)
    inner = BlockScope(scope.statement)
    table = source(node, inner)
    if len(inner.relations) != 1 or table.partition(" AS ")[0] != target.table.name:
        raise RefusalError(_OTHER_USE)
    keys = [expression(each, inner) for each in found.keys]
    sorting = [each for each in found.order if not is_row_id(each.this)]
    if any(is_row_id(each.this) for each in found.order[: len(sorting)]):
        raise RefusalError(_OTHER_USE)
    if not found.order or len(sorting) < len(found.order):
        assume(_ANY_COPY)
    order = listed(f"{key}{way}" for key, way in sort_keys(exp.Order(expressions=sorting), inner, expression))
    number = f"ROW_NUMBER() OVER (PARTITION BY {listed(keys)} ORDER BY {order or 'NULL'})"
    if found.spares_null_keys:
        number = case([(" OR ".join(f"{key.operand} IS NULL" for key in keys), 1)], number)
    columns = [each.delta_name for each in target.table.columns]
    kept = listed(each.within("numbered").value for each in relation.fields)
    numbered = bracketed(f"SELECT *, {number} AS _copy\nFROM {table}")
    return (
        f"INSERT OVERWRITE {target.table.name} {column_list(columns)}\n"
        f"SELECT {kept}\nFROM {numbered} AS numbered\nWHERE _copy = 1"
    )


def _grouped(test: exp.Expr) -> Duplicates | None:
    """Recognises `ROWID NOT IN (SELECT MIN(ROWID) FROM t GROUP BY k)`."""
    select = _choices(test.this) if isinstance(test, exp.Not) else None
    if select is None or _picker(select) not in ("MIN", "MAX") or not (group := select.args.get("group")):
        return None
    only(select, "expressions", "from_", "group", "hint")
    only(group, "expressions")
    return Duplicates(select, group.expressions)


def _correlated(test: exp.Expr, outer: FromItem) -> Duplicates | None:
    """Recognises `a.ROWID > (SELECT MIN(b.ROWID) FROM t b WHERE b.k = a.k)`, which finds no duplicate of a NULL key."""
    if not isinstance(test, exp.Binary) or not is_row_id(test.this):
        return None
    select = test.expression.unnest()
    if not isinstance(select, exp.Select) or (type(test), _picker(select)) not in _SPARING:
        return None
    only(select, "expressions", "from_", "where", "hint")
    own_name, keys = select.args["from_"].this.alias_or_name.upper(), list[exp.Expr]()
    for each in conjuncts(select.args.get("where")):
        if not isinstance(each, exp.EQ) or own_name == outer.name:
            return None
        left, right = sorted(each.unnest_operands(), key=lambda side: side.text("table").upper() == outer.name)
        if not (isinstance(left, exp.Column) and isinstance(right, exp.Column)):
            return None
        if (right.table.upper(), right.name.upper()) != (outer.name, left.name.upper()):
            return None
        keys.append(left)
    return Duplicates(select, keys, spares_null_keys=True) if keys else None


def _numbered(test: exp.Expr) -> Duplicates | None:
    """Recognises `ROWID IN (SELECT r FROM (SELECT ROWID r, ROW_NUMBER() OVER (…) n FROM t) WHERE n > 1)`."""
    around = _choices(test)
    select = around and around.args["from_"].this.unnest()
    if around is None or not isinstance(select, exp.Select) or not around.args.get("where"):
        return None
    only(around, "expressions", "from_", "where", "hint")
    only(select, "expressions", "from_", "hint")
    values = {each.alias_or_name.upper(): each.unalias() for each in select.expressions}

    def meant(node: exp.Expr) -> exp.Expr:
        return values.get(node.name.upper(), exp.Null()) if isinstance(node, exp.Column) else exp.Null()

    later = around.args["where"].this.unnest()
    if not isinstance(later, exp.GT | exp.NEQ) or later.expression != exp.Literal.number(1):
        return None
    window = meant(later.this)
    if not is_row_id(meant(around.expressions[0])) or not isinstance(window, exp.Window):
        return None
    if call_name(window.this) != "ROW_NUMBER" or not window.args.get("partition_by"):
        return None
    return Duplicates(select, window.args["partition_by"], window.args["order"].expressions)


def _choices(test: exp.Expr) -> exp.Select | None:
    """Returns the query of `ROWID IN (…)`."""
    query = test.args.get("query") if isinstance(test, exp.In) and is_row_id(test.this) else None
    return query.unnest() if query and isinstance(query.unnest(), exp.Select) else None


def _picker(select: exp.Select) -> str:
    """Returns MIN, where the block selects the `MIN(ROWID)` of its own table."""
    call, own_name = select.expressions[0].unalias(), select.args["from_"].this.alias_or_name.upper()
    picked = call.expressions[0] if call_name(call) and call.expressions else exp.Null()
    return call_name(call) if is_row_id(picked) and picked.text("table").upper() in ("", own_name) else ""
