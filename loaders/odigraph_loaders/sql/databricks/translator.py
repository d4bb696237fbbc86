"""Finds the kind of a statement, and turns every failure into a reason."""

import re
from dataclasses import replace

from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql.databricks import changes, definitions, inserts
from odigraph_loaders.sql.databricks.environment import StatementTranslation, TranslatedTable, TranslationEnvironment
from odigraph_loaders.sql.databricks.queries import query
from odigraph_loaders.sql.databricks.scope import StatementContext
from odigraph_loaders.sql.databricks.targets import ChangeTarget, advanced_sequences, query_of
from odigraph_loaders.sql.databricks.values import RefusalError, collecting_notes
from odigraph_loaders.sql.dialects import dialect_named
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, is_query
from odigraph_loaders.sql.syntax.tokens import Items, UntraceableError, tokenize, word, word_at

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 60

# Delta commits each statement, keeps its own statistics and has no indexes. Grants are Unity Catalog's business.
_NEEDLESS = re.compile(
    r"COMMIT( WORK)?$|(GRANT|REVOKE|ANALYZE|COMMENT ON|LOCK TABLE|(CREATE( BITMAP)?|ALTER|DROP) INDEX) "
    r"|ALTER SESSION (ENABLE|DISABLE|FORCE) PARALLEL|ALTER TABLE \S+( \. \S+)? (NO)?(LOGGING|PARALLEL( \d+)?)$"
)


def translate(
    sql: str,
    dialect: str,
    environment: TranslationEnvironment,
    into: TranslatedTable | None = None,
    *,
    overwrite: bool = False,
) -> StatementTranslation:
    """With `into`, a query's columns are converted to that table's, by position.

    The query is then the first statement, and any others must run after its rows are stored.
    `overwrite` makes an INSERT replace the table's rows.
    """
    if len(sql) > MAX_CHARACTERS:
        return StatementTranslation(reasons=(f"The statement is over {MAX_CHARACTERS:,} characters long.",))
    statement = StatementContext(sql, dialect_named(dialect), environment, query, {})
    try:
        with collecting_notes() as notes:
            items, depth = tokenize(sql, statement.dialect)
            if depth > MAX_NESTING:
                raise RefusalError(f"The statement is nested more than {MAX_NESTING} levels deep.")
            result = _translate(items, statement, into, overwrite)
            if statement.key_columns:
                # A sequence goes on above its target column, which only the first pass has found.
                again = StatementContext(sql, statement.dialect, environment, query, statement.key_columns)
                result = _translate(items, again, into, overwrite)
        return replace(result, notes=tuple(notes))
    except RefusalError as error:
        return StatementTranslation(reasons=(str(error),))
    except UntraceableError as error:
        return StatementTranslation(reasons=(f"It has syntax with no checked translation. {error.detail}",))
    # Invalid SQL ends in these: lists of unequal length, a position past the end, a date that does not exist.
    except (ValueError, LookupError, ArithmeticError, AttributeError, TypeError, RecursionError):
        return StatementTranslation(
            reasons=(f"It is not valid {dialect} SQL, or has a form with no checked translation.",)
        )


def _translate(
    items: Items, statement: StatementContext, into: TranslatedTable | None, overwrite: bool
) -> StatementTranslation:
    if not items or _NEEDLESS.match(" ".join(word(item) or "name" for item in items)):
        return StatementTranslation()
    if word_at(items, find(items, ("LOG",)) + 1) == "ERRORS":
        raise RefusalError("LOG ERRORS has no translation: Databricks fails the whole statement on one bad row.")
    if is_query(items):
        return _query(items, statement, into)
    cursor = ItemCursor(items)
    match keyword := word(cursor.take()):
        case "INSERT":
            return StatementTranslation(tuple(inserts.insert(cursor, statement, overwrite=overwrite)))
        case "UPDATE" | "DELETE" | "MERGE":
            change = {"UPDATE": changes.update, "DELETE": changes.delete, "MERGE": changes.merge}[keyword]
            return StatementTranslation(tuple(change(cursor, statement)))
        case "CREATE" if cursor.accept("UNIQUE", "INDEX"):
            return StatementTranslation()
        case "CREATE" | "DROP" | "TRUNCATE":
            define = {"CREATE": definitions.create, "DROP": definitions.drop, "TRUNCATE": definitions.truncate}[keyword]
            return define(cursor, statement)
    raise RefusalError(f"A statement that starts with {keyword or 'quoted text'} has no checked translation.")


def _query(items: Items, statement: StatementContext, into: TranslatedTable | None) -> StatementTranslation:
    statement.is_query = True
    result = query_of(items, statement)
    if into:
        result = ChangeTarget(ObjectName(into.name), into, is_real=False).filled(result, into.columns, statement)
    return StatementTranslation(
        (result.sql, *advanced_sequences(statement, into)), columns=definitions.described(result.fields)
    )
