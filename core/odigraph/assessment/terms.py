"""The parts of a step's code that generating a scenario copies unchanged: constants, functions and operators."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import chain

from odigraph.assessment.code import expressions_of
from odigraph.model import StepNode
from odigraph.sql_spelling import FLAGS, spelling
from odigraph.walks import reached
from odigraph.withheld import unnumbered

_CACHED_TEXTS = 1_000
_ORACLE = spelling("oracle")
_SKIPPED = rf"<[%?].*?[%?]>|{_ORACLE.comment}|{_ORACLE.quoted}"
# ROUND(PRICE * 1.2) gives ROUND, * and 1.2. Names of columns and tables are no terms.
_TERM = re.compile(
    rf"{_SKIPPED}|(?P<term>{_ORACLE.string}|\d+(?:\.\d+)?\b|[\w$#]++(?=\s*\()|<=|>=|<>|[-+*/<>])|[\w$#]+", FLAGS
)
_SCRIPTLET = re.compile(r"<%(?!=)")
_REWRITTEN = re.compile(r"#|<[%?]")
_REFERENCE = re.compile(r"[\w$#]++\.[\w$#]+|[\w$#]+")


def is_comparable(step: StepNode) -> bool:
    """Terms are found by SQL's rules, and a scriptlet may choose which parts of the code are generated."""
    is_sql = bool(step.sql or expressions_of(step))
    return is_sql and not any(_SCRIPTLET.search(code or "") for code in (step.code, step.source_code))


def terms_of(step: StepNode, flowing_lines: Collection[int | None] = ()) -> list[str]:
    """ODI generates nothing for an expression that leads nowhere, so only those behind `flowing_lines` count."""
    texts = [step.code or "", step.source_code or ""]
    if expressions := expressions_of(step):
        by_name = {each.name.upper(): each.text for each in expressions}
        target = f"{step.name}."
        starts = (
            each.name.upper() for each in expressions if each.line in flowing_lines or each.name.startswith(target)
        )
        used = reached(
            starts, lambda name: [each for each in _REFERENCE.findall(by_name[name].upper()) if each in by_name]
        )
        texts = [by_name[name] for name in used]
    return list(dict.fromkeys(chain.from_iterable(map(_terms_in, texts))))


@lru_cache(maxsize=_CACHED_TEXTS)
def _terms_in(text: str) -> tuple[str, ...]:
    """A design and the versions of its scenario share most of their code."""
    found = dict.fromkeys(match["term"] for match in _TERM.finditer(unnumbered(text)))
    terms = (term for term in found if term and not _REWRITTEN.search(term))
    return tuple(" ".join(term.split()) if term[-1] == "'" else term.upper() for term in terms)
