"""Masks `name = value` where the name is a secret's, unless it is SQL that compares or assigns a column."""

import re
from collections.abc import Set
from functools import partial

from odigraph.sql_spelling import BLOCK_COMMENT, LINE_COMMENT
from odigraph.withheld import MASK
from odigraph_loaders.redaction.findings import FoundSecrets
from odigraph_loaders.redaction.values import STATEMENT, TAG, is_login_name, is_secret_name, mask_value

_LOOK_BACK = 600
_NAME = re.compile(
    r"""(?<![\w.$#-])(?P<dash>--?)?(?P<name>[\w.$#][\w.$#-]{0,200}+)
    (?P<operator>
        (?:[ \t]++(?:constant|in))?[ \t]++(?:n?(?:var)?char2?|raw|text|[\w.$#]{1,200}+%type)
        (?:[ ]?\([\w ]{1,20}\))?\s*+(?::?=|default\b)
      | (?:\\?["']\]?)?[ \t]*(?::=|=>|==?|!=|<>|:)
      | ["'][ \t]*,
      | [ \t]
    )(?P<space>\s{0,80}+)""",
    re.VERBOSE | re.IGNORECASE,
)
_QUOTED = re.compile(
    rf"""(?:(?i:new[ ]String|utl_raw\.cast_to_raw)\()?
    (?:[NnuUrb](?=['"]))?(?P<quote>\"{{3}}|\\"|&quot;|''(?=[^\s',;)])|["'])
    (?![ \t]*['"]?[ \t]*(?:\|\||\+[ \t\w]))  # The quote ends a string, and the value is joined to it.
    (?P<value>(?:{TAG}|(?<=\w)''(?=\w)(?<!'''')|\\(?!(?P=quote))["']?(?=[^\s,;)])|(?!(?P=quote))[^\n]){{0,4000}}+)(?P=quote)""",
    re.VERBOSE,
)
_ORACLE_QUOTED = re.compile(r"[qQ]'\S(?P<value>[^\n]{0,400}?)[^\s\w]'")
_BARE = re.compile(rf"(?:{TAG}|\$\([^)\n]*\)|`[^`\n]*`|[^\s'\"])++")
_IN_CONNECTION_STRING = re.compile(rf"\{{[^}}\n]*\}}|(?:{TAG}|[^\s;'\"])++")
_TO_QUOTE = re.compile(rf'(?:{TAG}|[^"\n]|"(?=\w))*+')
_COMMENT_OR_TAG = re.compile(rf"{LINE_COMMENT}\n|{BLOCK_COMMENT}|{TAG}", re.DOTALL)
_LAST_TOKEN = re.compile(r"\w+|\S")
_UPDATE = re.compile(r"(?<!rem )(?<!echo )\bupdate\s+(?:[^\s;]+\s+){0,3}set$")
_SQL_VERB = re.compile(r"\b(?:select|update|merge|where)\b")
_BEFORE_A_COLUMN = frozenset({"where", "and", "or", "on", "when", "not", "if", "elsif", "while", "having", "select"})
_EXPRESSION = re.compile(r"[\w.$#]*[(\[]|:\w")
_QUALIFIED = re.compile(r'[A-Za-z_][\w$#]*\.[A-Za-z_"]|[\d.]+$')
_IN_SETTER = re.compile(r"""\b(?:put|set\w*|add\w*|xmlelement)\s*\(\s*(?:\w+,\s*)?["']$""", re.IGNORECASE)
_IN_VALUES = re.compile(r"\bvalues\s*\([^()]*'$", re.IGNORECASE)
_UNPACKING = re.compile(
    r"""^[ \t]*+(?:def[ ])?\(?(?P<names>\w++(?:,[ ]?\w++){1,20}+)\)?[ ]?=[ ]?[(\[]?(?P<values>["'][^\n]*+)""",
    re.MULTILINE,
)
_USED_AS_NAME = re.compile(r"[$%&]\{?(\w++)[}%]?(?:\.?/|\.\.?\w)|[(,] ?(\w++), ?\2\b")
"""As in `sqlplus $U/$U`, where the password is also the schema, and so has to stay."""
_ITEM = re.compile(r"""(["'])(.*?)\1|[^\s,]++""")
_SQL_WORDS = frozenset({"case", "new", "not"})


def mask_assignments(text: str, holders: Set[str], found: FoundSecrets) -> str:
    """`holders` are further names of secrets, in lower case."""
    text = _UNPACKING.sub(partial(_masked_items, holders, found), text)
    also_names = {"".join(used) for used in _USED_AS_NAME.findall(text.lower())} if holders else set()
    unpacked = {each.end("names") for each in _UNPACKING.finditer(text)}
    pieces, done = [], 0
    for match in _NAME.finditer(text):
        if match.start() < done or match.end("name") in unpacked:
            continue
        name = match["name"]
        secret = is_secret_name(name)
        held = not secret and name.lower().lstrip("$") in holders
        if (secret or held or is_login_name(name)) and (span := _value_span(text, match)):
            value = text[span[0] : span[1]].removesuffix(";")
            if not (secret or held):
                masked = found.mask_login(value)
            else:
                masked = mask_value(value) if _is_state(match, value) else found.mask(value)
            if held and name.lower().lstrip("$") in also_names:
                masked = value
            if masked != value or secret:  # A number stays one, since a word would be a column.
                pieces += [text[done : span[0]], "0" if value.isdecimal() else masked]
                done = span[0] + len(value)
    return "".join([*pieces, text[done:]])


def _is_state(match: re.Match[str], value: str) -> bool:
    """SQL compares a column with a plain word or number, as in WHERE token = 'expired'. Other SQL has it too."""
    before = match.string[max(0, match.start() - _LOOK_BACK) : match.start()]
    is_plain = value.replace("_", "").replace(" ", "").isalpha() or value.isdecimal()
    return is_plain and _follows_sql(before, in_list=False) and not _UPDATE.search(before.lower().rstrip())


def _masked_items(holders: Set[str], found: FoundSecrets, unpacking: re.Match[str]) -> str:
    """As in user, password = "a", "b"."""
    names = iter(unpacking["names"].replace(" ", "").split(","))

    def masked(item: re.Match[str]) -> str:
        name = next(names, "")
        is_secret = item[1] and (is_secret_name(name) or name.lower() in holders)
        return item[1] + found.mask(item[2]) + item[1] if is_secret else item[0]

    return unpacking.string[unpacking.start() : unpacking.start("values")] + _ITEM.sub(masked, unpacking["values"])


def _value_span(text: str, match: re.Match[str]) -> tuple[int, int] | None:
    operator, start = match["operator"].strip(), match.end()
    before = text[max(0, match.start() - _LOOK_BACK) : match.start()]
    if operator == "=" and before.lower().endswith('"' if match["dash"] else 'set "'):
        return _span(_TO_QUOTE, text, match.end("operator"))  # "-PASS=two words"
    if (oracle := _ORACLE_QUOTED.match(text, start)) and not STATEMENT.match(oracle["value"]):
        return oracle.span("value")
    if quoted := _QUOTED.match(text, start):
        return quoted.span("value") if _is_secret_literal(match, quoted, before) else None
    if "\n" in match["space"] or text.startswith(MASK, start):
        return None
    if match["dash"]:
        given = not match["space"] if operator == "=" else not operator and not text.startswith("-", start)
        return _span(_BARE, text, start) if given else None
    if operator != "=" and not (operator == ":" and match["space"]):
        return None
    if before.rstrip(" ").endswith(";") or text.startswith("{", start):
        span = _span(_IN_CONNECTION_STRING, text, start)
    else:
        span = _span(_BARE, text, start)
    return span if span and not _is_code(match, text[span[0] : span[1]], before) else None


def _span(pattern: re.Pattern[str], text: str, start: int) -> tuple[int, int] | None:
    return value.span() if (value := pattern.match(text, start)) else None


def _is_secret_literal(match: re.Match[str], quoted: re.Match[str], before: str) -> bool:
    operator, value = match["operator"].strip(), quoted["value"]
    if STATEMENT.match(value):
        return False
    if operator.endswith(","):
        is_setting = match["name"].upper() != "PASS" and _IN_VALUES.search(before)  # PASS is the result of a check.
        return bool(is_setting or _IN_SETTER.search(before))
    if not operator:  # WITH PASSWORD 'x', where a double quote would start a column's alias.
        return bool(match["dash"]) or (quoted["quote"] in ("'", "''") and value[:1].strip(",;)") not in ("", " "))
    if quoted["quote"] != '"':
        return True
    if quoted.string.startswith('."', quoted.end()):
        return False
    return not (re.fullmatch(r"[\w$# ]+", value) and _follows_sql(before.rstrip('"'), value.isupper()))


def _is_code(match: re.Match[str], value: str, before: str) -> bool:
    """Whether an unquoted value is a column, a number or an expression rather than a secret."""
    spaced = bool(match["space"])
    if before.rstrip(" ").endswith(("--", "//", "#")) and not is_secret_name(value):
        return False
    if (
        before.endswith("@")
        or value.lower() in _SQL_WORDS
        or ((spaced or value.rstrip(";").endswith(")")) and _EXPRESSION.match(value))
    ):
        return True
    if (spaced or "." in match["name"]) and _QUALIFIED.match(value) and not (value.isdecimal() and len(value) > 3):
        return True
    is_argument = "=" in match["operator"] and before.rstrip().endswith(("(", ","))
    return is_argument or _follows_sql(before, in_list=True)


def _follows_sql(before: str, in_list: bool) -> bool:
    code = _COMMENT_OR_TAG.sub(" ", before).lower().rstrip().rstrip('."')
    last = _LAST_TOKEN.findall(code[-40:])[-1:]
    if last in ([","], ["("]):
        return in_list and bool(_SQL_VERB.search(code.rpartition(";")[2]) or len(before) == _LOOK_BACK)
    return bool(_BEFORE_A_COLUMN.intersection(last) or _UPDATE.search(code))
