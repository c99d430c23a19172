"""Made format-1.tar.gz, with commit 122a915 installed in /mnt/env. The archive is never made again.

State holds whole paths, so the project and its home are in /mnt, where the test mounts them too.
"""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from support.harness import GOOD, NO_ROWS, Project

RELEASE = """\
params: [version]
protect: [LICENSE]
artifacts:
  report: {file: "out/${version}.json", identity: {/kind: monthly}, validator: [rows, monthly]}
  notes: {file: NOTES.md, contains: "${version}", sensitive: true}
  lint: {command: "grep -q ${version} NOTES.md"}
  suite: {tests: pytest -q, known_failures: [test_known]}
  rows: {sql: SELECT count(*) FROM users, database: app.db, equals: 1}
  page: {url: "${env:SITE}", identity: "release ${version}", headers: {Authorization: abc}}
  commit: {git: {touches: lib.py, committed: false}}
  opinion: {judge: report, rubric: clear, run: "echo VERDICT: PASS"}
"""
SUITE = """\
from lib import value

def test_value():
    assert value() == 2

def test_known():
    assert False
"""

project = Project(Path("/mnt"))
project.contract()
project.contract("artifacts:\n  notes: {file: draft.md}\n  ok: {approval: notes}", "draft")
project.contract(RELEASE, "release")
project.write("validators/monthly.sh", 'grep -q monthly "$1"')
project.write("validators/clear.md", "It is clear.")
project.write("LICENSE", "terms")
project.write("lib.py", "def value(): return 1\n")
project.write("conftest.py", "")
project.write("tests/test_a.py", SUITE)
project.write(".gitignore", "out/\napp.db\n")
with closing(sqlite3.connect(project.root / "app.db")) as connection:
    connection.executescript("CREATE TABLE users (id); INSERT INTO users VALUES (1)")
project.commit()
project.write("tests/test_uncommitted.py", "def test_uncommitted(): pass\n")
project.write(".env", "TOKEN=a-made-up-secret\n")

project.session = "verified"
project.prompt()
project.complete()
project.write("out/report.json", GOOD)
project.complete()
project.stop()

project.session = "failed"
project.prompt()
project.write("out/report.json", NO_ROWS)
for _ in range(4):
    project.stop()

project.person("receipts", "--archive", ".outcome-gate/receipts-old.jsonl")

project.session = "waived"
project.prompt()
project.complete()
project.prompt("[waive]")
project.stop()

project.session = "waiting"
project.prompt("[contract:draft]")
project.write("draft.md", "text")
project.complete("a task with no contract")
project.stop()

project.session, project.prompt_id = "open", "the-open-turn"
project.send("UserPromptSubmit", prompt="[contract:release version=2.0]")
project.create("[contract:release]")
project.send("PreToolUse", tool_name="Bash")
project.complete("renamed")

leave_out = ["--exclude=__pycache__", "--exclude=.pytest_cache", "--exclude=*.sample"]
archive = Path(__file__).with_name("format-1.tar.gz")
pack = ["tar", "--format=posix", "--numeric-owner", *leave_out, "-czf", archive]
subprocess.run([*pack, "-C", "/mnt", "project", "home"], check=True)
