"""`audit` tells tampering from a crash."""

import json
import shutil

import pytest
from support.harness import GOOD

TAMPERINGS = {
    "edited": (
        lambda lines: [*lines[:2], lines[2].replace(b"missing", b"verified"), *lines[3:]],
        3,
    ),
    "shortened": (lambda lines: [lines[0], lines[1][:50] + b"\n", *lines[2:]], 2),
    "dropped": (lambda lines: [*lines[:2], *lines[3:]], 3),
    "first dropped": (lambda lines: lines[1:], 1),
    "swapped": (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], 2),
    "replayed": (lambda lines: [*lines, lines[-1]], 6),
    "forged": (lambda lines: [*lines, b'{"v":1,"kind":"outcome","state":"verified"}\n'], 6),
    "cut": (lambda lines: lines[:3], 4),
    "cut in a line": (lambda lines: [*lines[:4], lines[4][:80]], 5),
    "emptied": (lambda lines: [], 1),
}


@pytest.fixture
def logged(report):
    report.prompt()
    for _ in range(3):
        report.complete()
    report.write("out/report.json", GOOD)
    report.complete()
    return report


def audit(project, *logs, **more):
    done = project.cli("audit", *logs, "--json", **more)
    result = json.loads(done.stdout)["logs"][0]
    assert done.returncode == (0 if result["ok"] else 1)
    return result


@pytest.mark.parametrize("name", TAMPERINGS)
def test_tampering_is_named_and_no_later_receipt_hides_it(logged, name):
    change, line = TAMPERINGS[name]
    logged.log.write_bytes(b"".join(change(logged.log.read_bytes().splitlines(keepends=True))))
    assert audit(logged)["line"] == line
    logged.complete()
    assert audit(logged)["line"] == line
    assert f"line {line}:" in logged.cli("audit").stdout


@pytest.mark.quick
def test_a_removed_log_is_found_out(logged):
    logged.log.unlink()
    assert "emptied or removed" in audit(logged)["problem"]


@pytest.mark.parametrize("torn", [b'{"v":1,"kind":"outc', b'{"', b"\0" * 40])
def test_a_torn_line_is_no_tampering(logged, torn):
    for _ in range(2):
        with logged.log.open("ab") as log:
            log.write(torn)
        assert audit(logged)["ok"]
        logged.complete()
    assert (audit(logged)["torn_lines"], audit(logged)["receipts"]) == ([6, 8], 7)


def test_without_the_key_the_chain_alone_is_checked(logged, tmp_path):
    elsewhere = {"env": {"XDG_STATE_HOME": str(tmp_path / "other")}}
    assert "only their chain was checked" in audit(logged, **elsewhere)["notes"][0]
    logged.log.write_bytes(logged.log.read_bytes().replace(b"missing", b"verified", 1))
    assert audit(logged, **elsewhere)["line"] == 2


def test_a_new_key_continues_the_chain(logged):
    shutil.rmtree(logged.state)
    logged.prompt()
    assert audit(logged)["ok"]


def test_an_archive_keeps_both_logs_clean_and_the_report_whole(logged):
    assert logged.cli("receipts", "--archive", "old.jsonl", env={"CLAUDECODE": "1"}).returncode == 2
    assert logged.cli("receipts", "--archive", "old.jsonl").returncode == 0
    assert logged.cli("receipts", "--archive", "old.jsonl").returncode == 2
    logged.stop()
    assert (audit(logged)["receipts"], audit(logged, "old.jsonl")["receipts"]) == (2, 5)
    assert audit(logged)["ok"]
    assert logged.json("report", logged.log, "old.jsonl")["verified_after_repair"] == 1
    logged.sh("sed -i '$d' old.jsonl")
    assert "cut" in audit(logged, "old.jsonl")["problem"]
