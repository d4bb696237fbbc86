"""Expands user functions. Their syntax is free text with `$(parameters)`, and each technology has its own body."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph_loaders.repository.naming import UNKNOWN
from odigraph_loaders.repository.objects import Bundle, LongText, Repository
from odigraph_loaders.trace import Gap, Trace
from odigraph_loaders.tracing.listing import MAX_TEXT, Edit, LimitError, Listing
from odigraph_loaders.tracing.variables.syntax import SQL, Syntax

MAX_NESTING = 50
MAX_EXPANSIONS = 20_000
"""One command may expand this many calls."""
MAX_SEARCH = 2_000_000
"""The characters of arguments that are read in one command, each once for every call around it."""

# A parameter is spelt $(name), perhaps with a letter for its type: $(amount)n.
_PARAMETER = re.compile(r"\$\(\s*(\w+)\s*\)(?:[snd]\b)?")
_PLACEHOLDER = re.compile(r"\$\(\s*(\w+)\s*\)")
_WORD = re.compile(r"[\w$#]+|\S")
_ARGUMENT_TOKEN = re.compile(r"[\w$#]+|[^\s\w]")


class UserFunction(NamedTuple):
    id: str
    name: str
    project: str | None
    parameters: tuple[str, ...]
    fixed: tuple[re.Pattern[str] | None, ...]
    """The text before, between and after the parameters."""
    bodies: Mapping[str, LongText]
    """The bodies go by technology."""


class UserFunctions:
    """Knows the repository's user functions, by the word that each begins with."""

    def __init__(self, repository: Repository) -> None:
        self._by_word: dict[str, list[UserFunction]] = {}
        for head in repository.heads("SNP_UFUNC"):
            bundle = repository.load(head)
            syntax = bundle.text(head.row, "I_TXT_DEF")
            pieces = _PARAMETER.split(syntax.text if syntax and syntax.text.strip() else f"{head.name}()")
            if words := _WORD.findall(pieces[0]):
                parameters = tuple(name.upper() for name in pieces[1::2])
                fixed = tuple(map(_pattern, pieces[::2]))
                function = UserFunction(head.id, head.name, head.project, parameters, fixed, _bodies(bundle))
                self._by_word.setdefault(words[0].upper(), []).append(function)
        for functions in self._by_word.values():
            functions.sort(key=lambda function: (function.project is None, -len(function.parameters)))
        first_words = "|".join(map(re.escape, sorted(self._by_word, key=lambda word: (-len(word), word))))
        self.first_word = re.compile(rf"(?<![\w$#.:])(?:{first_words or '(?!)'})", re.IGNORECASE)

    def may_be_in(self, text: str) -> bool:
        return bool(self._by_word) and any(map(text.upper().__contains__, self._by_word))

    def beginning(self, word: str, project: str | None) -> Iterator[UserFunction]:
        for function in self._by_word.get(word.upper(), ()):
            if function.project in (None, UNKNOWN, project) or project == UNKNOWN:
                yield function


class FunctionExpander:
    """Expands the user functions in one command. Uses and gaps go to `trace`."""

    def __init__(
        self, functions: UserFunctions, project: str | None, technology: str, syntax: Syntax, trace: Trace
    ) -> None:
        self._functions = functions
        self._project = project
        self._technology = technology
        self._syntax = syntax
        self._trace = trace
        self._count = 0
        self._searched = 0

    def expand(self, listing: Listing, within: tuple[str, ...] = (), depth: int = 0) -> Listing:
        """Inside a function's own body, its name means the database's function of that name."""
        if not self._functions.may_be_in(listing.text):
            return listing
        if depth >= MAX_NESTING:
            raise LimitError(f"User functions nest deeper than {MAX_NESTING}")
        return listing.edited(self._edits(listing, within, depth))

    def _edits(self, listing: Listing, within: tuple[str, ...], depth: int) -> Iterator[Edit]:
        text, code, done = listing.text, self._syntax.code_only(listing.text), 0
        for word in self._functions.first_word.finditer(code):
            for function in self._functions.beginning(word[0], self._project) if word.start() >= done else ():
                call = None if function.id in within else self._call(function, code, word.start())
                if call is None:
                    continue
                self._trace.uses.add(function.id)
                line = listing.line_at(word.start())
                body = self._body(function, line)
                if body is not None:
                    done, spans = call
                    body = self.expand(Listing(body, (line,)), (*within, function.id), depth + 1).text
                    arguments = [self.expand(Listing(text[a:b], (line,)), within, depth + 1).text for a, b in spans]
                    yield word.start(), done, self._filled(body, dict(zip(function.parameters, arguments, strict=True)))
                break

    def _call(self, function: UserFunction, code: str, start: int) -> tuple[int, list[tuple[int, int]]] | None:
        """Returns where the call ends, and where its arguments are."""
        opening, *separators = function.fixed
        if not (opening and (match := opening.match(code, start))):
            return None
        position, spans = match.end(), []
        for separator in separators:
            end, resumed = _argument_end(code, position, separator)
            self._searched += end - position
            if self._searched > MAX_SEARCH:
                raise LimitError("The calls of user functions are too long, or are not closed")
            if resumed is None:
                return None
            spans.append((position, end))
            position = resumed
        return position, spans

    def _body(self, function: UserFunction, line: int) -> str | None:
        """Where there is none to use, the call stays, and its arguments flow as those of any unknown function do."""
        body = function.bodies.get(self._technology) or function.bodies.get("GENERIC_SQL")
        if body is None:
            return None
        code = self._syntax.code_only(body.text)
        if body.encrypted:
            self._trace.gaps.append(Gap(Reason.ENCRYPTED, f"The user function {function.name} is encrypted", line))
        elif code.count("(") != code.count(")"):
            detail = f"The parentheses in the {self._technology} body of the user function {function.name} do not match"
            self._trace.gaps.append(Gap(Reason.UNPARSABLE, detail, line))
        else:
            return _uncommented(body.text, self._syntax)
        return None

    def _filled(self, body: str, arguments: Mapping[str, str]) -> str:
        self._count += 1
        if self._count > MAX_EXPANSIONS or body.count("$(") * max(map(len, arguments.values()), default=0) > MAX_TEXT:
            raise LimitError("The user functions expand to too much text")
        arguments = {name: _uncommented(text, self._syntax) for name, text in arguments.items()}
        return _PLACEHOLDER.sub(lambda match: arguments.get(match[1].upper(), match[0]), body)


def _uncommented(text: str, syntax: Syntax) -> str:
    """A comment at its end would swallow what follows it."""
    return syntax.without_comments(text).strip() if syntax is SQL else text.strip()


def _pattern(fixed: str) -> re.Pattern[str] | None:
    words = [re.escape(word) + (r"(?![\w$#])" if word[-1].isalnum() else "") for word in _WORD.findall(fixed)]
    return re.compile(r"\s*".join(words), re.IGNORECASE) if words else None


def _argument_end(code: str, start: int, separator: re.Pattern[str] | None) -> tuple[int, int | None]:
    """Returns where an argument ends, and where its separator does.

    Without a separator, the argument is one operand.
    """
    depth = 0
    for token in _ARGUMENT_TOKEN.finditer(code, start):
        if depth == 0 and separator and (match := separator.match(code, token.start())):
            return token.start(), match.end()
        depth += (token[0] == "(") - (token[0] == ")")
        if depth < 0 or (depth == 0 and token[0] in ",;"):
            return token.start(), None
        if depth == 0 and separator is None and token[0] != "." and not code.startswith((".", "(", "'"), token.end()):
            return token.end(), token.end()
    return len(code), None


def _bodies(bundle: Bundle) -> dict[str, LongText]:
    texts = {row.get("I_UFUNC_IMPL"): bundle.text(row, "I_TXT_IMPL") for row in bundle.rows("SNP_UFUNC_IMPL")}
    technologies = bundle.rows("SNP_UFUNC_TECHNO")
    return {row.get("TECH_INT_NAME", ""): text for row in technologies if (text := texts.get(row.get("I_UFUNC_IMPL")))}
