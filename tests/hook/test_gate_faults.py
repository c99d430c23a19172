"""When the gate is in trouble, the task stays open, a prompt goes through and the turn can end."""

import json
import os
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.harness import GOOD, NO_ROWS, OTHER_GOOD, TAG, answer, killed_at, with_preamble
from support.processes import UNPRIVILEGED

EVENTS = ("UserPromptSubmit", "TaskCompleted", "Stop")


def assert_fails_safely(project, cause):
    assert cause in project.complete().reason
    assert [project.stop(again=again).blocked for again in (False, True)] == [True, False]
    assert project.prompt("[contract:report] again").notice


def assert_recovers(project):
    project.prompt()
    project.write("out/report.json", OTHER_GOOD)
    assert not project.complete(task="9").blocked


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("", "is empty"),
        ('{"session_id": "a", "hook_ev', "is not JSON"),
        ("[]", "no JSON object"),
        ("null", "no JSON object"),
        ("[" * 100_000, "is not JSON"),
        ('{"a": "' + "x" * 33 * 2**20 + '"}', "over 32 MiB"),
        ('{"session_id": 7}', "session_id must be"),
        ('{"session_id": "a", "cwd": []}', "cwd must be"),
        ('{"session_id": "a", "hook_event_name": "Other"}', "hook_event_name must be"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_payload(report, raw, cause):
    assert cause in report.send("TaskCompleted", raw=raw).reason
    assert cause in report.send("UserPromptSubmit", raw=raw).notice
    assert [report.send("Stop", raw=raw).blocked for _ in range(2)] == [True, False]
    assert_recovers(report)


@pytest.mark.parametrize(
    "fields", [{"task_id": None}, {"task_subject": None}, {"task_subject": [TAG]}, {"task_id": {}}]
)
def test_a_wrongly_typed_task_stays_open(report, fields):
    assert report.send("TaskCompleted", **{"task_id": "1", "task_subject": "x", **fields}).blocked
    assert report.last["reason"] == "gate_fault"


@pytest.mark.parametrize("words", [[], ["--host", "nobody"], ["--evnt", "Stop"], ["--timeout"]])
def test_a_hook_that_cannot_tell_its_event_blocks(report, words):
    assert answer(report.cli("hook", *words, input="{}")).blocked


def test_an_event_from_cursor_is_not_blocked_for_ever(report):
    assert not report.send("Stop", raw='{"hook_event_name": "stop", "cursor_version": "3"}').blocked


def test_a_payload_that_never_ends_blocks_before_the_hosts_timeout(report):
    reader, writer = os.pipe()
    assert (
        "did not arrive"
        in answer(report.cli("hook", "--timeout", "1", input=None, stdin=reader)).reason
    )
    os.close(reader)
    os.close(writer)


def test_the_hosts_timeout_bounds_all_runs_together(project):
    for name in "abc":
        project.contract("artifacts: {a: {command: sleep 300}}", name)
    payload = project.payload(
        "TaskCompleted", task_id="1", task_subject="[contract:a] [contract:b] [contract:c]"
    )
    assert answer(project.cli("hook", "--timeout", "6", input=payload, timeout=60)).blocked
    assert {receipt["reason"] for receipt in project.receipts("outcome")} == {"timed_out"}


@pytest.mark.parametrize(
    "module", ["outcome_gate.hook", "outcome_gate.hook.dispatch", "yaml", "jsonschema_rs"]
)
def test_a_failed_import(report, module):
    report.write("out/report.json", GOOD)
    with with_preamble(report, f"import sys; sys.modules[{module!r}] = None"):
        assert_fails_safely(report, "nstall")
    assert_recovers(report)


@pytest.mark.quick
def test_a_log_that_is_a_folder(report):
    report.log.mkdir()
    assert "receipts.jsonl cannot be written" in report.prompt().notice
    report.write("out/report.json", GOOD)
    assert "receipts.jsonl cannot be written" in report.complete().reason
    assert [report.stop(again=again).blocked for again in (False, True)] == [True, False]
    report.log.rmdir()
    assert report.verdict() == "verified"


@pytest.mark.parametrize("folder", ["log", "state"])
def test_a_read_only_disk(report, folder):
    report.prompt()
    report.write("out/report.json", GOOD)
    target = shlex.quote(str(report.state if folder == "state" else report.log.parent))
    report.sh(f"chmod -R a-w {target}")
    report.wrapper = UNPRIVILEGED
    assert "Permission denied" in report.complete().reason
    assert [report.stop(again=again).blocked for again in (False, True)] == [True, False]
    report.prompt()
    report.sh(f"chmod -R u+w {target}")
    assert_recovers(report)


@pytest.mark.parametrize("room", [0, 100])
def test_a_full_disk(report, room):
    report.prompt()
    report.write("out/report.json", GOOD)
    report.wrapper = ["prlimit", f"--fsize={room and report.log.stat().st_size + room}"]
    assert "File too large" in report.complete().reason
    assert [report.stop(again=again).blocked for again in (False, True)] == [True, False]
    report.prompt()
    report.wrapper = []
    assert_recovers(report)
    assert report.cli("audit").returncode == 0


@pytest.mark.parametrize(
    "damage", ["rm -r .", "find . -type f -exec truncate -s 9 {} +", "rm -r runs", "rm -r sessions"]
)
@pytest.mark.parametrize("first", ["task", "stop", "notice"])
def test_lost_state_forgets_no_open_run(report, damage, first):
    report.prompt("hello")
    report.create(TAG)
    report.sh(f"cd {report.state}; {damage.replace('rm -r .', 'rm -r $PWD')}")
    if first == "notice":
        report.send("UserPromptSubmit", prompt="<task-notification>")
    else:
        assert "state" in (report.stop() if first == "stop" else report.complete("renamed")).reason
    assert [report.complete("renamed").blocked for _ in range(2)] == [True, True]
    report.write("out/report.json", GOOD)
    assert report.verdict(subject="renamed") == "verified"
    assert len({receipt["run_id"] for receipt in report.receipts()} - {None}) == 1


def test_deleting_the_state_does_not_launder_a_weakened_schema(report):
    report.prompt()
    report.write("validators/rows.json", '{"type": "object"}')
    shutil.rmtree(report.state)
    report.complete()
    report.write("out/report.json", NO_ROWS)
    assert report.verdict() == "uncertain state_lost"
    report.write("out/report.json", GOOD)
    checked = report.cli("check", "report", env={"CLAUDE_CODE_SESSION_ID": report.session})
    assert "state was lost" in checked.stdout


def test_a_prompt_after_damaged_state_still_binds(report):
    report.prompt("hello")
    report.sh(f"find {report.state} -type f -exec truncate -s 9 {{}} +")
    assert "is damaged" in report.prompt().notice
    assert report.stop().blocked


@pytest.mark.parametrize("event", EVENTS)
def test_kill_9_at_each_write(report, event):
    for write in range(1, 99):
        report.session = f"session-{write}"
        report.write("out/report.json", f'{{"kind": "monthly", "rows": [0, {write}]}}', age=100)
        with killed_at(report, write if event == "UserPromptSubmit" else 0):
            report.prompt(works=False)
        report.send("PreToolUse", tool_name="Bash")
        with killed_at(report, write if event != "UserPromptSubmit" else 0):
            assert (report.stop() if event == "Stop" else report.complete()).blocked
        report.write("out/report.json", GOOD)
        with killed_at(report, write if event == "TaskCompleted" else 0):
            allowed = not report.complete().blocked
        assert (
            not allowed
            or json.loads(report.log.read_bytes().splitlines()[-1])["state"] == "verified"
        )
        assert not report.complete().blocked
        if not (report.home / f"killed-{write}").exists():
            break
    assert 3 < write < 98
    assert report.cli("audit").returncode == 0


def test_a_clock_that_steps_back(report):
    with with_preamble(report, "import time; now = time.time; time.time = lambda: now() + 3600"):
        report.prompt()
    report.write("out/report.json", GOOD)
    assert report.verdict() == "unverified clock_stepped_back"
    assert [report.stop().blocked for _ in range(2)] == [True, False]


@pytest.mark.parametrize("sessions", [1, 32])
def test_32_completions_at_once_after_a_torn_line(project, sessions):
    project.artifact("{command: true}")
    project.log.write_text('{"v":1,"kind":"out')

    def complete(number):
        return project.complete(task=str(number), session_id=f"session-{number % sessions}").blocked

    with ThreadPoolExecutor(32) as pool:
        assert not any(pool.map(complete, range(32)))
    (audit,) = project.json("audit")["logs"]
    assert (audit["ok"], audit["torn_lines"], audit["receipts"]) == (True, [1], 32 + sessions)
    assert project.json("report")["verified"] == sessions


@pytest.mark.quick
def test_an_idle_event_imports_almost_nothing(report):
    """This guards the speed of every turn without timing anything."""
    heavy = {
        "typing",
        "dataclasses",
        "pathlib",
        "subprocess",
        "argparse",
        "yaml",
        "jsonschema",
        "rich",
        "hashlib",
    }

    def imported(event, **fields):
        argv = [sys.executable, "-I", "-X", "importtime", "-m", "outcome_gate", "hook"]
        done = report.run([*argv, "--origin=local"], input=report.payload(event, **fields))
        return heavy & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    report.artifact("{command: true}")
    for _ in range(2):
        report.prompt("hello", works=False)
        report.stop()
    assert imported("UserPromptSubmit", prompt="hello") | imported("Stop") == set()
    assert imported("TaskCompleted", task_id="1", task_subject=TAG) == {"hashlib"}


def test_no_marker_reaches_a_receipt_an_export_or_the_page(project, serve):
    site = serve({"/MARKER?MARKER": (200, {"X-A": "MARKER"}, b"MARKER")})
    project.write("validators/loud.sh", 'echo MARKER "$1"; exit 1')
    project.contract(f"""
        description: MARKER
        params: [p]
        artifacts:
          a: {{file: "MARKER/${{p}}.json", validator: loud}}
          b: {{url: "{site.url}/MARKER?${{env:WORD}}", identity: other MARKER}}
          c: {{command: echo MARKER $p; false}}
          d: {{sql: SELECT 'MARKER', database: MARKER.db, equals: MARKER}}
          e: {{tests: "cp MARKER.xml {{junit}}"}}
        """)
    project.env |= {"WORD": "MARKER", "TRACEPARENT": "MARKER"}
    project.prompt("MARKER [contract:report p=MARKER] [contract:MARKER]")
    project.write("MARKER/MARKER.json", "MARKER")
    project.write("MARKER.xml", '<testcase name="MARKER"><failure message="MARKER"/></testcase>')
    project.complete(f"MARKER {TAG}", task_description="MARKER")
    project.complete("MARKER", "2")
    project.stop("[waiting: MARKER]")
    project.send("TaskCompleted", raw="MARKER", env={"CLAUDE_PROJECT_DIR": str(project.root)})
    project.write("MARKER/MARKER.json", "MARKER again")
    project.cli("progress")
    project.prompt("[waive] MARKER")
    assert {receipt["kind"] for receipt in project.receipts()} == {
        "start",
        "outcome",
        "progress",
        "decision",
    }
    outputs = [
        project.cli(*words).stdout
        for words in (["export"], ["report", "--html", "-"], ["report", "--markdown"])
    ]
    for text in (project.log.read_text(), *outputs):
        assert "report" in text
        assert "MARKER" not in text
        assert str(project.root) not in text
