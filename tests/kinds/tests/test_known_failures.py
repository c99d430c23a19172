"""A known failure excuses itself and nothing else, until it has been seen passing."""

import json

import pytest
from support.suites import RUNNERS

UNCOVERED = "printf 'def unused():\\n    return 1\\n' >> lib.py"
BREAK = "echo 'def test_z(): assert 0' >> {}"


def with_known_failure(project, command):
    project.artifact(f"{{tests: {json.dumps(command)}, known_failures: [test_known]}}")
    project.write("lib.py", "def value():\n    return 1\n")
    project.write("conftest.py", "")
    project.write(
        "a/test_a.py", "import lib\ndef test_known(): assert lib.value() == 2\ndef test_a(): pass\n"
    )
    project.write("b/test_b.py", "def test_b(): pass\n")
    project.commit()
    project.prompt()
    return project


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("pytest --cov=lib --cov-fail-under=100", UNCOVERED),
        ("PYTHONPATH=. pytest -n 2 --cov=lib --cov-fail-under=100", UNCOVERED),
        ("python3 -E -m pytest --cov=lib --cov-fail-under=100", UNCOVERED),
        ("true && pytest -x", BREAK.format("a/test_a.py")),
        ("pytest --maxfail=1 | cat", BREAK.format("b/test_b.py")),
        ("pytest a && pytest b", "echo 'import absent' >> b/test_b.py"),
        ("pytest a; pytest b", BREAK.format("b/test_b.py")),
        ("pytest a && pytest b", "echo 'import os; os._exit(0)' >> b/test_b.py"),
        ("pytest && test ! -e junk", "touch junk"),
    ],
)
def test_it_hides_no_other_fault(project, command, fault):
    assert with_known_failure(project, command).verdict() == "verified"
    project.sh(fault)
    assert project.verdict().startswith("validator_failed")


def test_an_early_stop_that_cannot_be_prevented_is_no_pass(project):
    assert (
        with_known_failure(project, "python3 -E -m pytest -x b a").verdict()
        == "validator_failed nonzero_exit"
    )


@pytest.mark.quick
def test_a_failure_that_is_not_known_still_stops_the_next_command(project):
    with_known_failure(project, "pytest && touch ../deployed").sh(BREAK.format("b/test_b.py"))
    assert project.verdict() == "validator_failed tests_failed"
    assert not (project.root.parent / "deployed").exists()


@pytest.mark.parametrize(
    ("rest", "verdict"), [("", "verified"), (" && true", "unverified bad_report")]
)
def test_under_another_runner_a_later_command_is_not_taken_on_trust(project, rest, verdict):
    project.artifact(f"{{tests: '{RUNNERS['node:test']}{rest}', known_failures: [known]}}")
    project.write(
        "a.test.mjs",
        "import {test} from 'node:test'; test('ok', () => {}); test('known', () => { throw 1 })",
    )
    project.prompt()
    assert project.verdict() == verdict


@pytest.mark.parametrize("in_next_turn", [True, False])
@pytest.mark.parametrize(
    "work", ["git checkout main lib.py", "echo 'def value(): return 333' > lib.py"]
)
def test_once_mended_it_may_not_break_again(project, in_next_turn, work):
    with_known_failure(project, "pytest").write("lib.py", "def value(): return 2")
    assert project.verdict() == "verified"
    if in_next_turn:
        project.stop()
        project.prompt()
    project.sh(work)
    assert project.verdict(task="2") == "validator_failed tests_failed"
    assert "no longer excused" in project.reply.reason
    project.stop("[waiting: help]")
    project.session = "another"
    project.prompt()
    assert project.verdict() == "validator_failed tests_failed"


def test_a_mend_is_remembered_while_the_suite_is_in_use(project):
    with_known_failure(project, "pytest").write("lib.py", "def value(): return 2")
    assert not project.stop().blocked
    project.sh(f"find {project.state}/lists -type f -exec touch -d '40 days ago' {{}} +")
    project.prompt()
    assert not project.stop().blocked
    (project.state / "pruned").unlink()
    project.prompt()
    project.write("lib.py", "def value(): return 1")
    assert project.verdict() == "validator_failed tests_failed"


def test_a_branch_that_lacks_the_mend_is_still_excused(project):
    with_known_failure(project, "pytest").sh(
        "git switch -qc fix; echo 'def value(): return 2' > lib.py"
    )
    assert not project.stop().blocked
    project.sh("git commit -qam fix")
    project.prompt()
    project.sh("git checkout main lib.py")
    assert project.stop().blocked
    project.sh("git reset -q --hard; git switch -q main")
    project.session = "another"
    project.prompt()
    project.sh("echo '# note' >> lib.py")
    assert project.verdict() == "verified"


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        ("pytest --junitxml=out/own.xml", ""),
        ("true && pytest -q --junit-xml out/own.xml", ""),
        ("python3 -E -m pytest --junitxml=out/own.xml", ""),
        ("pytest", "addopts = --junitxml=out/own.xml"),
    ],
)
def test_a_commands_own_report_is_written_and_read(project, command, settings):
    project.write("pytest.ini", f"[pytest]\n{settings}")
    assert with_known_failure(project, command).verdict() == "verified"
    assert "test_known" in (project.root / "out/own.xml").read_text()
    project.sh(BREAK.format("b/test_b.py"))
    assert project.verdict() == "validator_failed tests_failed"


def test_a_pytest_that_a_test_starts_is_no_part_of_the_suite(project):
    outer = """
        import subprocess
        def test_outer(tmp_path):
            (tmp_path / "test_inner.py").write_text("def test_inner(): assert 0")
            assert subprocess.run(["pytest"], cwd=tmp_path).returncode == 1
        """
    with_known_failure(project, "pytest").write("test_outer.py", outer)
    assert project.verdict() == "verified"
