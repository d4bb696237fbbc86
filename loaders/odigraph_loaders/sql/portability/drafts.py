"""Has sqlglot write a statement for Databricks, and refuses the result wherever it only looks like a translation."""

import re
from collections.abc import Collection

from sqlglot import Dialect as Grammar
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError, UnsupportedError

from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.portability.databricks import FUNCTIONS, ObstacleError
from odigraph_loaders.sql.portability.oracle import adapt

MAX_DRAFT_CHARACTERS = 200_000

_DATABRICKS = Grammar.get_or_raise("databricks")
_STATEMENTS = (exp.Query, exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Create, exp.Drop, exp.TruncateTable)
_NAME = r"[A-Za-z_]\w*(?:\.\w+)?"
_VARIABLE = re.compile(rf"""'#({_NAME})'|'(?:[^']++|'')*+'|"[^"]*+"|--[^\n]*+|(?<![\w$#:])[#:]({_NAME})""")
_PASTED = re.compile(r"<[%?$@]|#[A-Za-z_]\w*\.\w")
_CALL = re.compile(r"(\w+)\(")
_PLAIN_NAME = re.compile(r"\w+", re.ASCII)


def draft(sql: str, dialect: Dialect, *, is_expression: bool, variables: Collection[str] = ()) -> str:
    """ODI's variables become named parameters. `variables` are those of the block around it, in upper case."""
    if len(sql) > MAX_DRAFT_CHARACTERS:
        raise ObstacleError(f"It is longer than {MAX_DRAFT_CHARACTERS:,} characters")
    sql = _VARIABLE.sub(_parameter, sql)
    if _PASTED.search(sql):
        raise ObstacleError("Part of its text is only known at run time")
    try:
        trees = Grammar.get_or_raise(dialect.grammar).parse(sql)
        tree = trees[0] if len(trees) == 1 else None
        if tree is None or isinstance(tree, exp.Command | exp.Alias):
            raise ObstacleError("sqlglot cannot parse it")
        if not is_expression and not isinstance(tree, _STATEMENTS):
            raise ObstacleError("It is not a query, a change of rows or a table's definition")
        # In parentheses, so that the outermost node can be replaced like any other. Children come before parents.
        holder = exp.Paren(this=tree)
        for node in reversed(list(tree.walk())):
            _check(adapt(node) if dialect.name == "oracle" else node, variables)
        return _DATABRICKS.generate(holder.this, copy=False, comments=False, unsupported_level=ErrorLevel.IMMEDIATE)
    except UnsupportedError as error:
        raise ObstacleError(f"sqlglot cannot write it for Databricks: {error}") from None
    # On odd input, sqlglot's function builders and generators fail with these as well as with their own errors.
    except (SqlglotError, RecursionError, AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise ObstacleError("sqlglot cannot parse it") from None


def _parameter(match: re.Match[str]) -> str:
    name = match[1] or match[2]
    return f":{name.rpartition('.')[2]}" if name else match[0]


def _check(node: exp.Expr, variables: Collection[str]) -> None:
    if isinstance(node, exp.Identifier):
        if not _PLAIN_NAME.fullmatch(node.name):
            node.set("quoted", True)
    elif isinstance(node, exp.Column):
        if node.parts[0].name.upper() in variables:
            raise ObstacleError(f"It uses the block's variable {node.parts[0].name}")
    elif isinstance(node, exp.Command):
        raise ObstacleError("sqlglot cannot parse a part of it")
    elif isinstance(node, exp.Into):
        raise ObstacleError("It selects INTO something")
    elif isinstance(node, exp.Table) and any(isinstance(part, exp.Placeholder) for part in node.args.values()):
        raise ObstacleError("A table's name is only known at run time")
    elif isinstance(node, exp.Func) and not isinstance(node, exp.Connector | exp.Case | exp.If | exp.Exists):
        _check_function(node)


def _check_function(function: exp.Func) -> None:
    if isinstance(function, exp.Anonymous):
        name, is_known = function.name, not isinstance(function.parent, exp.Dot)
    elif function.sql_name() in FUNCTIONS:
        return
    else:
        written = _CALL.match(_DATABRICKS.generate(function))
        name, is_known = written[1] if written else "CAST", True
    if not is_known or name.upper() not in FUNCTIONS:
        raise ObstacleError(f"Databricks has no function {name}")
