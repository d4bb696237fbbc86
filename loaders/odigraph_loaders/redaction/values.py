"""Which names stand for secrets, and what is left of their values."""

import re
from collections.abc import Callable
from functools import lru_cache

from odigraph.sql_spelling import STRING
from odigraph.withheld import MASK

TAG = r"<[%?@$][^\n]{0,400}?[%?@$]>"
"""One of ODI's substitution tags."""
STATEMENT = re.compile(
    r"\s*(?:select\s.*\sfrom|insert\s.*into|update\s.*\sset|delete\s+from|merge\s.*into|begin\s.*;"
    r"|(?:create|alter|drop|truncate)\s.*(?:table|view))\s",
    re.IGNORECASE | re.DOTALL,
)
"""A string that is SQL."""
NAME_HINT = re.compile(
    r"p(?:ass|w|sw)|se(?:cret|nha|na)|credential|token|kennw|mdp|(?:pi|ss|te|nc|on|[nprv]t|th|ed|ng)[_.-]?key"
)
"""Found in any lower-cased text that has a secret's name."""
LOGIN_HINT = re.compile(r"""(?:conn|log[io]n|user)[\w ()]{0,60}+:?= ?["']?[\w$#{}%]{1,130}+/""")
"""Found in any lower-cased text that gives a login's name the value user/password."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET = re.compile(
    r"passw(?:or)?d?|passphrase|passcode|pwd|pswd?|secret|credential|(?:^|_)(?:pw|mdp)(?:_|$)|pw$"
    r"|contrasena|senha|kennwort|mot_?de_?passe"
    r"|(?<!by)(?<!com)(?<!first_)(?<!second_)(?<!last_)pass(?:$|_(?:word|phrase|enc|val|db|src|source|tgt|target|ora|prod|dev|ftp))"
    r"|(?:^|_)(?:auth|access|api)?token$"
    r"|(?:api|access|private|pvt|enc|crypt(?:ion)?|export|account|auth|shared|signing|apim_subscription)_?key"
)
_ABOUT_A_SECRET = re.compile(
    r"_(?:table|tab|tbl|view|schema|col|column|file|filename|path|dir|folder|url|name|type|flag|ind|date|dt|days"
    r"|count|length|policy|status|location)$"
)
_LOGIN_NAME = re.compile(r"(?:conn(?:ect(?:ion)?)?(?:_?str(?:ing)?)?|log[io]n|user(?:_?id)?)\d*$", re.IGNORECASE)
LOGIN = re.compile(r"([\w$#{}%]+/)(?!\w+\.(?i:txt|csv|xml|ini|cfg|log|properties)$)([^\s/@]+)")
# Atomic, since a row of tags or backticks could be cut up in exponentially many ways.
_REFERENCE = re.compile(
    rf"""(?>{TAG}|[#:][A-Za-z_]\w*\.\w+|\#[A-Za-z]_\w++|(?:[#:$]|&&?)[A-Z_]++\d?|\$\d|\$\{{\w+\}}|\$\(.*\)|`.*`|\$env:\w+
    |%s(?!\w)|%[A-Za-z_]+\d?%|%~?\d|\{{\w*\}}|@\{{R\d+\}}|\?)+""",
    re.VERBOSE,
)
_NAMED = re.compile(r"[#$:&%](?:[A-Za-z]+|[A-Za-z0-9]*_\w+)%?")
_FLAGS = frozenset({"", "y", "n", "0", "1", "true", "false", "yes", "no", "null", "none", "default"})
_LITERAL = re.compile(rf"{TAG}|({STRING})")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """True of DB_PASSWORD, ftpPwd and SALES.API_KEY, but not of PASSENGERS, CUSTOMER_KEY or PASSWORD_TABLE."""
    words = "_".join(_WORD.findall(name.rpartition(".")[2] if not name.lower().endswith(".key") else name)).lower()
    return bool(_SECRET.search(words)) and not _ABOUT_A_SECRET.search(words)


def is_login_name(name: str) -> bool:
    """True of DB_LOGIN, CONN_STR and ORA_USER, whose value may be user/password."""
    return bool(_LOGIN_NAME.search(name))


def is_flag(value: str) -> bool:
    return value.lower() in _FLAGS


def mask_value(value: str) -> str:
    """A variable or tag that only stands for the secret is kept, since using it is lineage."""
    bare = value.strip()
    is_no_value = is_flag(bare) and bare.lower() != "default"  # Hive's usual login is default/default.
    if (_NAMED.fullmatch(bare) and is_secret_name(bare)) or is_no_value or _REFERENCE.fullmatch(bare):
        return value
    return MASK + "\n" * value.count("\n")


def mask_literals(sql: str, mask: Callable[[str], str] = mask_value) -> str:
    return _LITERAL.sub(lambda match: match[0] if match[1] is None else f"'{mask(match[1][1:-1])}'", sql)
