"""Values that are not known yet. A marker word stands for each in the text, until its value is needed."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence, Subtype
from odigraph.walks import reached
from odigraph_loaders.trace import MARKER, UPPER_MARKER, Gap, Input, ValueOrigin, marker
from odigraph_loaders.tracing.choices import MAX_COMBINATIONS, Choices, explore
from odigraph_loaders.tracing.listing import MAX_TEXT, LimitError
from odigraph_loaders.tracing.task import PossibleValue

_FOLDER = re.compile(r"\A.*[/\\]", re.DOTALL)


class PlaceholderKind(Enum):
    """What sort of value a placeholder stands for."""

    DATA = auto()
    """A variable, a column of a query, a sequence's number."""
    RUN = auto()
    """A fact of the run, such as the date."""
    SESSION = auto()
    """What tells one session from all others."""
    UNKNOWN = auto()
    """The result of code that could not be followed. It may be any text, SQL included."""


class Placeholder(NamedTuple):
    """A value that ODI pastes or binds into a command. In `WHERE land = '#LAND'`, #LAND becomes ODIPASTE0X."""

    label: str
    reason: Reason = Reason.UNRESOLVED_VARIABLE
    """This is the reason of the gap that it leaves where its value is needed and unknown."""
    kind: PlaceholderKind = PlaceholderKind.DATA
    origins: frozenset[ValueOrigin] = frozenset()
    values: tuple[PossibleValue, ...] = ()
    """This is empty where none is known."""
    question: Hashable = None
    """Placeholders with the same question take their values in step, as the columns of one row do."""

    def gap(self, role: str, line: int | None) -> Gap:
        detail = f"{role} depends on {self.label}, which is only known at run time"
        return Gap(self.reason, detail, line, subject=self.subject)

    @property
    def subject(self) -> str | None:
        """A variable is one cause wherever it is pasted. Other labels, such as $1, mean something else in each job."""
        return self.label if self.reason is Reason.UNRESOLVED_VARIABLE else None


class Placeholders:
    """Holds the placeholders of one run, by their markers. Script variables carry them from task to task."""

    def __init__(self, deciding: set[str] | None = None) -> None:
        self.deciding = set() if deciding is None else deciding
        """The labels of those whose values were needed, as in a name. The others' values cannot change a trace."""
        self._markers: dict[Placeholder, str] = {}
        self._placeholders: dict[str, Placeholder] = {}

    def add(self, placeholder: Placeholder) -> str:
        if (word := self._markers.get(placeholder)) is None:
            word = self._markers[placeholder] = marker(len(self._markers))
            self._placeholders[word] = placeholder._replace(label=self.labelled(placeholder.label))
        return word

    def get(self, word: str) -> Placeholder | None:
        return self._placeholders.get(word.upper())

    def within(self, text: str) -> dict[str, Placeholder]:
        if not self._placeholders:
            return {}
        return {word: self._placeholders[word] for word in _markers(text) if word in self._placeholders}

    def pieces(self, text: str) -> list[str]:
        """Returns the text, and each value that a marker can bring into it, however indirectly."""

        def values(piece: str) -> list[str]:
            placeholders = self.within(piece).values()
            self.deciding.update(placeholder.label for placeholder in placeholders)
            return [value.text for placeholder in placeholders for value in placeholder.values if value.text]

        return list(reached([text], values))

    def file_names(self, path: str) -> list[str] | None:
        """Returns each last part that the path can have, or None if there are too many.

        Its folders are never expanded.
        """
        pending, seen, names = [path], set(), []
        while pending:
            if (name := _FOLDER.sub("", pending.pop())) in seen:
                continue
            seen.add(name)
            if len(seen) > MAX_COMBINATIONS:
                return None
            last = next(reversed(list(MARKER.finditer(name))), None)
            placeholder = last and self.get(last[0])
            if not (last and placeholder and placeholder.values):  # What stands before an unknown part may be a folder.
                names.append(name)
                continue
            self.deciding.add(placeholder.label)
            texts = (placeholder.label if value.text is None else value.text for value in placeholder.values)
            pending += [name[: last.start()] + text + name[last.end() :] for text in texts]
        return names

    def inputs(self, text: str) -> dict[str, Input]:
        return {word: Input(placeholder.label, placeholder.origins) for word, placeholder in self.within(text).items()}

    def origins(self, text: str) -> frozenset[ValueOrigin]:
        origins = frozenset(origin for placeholder in self.within(text).values() for origin in placeholder.origins)
        return origins if MARKER.fullmatch(text) else transformed(origins)

    def labelled(self, text: str) -> str:
        """Returns the text for a person to read."""
        if not (self._placeholders and _markers(text)):
            return text
        return MARKER.sub(lambda word: placeholder.label if (placeholder := self.get(word[0])) else word[0], text)


class PlaceholderResolver:
    """Gives markers their values, in one reading of a command."""

    def __init__(self, placeholders: Placeholders, choices: Choices, *, exact_only: bool = False) -> None:
        self._exact_only = exact_only
        self.placeholders = placeholders
        self.choices = choices
        self.confidence = Confidence.EXACT
        """This is the weakest confidence of all the values given so far."""

    def resolve(self, text: str, *, surely: bool = False) -> str:
        """What only a run can tell stays a marker. With `surely`, so does all that has a value which is inferred."""
        return MARKER.sub(lambda word: self._value(word[0], surely), text)

    def possibilities(self, text: str) -> list[PossibleValue]:
        """Returns every value that the text can have in this reading.

        They hold no markers, so they can leave the run.
        """
        origins = self.placeholders.origins(text)

        def read(choices: Choices) -> PossibleValue:
            resolver = PlaceholderResolver(self.placeholders, choices)
            value = resolver.resolve(text)
            if MARKER.search(value):
                return PossibleValue(None, origins=origins)
            return PossibleValue(value, self.confidence.combined(resolver.confidence), origins)

        explored = explore(read, self.choices.answers)
        rest = [] if explored.every_combination else [PossibleValue(None, origins=origins)]
        return list(dict.fromkeys(explored.results + rest))

    def keep_in_step(self, texts: Iterable[str]) -> None:
        """Decides, for this reading, what several of the texts depend on, so that their values are never crossed."""
        questions = [
            {
                (placeholder.question or word, len(placeholder.values))
                for piece in self.placeholders.pieces(text)
                for word, placeholder in self.placeholders.within(piece).items()
            }
            for text in texts
        ]
        counts = Counter(question for own in questions for question in sorted(own, key=repr))
        for (question, count), texts_asking in counts.items():
            if count and texts_asking > 1:
                self.choices.pick(question, count)

    def _value(self, word: str, surely: bool) -> str:
        placeholder = self.placeholders.get(word)
        if placeholder is None or not placeholder.values:
            return word
        self.placeholders.deciding.add(placeholder.label)
        if self._exact_only and any(value.confidence is not Confidence.EXACT for value in placeholder.values):
            return word
        if surely and any(
            value.text is None or value.confidence is Confidence.INFERRED for value in placeholder.values
        ):
            return word
        value = placeholder.values[self.choices.pick(placeholder.question or word.upper(), len(placeholder.values))]
        if value.text is None:
            return word
        self.confidence = self.confidence.combined(value.confidence)
        text = self.resolve(value.text, surely=surely)
        if len(text) > MAX_TEXT // 100:
            raise LimitError(f"The value of {placeholder.label} is longer than {MAX_TEXT // 100:,} characters")
        return text


@lru_cache(maxsize=8)
def _markers(text: str) -> tuple[str, ...]:
    """Each stage asks about the same text."""
    return tuple(UPPER_MARKER.findall(text.upper()))


def transformed(origins: frozenset[ValueOrigin]) -> frozenset[ValueOrigin]:
    return frozenset(origin._replace(subtype=origin.subtype.then(Subtype.TRANSFORMATION)) for origin in origins)
