"""A worktree lacks the main checkout's git-ignored files, which is no fault in the work."""

import pytest
from support.suites import suite

ABSENT = "unverified ignored_file_absent"
SECRET = "hunter2-Zq81xWv0"
BREAK = "echo 'def value(): return 22' > lib.py"
SETTINGS = """\
import os
if os.path.exists(".env"):
    os.environ.update(line.strip().split("=") for line in open(".env"))
def mode(): return os.environ.get("MODE", "dev")
"""
SKIPS = "import os, pytest\n@pytest.mark.skipif(not os.path.exists('.env'), reason='no')\n"


def with_ignored_files(project, test="pass", spec=None):
    suite(project).write(".gitignore", ".env\n*.log\nbuild/\ndata/\nlocal.py\nnode_modules\n")
    project.write(".env", f"SHOP_TOKEN={SECRET}\nMODE=live\n")
    for name in (
        "debug.log",
        "build/old",
        "data/rows.csv",
        "local.py",
        "node_modules/pad/index.js",
    ):
        project.write(name, "")
    project.write("settings.py", SETTINGS)
    project.write("tests/test_b.py", f"import os, settings\ndef test_b():\n    {test}\n")
    if spec:
        project.artifact(spec)
    return project


def enter(project, commits=True):
    if commits:
        project.commit()
    project.sh("git worktree add -q ../side")
    project.cwd = project.root.parent / "side"
    project.prompt()


@pytest.mark.parametrize(
    ("test", "file"),
    [
        ("open('.env')", ".env"),
        ("os.environ['SHOP_TOKEN']", ".env"),
        ("open(os.path.abspath('data/rows.csv'))", "data"),
        ("import local", "local.py"),
    ],
)
@pytest.mark.usefixtures("confined_or_not")
def test_a_suite_that_needs_one(project, test, file):
    enter(with_ignored_files(project, test))
    assert project.verdict() == ABSENT
    assert f"lacks {file}," in project.reply.reason
    assert not (project.cwd / file).exists()
    project.sh(BREAK)
    assert project.verdict() == "validator_failed tests_failed"
    project.sh(f"git checkout lib.py; ln -s {project.root}/{file} .")
    assert project.verdict() == "verified"


def test_a_failure_that_does_not_name_the_file(project):
    enter(with_ignored_files(project, "assert settings.mode() == 'live'"))
    assert project.verdict() == ABSENT
    assert "lacks .env," in project.reply.reason
    stored = [file for file in project.state.rglob("*") if file.is_file()]
    assert not any(SECRET.encode() in file.read_bytes() for file in stored)
    project.sh("sed -i s/MODE/NODE/ settings.py")
    assert project.verdict() == "validator_failed tests_failed"


@pytest.mark.parametrize(
    "spec",
    [
        "{command: . ./.env}",
        "{command: test -f .env}",
        "{command: node -e \"require('pad')\"}",
        "{file: lib.py, fresh: any, validator: needs}",
    ],
)
def test_a_command_or_a_validator_that_needs_one(project, spec):
    with_ignored_files(project, spec=spec).write("validators/needs.py", "open('.env')")
    enter(project)
    assert project.verdict() == ABSENT


def test_a_suite_that_cannot_load_without_one(project):
    with_ignored_files(project).write("conftest.py", "open('.env')")
    enter(project)
    assert project.verdict() == ABSENT


def test_a_test_that_skips_itself_without_one_is_not_lost(project):
    with_ignored_files(project).write("tests/test_c.py", f"{SKIPS}def test_c(): pass")
    project.commit()
    project.prompt()
    assert project.verdict() == "verified"
    enter(project, commits=False)
    assert project.verdict() == ABSENT
    project.sh("rm tests/test_b.py")
    assert project.verdict() == ABSENT
    assert project.last["artifacts"][0]["disclosed"] == {"removed_tests": 1}


@pytest.mark.parametrize(
    "script",
    [
        "pytest -q",
        "echo build failed: missing data; false",
        "echo warning: .env not found; false",
        "cat gone.txt",
        "echo TypeError: process.env.X is undefined; false",
    ],
)
@pytest.mark.usefixtures("confined_or_not")
def test_broken_work_is_not_excused(project, script):
    with_ignored_files(project, spec="{command: sh check.sh}").write("check.sh", script)
    enter(project)
    project.sh(BREAK)
    assert project.verdict() == "validator_failed nonzero_exit"


def test_a_complaint_that_is_not_the_cause(project):
    script = "test -f .env || echo .env not found; pytest -q"
    with_ignored_files(project, spec="{command: sh check.sh}").write("check.sh", script)
    enter(project)
    project.sh(BREAK)
    assert project.verdict() == "validator_failed nonzero_exit"
