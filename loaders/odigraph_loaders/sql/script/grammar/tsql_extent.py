"""Where a Transact-SQL statement ends when no semicolon says so."""

import re
from itertools import islice

from odigraph_loaders.sql.script.grammar.reader import Reader

_ALWAYS = (
    "BEGIN BREAK BULK CHECKPOINT CLOSE COMMIT CONTINUE CREATE DBCC DEALLOCATE DECLARE DENY GOTO GRANT OPEN PRINT "
    "RAISERROR RETURN REVOKE ROLLBACK SAVE THROW TRUNCATE USE WAITFOR WHILE"
)
_STARTERS = frozenset(_ALWAYS.split())
_DML = frozenset(["SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"])
_CONTINUED_AFTER = frozenset(["UNION", "ALL", "EXCEPT", "INTERSECT", "AS", "FOR", "THEN", "ON", "BULK", ",", "GRANT"])
_VERBS = "|".join(sorted({*_STARTERS, *_DML, "SET", "VALUES", "IF", "DROP", "ALTER", "FETCH", "EXEC", "EXECUTE", "GO"}))
# A SELECT after a bracket or UNION starts no statement, so no group takes it. A variable or a semicolon is a doubt.
_VERB = re.compile(rf"(?:\(|\bUNION(?:\s+ALL)?)\s*SELECT\b|\b({_VERBS})\b|([:@]|;(?!\s*\Z))", re.IGNORECASE)
_LONE_STATEMENTS = (["SELECT"], ["INSERT", "SELECT"], ["INSERT", "VALUES"], ["UPDATE", "SET"], ["DELETE"], ["TRUNCATE"])


def is_lone_statement(text: str, start: int) -> bool:
    """Returns whether the rest of the text is plainly one statement, which then need not be lexed.

    In doubt it is not.
    """
    verbs = ((match[1] or match[2]).upper() for match in _VERB.finditer(text, start) if match.lastindex)
    first = list(islice(verbs, 3))
    return first in _LONE_STATEMENTS and text[start : start + len(first[0])].upper() == first[0]


def skip_statement(reader: Reader) -> None:
    """Moves past one statement, and at least one token."""
    verb = reader.take().key
    depth, cases = int(verb == "("), 0
    # What the statement still lacks: the verb after its CTEs, an INSERT's rows, or an UPDATE's SET.
    lacking = _lacks(verb)
    while not reader.done and (key := reader.token.key) != ";":
        depth += (key == "(") - (key == ")")
        if depth <= 0 and reader.token.kind == "word" and reader.previous.key != ".":
            if key == "CASE" or (cases and key == "END"):
                cases += 1 if key == "CASE" else -1
            elif key in lacking:
                verb, lacking = (key, _lacks(key)) if verb == "WITH" else (verb, frozenset())
            elif not cases and _starts_another(reader, verb):
                return
        reader.take()


def _lacks(verb: str) -> frozenset[str]:
    if verb == "INSERT":
        return frozenset(["SELECT", "VALUES", "EXEC", "EXECUTE"])
    return _DML if verb == "WITH" else frozenset(["SET"] if verb == "UPDATE" else [])


def _starts_another(reader: Reader, verb: str) -> bool:
    key, before, after = reader.token.key, reader.previous.key, reader.peek().key
    if before in ("GRANT", "DENY", "REVOKE", "AFTER", "BEFORE") or (
        before == "," and verb in ("GRANT", "DENY", "REVOKE")
    ):
        return False  # A permission, or the event of a security policy.
    if key in _DML:
        is_join_hint = key == "MERGE" and after in ("JOIN", "UNION")
        continues = before in _CONTINUED_AFTER and not (verb == "SET" and before == "ON")
        return not (
            continues or is_join_hint or (verb == "CREATE" and before == ")" and key == "SELECT" and _is_view(reader))
        )
    if key == "SET":
        return before not in ("UPDATE", "DELETE") and (verb != "ALTER" or after != "(")
    if key == "IF":
        return not (verb in ("DROP", "ALTER") and after == "EXISTS" and reader.peek(2).key != "(")
    if key in ("DROP", "ALTER"):
        return verb != "ALTER" or after in ("TABLE", "VIEW", "INDEX", "PROCEDURE")
    if key == "FETCH":
        return before not in ("ROW", "ROWS")
    if key == "WITH":
        return before != "AS" and after != "(" and reader.peek(2).key == "AS" and reader.peek(3).key == "("
    return key in _STARTERS or key in ("END", "ELSE", "EXEC", "EXECUTE") or (after == ":" and reader.peek(2).key != ":")


def _is_view(reader: Reader) -> bool:
    """A SELECT that follows CTEs in a CREATE belongs to it."""
    return any(token.key == "VIEW" for token in reader.since(0)[:4])
