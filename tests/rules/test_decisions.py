"""The classifier and the policy, case by case."""

import itertools

import pytest

from outcome_gate.rules import classify, freshness, policy
from outcome_gate.rules.facts import Evidence, Fact, Finding
from outcome_gate.rules.policy import Checkpoint, Step, Verdict
from outcome_gate.rules.run import Status, Tally, next_status
from outcome_gate.rules.states import ORDER, REPAIRABLE, Reason, State
from outcome_gate.rules.turn import Stamp

START = 1_000_000
OPEN = (State.UNVERIFIED, State.UNCERTAIN, State.WAITING)


def tally(failures=0, blocks=0):
    return Tally(failures=failures, blocks=blocks)


def stamp(offset, sha256="new", size=1):
    return Stamp(mtime_ns=round((START + offset) * 10**9), sha256=sha256, size=size)


def stop(state, used=None, attempts=2, **flags):
    found = policy.at_stop(
        State(state),
        used or tally(),
        attempts,
        **{"gave_up": False, "waits": False, "lenient": False, **flags},
    )
    return found.state, found.step, found.block


@pytest.mark.parametrize("state", ORDER)
def test_only_verified_completes_a_task_or_ends_a_check(state):
    for failures, blocks, attempts in itertools.product(range(3), repeat=3):
        spent, used = state in REPAIRABLE and failures >= attempts, tally(failures, blocks)
        for verdict in (
            policy.at_task(state, used, attempts),
            policy.at_end(state, used, attempts),
        ):
            assert (verdict.state, verdict.block) == (
                "needs_human" if spent else state,
                state != "verified",
            )
        assert policy.at_task(state, used, attempts).halt == (
            spent or (state in OPEN and blocks > 0)
        )
        last = policy.at_end(state, used, None)
        assert (last.state, last.block) == (state, state != "verified")


@pytest.mark.parametrize("state", REPAIRABLE)
def test_stop_asks_for_each_repair_and_then_lets_go(state):
    assert [stop(state, tally(n, 5)) for n in range(3)] == [(state, "repair_stop", True)] * 2 + [
        ("needs_human", "give_up", False)
    ]
    assert stop(state, gave_up=True, waits=True) == ("needs_human", "give_up", False)
    assert stop(state, lenient=True) == (state, "repair_chance", True)
    for used in (tally(1, 0), tally(0, 1), tally(1, 1)):
        assert stop(state, used, lenient=True) == (state, "none", False)


@pytest.mark.parametrize("state", OPEN[:2])
def test_stop_blocks_a_doubt_once(state):
    assert [stop(state, tally(5, n), gave_up=True) for n in range(2)] == [
        (state, state, True),
        (state, state, False),
    ]
    assert stop(state, lenient=True) == (state, state, True)


def test_each_state_has_its_next_step():
    def steps(decide, attempts):
        return [decide(state, tally(), attempts).step for state in ORDER[4:]]

    assert steps(policy.at_task, 1) == ["repair_task", *OPEN, "none"]
    assert steps(policy.at_end, 1) == ["repair", *OPEN, "none"]
    assert [
        steps(policy.at_task, 0)[0],
        steps(policy.at_end, 0)[0],
        steps(policy.at_end, None)[0],
    ] == [
        "give_up",
        "give_up",
        "none",
    ]
    assert Fact.of("", True, Reason.NOT_FOUND, "", "").state == "verified"


def test_a_wait_ends_the_turn_and_is_never_verified():
    assert {stop(state, waits=True) for state in ORDER} | {stop("waiting")} == {
        ("waiting", "waiting", False)
    }
    assert stop("verified", gave_up=True) == ("verified", "none", False)


def test_each_failure_is_counted_once():
    assert [tally(1, 1).after(state) for state in ORDER] == [tally(2, 1)] * 5 + [
        tally(1, 2)
    ] * 3 + [tally(1, 1)]


@pytest.mark.parametrize(
    ("before", "gate", "verdict", "after"),
    [
        ("active", "task", ("verified", "none", False), "active"),
        ("closed", "task", ("verified", "none", False), "closed"),
        ("active", "stop", ("verified", "none", False), "closed"),
        ("closed", "task", ("missing", "repair_task", True), "active"),
        ("active", "stop", ("missing", "repair_stop", True), "active"),
        ("active", "stop", ("waiting", "waiting", False), "active"),
        ("active", "stop", ("needs_human", "give_up", False), "dormant"),
        ("active", "final", ("missing", "repair", True), "active"),
        ("active", "final", ("missing", "none", True), "dormant"),
    ],
)
def test_a_runs_status(before, gate, verdict, after):
    state, step, block = verdict
    decided = Verdict(state=State(state), step=Step(step), block=block)
    happened = policy.what_happened(Checkpoint(gate), decided)
    assert next_status(Status(before), happened) == after


@pytest.mark.parametrize(
    ("rule", "now", "before", "reason"),
    [
        ("changed", stamp(1), None, None),
        ("changed", stamp(1), stamp(-9, "old"), None),
        ("changed", stamp(1), stamp(1, "old"), None),
        ("changed", stamp(1), stamp(1), "unchanged_since_start"),
        ("written", stamp(1), stamp(1, None), "unchanged_since_start"),
        ("changed", stamp(1), stamp(-9), "same_bytes"),
        ("changed", stamp(1), stamp(-9, None), "same_bytes"),
        ("changed", stamp(1), stamp(-9, None, size=2), None),
        ("written", stamp(1), stamp(-9), None),
        ("changed", stamp(-0.0151), None, None),
        ("changed", stamp(-0.0251), None, "predates_run"),
        ("changed", stamp(-2), None, None),
        ("written", stamp(-3), stamp(-9), "predates_run"),
        ("changed", stamp(70), None, None),
        ("changed", stamp(70.5), None, "dated_in_future"),
    ],
)
def test_freshness(rule, now, before, reason):
    assert freshness.freshness(rule, now, before, START, START + 10, late=False).reason == reason


def test_freshness_with_no_start_or_a_clock_that_stepped_back():
    assert (
        freshness.freshness("changed", stamp(-9), stamp(-9), START, START, late=True).reason
        == "no_recorded_start"
    )
    assert (
        freshness.freshness("changed", stamp(-9), None, START, START - 1, late=False).reason
        == "clock_stepped_back"
    )
    assert (
        freshness.freshness("changed", stamp(-9), None, START, START, late=False).reason
        == "predates_run"
    )


def test_age():
    reasons = [
        freshness.age(START - seconds, 10, START).reason for seconds in (10, 10.5, -60, -60.5)
    ]
    assert reasons == [None, "too_old", None, "dated_in_future"]


def test_every_exit_status():
    special = {0: None, 75: "check_pending", 126: "cannot_start", 127: "cannot_start"}
    special |= dict.fromkeys([*range(-64, 0), *range(129, 160)], "killed")
    for status in range(-64, 256):
        assert classify.exit_status("", status, "").reason == special.get(status, "nonzero_exit")


def test_an_approval_covers_one_reason_and_one_content():
    def doubts(sha256):
        yield freshness.restored(sha256)
        yield freshness.freshness(
            "changed", stamp(1, sha256), stamp(-9, sha256), START, START + 9, late=False
        )
        yield freshness.freshness("changed", stamp(99, sha256), None, START, START + 9, late=False)

    facts = [*doubts("a"), *doubts("b"), Fact("", Reason.NOT_FOUND, "", "")]
    for approved in facts[:-1]:
        states = [fact.after_approvals([approved.token]).state for fact in facts]
        assert states == ["verified" if fact is approved else fact.state for fact in facts]
        assert states.count("verified") == 1


def test_a_run_takes_its_highest_state_and_a_changed_pin_comes_first():
    def state(doubts, *states):
        facts = [Fact("", Reason(reason), "", "") for reason in doubts]
        findings = [Finding(state=State(state), facts=[]) for state in states]
        evidence = Evidence(run_facts=facts, findings=findings)
        return evidence.state, evidence.reason

    for higher, lower in itertools.combinations(ORDER, 2):
        assert state([], lower, higher) == (higher, None)
    assert state([]) == state(["approved"]) == ("unverified", None)
    assert state(["work_failed"], "verified") == ("uncertain", "work_failed")
    assert state(["work_failed"], "missing")[0] == "missing"
    assert state(["pin_changed"], "missing") == ("uncertain", "pin_changed")


@pytest.mark.parametrize(
    ("pointer", "typed", "holds"),
    [
        ("/a~1b/~01/1", "2", True),
        ("/a~1b/~01/1", "1", False),
        ("/a~1b/~01/2", "2", False),
        ("/a~1b/~01/-1", "2", False),
        ("/a~1b/~01", ["1", "2"], True),
        ("/a~1b/~01", ["1"], False),
        ("/a~1b/~01", ["1", "3"], False),
        ("/a~1b/~01", "[1, 2]", False),
        ("/a~1b", {"~1": ["1", "2"]}, True),
        ("/a~1b", {"~1": ["1", "3"]}, False),
        ("/a~1b", {}, False),
        ("/absent", None, False),
        ("/absent/text", "x", False),
        ("/null", None, True),
        ("/null", "x", False),
        ("/text", None, False),
        ("/text", ["x"], False),
        ("/text", "X", False),
        ("/text/0", "x", False),
        ("/yes", "True", True),
        ("/yes", "false", False),
        ("/yes", "1", False),
        ("/a~1b/~01/0", "true", False),
        ("/a~1b/~01/0", "one", False),
    ],
)
def test_identity(pointer, typed, holds):
    document = {"a/b": {"~1": [1, 2]}, "null": None, "text": "x", "yes": True}
    assert classify.identity(pointer, typed, document).reason == (
        None if holds else "identity_mismatch"
    )


def test_text():
    reasons = [
        classify.occurs("", needle, "é\nb", "text_absent").reason
        for needle in ("e\u0301\r\nb", "B", "ü")
    ]
    assert reasons == [None, "text_absent", "text_absent"]
