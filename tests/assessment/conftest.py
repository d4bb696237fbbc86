from dataclasses import replace

import pytest

import odigraph
from odigraph.assessment.settings import Settings
from odigraph.stores import open_store
from odigraph_loaders.sql.portability import translate


@pytest.fixture
def assessed(tmp_path):
    """`assessed(sketch, target, logs=…, **settings)` gives the assessment of a sketched graph."""

    def run(sketch, target=None, logs=None, translate=translate, **settings):
        graph = sketch.graph()
        open_store(str(tmp_path / "sketch.db")).replace(graph._replace(info=replace(graph.info, logs=logs)))
        with odigraph.open(tmp_path / "sketch.db") as opened:
            return opened.assess(target, Settings(**settings), translate=translate)

    return run


@pytest.fixture
def assessed_estate(harvested):
    def run(estate, *paths, without=(), **settings):
        with odigraph.open(harvested(estate, *paths, without=without).location) as opened:
            return opened.assess(settings=Settings(**settings), translate=translate)

    return run
