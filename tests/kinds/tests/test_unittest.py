"""The traps of unittest and of Django's runner."""

import json
import re
import time
from types import SimpleNamespace

import pytest
from support import shop
from support.shop import apply, counts, disclosed, turn
from support.stacks import django, unittest
from support.stacks.unittest import FILE

from outcome_gate.kinds.tests.runners import recorder
from outcome_gate.kinds.tests.runners.base import Launch

FAILED = "validator_failed tests_failed"
DISCOVER = "python3 -m unittest discover -s tests"
EVERY_OUTCOME = """
import doctest, os, subprocess, sys, unittest
from unittest import mock
import shop

def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(shop))
    return tests

class Kinds(unittest.TestCase):
    def test_subtests(self):
        for n in (1, 2, 3):
            with self.subTest(n=n):
                self.assertNotEqual(n, 2)

    @unittest.expectedFailure
    def test_expected(self):
        self.fail()

    @unittest.expectedFailure
    def test_unexpected(self):
        pass

    def test_runs_other_suites(self):
        print("test_forged (a.B.test_forged) ... ok")
        inner = unittest.TestSuite([unittest.FunctionTestCase(lambda: 1 / 0)])
        self.assertFalse(inner(unittest.TestResult()).wasSuccessful())
        inner = [sys.executable, "-m", "unittest", "no_such_module"]
        self.assertEqual(subprocess.run(inner, capture_output=True).returncode, 1)

    def test_with_mocks(self):
        for name in ("builtins.open", "json.dumps", "os.path.realpath"):
            patch = mock.patch(name, side_effect=OSError)
            patch.start()
            self.addCleanup(patch.stop)

class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no till")

    def test_one(self):
        pass

class Unwanted(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise unittest.SkipTest("not here")

    def test_one(self):
        pass

class Untidy(unittest.TestCase):
    @classmethod
    def tearDownClass(cls):
        raise OSError("left open")

    def test_one(self):
        pass
"""
DOCTEST = ("shop.py", "", '\ndef one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n')


def gated(bare, *edits, stack=unittest.STACK, command=None, install=None):
    for path, text in stack.files.items():
        bare.write(path, text)
    (install or stack.install)(bare)
    apply(bare, *edits)
    if command:
        bare.artifact(json.dumps({"tests": command}), "when: {changed: ['*.py']}")
    bare.commit()
    bare.init("--yes")
    bare.commit()
    return bare


def assert_every_outcome_is_told(project):
    assert turn(project, DOCTEST, ("tests/test_kinds.py", "", EVERY_OUTCOME)) == FAILED
    assert [counts(project)[each] for each in ("passed", "failed", "skipped")] == [5, 4, 2]
    for part in (
        "Kinds::test_subtests: (n=2) AssertionError: 2 == 2 (at tests/test_kinds.py:14)",
        "Kinds::test_unexpected: unexpected success",
        "Unready::test_one: OSError: no till",
        "Untidy::test_one: OSError: left open",
    ):
        assert part in project.reply.reason


def test_every_outcome_is_told(bare):
    assert_every_outcome_is_told(gated(bare))


def test_every_outcome_is_told_in_another_python(bare, conda):
    python = conda / "bin/python"
    gated(bare, install=lambda project: unittest.without_pytest(project, python=python))
    assert_every_outcome_is_told(bare)


@pytest.mark.parametrize("edits", [[], [("tests/__init__.py", "", "")]], ids=["folder", "package"])
def test_the_runner_accepts_the_name_in_the_feedback(bare, edits):
    assert turn(gated(bare, *edits), shop.BREAK_TOTAL) == FAILED
    arguments = re.search(r"run it alone: (.*?)\]", bare.reply.reason)[1]
    output = bare.sh(f".venv/bin/python -m unittest {arguments} 2>&1 || true")
    assert "Ran 1 test " in output and "3 != 5" in output


@pytest.mark.parametrize(
    "command,edit,expected",
    [
        ("python3 -m unittest", shop.TOUCH, "validator_failed no_tests_ran"),
        (DISCOVER, ("shop.py", "return sum(prices)", "import os; os._exit(0)"), "no_tests_ran"),
        (DISCOVER, ("shop.py", "", "import os; os._exit(0)"), "no_tests_ran"),
        (DISCOVER, (FILE, '"""Adds', 'self._outcome.result.stop(); """'), "no_tests_ran"),
        (DISCOVER.replace("-m", "-Em"), shop.TOUCH, "bad_report"),
        ("python3 -m unittest tests.test_shop", ("shop.py", "", "import gone"), "tests_failed"),
    ],
)
def test_a_run_that_is_not_whole_is_not_green(bare, command, edit, expected):
    gated(bare, command=command).prompt("Do it")
    shop.work(bare, edit)
    bare.run(bare.command("Stop"), input=bare.payload("Stop"))
    assert f"{bare.last['state']} {bare.last['reason']}".endswith(expected)


def test_an_expected_failure_cannot_hide_a_break(bare):
    mark = (FILE, "    def test_total", "    @unittest.expectedFailure\n    def test_total")
    assert turn(gated(bare), shop.BREAK_TOTAL, mark) == "uncertain tests_lost"


def test_a_known_failure_hides_no_later_folder(bare):
    later = ("tests/unit/test_more.py", "", unittest.TESTS.replace("5)", "3)"))
    gated(bare, shop.BREAK_TOTAL, later)
    assert (turn(bare, shop.TOUCH), counts(bare)["passed"]) == ("verified", 3)


def test_a_second_try_goes_on_to_no_later_command(bare):
    flake = "import os\n    if not os.path.exists('../seen'):\n        open('../seen', 'w')\n"
    edit = ("shop.py", "return sum(prices)", f"{flake}        return 0\n    return sum(prices)")
    gated(bare, command=f"{DISCOVER} && echo ran >> ../later")
    assert (turn(bare, edit), disclosed(bare)) == ("verified", {"flaky_tests": 1})
    assert bare.sh("cat ../later") == "ran"


def test_the_users_sitecustomize_runs_once_beside_the_one_for_worktrees(bare):
    own = ("site/sitecustomize.py", "", "import sys\nsys.runs = getattr(sys, 'runs', 0) + 1\n")
    gated(bare, own, command=f"PYTHONPATH=site {DISCOVER}").sh("git worktree add -q ../other")
    assert turn(bare, ("shop.py", "", "import sys\nassert sys.runs == 1\n")) == "verified"


def test_django_in_parallel_tells_of_failures_that_it_cannot_pickle(bare):
    gated(bare, stack=django.STACK, command="python manage.py test --parallel 2")
    assert turn(bare, django.BREAK_TOTAL) == FAILED
    assert "3 != 5 (at shop/tests.py:10)" in bare.reply.reason
    assert "[run it alone: shop.tests.TotalTest.test_total]" in bare.reply.reason
    assert counts(bare)["passed"] == 1
    bare.sh("git checkout -q .")
    bare.session = "another"
    assert turn(bare, django.BREAK_TOTAL, *django.STACK.weaken) == "uncertain tests_weakened"


def test_a_tag_that_deselects_a_test_cannot_hide_a_break(bare):
    command = "python -m django test --settings=settings --exclude-tag slow"
    gated(bare, stack=django.STACK, command=command)
    tag = (django.FILE, "class TotalTest", "@tag('slow')\nclass TotalTest")
    assert turn(bare, django.BREAK_TOTAL, tag) == "uncertain tests_lost"


def test_50_000_results_are_read_in_a_second(tmp_path):
    lines = [["passed", f"tests.test_a.Test::test_{n}", "", ""] for n in range(50_000)]
    (tmp_path / "sessions").mkdir()
    (tmp_path / "sessions/1").write_text("".join(json.dumps(line) + "\n" for line in lines))
    launch = Launch("", {}, "", "", str(tmp_path), False, 0, [], None)
    began = time.process_time()
    report = recorder.read(launch, SimpleNamespace(status=0, text=""))
    assert time.process_time() - began < 1
    assert report.passes == 50_000
