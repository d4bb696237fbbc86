"""Each case is some jobs and every effect of dropping S.GONE."""

import pytest

from tests.graphs import Sketch, effects, step

BAD = {"procedure:BAD": ["insert D.OUT < S.GONE"]}
GOOD = {"procedure:GOOD": ["insert D.OTHER < S.KEPT"]}
BAD_FAILS = {"BAD": "fails", "D.OUT": "stale"}
GOOD_BLOCKED = {"GOOD": "blocked", "D.OTHER": "stale"}
CLEAR = {"procedure:CLEAR": ["truncate D.OUT"]}
RUN_BAD, RUN_GOOD, RUN_CLEAR = "run procedure:BAD", "run procedure:GOOD", "run procedure:CLEAR"

CASES = {
    "a reader fails and all downstream is stale": (
        BAD | GOOD | {"mapping:NEXT": ["insert M.FAR < D.OUT"]},
        BAD_FAILS | {"M.FAR": "stale"},
    ),
    "a writer fails": ({"mapping:W": ["insert S.GONE < S.KEPT"]}, {"W": "fails"}),
    "a filter is a use": ({"mapping:F": ["insert D.A < S.KEPT where S.GONE(X)"]}, {"F": "fails", "D.A": "stale"}),
    "loads before the failure stand, and later ones are lost": (
        {"procedure:P": ["insert D.A < S.KEPT", "select S.GONE", "insert D.B < S.KEPT"]},
        {"P": "fails", "D.B": "stale"},
    ),
    "a failing block may undo its earlier statements": (
        {"procedure:P": ["insert D.A < S.KEPT; select S.GONE"]},
        {"P": "fails", "D.A": "stale"},
    ),
    "a package stops": (
        BAD | GOOD | {"package:K": [RUN_BAD, RUN_GOOD]},
        BAD_FAILS | GOOD_BLOCKED | {"K": "fails"},
    ),
    "earlier steps are not blocked": (BAD | GOOD | {"package:K": [RUN_GOOD, RUN_BAD]}, BAD_FAILS | {"K": "fails"}),
    "what a blocked job runs is blocked": (
        BAD | GOOD | {"package:K": [RUN_BAD, "run package:INNER"], "package:INNER": [RUN_GOOD]},
        BAD_FAILS | GOOD_BLOCKED | {"K": "fails", "INNER": "blocked"},
    ),
    "a KO path that carries on ends green": (
        BAD | GOOD | {"package:K": [step(RUN_BAD, on_ko="2"), RUN_GOOD], "load_plan:L": ["run package:K"]},
        BAD_FAILS | {"K": "silent"},
    ),
    "a KO path that only sends mail still blocks the rest": (
        BAD | GOOD | {"package:K": [step(RUN_BAD, on_ko="3"), step(RUN_GOOD, on_ok=None), ""]},
        BAD_FAILS | GOOD_BLOCKED | {"K": "silent"},
    ),
    "a KO path that raises fails the package": (
        BAD | {"package:K": [step(RUN_BAD, on_ok=None, on_ko="2"), step(raises=True)]},
        BAD_FAILS | {"K": "fails"},
    ),
    "a KO path that runs a procedure which raises fails the package": (
        BAD
        | {
            "procedure:RAISE": [step(raises=True)],
            "package:K": [step(RUN_BAD, on_ok=None, on_ko="2"), "", step("run procedure:RAISE", access={"path": "ko"})],
        },
        BAD_FAILS | {"K": "fails"},
    ),
    "it also fails where a normal run can reach the procedure which raises": (
        BAD
        | {
            "procedure:RAISE": [step(raises=True)],
            "package:K": [step(evaluates=True, on_ko="3"), step(RUN_BAD, on_ok=None, on_ko="3"), "run procedure:RAISE"],
        },
        BAD_FAILS | {"K": "fails"},
    ),
    "emptied two calls down, for a load two calls down": (
        BAD
        | CLEAR
        | {"package:A": [RUN_CLEAR], "package:B": [RUN_BAD], "load_plan:L": ["run package:A", "run package:B"]},
        {"BAD": "fails", "B": "fails", "L": "fails", "D.OUT": "emptied"},
    ),
    "a KO path that tries again never gets further": (
        BAD | GOOD | {"package:K": [step(RUN_BAD, on_ko="3"), step(RUN_GOOD, on_ok=None), step(on_ok="1")]},
        BAD_FAILS | GOOD_BLOCKED | {"K": "fails"},
    ),
    "a failure on an error path blocks nothing": (
        BAD | GOOD | {"package:K": [step(on_ok=None, on_ko="2"), RUN_BAD], "load_plan:L": ["run package:K", RUN_GOOD]},
        BAD_FAILS | {"K": "fails", "L": "fails"},
    ),
    "both sides of an evaluation run, and only what follows the failing side is blocked": (
        BAD
        | GOOD
        | CLEAR
        | {"package:K": [step(evaluates=True, on_ko="3"), step(RUN_CLEAR, on_ok="4"), RUN_BAD, RUN_GOOD]},
        BAD_FAILS | GOOD_BLOCKED | {"K": "fails"},
    ),
    "a loop does not block what has run": (
        BAD | GOOD | {"package:K": [RUN_GOOD, RUN_BAD, step(evaluates=True, on_ok="1")]},
        BAD_FAILS | {"K": "fails"},
    ),
    "a parallel step that restarts from its failed children lets the others finish": (
        BAD | GOOD | {"load_plan:L": [step("", RUN_BAD, RUN_GOOD, type="parallel", waits_for_all=True)]},
        BAD_FAILS | {"L": "fails"},
    ),
    "any other parallel step may stop them": (
        BAD | GOOD | {"load_plan:L": [step("", RUN_BAD, RUN_GOOD, type="parallel")]},
        BAD_FAILS | GOOD_BLOCKED | {"L": "fails"},
    ),
    "a parallel step blocks what follows it": (
        BAD | GOOD | {"load_plan:L": [step("", RUN_BAD, type="parallel"), RUN_GOOD]},
        BAD_FAILS | GOOD_BLOCKED | {"L": "fails"},
    ),
    "a parallel step may allow failures": (
        BAD | GOOD | {"load_plan:L": [step("", RUN_BAD, type="parallel", max_errors=1), RUN_GOOD]},
        BAD_FAILS | {"L": "silent"},
    ),
    "a case's branches do not block each other": (
        BAD | GOOD | {"load_plan:L": [step("", step("", RUN_BAD), step("", RUN_GOOD), type="case")]},
        BAD_FAILS | {"L": "fails"},
    ),
    "an exception step is not blocked": (
        BAD | GOOD | {"load_plan:L": [step(RUN_BAD, on_error="2"), step("", RUN_GOOD, type="exception")]},
        BAD_FAILS | {"L": "fails"},
    ),
    "an ignored exception still ends its serial step": (
        BAD | GOOD | {"load_plan:L": [step("", RUN_BAD, RUN_GOOD, ignores_errors=True), "insert D.Z < S.KEPT"]},
        BAD_FAILS | GOOD_BLOCKED | {"L": "silent"},
    ),
    "an ignored error does not reach the caller": (
        GOOD
        | {
            "procedure:P": [step("insert D.A < S.GONE", ignores_errors=True)],
            "package:K": ["run procedure:P", RUN_GOOD],
        },
        {"P": "silent", "D.A": "stale"},
    ),
    "a guarded read loses only its own statement": (
        {"routine:R": [step("insert D.A < S.GONE; insert D.B < S.KEPT", access={"guarded": True})]},
        {"R": "silent", "D.A": "stale"},
    ),
    "ignoring one error does not save a job from the next": (
        {"procedure:P": [step("truncate S.GONE", ignores_errors=True), "insert S.GONE < S.KEPT"]},
        {"P": "fails"},
    ),
    "an asynchronous call does not fail its caller": (
        BAD | GOOD | {"package:K": [step(RUN_BAD, access={"asynchronous": True}), RUN_GOOD]},
        BAD_FAILS | {"K": "silent"},
    ),
    "a job that creates the table again works on, and readers are judged without it": (
        BAD
        | {
            "procedure:P": [
                step("drop S.GONE", ignores_errors=True),
                "create S.GONE",
                "insert S.GONE < S.KEPT",
                "insert D.Z < S.KEPT",
            ]
        },
        BAD_FAILS | {"P": "silent"},
    ),
    "an unguarded drop fails before the create": ({"procedure:P": ["drop S.GONE", "create S.GONE"]}, {"P": "fails"}),
    "a table renamed into place is created again": ({"procedure:P": ["rename S.GONE < S.NEW"]}, {"P": "silent"}),
    "truncated before the failure": (
        {"procedure:P": ["truncate D.A", "insert D.A < S.GONE"], "mapping:NEXT": ["insert D.B < D.A"]},
        {"P": "fails", "D.A": "emptied", "D.B": "stale"},
    ),
    "truncated after the failure": (
        {"procedure:P": ["select S.GONE", "truncate D.A", "insert D.A < S.KEPT"]},
        {"P": "fails", "D.A": "stale"},
    ),
    "loaded again before the failure": (
        {"procedure:P": ["truncate D.A", "insert D.A < S.KEPT", "select S.GONE"]},
        {"P": "fails"},
    ),
    "a bare create does not load": (
        {"procedure:P": ["drop D.A", "create D.A", "insert D.A < S.GONE"]},
        {"P": "fails", "D.A": "emptied"},
    ),
    "cleaning up is not a loss": (
        {"procedure:P": ["drop D.OLD", "insert D.TMP < S.KEPT", "truncate D.TMP", "select S.GONE"]},
        {"P": "fails"},
    ),
    "emptied by a job that ends green": (
        {"procedure:P": ["truncate D.A", step("insert D.A < S.GONE", ignores_errors=True)]},
        {"P": "silent", "D.A": "emptied"},
    ),
    "emptied by another job of the package": (
        BAD | CLEAR | {"package:K": [RUN_CLEAR, RUN_BAD]},
        {"BAD": "fails", "K": "fails", "D.OUT": "emptied"},
    ),
    "emptied for a load that is blocked": (
        BAD | GOOD | {"package:K": ["truncate D.OTHER", RUN_BAD, RUN_GOOD]},
        BAD_FAILS | {"K": "fails", "GOOD": "blocked", "D.OTHER": "emptied"},
    ),
    "emptied for a silent job, two calls down": (
        CLEAR
        | {
            "procedure:P": [step("insert D.OUT < S.GONE", ignores_errors=True)],
            "package:K": ["run procedure:P"],
            "load_plan:L": [RUN_CLEAR, "run package:K"],
        },
        {"P": "silent", "D.OUT": "emptied"},
    ),
    "loaded again by a called job": (
        BAD | GOOD | {"package:K": ["truncate D.OTHER", RUN_GOOD, RUN_BAD]},
        BAD_FAILS | {"K": "fails"},
    ),
    "loaded again on the KO path": (
        BAD | CLEAR | {"package:K": [RUN_CLEAR, step(RUN_BAD, on_ok=None, on_ko="3"), "insert D.OUT < S.KEPT"]},
        BAD_FAILS | {"K": "silent"},
    ),
    "another branch's load does not refill": (
        {"load_plan:L": ["truncate D.A", step("", "insert D.A < S.KEPT", "insert D.A < S.GONE", type="case")]},
        {"L": "fails", "D.A": "emptied"},
    ),
    "a disabled step is dormant": (
        {"procedure:P": [step("", "insert D.A < S.GONE", disabled=True)], "package:K": ["run procedure:P"]},
        {"P": "dormant"},
    ),
    "a disabled call carries nothing": (BAD | {"load_plan:L": [step(RUN_BAD, disabled=True)]}, BAD_FAILS),
    "staleness does not pass through an unreachable step": (
        BAD | {"package:K": [step("insert D.Z < D.OUT", unreachable=True)]},
        BAD_FAILS,
    ),
    "a reusable mapping fails its users": (
        {"reusable_mapping:R": ["select S.GONE"], "mapping:M": ["truncate D.A; use reusable_mapping:R; insert D.A"]},
        {"R": "fails", "M": "fails", "D.A": "emptied"},
    ),
    "a trigger fails the jobs that fire it": (
        {"routine:T": ["insert S.GONE"], "mapping:M": ["insert D.A < S.KEPT; run routine:T"]},
        {"T": "fails", "M": "fails", "D.A": "stale"},
    ),
    "a variable's refresh fails, and its users are stale": (
        {
            "variable:V": ["select S.GONE"],
            "package:K": ["run variable:V"],
            "procedure:P": ["insert D.A < S.KEPT", "use variable:V; insert D.B < S.KEPT"],
        },
        {"V": "fails", "K": "fails", "P": "stale", "D.B": "stale"},
    ),
    "a variable on stale data is stale": (
        BAD | {"variable:V": ["select D.OUT"], "mapping:M": ["use variable:V; insert D.B < S.KEPT"]},
        BAD_FAILS | {"V": "stale", "M": "stale", "D.B": "stale"},
    ),
    "jobs that call each other": (
        {
            "routine:A": ["run routine:B", "select S.GONE"],
            "routine:B": ["run routine:A"],
            "package:K": ["run routine:B"],
        },
        {"A": "fails", "B": "fails", "K": "fails"},
    ),
    "a routine that calls itself loses what follows the call": (
        {"routine:A": ["run routine:A", "insert D.A < S.KEPT", "select S.GONE"]},
        {"A": "fails", "D.A": "stale"},
    ),
    "tables that feed each other": (
        BAD | {"mapping:M": ["insert D.B < D.OUT", "insert D.OUT < D.B"]},
        BAD_FAILS | {"D.B": "stale"},
    ),
}


@pytest.mark.parametrize(("jobs", "expected"), CASES.values(), ids=CASES)
def test_effects(tmp_path, jobs, expected):
    sketch = Sketch()
    for job, steps in jobs.items():
        sketch.job(job, *steps)
    answer = sketch.open(tmp_path).impact("S.GONE")
    assert effects(answer) == expected
    for item in answer.affected:
        assert [link.source.id for link in item.via] == [
            answer.subjects[0].id,
            *(link.target.id for link in item.via[:-1]),
        ]
        assert item.via[-1].target.id == item.id
        assert 1 <= item.distance <= len(item.via)
