"""The log's format, checked against docs/receipts.md and not against our own reader."""

import hashlib
import hmac
import json
import sys

import pytest
from support.harness import GOOD, SCHEMAS

from outcome_gate.rules.receipt import ArtifactReceipt, Receipt


@pytest.mark.quick
def test_every_line_is_chained_and_keyed(report):
    report.prompt()
    report.complete()
    report.write("out/report.json", GOOD)
    report.complete(env={"TRACEPARENT": f"00-{'a' * 32}-{'b' * 16}-01"})
    key, prev = (report.state / "key").read_bytes(), None
    for line in report.log.read_bytes().splitlines():
        receipt = json.loads(line)
        assert receipt["prev"] == prev
        assert receipt["mac"] == hmac.new(key, line.rpartition(b',"mac":')[0], "sha256").hexdigest()
        prev = hashlib.sha256(line).hexdigest()
    assert [(r["kind"], r.get("attempt")) for r in report.receipts()] == [
        ("start", None),
        ("outcome", 1),
        ("outcome", 2),
    ]
    assert report.last["trace_id"] == "a" * 32
    assert report.last["artifacts"][0]["sha256"] == hashlib.sha256(GOOD.encode()).hexdigest()


def test_the_log_and_state_are_the_owners_alone(report, tmp_path):
    report.complete(env={"XDG_STATE_HOME": str(tmp_path / "xdg")})
    state = tmp_path / "xdg/outcome-gate"
    assert [path.stat().st_mode & 0o777 for path in (report.log, state, state / "key")] == [
        0o600,
        0o700,
        0o600,
    ]


@pytest.mark.quick
def test_the_receipts_type_lists_the_published_fields():
    published = json.loads((SCHEMAS / "receipt.schema.json").read_text())["properties"]
    of_artifact = published["artifacts"]["items"]["properties"]
    assert {*Receipt.__annotations__, "key_id", "prev", "mac"} == set(published)
    assert set(ArtifactReceipt.__annotations__) == set(of_artifact)


@pytest.mark.quick
def test_only_the_type_checker_imports_the_modules_of_types(bare):
    code = """
import importlib, pkgutil, sys, outcome_gate
of_types = {"outcome_gate.rules.receipt", "outcome_gate.rules.specs"}
for module in pkgutil.walk_packages(outcome_gate.__path__, "outcome_gate."):
    if module.name not in of_types:
        importlib.import_module(module.name)
print(of_types & set(sys.modules))
"""
    assert bare.run([sys.executable, "-c", code]).stdout == "set()\n"
