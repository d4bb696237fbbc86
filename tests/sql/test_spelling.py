import pytest

from odigraph.sql_spelling import code_only, string_literal, unquoted


@pytest.mark.parametrize(
    ("dialect", "text", "words"),
    [
        ("oracle", "a -- it's\nb 'x -- y' c", "a b c"),
        ("oracle", "a q'[it's]' b nq'!it's!' c", "a b c"),
        ("oracle", "when'x'then seq'y'", "when then seq"),
        ("oracle", "\"it's\" /* ' */ b", '"it\'s" b'),
        ("oracle", "a /* never closed\n b", "a"),
        ("tsql", "[it's] N'x' b", "[it's] b"),
        ("postgres", "a $f$ it's $f$ b E'\\'' c", "a b c"),
        ("spark", "`it's` \"x\" 'y\\'' b", "`it's` b"),
    ],
)
def test_code_only_blanks_comments_and_strings_in_place(dialect, text, words):
    code = code_only(text, dialect)
    assert " ".join(code.split()) == words
    assert list(map(len, code.split("\n"))) == list(map(len, text.split("\n")))


@pytest.mark.parametrize("text", ["", "it's", "''", "-- no comment"])
def test_a_string_literal_holds_its_text(text):
    assert unquoted(string_literal(text)) == text
    assert not code_only(string_literal(text)).strip()
