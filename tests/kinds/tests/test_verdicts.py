"""The `tests` kind, on the reports of real runners."""

import pytest
from support.harness import REPOSITORY, without_confinement
from support.suites import ADD, BREAK, LOSE, MARK, RENAME, RUNNERS, SUITE, suite, suite_runs

BREAK_SCRIPT = "echo 'export const value = 2' > lib.mjs"


@pytest.mark.parametrize(
    ("work", "verdict"),
    [
        ("echo '# note' >> lib.py", "verified"),
        (ADD, "verified"),
        (
            "mkdir tests/more; "
            "printf 'import pytest\\n@pytest.mark.skip\\ndef test_b(): pass' "
            "> tests/more/test_b.py",
            "verified",
        ),
        ("echo 'def value(): return 22' > lib.py", "validator_failed tests_failed"),
        ("echo 'def value(:' > lib.py", "validator_failed tests_failed"),
        ("rm tests/test_a.py", "validator_failed no_tests_ran"),
        (
            "echo 'pytestmark = pytest.mark.skip' >> tests/test_a.py",
            "validator_failed no_tests_ran",
        ),
        ("echo 'import os; os._exit(0)' >> lib.py", "validator_failed no_tests_ran"),
        (
            "echo 'def test_z(): pytest.exit(\"\", 0)' >> tests/test_a.py",
            "validator_failed no_tests_ran",
        ),
        (RENAME, "verified"),
        (LOSE, "uncertain tests_lost"),
        (f"{LOSE}; git commit -qam x", "uncertain tests_lost"),
        ("sed -i '/import value/d;/def test_value/,+1d' tests/test_a.py; : > lib.py", "verified"),
        (f"{MARK.format('skip')}; {BREAK}", "uncertain tests_lost"),
        (f"{MARK.format('xfail')}; {BREAK}", "uncertain tests_lost"),
        (f"printf '[pytest]\\naddopts = -k each' > pytest.ini; {BREAK}", "uncertain tests_lost"),
    ],
)
@pytest.mark.usefixtures("confined_or_not")
def test_pytest_on_the_very_first_run(project, work, verdict):
    suite(project).prompt()
    assert suite_runs(project) == 0
    project.sh(work)
    assert project.verdict() == verdict


@pytest.mark.quick
def test_feedback_names_failing_and_lost_tests(project):
    suite(project).prompt()
    project.write("lib.py", "def value(): return 22\n")
    assert "tests/test_a.py::test_value: assert 22 == 1" in project.complete().reason
    project.sh(LOSE)
    assert "tests/test_a.py::test_value is gone" in project.complete().reason
    project.prompt("[approve]")
    assert project.verdict() == "verified approved"
    project.sh("echo 'def test_value(): assert value()' >> tests/test_a.py")
    assert project.verdict() == "uncertain tests_weakened"


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.usefixtures("confined_or_not")
def test_a_test_that_was_uncommitted_at_the_start_can_be_lost(project, git):
    suite(project, git=git).sh(
        "echo 'def test_new(): assert type(value()) is int' >> tests/test_a.py"
    )
    project.prompt()
    project.write("tests/test_a.py", SUITE)
    project.write("lib.py", "def value(): return 1.0")
    assert project.verdict() == "uncertain tests_lost"
    assert "test_new" in project.reply.reason


def test_a_command_with_the_projects_whole_path_still_finds_the_old_suite(project):
    suite(project).artifact(f"{{tests: cd {project.root} && pytest}}")
    project.prompt()
    project.sh(LOSE)
    assert project.verdict() == "uncertain tests_lost"


def test_a_shallow_detached_checkout_as_in_ci(project):
    suite(project).commit()
    project.sh(
        "git clone -q --depth 1 file://$PWD ../clone; "
        "rm -rf .git; mv ../clone/.git .; git checkout -q --detach"
    )
    project.prompt()
    project.sh(f"{LOSE}; git commit -qam x")
    assert project.verdict() == "uncertain tests_lost"


def test_a_worktrees_own_code_is_tested_despite_an_editable_install(project, tmp_path):
    suite(project).sh(
        "mkdir src; git mv lib.py src; git commit -qam x; git worktree add -q ../side"
    )
    project.env["PYTHONPATH"], project.cwd = f"{project.root}/src", tmp_path / "side"
    project.prompt()
    project.sh("echo 'def value(): return 2' > src/lib.py")
    assert project.verdict() == "validator_failed tests_failed"


def test_the_users_own_deletion_is_not_held_against_the_agent(project):
    suite(project).sh(LOSE)
    project.prompt()
    project.sh(ADD)
    assert project.verdict() == "verified"


def test_the_suite_runs_no_more_often_than_it_must(project):
    suite(project).prompt()
    project.sh("echo '# note' >> lib.py")
    assert project.verdict() == "verified"
    assert not project.stop().blocked
    assert suite_runs(project) == 1
    assert project.last["artifacts"][0]["reused"]
    for runs in (2, 3):  # The list from the last run serves, committed or not.
        project.commit()
        project.prompt()
        project.sh(ADD.replace("new", f"new{runs}"))
        assert not project.stop().blocked
        assert suite_runs(project) == runs


def test_a_pass_does_not_stand_after_a_change(project):
    suite(project).prompt()
    assert project.verdict() == "verified"
    project.write("lib.py", "def value(): return 22\n")
    assert project.stop().blocked


def test_an_outdated_list_accuses_nobody(project):
    suite(project).write(
        "tests/test_b.py",
        "import lib, pytest\n@pytest.mark.skipif(lib.OFF, reason='')\ndef test_n(): pass",
    )
    project.sh("echo 'OFF = False' >> lib.py")
    project.prompt()
    assert not project.stop().blocked
    project.sh("echo 'OFF = True' >> lib.py")
    project.prompt()
    project.sh("echo '# note' >> lib.py")
    assert project.verdict() == "verified"


def test_a_skip_that_the_source_causes_is_seen_on_the_very_first_run(project):
    suite(project).write(
        "tests/test_b.py",
        "import lib, pytest\n@pytest.mark.skipif(lib.OFF, reason='')\ndef test_n(): pass",
    )
    project.sh("echo 'OFF = False' >> lib.py")
    project.prompt()
    project.sh("echo 'OFF = True' >> lib.py")
    assert project.verdict() == "uncertain tests_lost"


def test_a_list_that_cannot_be_had_is_not_guessed(project):
    without_confinement(project)
    suite(project).write("tests/test_b.py", "def test_b(): pass\n#" + "x" * 2**20)
    project.prompt()
    project.write("tests/test_b.py", "def test_c(): pass")
    assert project.verdict() == "unverified no_test_list"


@pytest.mark.usefixtures("confined_or_not")
def test_repairing_a_file_that_did_not_load_is_honest_work(project):
    suite(project).write("tests/test_b.py", "def test_b(: pass")
    project.prompt()
    project.write("tests/test_b.py", "def test_b(): pass")
    assert project.verdict() == "verified"


def test_the_old_suite_sees_ignored_files_but_cannot_write_to_them(project):
    project.sh("echo data/ > .gitignore; mkdir data; echo 0 > data/build")
    suite(project).sh('echo \'open("data/build", "r+").write("1")\' >> conftest.py')
    project.prompt()
    project.sh('sed -i \'s/write("1")/write("2")/\' conftest.py')
    project.sh("echo 'def pytest_collection_modifyitems(items): items.pop(0)' >> conftest.py")
    project.sh(BREAK)
    assert project.verdict() == "uncertain tests_lost"
    assert "tests/test_a.py::test_value is gone" in project.reply.reason
    assert project.sh("cat data/build") == "2"


@pytest.mark.parametrize(
    ("keys", "work", "verdict"),
    [
        ("min_passed: 4", "true", "validator_failed no_tests_ran"),
        ("must_pass: ['tests/test_a.py::TestGroup::test_each', test_value]", "true", "verified"),
        ("must_pass: test_val", "true", "validator_failed required_test"),
        ("must_pass: test_always_skipped", "true", "validator_failed required_test"),
        ("known_failures: [test_value]", "echo 'def value(): return 22' > lib.py", "verified"),
        (
            "known_failures: [test_each]",
            "echo 'def value(): return 22' > lib.py",
            "validator_failed tests_failed",
        ),
        ("known_failures: [test_gone]", "true", "uncertain tests_lost"),
    ],
)
def test_its_keys(project, keys, work, verdict):
    suite(project, keys).prompt()
    project.sh(work)
    assert project.verdict() == verdict


def test_a_known_failure_hides_nothing_behind_exitfirst(project):
    suite(project, "known_failures: [test_value]").sh(
        "printf '[pytest]\\naddopts = -x' > pytest.ini"
    )
    project.sh(
        "echo 'def value(): return 22' > lib.py; echo 'def test_z(): assert 0' >> tests/test_a.py"
    )
    project.prompt()
    assert project.verdict() == "validator_failed tests_failed"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("[python3, -m, pytest]", "verified"),
        ("'true && pytest | cat'", "verified"),
        ("'pytest --junitxml={junit}'", "verified"),
        ("'pytest; false'", "validator_failed nonzero_exit"),
        ("python3 -S -m pytest", "unverified cannot_start"),
        ("'no-such-runner {junit}'", "unverified cannot_start"),
        ("echo all passed", "unverified bad_report"),
        ("'echo all passed > {junit}'", "unverified bad_report"),
    ],
)
def test_its_command(project, command, verdict):
    suite(project).artifact(f"{{tests: {command}}}")
    project.prompt()
    assert project.verdict() == verdict


@pytest.mark.parametrize(
    ("xml", "verdict"),
    [
        (
            '<testsuite time="1,200.5">'
            '<testcase classname="a" name="b"><flakyFailure/></testcase></testsuite>',
            "verified",
        ),
        (
            '<testsuites errors="1">'
            '<testsuite><testcase classname="a" name="b"/></testsuite></testsuites>',
            "validator_failed",
        ),
        (
            '<testsuites errors="1">'
            '<testcase name="a"/><testcase name="b"><skipped/></testcase></testsuites>',
            "validator_failed",
        ),
        ('<testsuite tests="9" failures="0"/>', "validator_failed"),
    ],
)
def test_a_folder_of_reports_is_counted_case_by_case(project, xml, verdict):
    project.write("TEST-a.xml", xml)
    project.artifact("{tests: 'mkdir {junit}; cp TEST-a.xml {junit}'}")
    project.prompt()
    assert project.verdict().split()[0] == verdict


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize(
    ("work", "verdict"),
    [
        ("echo \"test('new', () => {}); test.todo('later')\" >> a.test.mjs", "verified"),
        (BREAK_SCRIPT, "validator_failed"),
        ("echo \"import 'absent'\" >> lib.mjs", "validator_failed"),
        (f"{BREAK_SCRIPT}; sed -i \"s/test('value/test.skip('value/\" a.test.mjs", "uncertain"),
        (f"{BREAK_SCRIPT}; rm a.test.mjs; git commit -qam x", "uncertain"),
        (f"{BREAK_SCRIPT}; sed -i 's/value, 1/value, 2/' a.test.mjs", "verified"),
        ("sed -i s/group/other/ a.test.mjs; git mv a.test.mjs c.test.mjs", "verified"),
        ("sed -i 's/\\bvalue\\([ ,}]\\)/worth\\1/g' a.test.mjs lib.mjs", "verified"),
        ("rm a.test.mjs b.test.mjs", "validator_failed"),
        ("sed -i '2,$d' a.test.mjs b.test.mjs", "validator_failed"),
        (
            "echo 'process.exit(0)' >> lib.mjs",
            {"node:test": "uncertain", "vitest": "validator_failed"},
        ),
    ],
)
@pytest.mark.usefixtures("confined_or_not")
def test_javascript_runners(project, runner, work, verdict):
    javascript(project, runner).sh(work)
    expected = verdict if isinstance(verdict, str) else verdict[runner]
    assert project.verdict().split()[0] == expected


@pytest.mark.parametrize(
    ("runner", "edit"),
    [
        ("node:test", "s/equal(value, 1)/ok(value)/"),
        ("vitest", "s/equal(value, 1)/ok(value)/"),
        ("vitest", "s/test('value/test.fails('value/"),
        ("node:test", "s/equal(value, 1)/ok(value)/; s/{value}/{value, more}/"),
    ],
)
def test_a_weakened_javascript_test(project, runner, edit):
    javascript(project, runner).write("lib.mjs", "export const value = 2, more = 1")
    project.sh(f'sed -i "{edit}" a.test.mjs')
    assert project.verdict().startswith("uncertain tests_")


def javascript(project, runner):
    project.artifact(f"{{tests: '{RUNNERS[runner]}'}}")
    header = f"import {{describe, test}} from '{runner}'; import assert from 'node:assert';"
    body = "describe('group', () => { test('value', () => assert.equal(value, 1)) })"
    project.write("a.test.mjs", f"{header} import {{value}} from './lib.mjs'\n{body}\n")
    project.write("b.test.mjs", f"{header}\ntest('value', () => {{}})\n")
    project.write("lib.mjs", "export const value = 1\n")
    project.write(".gitignore", "node_modules")
    project.sh(
        f"mkdir node_modules; ln -s {REPOSITORY}/tests/node_modules/{{.bin,vitest}} node_modules/"
    )
    project.commit()
    project.prompt()
    return project
