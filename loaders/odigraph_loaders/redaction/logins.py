"""Masks passwords that are known by their place, and those among the parameters of a URL."""

import re
from collections.abc import Set
from functools import partial

from odigraph_loaders.redaction.findings import FoundSecrets
from odigraph_loaders.redaction.places import PLACES
from odigraph_loaders.redaction.values import TAG, is_secret_name

LOGIN_WORDS = frozenset(word for place in PLACES for word in place.words)

_VARIABLE = re.compile(r"(?:\$\{?|%|&&?)([A-Za-z_]\w*)[}%.]?")
_SIGNATURES = frozenset({"sig", "key", "signature", "x-amz-signature", "x-goog-signature"})
_URL = re.compile(rf"""(?:\bjdbc:|://)(?:{TAG}|\{{[^}}\n]{{0,200}}\}}|[^\s'"])++""", re.IGNORECASE)
_PARAMETER_NAME = re.compile(r"(?<=[?&;,:/(])([\w.-]{2,60})=")
_PARAMETER_VALUE = re.compile(rf"\{{[^}}]*\}}|(?:{TAG}|[^;&,]|[&,](?![\w.;]+=))*+")


def _masked(holders: set[str], found: FoundSecrets, match: re.Match[str]) -> str:
    groups = match.groupdict()
    if "name" in groups and not is_secret_name(groups["name"]):
        return match[0]
    group = "quoted" if groups.get("quoted") else "bare"
    if variable := _VARIABLE.fullmatch(match[group]):
        holders.add(variable[1].lower())
    start, end = match.span(group)
    return match.string[match.start() : start] + found.mask(match[group]) + match.string[end : match.end()]


def mask_logins(text: str, words: Set[str], holders: set[str], found: FoundSecrets) -> str:
    """`words` are those of LOGIN_WORDS that the text has. `holders` gains the variables given as passwords."""
    for place in PLACES:
        if not words.isdisjoint(place.words):
            text = place.pattern.sub(partial(_masked, holders, found), text)
    if "jdbc:" in words or "://" in words:
        return _URL.sub(lambda url: _mask_parameters(url[0], found), text)
    return text


def _mask_parameters(url: str, found: FoundSecrets) -> str:
    pieces, done = [], 0
    for name in _PARAMETER_NAME.finditer(url):
        secret = name.start() >= done and (is_secret_name(name[1]) or name[1].lower() in _SIGNATURES)
        if secret and (value := _PARAMETER_VALUE.match(url, name.end())):
            pieces += [url[done : name.end()], found.mask(value[0])]
            done = value.end()
    return "".join([*pieces, url[done:]])
