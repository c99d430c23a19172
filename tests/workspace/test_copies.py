"""The state keeps the start's uncommitted code, no secrets, and nothing longer than needed."""

import pytest
from support.stored import StoredProject
from support.suites import sees_a_test_go, suite


def kept(project, text):
    return project.run(["grep", "-rlF", text, project.state]).stdout.split()


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize(
    "name",
    [
        ".env",
        ".env.test",
        "tests/.env",
        "tests/server.key",
        "tests/credentials.json",
        "secrets.py",
        "dump.csv",
        "notes.txt",
        "tests/people-july.json",
        "private/answers.py",
    ],
)
def test_a_file_that_is_secret_or_not_needed_is_never_copied(project, name, git):
    private = (
        "{a: {file: 'tests/people-${month}.json', sensitive: true},"
        " b: {file: private, sensitive: true}}"
    )
    project.contract(f"params: [month]\nartifacts: {private}", "other")
    suite(project, git=git).write(name, "# MARKER")
    project.prompt()
    assert kept(project, "MARKER") == []


@pytest.mark.quick
def test_equal_bytes_are_kept_once_and_only_while_a_run_is_open(project):
    suite(project)
    for name in ("a.py", "b.py"):
        project.write(name, "# MARKER")
    for project.session in ("first", "second"):
        project.prompt()
        project.stop("[waiting: a question]")
    assert len(kept(project, "MARKER")) == 1
    project.prompt("the answer")
    assert not project.stop().blocked
    assert len(kept(project, "MARKER")) == 1
    project.person("waive", project.receipts("start")[0]["run_id"])
    assert kept(project, "MARKER") == []


def test_a_turn_that_binds_nothing_keeps_nothing(project):
    suite(project).write("a.py", "# MARKER")
    project.prompt("a question")
    assert kept(project, "MARKER")
    project.stop()
    assert kept(project, "MARKER") == []


def test_a_turn_that_goes_on_after_a_background_notice_still_knows_its_start(project):
    suite(project).write("tests/test_b.py", "def test_b(): pass")
    project.prompt("hello")
    project.stop()
    project.send("UserPromptSubmit", prompt="<task-notification>")
    project.write("tests/test_b.py", "")
    assert sees_a_test_go(project)


def test_uninstall_removes_the_copies(project):
    suite(project).write("a.py", "# MARKER")
    project.prompt()
    project.cli("uninstall")
    assert kept(project, "MARKER") == []


@pytest.mark.parametrize("first", ["prompt", "uninstall"])
def test_what_format_1_copied_is_cleared_out(tmp_path, first):
    project = StoredProject(tmp_path)
    assert kept(project, "a-made-up-secret")
    if first == "prompt":
        project.prompt("hello")
        project.stop()
    else:
        project.cli("uninstall")
    assert kept(project, "a-made-up-secret") == []
    assert bool(kept(project, "def test_uncommitted")) == (
        first == "prompt"
    )  # The open run needs it.
