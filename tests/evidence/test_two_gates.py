"""Two conversations in one checkout take turns at a suite, and share a result on the same tree."""

import copy
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.client import bash, claude, drive
from support.harness import BIN, TAG
from support.suites import LOSE, suite

# Each run notes its start and its end, and goes on only once the test lets it.
HELD = """\
import contextlib, os, time
with contextlib.suppress(OSError):
    open({home!r} + '/runs', 'a').write('(')
    open({home!r} + '/holder', 'w').write(str(os.getsid(0)))
    while not os.path.exists({home!r} + '/go'):
        time.sleep(0.02)
    open({home!r} + '/runs', 'a').write(')')
"""
SECOND_TRIES = "()()"  # Each gate runs the failing test once more.
BREAK = "echo 'def value(): return 22' > lib.py"


@pytest.fixture
def pair(project):
    suite(project).write("conftest.py", HELD.format(home=str(project.home)))
    project.commit()
    other = copy.copy(project)
    other.session = "session-2"
    other.env = project.env | {"CLAUDE_CODE_SESSION_ID": "another", "TMUX_PANE": "%2"}
    yield project, other
    go(project)


def go(project):
    (project.home / "go").touch()


def runs(project):
    file = project.home / "runs"
    return file.read_text() if file.exists() else ""


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def locks(project):
    return list(project.state.glob("lists/*.lock"))


def is_awaited(project):
    return any(lock.read_bytes().endswith(b"w") for lock in locks(project))


def overlap(project, first, second, between=lambda: None, while_waiting=lambda: None):
    """The second gate comes while the first one's suite runs."""
    with ThreadPoolExecutor() as pool:
        try:
            replies = [pool.submit(first)]
            until(lambda: runs(project).endswith("("))
            between()
            replies.append(pool.submit(second))
            until(lambda: is_awaited(project))
            while_waiting()
        finally:
            go(project)
        return [reply.result() for reply in replies]


@pytest.mark.parametrize(("work", "blocked"), [("true", False), (BREAK, True)])
def test_one_run_serves_both(pair, work, blocked):
    one, two = pair
    one.prompt()
    two.prompt()
    one.sh(work)
    replies = overlap(one, one.stop, two.complete)
    assert runs(one) == "()" + SECOND_TRIES * blocked
    assert [reply.blocked for reply in replies] == [blocked, blocked]
    assert ("assert 22 == 1" in replies[1].reason) == blocked
    reused = [receipt["artifacts"][0].get("reused", False) for receipt in one.receipts("outcome")]
    assert sorted(reused) == [False, True]
    assert not locks(one)


def test_each_judges_the_shared_run_by_its_own_start(pair):
    one, two = pair
    two.prompt()
    two.sh(LOSE)
    one.prompt()
    first, second = overlap(one, one.complete, two.complete)
    assert runs(one) == "()"
    assert not first.blocked
    assert "test_value is gone" in second.reason


@pytest.mark.parametrize("work", [BREAK, "touch poison.txt"])
def test_work_done_while_the_first_run_was_under_way_is_tested(pair, work):
    one, two = pair
    early = "import os\nassert not os.path.exists('poison.txt')\nimport lib\n"
    one.write("conftest.py", early + HELD.format(home=str(one.home)))
    one.prompt()
    two.prompt()
    _, second = overlap(one, one.complete, two.complete, between=lambda: two.sh(work))
    assert "validator_failed" in second.reason
    assert "((" not in runs(one)


def test_another_environment_takes_its_turn_and_runs_the_suite_itself(pair):
    one, two = pair
    two.env["FEATURE"] = "on"
    one.prompt()
    two.prompt()
    assert not any(reply.blocked for reply in overlap(one, one.complete, two.complete))
    assert runs(one) == "()()"


@pytest.mark.parametrize(
    "spec", ["{command: python conftest.py}", "{tests: pytest -q, env: {OF: '${run_id}'}}"]
)
def test_a_command_or_a_suite_that_is_told_its_run_is_not_shared(pair, spec):
    one, two = pair
    one.artifact(spec)
    one.prompt()
    two.prompt()
    assert not any(reply.blocked for reply in overlap(one, one.complete, two.complete))
    assert runs(one) == "()()"


def test_time_that_runs_out_in_the_queue_is_no_hang_and_is_not_held_against_the_tree(pair):
    one, two = pair
    one.contract("timeout: 6\nartifacts:\n  it: {tests: pytest -q}\n", "hasty")
    go(one)
    one.prompt()
    assert one.verdict() == "verified"
    (one.home / "go").unlink()
    one.prompt()
    two.prompt("[contract:hasty]")
    two.sh("echo '# note' >> lib.py")
    _, second = overlap(
        one,
        one.stop,
        lambda: two.complete("[contract:hasty]"),
        while_waiting=lambda: until(lambda: "unverified" in one.states()),
    )
    assert "another gate" in second.reason
    assert "hang" not in second.reason
    assert not two.complete("[contract:hasty]").blocked


def test_a_killed_holder_frees_the_suite(pair):
    one, two = pair
    one.prompt()
    two.prompt()

    def kill_the_holder():
        until(lambda: (one.home / "holder").read_text())
        os.kill(int((one.home / "holder").read_text()), signal.SIGKILL)

    first, second = overlap(one, one.complete, two.complete, while_waiting=kill_the_holder)
    assert "unverified" in first.reason
    assert not second.blocked
    assert not locks(one)


@pytest.mark.parametrize("launcher", ["", "env -u OUTCOME_GATE_CHECK"])
def test_a_gate_that_the_suite_starts_does_not_wait_for_it(project, launcher):
    inner = f'[ -n "$INNER" ] || INNER=1 {launcher} {BIN}/outcome-gate check report'
    project.write("check.sh", inner)
    project.artifact("{command: sh check.sh}", "timeout: 30")
    project.prompt()
    assert project.verdict() == "verified"


def test_no_secret_of_a_shared_run_is_stored(pair):
    one, two = pair
    secret = "hunter2-Zq81xWv0"
    one.write("tests/test_b.py", "import os\ndef test_b(): assert not os.environ['MY_TOKEN']")
    for project in pair:
        project.env["MY_TOKEN"] = secret
        project.prompt()
    _, second = overlap(one, one.complete, two.complete)
    assert runs(one) == "()" + SECOND_TRIES
    assert "***" in second.reason
    stored = [file for file in one.state.rglob("*") if file.is_file()]
    assert not any(secret.encode() in file.read_bytes() for file in stored)


@pytest.mark.slow
def test_two_real_clients_share_one_run(pair):
    one, _ = pair

    def client():
        return drive(one, claude(TAG), [bash("true")])

    overlap(one, client, client)
    assert one.states() == ["verified", "verified"]
    assert runs(one) == "()"
