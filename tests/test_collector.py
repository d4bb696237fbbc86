"""A harvest leaves the garbage collector as the calling program had it."""

import gc

import pytest

from odigraph.collector import collecting_rarely, making_long_lived


@pytest.mark.parametrize("host_freezes", [False, True])
def test_what_was_frozen_before_stays_frozen_and_nothing_else_does(host_freezes):
    own, usual = [[]], gc.get_threshold()
    if host_freezes:
        gc.freeze()
    try:
        with collecting_rarely(), making_long_lived():
            made = [[]]
        searched = set(map(id, gc.get_objects()))
        assert (id(own) in searched, id(made) in searched, gc.get_threshold()) == (not host_freezes, True, usual)
    finally:
        gc.unfreeze()
