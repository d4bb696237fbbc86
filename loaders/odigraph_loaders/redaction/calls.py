"""Masks the password among the arguments of a call that connects or logs in."""

import re

from odigraph_loaders.redaction.findings import FoundSecrets
from odigraph_loaders.redaction.values import TAG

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
    "addidentity": 1,
    "aes_encrypt": 1,
    "aes_decrypt": 1,
    "pgp_sym_encrypt": 1,
    "pgp_sym_decrypt": 1,
    "encryptbypassphrase": 0,
    "decryptbypassphrase": 0,
    "secretkeyspec": 0,
}
_TELLING_WORDS = ("pass", "pwd", "credential", "login", "logon", "authentica", "crypt")
CALL_WORDS = (*_TELLING_WORDS, *(call for call in _PASSWORD_POSITIONS if not any(w in call for w in _TELLING_WORDS)))

_CALL = re.compile(rf"(?<![\w$#])({'|'.join(map(re.escape, _PASSWORD_POSITIONS))})\s*\(", re.IGNORECASE)
_TELLING_CALL = re.compile(r"(?:passw(?:or)?d|pwd|credentials?|log[io]n|authenticate|crypt)\s*+\(", re.IGNORECASE)
_STRING = rf"""(?P<quote>["'])(?P<value>(?:{TAG}|\\.|(?!(?P=quote))[^\n]){{0,1000}}+)(?P=quote)"""
_TOKEN = re.compile(rf"{_STRING}|[(),]")
_KEYWORD_OR_LOOK_UP = re.compile(r"(?:=>?|get\w*\(|\[)\s*\Z", re.IGNORECASE)
_MAX_CALL_LENGTH = 1500
_PLAIN_ARGUMENTS = re.compile(rf"([^()]{{1,{_MAX_CALL_LENGTH}}}+)\)")


def mask_call_arguments(text: str, holders: set[str], found: FoundSecrets) -> str:
    """`holders` gains the variables given as passwords."""
    _suspect_last_arguments(text, found)
    pieces, done = [], 0
    user_is_first = "cx_Oracle" in text or "oracledb" in text
    for call in _CALL.finditer(text):
        if call.start() < done:
            continue
        arguments, position = _literals_by_argument(text, call.end()), _PASSWORD_POSITIONS[call[1].lower()]
        if call[1].lower() == "connect" and len(arguments) > 2 and not (user_is_first or _ends_with_url(arguments)):
            position = 2 if arguments[1] or len(arguments) == 3 else 3  # After a host, and perhaps a port.
        if plain := _PLAIN_ARGUMENTS.match(text, call.end()):
            given = (name.strip().lower() for name in plain[1].split(",")[position:][:1])
            holders.update(filter(str.isidentifier, given))
        for literal in arguments[position][-1:] if position < len(arguments) else ():
            pieces += [text[done : literal.start("value")], found.mask(literal["value"])]
            done = literal.end("value")
    return "".join([*pieces, text[done:]])


def _ends_with_url(arguments: list[list[re.Match[str]]]) -> bool:
    return any("://" in literal["value"] for literal in arguments[-1])


def _suspect_last_arguments(text: str, found: FoundSecrets) -> None:
    """Of any other call that is named like change_password. The string might be a table's name, so tracing sees it."""
    done = 0
    for call in _TELLING_CALL.finditer(text):
        depth, last, is_first = 0, None, True
        for token in _TOKEN.finditer(text, max(call.end(), done), call.end() + _MAX_CALL_LENGTH):
            depth, done = depth + {"(": 1, ")": -1}.get(token[0], 0), token.end()
            if depth < 0:
                break
            if token[0] == "," and not depth:
                last, is_first = None, False
            elif token["quote"] and not is_first:
                last = token
        if last and not _KEYWORD_OR_LOOK_UP.search(text, max(0, last.start() - 40), last.start()):
            found.suspect(last["value"])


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
