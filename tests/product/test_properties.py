"""Seeded property tests: any order of events, and any bytes given to a reader.

A reader that refuses everything meets "read or refused", and random damage is mostly refused. So
each reader is also given sound input, for which the right answer is known.
"""

import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from support.harness import GOOD, NO_ROWS, REPORT, SCHEMA, TAG, Project, killed_at

from outcome_gate import hosts, kinds
from outcome_gate.contracts import reader
from outcome_gate.formats import documents
from outcome_gate.hosts import payloads
from outcome_gate.kinds.tests import junit
from outcome_gate.receipts import audit, log, logs
from outcome_gate.review import figures, items, markdown, summary
from outcome_gate.rules import binding, waits
from outcome_gate.rules.contract import Config
from outcome_gate.rules.errors import GateError
from outcome_gate.rules.events import Event
from outcome_gate.setup import templates

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
TASKS = st.sampled_from("12")
PROMPTS = st.sampled_from([TAG, "hello", "[approve]", "[waive]", "<task-notification>"])
CRASHES = st.sampled_from([0, 0, 0, 1, 2, 3, 4, 5])


class Day(RuleBasedStateMachine):
    """Plays the host, the agent and the user against the registered hooks."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(Path(self.folder.name))
        self.project.contract()
        self.project.prompt("hello")
        self.bound = set()
        self.edits = 0
        self.valid = False

    def receipts(self):
        lines = self.project.log.read_bytes().splitlines() if self.project.log.exists() else []
        return [json.loads(line) for line in lines if line.endswith(b'"}')]

    @rule(text=PROMPTS, crash=CRASHES)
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
        padding = " " * self.edits  # It makes the bytes new.
        report = self.project.root / "out/report.json"
        match what:
            case "good":
                self.project.write(report, GOOD + padding)
            case "bad":
                self.project.write(report, NO_ROWS + padding)
            case "remove":
                report.unlink(missing_ok=True)
            case "touch" if report.exists():
                report.touch()
            case "schema":
                self.project.write("validators/rows.json", SCHEMA + padding)
            case "restore":
                self.project.write("validators/rows.json", SCHEMA)
        self.valid = report.exists() and report.read_text().startswith(GOOD)

    @precondition(lambda self: self.bound)
    @rule(data=st.data(), subject=st.sampled_from([TAG, "renamed"]), crash=CRASHES)
    def complete(self, data, subject, crash):
        task = data.draw(st.sampled_from(sorted(self.bound)))
        self.claim(task, subject, crash)

    @rule(task=TASKS, what=st.sampled_from(["bad", "good"]))
    def do_a_whole_task(self, task, what):
        """Single steps seldom fall into the order in which a report's content decides."""
        self.create(task)
        self.edit(what)
        self.claim(task, TAG, crash=0)

    def claim(self, task, subject, crash):
        before = len(self.receipts())
        with killed_at(self.project, crash):
            reply = self.project.complete(subject, task)
        if reply.blocked:
            return
        receipts = self.receipts()
        outcomes = [receipt for receipt in receipts[before:] if receipt["kind"] == "outcome"]
        waived = {receipt["run_id"] for receipt in receipts if receipt.get("decision") == "waive"}
        assert outcomes
        for outcome in outcomes:
            assert outcome["run_id"] in waived or (outcome["state"] == "verified" and self.valid)

    @rule(message=st.sampled_from(["done", "[waiting: you]"]), crash=CRASHES)
    def end_turn(self, message, crash):
        with killed_at(self.project, crash):
            assert not all(self.project.stop(message, again=bool(n)).blocked for n in range(5))

    def teardown(self):
        assert self.project.cli("audit").returncode == 0
        self.folder.cleanup()


TestDay = Day.TestCase
TestDay.settings = settings(seeded, max_examples=15, stateful_step_count=15)

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
CONTRACT_KEYS = ["validator", "identity", "contains", "params", "when", "changed"]
WORDS = st.sampled_from([*kinds.NAMES, "a", "rows", *CONTRACT_KEYS, "${a}", "[", "\\"])
VALUES = st.recursive(
    SCALARS | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)
YAML_MARKS = st.sampled_from(b"&a *a <<: ! \n - ? {".split(b" "))
PIECES = st.binary(max_size=3) | VALUES.map(json.dumps).map(str.encode) | YAML_MARKS


@st.composite
def damaged(draw, *samples):
    """A good file with a few pieces replaced, which reaches deeper than random bytes do."""
    data = draw(st.sampled_from(samples)).encode()
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.integers(0, 12))
        data = data[:start] + draw(PIECES) + data[end:]
    return data


SOUND_ARTIFACTS = [
    {"file": "a.json", "validator": "rows", "identity": {"/kind": "monthly"}},
    {"command": "make", "contains": "ok"},
    {"tests": "pytest"},
    {"url": "http://localhost/", "identity": "release 2"},
    {"sql": "SELECT 1", "database": "a.db", "equals": 1},
    {"git": {"committed": True}},
]


@st.composite
def contracts_with_an_odd_value(draw):
    """Sound YAML and a known kind, so that the value reaches the checks behind those."""
    artifact = dict(draw(st.sampled_from(SOUND_ARTIFACTS)))
    artifact[draw(st.sampled_from(sorted(artifact)))] = draw(WORDS | VALUES)
    return json.dumps({"artifacts": {"a": artifact}}, indent=1).encode()


@st.composite
def contracts_of_any_values(draw):
    top = draw(st.dictionaries(WORDS, VALUES, max_size=1))
    return json.dumps({"artifacts": {"a": draw(VALUES)}, **top}).encode()


def read_contract(folder, data, last=None):
    (folder / "validators").mkdir(exist_ok=True)
    (folder / "validators/rows.json").write_text(SCHEMA)
    path = folder / "a.yaml"
    path.write_bytes(data)
    return reader.read_contract(str(path), str(folder), Config(validators="validators"), last)


DAMAGED_CONTRACTS = damaged(REPORT, *(f"artifacts:\n{body}" for body in templates.BODIES.values()))


@settings(seeded, max_examples=600)
@given(DAMAGED_CONTRACTS | contracts_of_any_values() | contracts_with_an_odd_value())
def test_a_contract_is_usable_or_has_a_problem_with_a_line(tmp_path, data):
    contract = read_contract(tmp_path, data)
    if contract.problem:
        assert re.match(r"a\.yaml:[1-9]\d*: ", contract.problem)
        assert not contract.artifacts
    else:
        assert contract.artifacts


@settings(seeded, max_examples=30)
@given(st.dictionaries(st.sampled_from("abc"), st.sampled_from(SOUND_ARTIFACTS), min_size=1))
def test_a_sound_contract_keeps_every_artifact(tmp_path, artifacts):
    data = json.dumps({"artifacts": artifacts}).encode()
    contract = read_contract(tmp_path, data)
    assert [spec["id"] for spec in contract.artifacts] == list(artifacts)
    assert read_contract(tmp_path, data, last=contract) == contract


TAG_STARTS = st.sampled_from(["[contract:", "[waiting", "[approve", "contract:", "waiting"])
TAG_INSIDES = st.sampled_from(["a", "[", "]", " ", "=", '"', ":", "\n"]) | st.text(max_size=2)


@st.composite
def near_tags(draw):
    inside = "".join(draw(st.lists(TAG_INSIDES, max_size=3)))
    return f"{draw(TAG_STARTS)}{inside}]"


@settings(seeded, max_examples=400)
@given(st.lists(near_tags() | TAG_STARTS | TAG_INSIDES, max_size=6))
@example(["[waiting]"])
@example(["[ ", "[approve]"])
def test_a_tag_names_a_contract_and_never_spans_brackets(pieces):
    text = "".join(pieces)
    assert all(tag.name and "[" not in tag.name for tag in binding.tagged(text))
    starts_with_decision = text.lstrip().lower().startswith(("[approve", "[waive"))
    assert binding.decision(text) is None or starts_with_decision
    assert not waits.is_declared(text) or "[waiting" in text.lower()
    assert "last" in [tag.name for tag in binding.tagged(f"{text}\n[contract:last]")]


SOUND_PAYLOAD = {"session_id": "a", "task_id": "1", "task_subject": "", "prompt": ""}
OTHER_FIELDS = ["cwd", "tool_name", "tool_input", "tool_response"]
FIELDS = st.sampled_from([*SOUND_PAYLOAD, *OTHER_FIELDS, "background_tasks", "session_crons"])


def read_payload(name, payload):
    event = Event(host="claude", name=name, origin="")
    payloads.read(event, payloads.decode(json.dumps(payload).encode()))
    return event


@settings(seeded, max_examples=400)
@given(
    st.sampled_from(list(hosts.load("claude").EVENTS)),
    st.dictionaries(FIELDS, VALUES, max_size=3),
)
def test_a_payload_is_read_or_refused(name, fields):
    assert read_payload(name, SOUND_PAYLOAD).session == "a"
    with suppress(GateError):
        event = read_payload(name, SOUND_PAYLOAD | fields)
        for value in (event.session, event.cwd, event.task, event.text):
            assert isinstance(value, str)


def junit_report(marks, encoding="utf-8"):
    cases = [f'<testcase name="t{number}">{mark}</testcase>' for number, mark in enumerate(marks)]
    return f'<?xml version="1.0" encoding="{encoding}"?><testsuite>{"".join(cases)}</testsuite>'


def read_junit(folder, data):
    (folder / "a.xml").write_bytes(data)
    return junit.read([str(folder / "a.xml")], str(folder))


@settings(seeded, max_examples=300)
@given(damaged(junit_report(["<failure/>"]), junit_report([""])))
@example(junit_report([""], encoding="unheard-of").encode())
def test_a_junit_report_is_read_or_refused(tmp_path, data):
    with suppress(GateError):
        report = read_junit(tmp_path, data)
        assert report is None or report.passes <= data.count(b"<testcase")


@seeded
@given(st.lists(st.sampled_from(["", "<failure/>", "<error/>", "<skipped/>"])))
def test_only_an_unmarked_junit_case_is_a_pass(tmp_path, marks):
    report = read_junit(tmp_path, junit_report(marks).encode())
    assert report.passes == marks.count("")
    assert report.failed.total() == marks.count("<failure/>") + marks.count("<error/>")


# Each has the place for one value.
DOCUMENTS = {
    ".json": '{"a": [%s]}',
    ".jsonl": '{"a": [%s]}\n',
    ".ndjson": '{"a": [%s]}\n',
    ".yaml": "a: &a [%s]\nb: *a",
    ".yml": "a: [%s]",
    ".toml": "a = [%s]",
}
NOT_IN_JSON = ["NaN", "-Infinity", "nan", "inf", ".nan", ".inf", "2026-01-02", "03:04:05"]


@settings(seeded, max_examples=300)
@given(st.data(), st.sampled_from([".json", *documents.FORMATS]))
def test_an_artifact_parses_to_json_values_or_is_refused(data, ending):
    template = DOCUMENTS[ending]
    document, are_records = documents.parse((template % 1).encode(), ending)
    first = document[0] if are_records else document
    assert first["a"] == [1]
    odd_values = st.sampled_from([(template % value).encode() for value in NOT_IN_JSON])
    with suppress(GateError):
        parsed = documents.parse(data.draw(damaged(template % 1) | odd_values), ending)
        assert json.dumps(parsed, allow_nan=False)


def rearranged(whole):
    """Whole lines dropped, swapped or repeated. Each of them is still a sealed receipt."""
    lines = whole.encode().splitlines(keepends=True)
    return st.lists(st.sampled_from(lines), max_size=len(lines) + 1).map(b"".join)


def extended_without_the_key(whole):
    """The added receipt chains to the last one, so only its mac is wrong."""
    last = whole.splitlines()[-1]
    added = re.sub(r'"prev":"\w+"', f'"prev":"{log.link(last.encode())}"', last)
    return f"{whole}{added}\n".encode()


def is_json(line):
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


def test_a_damaged_log_is_reported_and_fails_the_audit(report, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(report.state.parent))
    report.complete()
    whole = report.log.read_text()
    assert audit.Audit(str(report.log)).result()["ok"]

    @settings(seeded, max_examples=300)
    @given(damaged(whole) | rearranged(whole))
    @example(extended_without_the_key(whole))
    def check(data):
        report.log.write_bytes(data)
        lines = [line.strip() for line in data.split(b"\n") if line.strip()]
        read = summary.Summary(logs.Logs([str(report.log)], logs.Period()), None)
        shown = figures.of(read, figures.Setting("", "", []), items.Items(read, names_logs=False))
        assert "Verified 0/" in markdown.text(shown)
        assert shown["warnings"] or all(map(is_json, lines))
        receipts = [line for line in lines if is_json(line)]
        intact = receipts == whole.encode().splitlines()
        assert intact or not audit.Audit(str(report.log)).result()["ok"]

    check()
