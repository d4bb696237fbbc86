"""What reuse rests on: every way to read a Source is noted, and digests differ exactly where values do."""

import pickle
import sys
from types import SimpleNamespace

import pytest

from odigraph.gap_reasons import Reason
from odigraph.model import Operation, ProcedureNode, StepNode
from odigraph_loaders.column_lists import ColumnLists, column_finder
from odigraph_loaders.harvest.pieces import pack
from odigraph_loaders.harvest.reuse import CachingLoader, PieceCache
from odigraph_loaders.lookups import Memo, SharedLookups, Watched, recording, with_shared
from odigraph_loaders.reading.cache import fingerprints
from odigraph_loaders.reading.cache.fingerprints import Fingerprints
from odigraph_loaders.repository.objects import Head
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.trace import Access, Gap, Table, Trace, TracedFlow, ValueOrigin


def asked(work):
    with recording() as lookups:
        work()
    return {question for _, question in lookups}


@pytest.mark.parametrize(
    ("read", "questions"),
    [
        (lambda source: source["a"], {"a"}),
        (lambda source: source.get("absent"), {"absent"}),
        (lambda source: "absent" in source, {"absent"}),
        (lambda source: source.values(), {...}),
        (lambda source: source.items(), {...}),
        (iter, {...}),
        (len, {...}),
    ],
)
def test_every_way_to_read_is_noted(read, questions):
    assert asked(lambda: read(Watched({"a": 1}))) == questions


def test_an_answer_tells_a_missing_key_from_an_empty_value():
    source = Watched({"a": None, "b": 2})
    del source["b"]
    source["c"] = 3
    assert [source.answer(key) for key in ("a", "b", "c")] == [(True, None), (False, None), (True, 3)]
    assert source.answer(...) == {"a": None, "c": 3}
    assert ("a" in source, "b" in source) == (True, False)


def test_a_recording_ends_with_its_block():
    source = Watched({"a": 1, "b": 2})
    with recording() as outer:
        with recording() as inner:
            source.get("a")
        source.get("b")
    source.get("c")
    assert (inner, outer) == ({(id(source), "a")}, {(id(source), "b")})


def test_whoever_uses_a_shared_result_depends_on_its_lookups():
    source, memo = Watched({"a": 1}), Memo()
    assert memo.get("key", lambda: source["a"]) == 1
    assert memo.get("key", pytest.fail) == 1
    assert asked(lambda: memo.get("key", pytest.fail)) == {"a"}
    assert asked(lambda: memo.get("new", lambda: source.get("b"))) == {"b"}


def test_a_failure_in_a_memo_still_counts_its_lookups():
    with recording() as lookups, pytest.raises(KeyError):
        Memo().get("key", lambda: Watched()["absent"])
    assert [question for _, question in lookups] == ["absent"]


def test_a_memo_is_bounded_and_travels_empty():
    memo = Memo(2)
    assert [memo.get(key, lambda at=at: at) for at, key in enumerate("abaca")] == [0, 1, 0, 3, 4]
    assert pickle.loads(pickle.dumps(memo)).get("a", lambda: "again") == "again"
    memo.clear()
    assert memo.get("a", lambda: "anew") == "anew"


def test_whoever_uses_a_growing_state_depends_on_all_that_it_has_looked_up():
    source, outer, inner = Watched({"a": 1}), SharedLookups(), SharedLookups()
    outer.during(lambda key: inner.during(source.get, key), "a")
    with recording() as lookups:
        outer.note()
    inner.during(lambda key: outer.during(source.get, key), "b")
    assert {question for number, question in with_shared(lookups) if number == id(source)} == {"a", "b"}
    assert not pickle.loads(pickle.dumps(outer)).lookups


@pytest.mark.parametrize(
    ("read", "noticed"),
    [
        (bool, [None]),
        (lambda columns: column_finder(columns)("a"), [("B",), ("a", "B"), None]),
        (lambda columns: column_finder(columns)("C"), [("A", "B", "C"), None]),
        *((read, [("A", "B", "C"), ("B", "A"), ("B",), ("a", "B"), None]) for read in (list, len)),
        (lambda columns: columns[0] and columns == ("A", "B"), [("A", "B", "C"), ("B", "A"), ("B",), ("a", "B"), None]),
    ],
)
def test_a_change_of_columns_is_noticed_where_it_changes_what_was_read(read, noticed):
    table = Table("db", "S", "T")
    before = ColumnLists(lambda _: ("A", "B"))
    with recording() as lookups:
        read(before.get(table))
    [question] = before.condensed(question for _, question in lookups)
    changes = [("A", "B", "C"), ("B", "A"), ("B",), ("a", "B"), None]
    after = {columns: ColumnLists({table: columns}.get).answer(question) for columns in changes}
    assert [columns for columns in changes if after[columns] != before.answer(question)] == noticed


def loader_with(source, **parts):
    return SimpleNamespace(source=source, **parts)


def test_a_loaders_digest_covers_all_but_what_its_sources_hold():
    digest = Fingerprints(loader_with(Watched({"a": 1}), setting=1)).loader
    assert Fingerprints(loader_with(Watched({"a": 2}), setting=1)).loader == digest
    assert Fingerprints(loader_with(Watched({"a": 1}), setting=2)).loader != digest


def test_a_digest_depends_neither_on_the_order_of_a_set_nor_on_sharing():
    of, shared = Fingerprints(None).of, ["x"]
    assert list({0, 8}) != list({8, 0})
    assert of({0, 8}) == of({8, 0}) != of({0, 9})
    assert of([shared, shared]) == of([["x"], ["x"]])


def test_an_object_in_an_answer_counts_by_its_content_each_time():
    of, thing = Fingerprints(None).of, SimpleNamespace(size=1)
    first = of(thing)
    assert of(thing) == first
    thing.size = 2
    assert of(thing) != first


def test_a_loader_may_refer_to_itself():
    loader = loader_with(Watched())
    loader.me = loader
    assert Fingerprints(loader).loader != Fingerprints(loader_with(Watched(), me=None)).loader


def test_only_the_loaders_own_sources_are_asked_again(monkeypatch):
    monkeypatch.setattr(fingerprints, "_ANSWERS_KEPT", 2)
    own = Watched({"a": 1})
    digests = Fingerprints(loader_with(own))
    with recording() as lookups:
        own.get("a")
        Watched().get("b")
    [(number, key)] = digests.questions(lookups)
    before = digests.of_answers([(number, key)])
    own["a"] = 2
    assert (key, digests.of_answers([(number, key)])) == ("a", before)
    digests.of_answers([(number, "x"), (number, "y")])
    assert digests.of_answers([(number, key)]) != before


def test_any_change_to_the_code_changes_its_version(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints.odigraph_loaders, "__path__", [str(tmp_path)])
    versions = set()
    for text in ("a = 1", "a = 2", "a = 1"):
        (tmp_path / "module.py").write_text(text)
        versions.add(fingerprints.code_version.__wrapped__())
    assert len(versions) == 2


class Counting:
    loads = 0

    def __init__(self, name):
        self.names = Watched({"source": name})

    def __call__(self, _head):
        Counting.loads += 1
        fragment, source, target = Fragment(), Table("db", "S", self.names["source"]), Table("db", "S", "T")
        fragment.add(ProcedureNode("procedure:P", "P"))
        step = fragment.add_step(StepNode("step:procedure:P|1", "Load", type="task", order=0))
        flow = TracedFlow(ValueOrigin(source, "A"), target, "B", 2, "upper(A)")
        trace = Trace([flow], [Access(target, Operation.INSERT)], [Gap(Reason.UNSUPPORTED, "Odd")])
        fragment.add_trace(step, trace)
        fragment.count([trace])
        fragment.logical_schemas["DW"] = True
        return pack(fragment)


def test_a_fragment_comes_back_whole_until_something_that_it_rests_on_changes(tmp_path):
    def load(name, digest):
        before, repository = Counting.loads, SimpleNamespace(digest=lambda head: digest)
        piece = CachingLoader(Counting(name), repository, PieceCache(tmp_path))(Head("procedure:P", "", "P", {}, ""))
        return (piece.summary(), piece.body.nodes(), piece.body.edges(), piece.body.flows()), Counting.loads > before

    first, _ = load("A", "1")
    assert load("A", "1") == (first, False)
    assert [load(*inputs)[1] for inputs in (("B", "1"), ("B", "1"), ("B", "2"))] == [True, False, True]
    assert (tmp_path / "traced").stat().st_mode & 0o077 == 0 or sys.platform == "win32"
