"""Runs share the traces of their statements, as long as nothing that bears on a statement tells them apart."""

import pickle
from itertools import product

from odigraph_loaders.sql import Tracer
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.task import Command, TaskSettings

EARLIER = [
    "commit",
    "update dw.sales set name = 'x'",
    "insert into stg.one (code) values (1)",
    "select t.code from stg.two t",
    "create table stg.one as select id code from stg.north",
    "create synonym stg.two for stg.south",
    "alter session set current_schema = stg",
    "create function tidy(n number) return number is begin return 0; end;",
]
LATER = [
    "insert into dw.sales (id) select code from stg.one, stg.two",
    "insert into dw.sales (id) select tidy(id) from north",
]


def traced(tracer, *statements):
    run = Run()
    return [tracer.trace(Command(text, "ORACLE", "DW"), None, TaskSettings("DW"), run).target for text in statements]


def test_a_shared_trace_is_the_one_that_the_run_would_make_alone(tracer):
    unused = pickle.dumps(tracer)
    results = set()
    for earlier in product(EARLIER, repeat=2):
        alone = traced(pickle.loads(unused), *earlier, *LATER)
        assert traced(tracer, *earlier, *LATER) == alone, earlier
        results.add(repr([(trace.flows, trace.gaps) for trace in alone[2:]]))
    assert len(results) > 5


def test_a_version_that_differs_in_one_statement_costs_only_that_one(tracer, monkeypatch):
    tracer, texts, usual = pickle.loads(pickle.dumps(tracer)), [], Tracer.trace
    first, last = "create table stg.kept as select id from stg.north", "delete from stg.kept"
    traced(tracer, "truncate table dw.sales", "update dw.sales set id = 1", first, last)
    monkeypatch.setattr(Tracer, "trace", lambda self, text, *more: texts.append(text) or usual(self, text, *more))
    traced(tracer, "truncate table dw.sales", "update dw.sales set id = 2", first, last)
    assert texts == ["update dw.sales set id = 2"]
