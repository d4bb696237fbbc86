"""Masks passwords that are known by their place: in URLs, connect strings, DDL and the options of common programs."""

import re
from collections.abc import Set
from typing import NamedTuple

from odigraph_loaders.repository.redaction.values import TAG, is_secret_name, mask_value

_USER = rf"""(?:{TAG}|[\w$#%{{}}.\[\]-]|\\?"[\w$#]+\\?"){{1,130}}+"""
_NOT_JOINED = r"""(?![ \t]*['"]?[ \t]*(?:\|\||\+[ \t\w]))"""
_QUOTED = rf"""(?P<quote>\\?"|''?){_NOT_JOINED}(?P<quoted>(?:{TAG}|(?!(?P=quote))[^\n]){{1,400}}+)(?P=quote)"""
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>(?:{TAG}|[^\s;'"])++))"""
_SAME_LINE = r"[^\n]{0,400}?"
_ORACLE_TOOLS = ("sqlplus", "sqlldr", "expdp", "impdp", "rman", "exp", "imp", "sqlcl")


class _Rule(NamedTuple):
    words: tuple[str, ...]
    """The pattern cannot match a text that has none of these."""
    pattern: re.Pattern[str]


def _rule(words: str, pattern: str) -> _Rule:
    return _Rule(tuple(words.split()), re.compile(pattern, re.IGNORECASE | re.MULTILINE))


_RULES = (
    _rule("identified", rf"\bidentified\s+(?:with\s+\w+\s+)?by\s+(?:(?:values|password)\s+(?='))?{_VALUE}"),
    _rule("identified", rf"\bidentified\s+by\s+\S+\s+replace\s+{_VALUE}"),
    _rule("://", rf"""://[^\s/:@'"]{{0,130}}:(?!\d+[/;?])(?P<bare>(?:{TAG}|[^\s'"]){{1,200}})@(?=[\w\[$%<#])"""),
    # user/password@database. In SQL, a/f@link(x) divides by a remote function.
    _rule(
        "@",
        rf"""(?<![^\s=:'"(,])(?!\d+/){_USER}/(?:{_QUOTED}|(?!/)(?P<bare>(?:{TAG}|[^\s'"/@])(?:{TAG}|[^\s'"/]){{0,130}}))"""
        r"""@(?![\w.$#]+\s?\(|\{R\d|>)""",
    ),
    _rule(
        " ".join(("conn", "userid", *_ORACLE_TOOLS)),
        rf"""(?:\b(?:{"|".join(_ORACLE_TOOLS)})(?:\.exe)?"?(?:[ \t]+(?:-\w+|target))*[ \t]+|\buserid[ \t]*=[ \t]*"""
        rf"""|(?:^|["'])[ \t]*conn(?:ect)?[ \t]+)\\?["']?{_USER}/(?:{_QUOTED}|(?P<bare>(?:{TAG}|[^\s;,@'"])++))""",
    ),
    _rule("mysql", rf"\bmysql\w*\b{_SAME_LINE}\s(?-i:-p){_VALUE}"),
    _rule("sshpass beeline", rf"\b(?:sshpass|beeline)\b{_SAME_LINE}(?<=\s)(?-i:-p)[ \t]*{_VALUE}"),
    _rule("sqlcmd bcp isql osql", rf"\b(?:sqlcmd|bcp|isql|osql)\b{_SAME_LINE}\s(?-i:-P)[ \t]*{_VALUE}"),
    _rule("curl lftp", rf"""\b(?:curl|lftp)\b{_SAME_LINE}\s(?:-u|--user)[ \t]*["']?[^\s:,]+[:,]{_VALUE}"""),
    _rule(".logon", rf"\.logon[ \t]+[^\s,]+,[ \t]*{_VALUE}"),
    _rule("connect", rf"\bconnect\s+to\s+\S+\s+user\s+\S+\s+using\s+{_VALUE}"),
    _rule("ftp", rf"^[ \t]*(?:(?-i:user)[ \t]+\S+|quote[ \t]+pass)[ \t]+{_VALUE}[ \t\r]*$"),
    _rule("encode.", rf"\bencode\.(?:sh|cmd|bat)[ \t]+(?:-\S+[ \t]+)*{_VALUE}"),
    _rule("securestring", rf"\bConvertTo-SecureString[ \t]+(?:-String[ \t]+)?{_QUOTED}"),
    _rule("bearer authorization", rf"""(?:\bauthorization\W{{1,6}}(?:basic|bearer)|["']bearer)[ \t]+{_VALUE}"""),
    _rule("private", r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?P<bare>(?:[^-]|-(?!----))*+)"),
    _rule("</", r"<(?P<name>[\w:.-]{2,60})>(?P<bare>[^<]{1,400})</"),
    _rule("value=", r"""\b(?:name|key)="(?P<name>[^"]{2,100})"[^<>]{0,200}?\svalue="(?P<bare>[^"]*)"""),
    _rule("name=", r"""\bname="(?P<name>[^"]{2,100})"[^<>]{0,200}>\s*(?:<value>)?(?P<bare>[^<\s][^<]{0,400})</"""),
)
LOGIN_WORDS = frozenset({"jdbc:"}.union(*(rule.words for rule in _RULES)))

_URL = re.compile(rf"""(?:\bjdbc:|://)(?:{TAG}|\{{[^}}\n]{{0,200}}\}}|[^\s'"])++""", re.IGNORECASE)
_PARAMETER_NAME = re.compile(r"(?<=[?&;,:/(])([\w.-]{2,60})=")
_PARAMETER_VALUE = re.compile(rf"\{{[^}}]*\}}|(?:{TAG}|[^;&,]|[&,](?![\w.;]+=))*+")


def _masked(match: re.Match[str]) -> str:
    groups = match.groupdict()
    if "name" in groups and not is_secret_name(groups["name"]):
        return match[0]
    group = "quoted" if groups.get("quoted") else "bare"
    start, end = match.span(group)
    return match.string[match.start() : start] + mask_value(match[group]) + match.string[end : match.end()]


def mask_logins(text: str, words: Set[str]) -> str:
    """`words` are those of LOGIN_WORDS that the text has."""
    for rule in _RULES:
        if not words.isdisjoint(rule.words):
            text = rule.pattern.sub(_masked, text)
    return _URL.sub(lambda url: _mask_parameters(url[0]), text) if "jdbc:" in words or "://" in words else text


def _mask_parameters(url: str) -> str:
    pieces, done = [], 0
    for name in _PARAMETER_NAME.finditer(url):
        secret = name.start() >= done and (is_secret_name(name[1]) or name[1].lower() in ("sig", "key"))
        if secret and (value := _PARAMETER_VALUE.match(url, name.end())):
            pieces += [url[done : name.end()], mask_value(value[0])]
            done = value.end()
    return "".join([*pieces, url[done:]])
