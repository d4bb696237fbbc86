"""Erases values that some input shows to be secret from texts in which nothing marks them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Set
from functools import lru_cache
from html import escape
from urllib.parse import quote, unquote

from odigraph.sql_spelling import FLAGS, spelling
from odigraph.withheld import MASK
from odigraph_loaders.harvest.withholding.names import GraphNames
from odigraph_loaders.redaction import redact

_TO_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256)).lower()
_ORACLE = spelling("oracle")
_OTHER_REMARK = r"(?://|\#[ ]|^[ \t]*+(?:def|rem|prompt))[^\n]*+"
"""Matches the comments of Java, Jython and SQL*Plus."""
_FREE_TEXT = re.compile(
    rf"""(?:(?=')|(?<![\w$#]))(?:{_ORACLE.string}|n?q'.*)|(?="[^"\n]*+"){_ORACLE.quoted}"""
    rf"|{_ORACLE.comment}|/\*.*|{_OTHER_REMARK}",
    FLAGS | re.MULTILINE,
)
_BEFORE_A_NAME = re.compile(r"""(?:\b(?:from|into|join|update|table)\s+|[\w"]\.)"?\Z""", re.IGNORECASE)
_AFTER_A_NAME = re.compile(r'"?\.[\w"]')
_BEFORE_IN_PATH = re.compile(r"[/\\][\w.-]*[/\\]\Z")
_AFTER_A_KEYWORD = re.compile(r"[=(]|[:/\\]\w")
_LOOK_BACK = 40


class KnownSecrets:
    """A text is split into words once, so the time that it takes does not grow with the number of secrets."""

    def __init__(self, secrets: Set[str], names: GraphNames) -> None:
        self._by_word: defaultdict[bytes, set[str]] = defaultdict(set)
        for secret in secrets:
            if secret not in names and secret.rpartition(".")[2] not in names:
                for spelt in _spellings(secret):
                    if word := key_word(spelt):
                        self._by_word[word].add(spelt)
        self.key_words = frozenset(self._by_word)

    def may_be_in(self, texts: Iterable[str]) -> bool:
        return bool(self.key_words) and not self.key_words.isdisjoint(words_of(" ".join(texts)))

    def erased(self, text: str, *, is_code: bool) -> str:
        """In code, a secret that is a plain word or number goes only from strings and comments."""
        if not self.key_words or not (present := self.key_words.intersection(words_of(text))):
            return text
        secrets = sorted({each for word in present for each in self._by_word[word]}, key=lambda s: (-len(s), s))
        if distinctive := tuple(secret for secret in secrets if not _is_plain(secret)):
            text = _pattern(distinctive, re.IGNORECASE).sub(_masked, text)
        if plain := tuple(filter(_is_plain, secrets)):
            pattern, text = _pattern(plain, re.NOFLAG), redact(text)  # Substitution may have put it in a marked place.
            if is_code:
                return _FREE_TEXT.sub(lambda part: part[0] if _is_name(part) else pattern.sub(_masked, part[0]), text)
            return pattern.sub(_masked, text)
        return text


def _spellings(secret: str) -> set[str]:
    """Returns how the secret reads once it is pasted into SQL, a program, a URL or XML."""
    in_program = re.sub(r'([\\"$])', r"\\\1", secret)
    in_sql = {secret.replace("'", "''"), secret.replace("''", "'")}
    return {secret, *in_sql, in_program, quote(secret, safe=""), unquote(secret), escape(secret)}


def key_word(secret: str) -> bytes:
    """Returns the word by which a secret is looked for, or nothing if it has no letter or digit."""
    return max(words_of(secret), key=len, default=b"")


def words_of(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_TO_WORDS).split()


def _is_plain(secret: str) -> bool:
    return secret.replace("_", "").isalpha() or secret.isdecimal()


@lru_cache(maxsize=256)
def _pattern(secrets: tuple[str, ...], flags: re.RegexFlag) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<!\w)|(?<=\s-\w)|(?<=\\[nt]))(?:{'|'.join(map(re.escape, secrets))})(?!\w)", flags)


def _masked(match: re.Match[str]) -> str:
    word, before = match[0], match.string[max(0, match.start() - _LOOK_BACK) : match.start()]
    if word.isidentifier() and _is_name(match):
        return word
    if _is_plain(word) and (_BEFORE_IN_PATH.search(before) or _AFTER_A_KEYWORD.match(match.string, match.end())):
        return word  # Erasing oracle from /opt/oracle would tell everyone what the password is.
    return MASK + "\n" * word.count("\n")


def _is_name(match: re.Match[str]) -> bool:
    """True if the match stands where a schema or table does. Code that never runs names some that the graph lacks."""
    if match[0].endswith("'"):
        return False
    before = match.string[max(0, match.start() - _LOOK_BACK) : match.start()]
    is_qualifier = _AFTER_A_NAME.match(match.string, match.end()) and not match[0].startswith('"')
    return bool(is_qualifier or _BEFORE_A_NAME.search(before) or match.string.startswith('."', match.end()))
