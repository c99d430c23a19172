"""`start`, `verify` and `run`."""

import os
import pty
import signal
import subprocess

import pytest
from support.harness import BIN, GOOD

WRITE = f"mkdir -p out; echo '{GOOD}' > out/report.json"


@pytest.mark.quick
def test_start_then_verify(report):
    report.write("out/report.json", '{"kind": "monthly", "rows": [0]}')
    run_id = report.cli("start", "report").stdout.strip()
    first = report.cli("verify", run_id)
    assert (first.returncode, "report is stale" in first.stdout) == (1, True)
    report.sh(WRITE)
    report.log.rename(report.home / "log")
    report.log.mkdir()
    assert report.cli("verify", run_id).returncode == 3  # No receipt, so no success.
    report.log.rmdir()
    (report.home / "log").rename(report.log)
    assert report.cli("verify", run_id, cwd=report.home).returncode == 0
    assert report.states() == ["stale", "verified"]
    assert report.cli("status").stdout == "No open runs.\n"


@pytest.mark.parametrize(
    "words",
    [
        ["start", "absent"],
        ["start", "report", "--param", "a=1"],
        ["verify", "0"],
        ["run", "report"],
    ],
)
def test_a_usage_error_starts_nothing(report, words):
    assert report.cli(*words).returncode == 2
    assert report.receipts() == []


@pytest.mark.parametrize(
    ("script", "status", "state"),
    [
        (WRITE, 0, "verified"),
        ("true", 1, "missing"),
        (f"{WRITE}; exit 5", 3, "uncertain"),
        (f"{WRITE}; kill -9 $$", 137, "unverified"),
        (f"{WRITE}; echo '{{}}' > validators/rows.json", 3, "uncertain"),
    ],
)
def test_run_takes_its_status_from_the_outcome(report, script, status, state):
    assert report.cli("run", "report", "--", "sh", "-c", script).returncode == status
    assert report.states() == [state]
    assert report.cli("verify", report.last["run_id"]).returncode in (
        (0,) if status == 0 else (1, 3)
    )


def test_a_command_that_cannot_start_is_no_success(project):
    project.artifact("{command: true}")
    assert project.cli("run", "report", "--", "no-such-program").returncode == 3


def test_the_commands_streams_arguments_and_params_pass_through(project):
    project.artifact("{command: true}", "params: [day]")
    script = 'cat; echo "$day" "$@"'
    done = project.cli(
        "run", "report", "--param", "day=2", "--", "sh", "-c", script, "sh", "--", "-x", input="in "
    )
    assert done.stdout == "in 2 -- -x\n"
    assert (
        project.person("run", "report", "--param", "day=2", "--", "test", "-t", "0").returncode == 0
    )


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_ended_is_never_verified(report, number):
    inner = f"echo '{report.payload('Stop')}' | outcome-gate hook >&2"
    script = (
        f"trap 'echo told; exit 0' TERM INT; {WRITE}; {inner}; "
        "echo ready; for _ in $(seq 20); do sleep 0.1; done"
    )
    command = [BIN / "outcome-gate", "run", "report", "--", "sh", "-c", script]

    def default_signals():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, cwd=report.root, env=report.env, stdout=subprocess.PIPE, preexec_fn=default_signals
    ) as run:
        assert run.stdout.readline() == b"ready\n"
        run.send_signal(number)
        assert run.stdout.read() == (b"" if number == signal.SIGKILL else b"told\n")
    assert run.returncode != 0
    assert report.states()[0] == "verified"
    assert (report.json("report")["verified"], report.json("report")["expected"]) == (0, 1)


def test_ctrl_c_reaches_the_command_once(report):
    leader, follower = pty.openpty()
    script = f"trap 'echo x >> got' INT; {WRITE}; echo ready; sleep 5; sleep 0.3"
    command = [
        "setsid",
        "--ctty",
        "env",
        "--default-signal=INT",
        BIN / "outcome-gate",
        "run",
        "report",
        "--",
        "bash",
        "-c",
        script,
    ]
    with subprocess.Popen(
        command, cwd=report.root, env=report.env, stdin=follower, stdout=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        os.write(leader, b"\x03")
    assert (run.returncode, report.sh("cat got")) == (0, "x")
