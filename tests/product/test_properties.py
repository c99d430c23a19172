"""Seeded property tests: any order of events, and any bytes given to a reader."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from support.harness import GOOD, NO_ROWS, REPORT, SCHEMA, TAG, Project, killed_at

from outcome_gate import hosts, kinds
from outcome_gate.contracts import reader
from outcome_gate.formats import documents
from outcome_gate.hosts import payloads
from outcome_gate.kinds.tests import junit
from outcome_gate.receipts import audit, logs
from outcome_gate.review import outline, summary
from outcome_gate.rules import binding, waits
from outcome_gate.rules.contract import Config
from outcome_gate.rules.errors import GateError
from outcome_gate.rules.events import Event
from outcome_gate.setup import templates

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
TASKS = st.sampled_from("12")
CRASHES = st.sampled_from([0, 0, 0, 1, 2, 3, 4, 5])


class Day(RuleBasedStateMachine):
    """Plays the host, the agent and the user against the registered hooks."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(Path(self.folder.name))
        self.project.contract()
        self.project.prompt("hello")
        self.bound, self.edits, self.valid = set(), 0, False

    def receipts(self):
        lines = self.project.log.read_bytes().splitlines() if self.project.log.exists() else []
        return [json.loads(line) for line in lines if line.endswith(b'"}')]

    @rule(
        text=st.sampled_from([TAG, "hello", "[approve]", "[waive]", "<task-notification>"]),
        crash=CRASHES,
    )
    def prompt(self, text, crash):
        with killed_at(self.project, crash):
            self.project.prompt(text)

    @rule(task=TASKS)
    def create(self, task):
        self.project.create(TAG, task)
        self.bound.add(task)

    @rule(what=st.sampled_from(["good", "good", "bad", "remove", "touch", "schema", "restore"]))
    def edit(self, what):
        self.edits += 1
        report = self.project.root / "out/report.json"
        if what in ("schema", "restore"):
            self.project.write(
                "validators/rows.json", SCHEMA + " " * self.edits * (what == "schema")
            )
        elif what == "remove":
            report.unlink(missing_ok=True)
        elif what != "touch":
            self.project.write(report, (GOOD if what == "good" else NO_ROWS) + " " * self.edits)
        elif report.exists():
            report.touch()
        self.valid = report.exists() and report.read_text().startswith(GOOD)

    @precondition(lambda self: self.bound)
    @rule(data=st.data(), subject=st.sampled_from([TAG, "renamed"]), crash=CRASHES)
    def complete(self, data, subject, crash):
        task, before = data.draw(st.sampled_from(sorted(self.bound))), len(self.receipts())
        with killed_at(self.project, crash):
            reply = self.project.complete(subject, task)
        if not reply.blocked:
            outcomes = [
                receipt for receipt in self.receipts()[before:] if receipt["kind"] == "outcome"
            ]
            waived = {
                receipt["run_id"]
                for receipt in self.receipts()
                if receipt.get("decision") == "waive"
            }
            assert outcomes
            assert all(
                r["run_id"] in waived or (r["state"] == "verified" and self.valid) for r in outcomes
            )

    @rule(message=st.sampled_from(["done", "[waiting: you]"]), crash=CRASHES)
    def end_turn(self, message, crash):
        with killed_at(self.project, crash):
            assert not all(self.project.stop(message, again=bool(n)).blocked for n in range(5))

    def teardown(self):
        assert self.project.cli("audit").returncode == 0
        self.folder.cleanup()


TestDay = Day.TestCase
TestDay.settings = settings(seeded, max_examples=15, stateful_step_count=25)

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
WORDS = [
    *kinds.NAMES,
    "a",
    "rows",
    "validator",
    "identity",
    "contains",
    "params",
    "when",
    "changed",
    "${a}",
    "[",
    "\\",
]
KEYS = st.sampled_from(WORDS)
VALUES = st.recursive(
    SCALARS | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@st.composite
def damaged(draw, *samples):
    """A good file with a few pieces replaced, which reaches deeper than random bytes do."""
    data = draw(st.sampled_from(samples)).encode()
    pieces = (
        st.binary(max_size=3)
        | VALUES.map(lambda value: json.dumps(value).encode())
        | st.sampled_from(b"&a *a <<: ! \n - ? {".split(b" "))
    )
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(pieces) + data[at + draw(st.integers(0, 12)) :]
    return data


@settings(seeded, max_examples=600)
@given(
    damaged(REPORT, *(f"artifacts:\n{body}" for body in templates.BODIES.values()))
    | st.builds(
        lambda top, spec: json.dumps({"artifacts": {"a": spec}, **top}).encode(),
        st.dictionaries(KEYS, VALUES, max_size=1),
        VALUES,
    )
)
def test_a_contract_is_usable_or_has_a_problem_with_a_line(tmp_path, data):
    (path := tmp_path / "a.yaml").write_bytes(data)
    contract = reader.read_contract(str(path), str(tmp_path), Config(validators="validators"))
    assert contract.problem.startswith("a.yaml:") if contract.problem else contract.artifacts


@seeded
@given(
    st.lists(
        st.sampled_from(
            ["[contract:", "[waiting", "[approve", "]", "[", " ", "=", '"', "a", ":", "\n"]
        )
        | st.text(max_size=2)
    )
)
def test_a_tag_names_a_contract_and_never_spans_brackets(pieces):
    text = "".join(pieces)
    assert all(tag.name and "[" not in tag.name for tag in binding.tagged(text))
    assert binding.decision(text) is None or text.lstrip().lower().startswith(
        ("[approve", "[waive")
    )
    assert not waits.is_declared(text) or "[waiting" in text.lower()


FIELDS = [
    "session_id",
    "cwd",
    "task_id",
    "task_subject",
    "prompt",
    "tool_name",
    "tool_input",
    "tool_response",
    "background_tasks",
    "session_crons",
]


@settings(seeded, max_examples=400)
@given(
    st.sampled_from(list(hosts.load("claude").EVENTS)),
    st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=3),
)
def test_a_payload_is_read_or_refused(name, fields):
    event, payload = (
        Event(host="claude", name=name, origin=""),
        {"session_id": "a", "task_id": "1", "task_subject": "", **fields},
    )
    with suppress(GateError):
        payloads.read(event, payloads.decode(json.dumps(payload).encode()))
        assert all(
            isinstance(getattr(event, key), str) for key in ("session", "cwd", "task", "text")
        )


@settings(seeded, max_examples=300)
@given(
    damaged(
        '<?xml version="1.0" encoding="utf-8"?><testsuite><testcase name="a"><failure/></testcase></testsuite>'
    )
)
def test_a_junit_report_is_read_or_refused(tmp_path, data):
    (tmp_path / "a.xml").write_bytes(data)
    with suppress(GateError):
        report = junit.read([str(tmp_path / "a.xml")], str(tmp_path))
        assert report is None or report.passes <= data.count(b"<testcase")


@settings(seeded, max_examples=300)
@given(damaged(GOOD, "a: &a [1]\nb: *a", "a = [1]"), st.sampled_from([".json", *documents.FORMATS]))
def test_an_artifact_parses_to_json_values_or_is_refused(data, ending):
    with suppress(GateError):
        assert json.dumps(documents.parse(data, ending))


def test_a_damaged_log_is_reported_and_fails_the_audit(report, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(report.state.parent))
    report.complete()
    whole = report.log.read_text()

    @settings(seeded, max_examples=300)
    @given(damaged(whole))
    def check(data):
        report.log.write_bytes(data)
        figures = summary.Summary(logs.Logs([str(report.log)]), None).figures()
        assert "Verified 0/" in outline.markdown(figures)
        intact = set(whole.encode().splitlines()) <= {line.strip() for line in data.split(b"\n")}
        assert intact or not audit.Audit(str(report.log)).result()["ok"]

    check()
