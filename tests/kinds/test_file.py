"""The `file` kind, through the registered hook."""

import hashlib
import json
import os
import time

import pytest
from support.harness import GOOD, NO_ROWS, OTHER_GOOD, REPORT

DAY = 86400
DIGEST = hashlib.sha256(GOOD.encode()).hexdigest()
WRITE = f"printf %s '{GOOD}' > out/report.json"


@pytest.mark.parametrize(
    ("extra", "old", "work", "verdict"),
    [
        ("", None, WRITE, "verified"),
        ("", OTHER_GOOD, WRITE, "verified"),
        ("", None, "true", "missing not_found"),
        ("", None, ": > out/report.json", "missing empty"),
        ("", None, "mkdir out/report.json", "missing not_found"),
        ("", GOOD, "true", "stale unchanged_since_start"),
        ("", GOOD, "chmod 600 out/report.json", "stale unchanged_since_start"),
        ("", GOOD, "touch out/report.json", "uncertain same_bytes"),
        ("", NO_ROWS, "touch out/report.json", "validator_failed schema_violation"),
        ("", "{", "true", "stale unchanged_since_start"),
        ("", '{"kind": "weekly"}', "true", "wrong_artifact identity_mismatch"),
        ("", None, f"{WRITE}; touch -d yesterday out/report.json", "verified"),
        ("", None, f"{WRITE}; touch -d tomorrow out/report.json", "verified"),
        ("", GOOD, "touch -d 'last week' out/report.json", "stale predates_run"),
        ("", None, "echo '{' > out/report.json", "validator_failed unparsable"),
        ("fresh: written", GOOD, WRITE, "verified"),
        ("fresh: written", GOOD, "true", "stale unchanged_since_start"),
        ("fresh: any", GOOD, "true", "verified"),
        ("fresh: any\n    max_age: 2h", GOOD, "true", "stale too_old"),
        ("fresh: any\n    max_age: 2d", GOOD, "true", "verified"),
        (f"sha256: {DIGEST}", GOOD, WRITE, "verified"),
        (f"sha256: sha256:{DIGEST.upper()}", None, WRITE, "verified"),
        (f"sha256: {'0' * 64}", None, WRITE, "hash_mismatch digest_mismatch"),
        ("contains: [rows, monthly]", None, WRITE, "verified"),
        ("contains: [rows, weekly]", None, WRITE, "validator_failed text_absent"),
    ],
)
def test_state(project, extra, old, work, verdict):
    project.contract(f"{REPORT}    {extra}\n")
    project.sh("mkdir out")
    if old:
        project.write("out/report.json", old, age=DAY)
    project.prompt()
    project.sh(work)
    assert project.verdict() == verdict


@pytest.mark.parametrize("change", ["echo x > out/report.json", "rm out/report.json"])
def test_the_committed_bytes_put_back_are_uncertain(report, change):
    report.write("out/report.json", GOOD)
    report.commit()
    report.sh(change)
    report.prompt()
    report.sh("git checkout out/report.json")
    assert report.verdict() == "uncertain committed_bytes"
    report.write("out/report.json", OTHER_GOOD)
    report.commit()
    assert report.verdict() == "verified"


@pytest.mark.parametrize(
    ("typed", "value", "matches"),
    [
        ("no", '"no"', True),
        ("no", "false", False),
        ("1.10", '"1.10"', True),
        ("1.10", '"1.1"', False),
        ("0123", '"0123"', True),
        ("2027-01-02", '"2027-01-02"', True),
        ("3", "3.0", True),
        ("1", "true", False),
        ("true", "1", False),
        ("true", "true", True),
        ("null", "null", True),
        ("[a, 1]", '["a", 1]', True),
    ],
)
def test_identity_compares_what_was_typed(project, typed, value, matches):
    project.artifact(f"{{file: a.json, identity: {{/list/0/a~1b: {typed}}}}}")
    project.prompt()
    project.write("a.json", f'{{"list": [{{"a/b": {value}}}]}}')
    assert project.verdict() == ("verified" if matches else "wrong_artifact identity_mismatch")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("a.jsonl", '{"rows": [1]}\n\n{"rows": [2]}\n', '{"rows": [1]}\n{"rows": []}\n'),
        ("a.yaml", "rows: [no, 2027-13-45]", "rows: []"),
        ("a.yml", "rows: [1]\n---\nrows: [2]", "rows: [1]\n---\nrows: 3"),
        ("a.toml", "rows = [2027-01-02]", "rows = []"),
    ],
)
def test_a_schema_applies_to_each_format(project, name, good, bad):
    project.artifact(f"{{file: {name}, validator: rows}}")
    project.prompt()
    project.write(name, bad)
    assert project.verdict() == "validator_failed schema_violation"
    assert "/rows" in project.reply.reason
    project.write(name, good)
    assert project.verdict() == "verified"


@pytest.mark.parametrize("own_id", [{}, {"$id": "https://example.com/schemas/main.json"}])
def test_a_sibling_schema_works_and_is_pinned(project, own_id):
    project.write(
        "validators/main.json", json.dumps({**own_id, "$ref": "parts/the%20day.yaml#/$defs/day"})
    )
    part = project.write(
        "validators/parts/the day.yaml", "$defs: {day: {type: string, format: date}}"
    )
    project.artifact("{file: a.json, validator: main}")
    project.prompt()
    project.write("a.json", '"2027-13-45"')
    assert project.verdict() == "validator_failed schema_violation"
    project.write("a.json", '"2027-01-02"')
    assert project.verdict() == "verified"
    part.write_text("$defs: {day: {}}")
    assert project.verdict() == "uncertain pin_changed"


@pytest.mark.parametrize(
    ("program", "verdict"),
    [
        ('grep -q rows "$1"', "verified"),
        ("exit 3", "validator_failed nonzero_exit"),
        ("exit 75", "waiting check_pending"),
        ("no-such-program", "unverified cannot_start"),
        ("kill -9 $$", "unverified killed"),
    ],
)
def test_a_program_validator(project, program, verdict):
    project.write("validators/check.sh", program)
    project.artifact("{file: a.json, validator: [rows, check]}")
    project.prompt()
    project.write("a.json", GOOD)
    assert project.verdict() == verdict
    assert [validator["name"] for validator in project.last["artifacts"][0]["validators"]] == [
        "rows",
        "check",
    ]


def test_no_validator_runs_after_an_earlier_fact_failed(project):
    project.write("validators/check.sh", "touch ran")
    project.write("a.json", GOOD, age=DAY)
    project.artifact("{file: a.json, validator: check}")
    project.prompt()
    assert project.verdict() == "stale unchanged_since_start"
    assert not (project.root / "ran").exists()


@pytest.mark.quick
def test_every_artifact_is_reported_and_the_highest_state_wins(project):
    project.contract(
        "artifacts:\n"
        "  a: {command: exit 75}\n"
        "  b: {command: exit 1}\n"
        "  c: {file: c}\n"
        "  d: {command: ls}"
    )
    project.prompt()
    assert project.verdict() == "missing not_found"
    assert [a["state"] for a in project.last["artifacts"]] == [
        "waiting",
        "validator_failed",
        "missing",
        "verified",
    ]


@pytest.mark.parametrize("path", ["out", "out/", "out/*.json", "'**/r*.json'"])
def test_a_folder_or_glob_means_its_fresh_visible_members(project, path):
    project.artifact(
        f"{{file: {path}, min_files: 2, identity: {{/kind: monthly}}, validator: rows}}"
    )
    (project.root / "validators/rows.json").rename(project.root / "validators/rows.yaml")
    project.write("out/r-old.json", "old and broken", age=DAY)
    project.prompt()
    assert project.verdict() == "missing too_few_files"
    project.write("out/r1.json", GOOD)
    project.write("out/.r-hidden.json", GOOD)
    assert project.verdict() == "stale unchanged_since_start"
    project.write("out/r2.json", GOOD)
    assert project.verdict() == "verified"
    assert project.last["artifacts"][0]["files"] == 2
    project.write("out/r3.json", NO_ROWS)
    assert project.verdict() == "validator_failed schema_violation"
    assert "out/r3.json" in project.reply.reason


def test_touching_a_folders_members_is_uncertain_until_one_is_new(project):
    project.artifact("{file: out, validator: rows}")
    project.write("out/a.json", GOOD, age=DAY)
    project.prompt()
    project.sh("touch out/a.json")
    assert project.verdict() == "uncertain same_bytes"
    project.write("out/sub/b.json", GOOD)
    assert project.verdict() == "verified"


def test_a_large_file_is_stale_until_its_bytes_change(project):
    project.artifact("{file: big}")
    project.sh("truncate -s 40M big; touch -d yesterday big; sleep 0.05")
    project.prompt()
    assert project.verdict() == "stale unchanged_since_start"
    project.sh("touch big")
    assert project.verdict() == "uncertain same_bytes"
    project.sh("printf x | dd of=big conv=notrunc")
    assert project.verdict() == "verified"


def test_a_name_with_brackets_is_no_glob(project):
    project.artifact("{file: 'app/[id]/page.tsx', contains: export}")
    project.prompt()
    project.write("app/[id]/page.tsx", "export default 1")
    assert project.verdict() == "verified"


def test_a_rewrite_that_keeps_size_and_mtime_is_seen_by_the_next_baseline(report):
    file = report.write("out/report.json", GOOD, age=DAY)
    times = file.stat().st_atime_ns, file.stat().st_mtime_ns
    time.sleep(0.05)
    report.prompt("hello")
    report.stop()
    file.write_text(OTHER_GOOD)
    os.utime(file, ns=times)
    report.prompt()
    file.touch()
    assert report.verdict() == "uncertain same_bytes"


@pytest.mark.parametrize(
    ("identity", "text", "matches"),
    [
        ("release 1.2.1", "release 1.2.10", False),
        ("release 1.2.1", "release 1.2.1-rc1", False),
        ("release 1.2.1", "release 1.2.1b2", False),
        ("release 1.2.1", "release 1.2.1_2", False),
        ("release 1.2.1", "release 1.2.1.4", False),
        ("release 1.2.1", "release 1.2.1.dev0, release 1.2.1.post1, release 1.2.1.rc1", False),
        ("release 1.2.1", "prerelease 1.2.1, pre-release 1.2.1", False),
        ("1.2.1", "11.2.1, 3.1.2.1, dev1.2.1, 2-1.2.1", False),
        ("build 1234567", "build 12345678", False),
        ("release 1.2.1", "This is release 1.2.1. Enjoy", True),
        ("release 1.2.1", "<b>release 1.2.1</b>", True),
        ("release 1.2.1", "release 1.2.1+build5", True),
        ("release 1.2.1", "release 1.2.1 - the best", True),
        ("release 1.2.1", "release 1.2.10 follows release 1.2.1", True),
        ("release 1.2.1", r'{"text": "new:\nrelease 1.2.1\n"}', True),
        ("release 1.2.1", r'"\u003cb\u003erelease 1.2.1\u003c/b\u003e"', True),
        ("1.2.1", "v1.2.1", True),
        ("1.2.1", "app-1.2.1.tar.gz", True),
        ("1.2.1", "版本1.2.1已发布", True),
        ("报告", "2027报告A", True),
        ("<title>", "a<title>b", True),
        ("2027-01-02", "2027-01-02T10:00", True),
        ("commit 122a915", f"commit 122a915{'f' * 33}", True),
    ],
)
def test_a_text_identity_must_stand_whole(project, identity, text, matches):
    project.artifact(f"{{file: a, identity: '{identity}'}}")
    project.prompt()
    project.write("a", text)
    assert project.verdict() == ("verified" if matches else "wrong_artifact identity_mismatch")


def test_contains_takes_a_part_of_a_word(project):
    project.artifact("{file: a, contains: release 1.2.1}")
    project.prompt()
    project.write("a", "release 1.2.10")
    assert project.verdict() == "verified"


@pytest.mark.parametrize("rule", ["changed", "written"])
@pytest.mark.parametrize("path", ["out/a", "out"])
def test_new_bytes_are_fresh_whatever_their_time(project, path, rule):
    project.artifact(f"{{file: {path}, fresh: {rule}}}")
    project.write("out/a", "old", age=DAY)
    project.write("built", "the new bytes", age=2 * DAY)
    project.prompt()
    project.sh("cp -p built out/a")
    assert project.verdict() == "verified"


@pytest.mark.parametrize("rule", ["changed", "written"])
def test_an_old_member_under_a_new_name_is_stale(project, rule):
    project.artifact(f"{{file: out, fresh: {rule}}}")
    project.write("out/a", "old", age=DAY)
    project.write("out/empty", "", age=DAY)
    project.prompt()
    project.sh("cp -p out/a out/b; mv out/a out/c; chmod 600 out/empty")
    assert project.verdict() == "stale predates_run"
    project.write("out/d", "newer", age=DAY)
    assert project.verdict() == "verified"
    assert project.last["artifacts"][0]["files"] == 1


def test_an_old_folder_moved_into_place_is_stale(project):
    project.artifact("{file: out/a}")
    project.write("archive/a", "old", age=DAY)
    time.sleep(2.1)
    project.prompt()
    project.sh("mv archive out")
    assert project.verdict() == "stale predates_run"


@pytest.mark.parametrize(
    ("path", "work", "verdict"),
    [
        ("out/a", "echo x > out/a", "verified"),
        ("out", "echo x > out/a", "verified"),
        ("out/a", "true", "missing not_found"),
        ("out/old", "true", "stale unchanged_since_start"),
        ("out/a", "echo x > out/b; ln -s b out/a", "verified"),
        ("a", "echo x > out/b; ln -s out/b a", "verified"),
        ("out/a", "echo x > ../b; ln -s ../b out/a", "wrong_artifact outside_project"),
        ("out/a", "echo x > ../a; ln -sfn .. out", "wrong_artifact outside_project"),
        ("alias", "echo x > ../b; ln -s ../b target", "wrong_artifact outside_project"),
    ],
)
def test_only_the_users_link_may_lead_out_of_the_project(project, path, work, verdict):
    project.artifact(f"{{file: {path}}}")
    project.write("../disk/old", "old", age=DAY)
    project.sh("ln -s ../disk out; ln -s target alias; sleep 0.05")
    project.prompt()
    project.sh(work)
    assert project.verdict() == verdict


def test_a_new_worktree_may_follow_the_users_committed_link(project, tmp_path):
    project.artifact("{file: out/a}")
    project.sh(f"mkdir ../disk; ln -s {tmp_path}/disk out; sleep 0.05")
    project.commit()
    project.prompt()
    project.sh("git worktree add -q ../worktree")
    project.cwd = tmp_path / "worktree"
    assert project.verdict() == "missing not_found"
    project.sh("echo x > out/a")
    assert project.verdict() == "verified"
