"""A suite's verdict stands for the tree that it was given on, and a hang is waited out once."""

import json

import pytest
from support.harness import Project
from support.suites import suite, suite_runs

LOOP = "printf 'while True: pass\\n' >> lib.py"


def append(project, code):
    with (project.root / "tests/test_a.py").open("a") as stream:
        stream.write(f"\ndef test_more():\n    {code}\n")


@pytest.mark.parametrize(
    ("name", "read_again"),
    [
        ("service/ignored/input.txt", True),
        ("service/input.log", True),
        ("shared/input.txt", True),
        ("ignored/input.txt", True),
        ("service/node_modules/input.txt", False),
        ("service/.cache/input.txt", False),
    ],
)
def test_a_pass_stands_only_while_the_whole_repository_is_unchanged(tmp_path, name, read_again):
    project = Project(tmp_path, "repository/service")
    suite(project, git=False).write(f"../{name}", "good")
    append(project, f"assert open('../{name}').read() == 'good'")
    project.write("../.gitignore", "ignored/\n*.log\n.cache/\nnode_modules\n")
    project.sh("cd ..; git init -q; git add -A; git commit -qm x")
    project.prompt()
    assert project.verdict() == "verified"
    project.write(f"../{name}", "evil")
    assert project.stop().blocked == read_again


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        ("open('lib.py', 'w').write('def value(): return 22')", "validator_failed tests_failed"),
        ("open('lib.py', 'a').write('# more')", "uncertain changed_during_check"),
        ("open('generated.py', 'w').write('VERSION = 1')", "verified"),
    ],
)
def test_code_that_changes_while_the_suite_runs(project, edit, verdict):
    append(suite(project), edit)
    project.prompt()
    assert project.verdict() == verdict


@pytest.mark.parametrize("name", ["new.txt", "run.log", "tracked.txt"])
def test_what_a_suite_writes_itself_costs_no_run_once_it_is_known(project, name):
    append(suite(project), f"open('{name}', 'a').write('more')")
    project.sh("echo '*.log' > .gitignore; touch tracked.txt")
    project.commit()
    for task in "12":
        before = suite_runs(project)
        project.prompt()
        assert project.verdict(task=task) == "verified"
        assert not project.stop().blocked
    assert suite_runs(project) == before + 1


@pytest.mark.parametrize("kind", ["tests", "command"])
def test_an_endless_loop_is_named_and_waited_out_once(project, kind):
    suite(project).artifact(f"{{{kind}: pytest -q}}", "timeout: 8\nwhen: {changed: '*.py'}")
    project.prompt()
    assert not project.stop().blocked
    project.prompt()
    project.sh(LOOP)
    assert project.verdict() == "validator_failed may_hang"
    assert "your change may hang" in project.reply.reason
    assert "lib.py:2: KeyboardInterrupt" in project.reply.reason
    assert project.verdict() == "validator_failed may_hang"
    assert project.stop().blocked
    assert suite_runs(project) == 2
    project.sh("git checkout lib.py")
    assert project.verdict() == "verified"


def test_a_suite_that_never_finished_blames_nobody_and_is_waited_out_once(project):
    suite(project).artifact("{tests: 'echo -n x >> ~/runs; sleep 99'}", "timeout: 1")
    project.prompt()
    assert [project.verdict() for _ in range(2)] == ["unverified timed_out"] * 2
    assert "Do not rework" not in project.reply.reason
    assert [project.stop().blocked for _ in range(2)] == [True, False]
    assert suite_runs(project) == 1


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q",
        "setsid --wait pytest -q; true",
        "trap 'touch ~/cleaned' EXIT; sleep 99",
        "trap '' INT; trap 'touch ~/cleaned' TERM; sleep 99",
    ],
)
def test_a_timeout_lets_the_check_clean_up(project, command):
    tests = """
        import pathlib, time, pytest
        @pytest.fixture
        def server():
            yield
            time.sleep(0.5)
            (pathlib.Path.home() / "cleaned").touch()
        def test_slow(server): time.sleep(99)
        """
    project.write("test_a.py", tests)
    project.artifact(f"{{command: {json.dumps(command)}}}", "timeout: 4")
    assert project.verdict() == "unverified timed_out"
    assert (project.home / "cleaned").exists()
