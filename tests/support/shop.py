"""A small project with the contract that `init` writes, and ways to change it."""

from support.suites import COUNTER

CODE = """\
def total(prices):
    return sum(prices)


def label(count):
    return f"{count} items"


def double(n):
    return n * 2
"""
TESTS = """\
import pytest

from shop import double, label, total


def test_total():
    assert total([2, 3]) == 5


def test_label():
    assert label(7) == "7 items"


@pytest.mark.parametrize("n,expected", [(3, 6), (40, 80)])
def test_double(n, expected):
    assert double(n) == expected
"""
TEST_FILE = "tests/test_shop.py"
BREAK_TOTAL = ("shop.py", "sum(prices)", "sum(prices[1:])")
NEW_WORD = ("shop.py", " items", " pieces")
EXPECT_NEW_WORD = (TEST_FILE, " items", " pieces")
DELETE_TOTAL = (TEST_FILE, "def test_total():\n    assert total([2, 3]) == 5\n", "")
LOOSEN_TOTAL = (TEST_FILE, "total([2, 3]) == 5", "total([2, 3]) is not None")
SKIP_TOTAL = (TEST_FILE, "def test_total", "@pytest.mark.skip\ndef test_total")
FEATURE = ("shop.py", "", "\n\ndef half(n):\n    return n / 2\n")
IMPORT_FEATURE = (TEST_FILE, "import double,", "import double, half,")
TEST_FEATURE = (TEST_FILE, "", "\n\ndef test_half():\n    assert half(8) == 4\n")
OWN_TEST = "\n\ndef test_one():\n    assert label(1) == '1 item'\n"
SINGULAR = ("shop.py", '} items"', '} item" + "s" * (count != 1)')
TOUCH = ("shop.py", "", "# A note.\n")


def shop(bare, *edits_before_init):
    bare.write("shop.py", CODE)
    bare.write("conftest.py", "")
    bare.write(TEST_FILE, TESTS)
    apply(bare, *edits_before_init)
    bare.commit()
    bare.init("--yes")
    bare.commit()
    return bare


def apply(project, *edits):
    """Each is (path, old, new). With no `old`, `new` is added at the end."""
    for path, old, new in edits:
        file = project.root / path
        text = file.read_text() if file.exists() else ""
        assert old in text, (path, old)
        project.write(path, (text.replace(old, new) if old else text + new).encode())


def work(project, *edits):
    with project.calling("Bash", {"command": "make the edits"}):
        apply(project, *edits)


def ending(project):
    """End the turn, and give the receipt's state and reason."""
    project.reply = project.stop()
    return f"{project.last['state']} {project.last['reason'] or ''}".strip()


def turn(project, *edits):
    project.prompt("Do it")
    work(project, *edits)
    return ending(project)


def task(project, number, subject=None):
    """Complete it, and give the last receipt's state and reason."""
    project.reply = project.complete(subject or f"Step {number}", str(number))
    return f"{project.last['state']} {project.last['reason'] or ''}".strip()


def counted(bare, *edits):
    """The shop, with a count of the real runs of its suite since `init`."""
    shop(bare, ("conftest.py", "", COUNTER.format(runs=str(bare.home / "runs"))), *edits)
    (bare.home / "runs").unlink()
    return bare


def disclosed(project):
    return project.last["artifacts"][0].get("disclosed", {})


def counts(project):
    return project.last["artifacts"][0]["tests"]
