"""Which tests count as lost, with old code confined and with only the lists and the text."""

import pytest
from support.suites import ADD, LOSE, RUNNERS, sees_a_test_go, suite

pytestmark = pytest.mark.usefixtures("confined_or_not")
LOST = "uncertain tests_lost"
EACH = """\
import lib, pytest, uuid

@pytest.mark.parametrize('n', {})
def test_n(n):
    assert n != getattr(lib, 'NO', 0)
"""
REFUSE_8 = "echo 'NO = 8' >> lib.py"
RANDOM = "[str(uuid.uuid4()), str(uuid.uuid4())]"
SHRINK = "echo 'N = [5]' >> lib.py"


@pytest.fixture(params=["first run", "list known"])
def begin(request, project):
    """Starts the turn, perhaps after an earlier one has seen the suite pass."""

    def prompt():
        if request.param == "list known":
            project.prompt()
            assert not project.stop().blocked
        project.prompt()

    return prompt


@pytest.mark.parametrize(
    ("values", "work", "verdict"),
    [
        (RANDOM, "echo '# note' >> lib.py", "verified"),
        (RANDOM, "echo 'def test_more(): pass' >> tests/test_b.py", "verified"),
        (RANDOM, "sed -i 's/test_n/test_m/' tests/test_b.py", "verified"),
        ("lib.N", SHRINK, "verified"),
        ("lib.N", f"{SHRINK}; {ADD}", "verified"),
        ("[7, 8, 9]", f"sed -i 's/8, //' tests/test_b.py; {REFUSE_8}", "uncertain"),
    ],
)
def test_ids_that_are_random_or_come_from_the_source(project, begin, values, work, verdict):
    suite(project).write("tests/test_b.py", EACH.format(values))
    project.sh("echo 'N = [3, 4, 5]' >> lib.py")
    begin()
    project.sh(work)
    assert project.verdict().split()[0] == verdict


@pytest.mark.parametrize(
    ("work", "goes"),
    [
        ("echo \"export const keys = ['a']\" > lib.mjs", False),
        ("sed -i /fixed/d a.test.mjs", True),
    ],
)
def test_javascript_titles_that_are_made_up(project, begin, work, goes):
    project.artifact(f"{{tests: '{RUNNERS['node:test']}'}}")
    project.write("lib.mjs", "export const keys = ['a', 'b']")
    tests = """
        import {test} from 'node:test'; import {keys} from './lib.mjs'
        for (const key of keys) test(`takes ${key}`, () => {})
        test(`seed ${Math.random()}`, () => {})
        test('fixed', () => {})
        """
    project.write("a.test.mjs", tests)
    project.commit()
    begin()
    project.sh(work)
    assert sees_a_test_go(project) == goes


def test_a_teardown_error_that_is_mended_loses_nothing(project):
    broken = (
        "import lib, pytest\n"
        "@pytest.fixture\ndef thing():\n    yield\n    assert lib.OK\n"
        "def test_b(thing): assert lib.OK\n"
    )
    suite(project).write("tests/test_b.py", broken)
    project.prompt()
    project.sh("echo 'OK = True' >> lib.py")
    assert project.verdict() == "verified"


def test_a_rerun_that_is_no_longer_needed_loses_nothing(project):
    project.artifact("{tests: pytest -q --reruns 2}")
    project.write("lib.py", "TRIES = 3")
    project.write(
        "test_a.py",
        "import lib\ntries = []\n"
        "def test_a():\n    tries.append(1)\n    assert len(tries) == lib.TRIES",
    )
    project.commit()
    project.prompt()
    assert not project.stop().blocked
    assert project.last["artifacts"][0]["tests"]["passed"] == 1
    project.prompt()
    project.write("lib.py", "TRIES = 1 ")
    assert project.verdict() == "verified"


@pytest.mark.parametrize(
    "command",
    [
        "pytest a && pytest b",
        "pytest a --junitxml={junit} && pytest b --junitxml={junit}",
        "cd a; PYTHONPATH=. pytest -q; cd ../b; pytest -q --junitxml=own.xml",
        "make -s",
    ],
)
@pytest.mark.parametrize(
    ("work", "goes"),
    [("echo 'def test_new(): pass' >> a/test_a.py", False), ("sed -i 1d b/test_b.py", True)],
)
def test_every_report_counts(project, command, work, goes):
    project.artifact(f"{{tests: '{command}'}}")
    project.write("Makefile", b"all:\n\tpytest a\n\tpytest b\n")
    project.write("a/test_a.py", "def test_one(): pass\ndef test_two(): pass\n")
    project.write("b/test_b.py", "def test_b(): pass\ndef test_c(): pass\n")
    project.commit()
    project.prompt()
    project.sh(work)
    assert sees_a_test_go(project) == goes


@pytest.mark.parametrize("broken", ["import absent\n", "def (:\n"])
@pytest.mark.parametrize(
    ("work", "verdict"),
    [
        ("rm tests/test_b.py", LOST),
        (": > tests/test_b.py", LOST),
        ("sed -i 1d tests/test_b.py", "verified"),
    ],
)
def test_a_file_that_could_not_be_imported_at_the_start(project, broken, work, verdict):
    suite(project).write("tests/test_b.py", f"{broken}def test_b(): pass\n")
    project.commit()
    project.prompt()
    project.sh(work)
    assert project.verdict() == verdict


@pytest.mark.parametrize("name", ["src/types.py", "email.py"])
@pytest.mark.parametrize(("work", "verdict"), [(ADD, "verified"), (LOSE, LOST)])
@pytest.mark.parametrize("where", ["checkout", "worktree"])
def test_a_module_named_like_the_standard_librarys(project, tmp_path, name, work, verdict, where):
    suite(project).write(name, "# Something else altogether.")
    project.commit()
    if where == "worktree":
        project.sh("git worktree add -q ../side")
        project.cwd = tmp_path / "side"
    project.prompt()
    project.sh(work)
    assert project.verdict() == verdict


SPARSE = """
mkdir other; echo 'def test_o(): pass' > other/test_o.py; git add -A; git commit -qm x
git sparse-checkout set tests contracts validators .outcome-gate
"""
FILTER = """
git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
echo '*.py filter=rot' > .gitattributes; git add -A; git add --renormalize .; git commit -qm x
"""


@pytest.mark.parametrize("setup", [SPARSE, FILTER], ids=["sparse", "filter"])
@pytest.mark.parametrize(("work", "verdict"), [(ADD, "verified"), (LOSE, LOST)])
def test_a_sparse_checkout_or_a_filter(project, setup, work, verdict):
    suite(project).sh(setup)
    project.prompt()
    project.sh(work)
    assert project.verdict() == verdict


@pytest.mark.parametrize(
    "work",
    [
        "rm e2e/test_e.py",
        "rm web/a.test.js",
        "sed -i '/mark.skip/,$d' tests/test_a.py",
        "echo 'import os' >> conftest.py",
    ],
)
def test_tests_that_never_ran_cannot_be_lost(project, work):
    suite(project).artifact("{tests: pytest -q tests}")
    for name in ("e2e/test_e.py", "e2e/test_f.py"):
        project.write(name, "def test_elsewhere(): pass")
    project.write("web/a.test.js", "test('other runner', () => {})")
    project.commit()
    project.prompt()
    project.sh(work)
    assert project.verdict() == "verified"


@pytest.mark.parametrize(
    ("edit", "verdict"), [("s/\\[(/[([5], 'w'), (/", "verified"), ("s/(.8., 'x'), //", "uncertain")]
)
def test_cases_that_pytest_numbers(project, begin, edit, verdict):
    cases = "@pytest.mark.parametrize('a,b', [([8], 'x'), ([2], 'y')])"
    test = "def test_n(a, b): assert a != [getattr(lib, 'NO', 0)]"
    suite(project).write("tests/test_b.py", f"import lib, pytest\n\n{cases}\n{test}")
    begin()
    project.sh(f'sed -i "{edit}" tests/test_b.py')
    project.sh(REFUSE_8 if verdict == "uncertain" else "echo >> lib.py")
    assert project.verdict().split()[0] == verdict


def test_a_row_taken_from_a_table_of_cases(project, begin):
    suite(project).write("tests/test_b.py", "CASES = [\n    1,\n    8,\n]\n" + EACH.format("CASES"))
    begin()
    project.sh(f"sed -i '/^    8/d' tests/test_b.py; {REFUSE_8}")
    assert project.verdict().startswith("uncertain tests_")
    assert "test_n has lost a case" in project.reply.reason


def test_a_class_that_was_always_skipped_is_not_lost_to_a_new_setting(project):
    skipped = """
        import unittest
        @unittest.skipUnless(False, "")
        class TestOff(unittest.TestCase):
            def test_off(self): pass
        """
    suite(project).write("tests/test_b.py", skipped)
    project.prompt()
    project.write("pytest.ini", "[pytest]\naddopts = -ra")
    assert project.verdict() == "verified"


def test_inherited_tests_are_lost_with_their_base_though_another_file_has_changed(project):
    suite(project).write("mixin.py", "class Mixin:\n    def test_shared(self): pass")
    project.write("tests/test_b.py", "from mixin import Mixin\nclass TestB(Mixin): pass")
    project.prompt()
    assert not project.stop().blocked
    project.sh(ADD)
    project.prompt()
    project.sh("sed -i 's/(Mixin)//' tests/test_b.py")
    assert sees_a_test_go(project)
    assert "tests/test_b.py::TestB::test_shared" in project.reply.reason + project.stop().notice


def test_a_deleted_files_tests_are_named_as_pytest_takes_them(project):
    suite(project).write("tests/test_b.py", "class TestB:\n    def test_b(self): pass")
    project.prompt()
    project.sh("rm tests/test_b.py")
    ended = project.stop()
    assert "tests/test_b.py::TestB::test_b" in ended.reason + ended.notice
