"""Masks the password among the arguments of a call that connects or logs in."""

import re

from odigraph_loaders.repository.redaction.values import TAG, mask_value

_PASSWORD_POSITIONS = {
    "getconnection": 2,
    "newinstance": 2,
    "withinstance": 2,
    "zxjdbc.connect": 2,
    "jaydebeapi.connect": 2,
    "connect": 1,
    "login": -1,
    "snpsftp": 2,
    "ftp": 2,
    "createauthentication": 1,
    "passwordauthentication": 1,
    "httpbasicauth": 1,
    "set_authentication": 2,
    "create_credential": 2,
    "set_wallet": 1,
    "utl_smtp.auth": 2,
    "simple_bind_s": -1,
    "masterrepositorydbinfo": 3,
    "setpassword": -1,
    "setpass": -1,
    "obfuscate": 0,
}
CALL_WORDS = tuple(_PASSWORD_POSITIONS)

_CALL = re.compile(rf"(?<![\w$#])({'|'.join(map(re.escape, _PASSWORD_POSITIONS))})\s*\(", re.IGNORECASE)
_STRING = rf"""(?P<quote>["'])(?P<value>(?:{TAG}|\\.|(?!(?P=quote))[^\n]){{0,1000}}+)(?P=quote)"""
_TOKEN = re.compile(rf"{_STRING}|[(),]")
_MAX_CALL_LENGTH = 1500
_PLAIN_ARGUMENTS = re.compile(rf"([^()]{{1,{_MAX_CALL_LENGTH}}}+)\)")


def mask_call_arguments(text: str, holders: set[str]) -> str:
    """`holders` gains the variables given as passwords."""
    pieces, done = [], 0
    for call in _CALL.finditer(text):
        if call.start() < done:
            continue
        arguments, position = _literals_by_argument(text, call.end()), _PASSWORD_POSITIONS[call[1].lower()]
        if call[1].lower() == "connect" and len(arguments) > 2 and any("jdbc:" in each[0] for each in arguments[0]):
            position = 2
        if plain := _PLAIN_ARGUMENTS.match(text, call.end()):
            given = (name.strip().lower() for name in plain[1].split(",")[position:][:1])
            holders.update(filter(str.isidentifier, given))
        for literal in arguments[position][-1:] if position < len(arguments) else ():
            pieces += [text[done : literal.start("value")], mask_value(literal["value"])]
            done = literal.end("value")
    return "".join([*pieces, text[done:]])


def _literals_by_argument(text: str, start: int) -> list[list[re.Match[str]]]:
    """Leaves out those within a further call, such as getOption("PASSWORD"), and those given by keyword."""
    arguments: list[list[re.Match[str]]] = [[]]
    depth = 0
    for token in _TOKEN.finditer(text, start, start + _MAX_CALL_LENGTH):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth < 0:
            break
        if depth == 0 and token[0] == ",":
            arguments.append([])
        elif depth == 0 and token["quote"] and not text[start : token.start()].rstrip().endswith(("=", "=>")):
            arguments[-1].append(token)
    return arguments
