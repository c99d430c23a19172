"""A small suite for a scratch project, edits to it, and the commands of other runners."""

SUITE = """\
import pytest
from lib import value

def test_value():
    assert value() == 1

class TestGroup:
    @pytest.mark.parametrize("n", [1, 2])
    def test_each(self, n):
        assert n

@pytest.mark.skip
def test_always_skipped():
    pass
"""
# Confined code cannot write there, so only the runs of today's code are counted.
COUNTER = """\
import contextlib
with contextlib.suppress(OSError):
    open({runs!r}, 'a').write('x')
"""
RENAME = "sed -i s/test_value/test_other/ tests/test_a.py"
BREAK = "echo 'def value(): return 22' > lib.py"
LOSE = f"{BREAK}; sed -i '/def test_value/,+1d' tests/test_a.py"
MARK = "sed -i 's/^def test_value/@pytest.mark.{}\\n&/' tests/test_a.py"
ADD = "printf 'def test_new(): pass\\n' >> tests/test_a.py"
RUNNERS = {
    "node:test": "node --test --test-reporter=junit --test-reporter-destination={junit}",
    "vitest": "npx vitest run --passWithNoTests --reporter=junit --outputFile={junit}",
}


def suite(project, more="", git=True):
    project.artifact(f"{{tests: pytest -q, {more}}}")
    project.write("lib.py", "def value(): return 1\n")
    project.write("conftest.py", COUNTER.format(runs=str(project.home / "runs")))
    project.write("tests/test_a.py", SUITE)
    if git:
        project.commit()
    return project


def suite_runs(project):
    return len((project.home / "runs").read_text()) if (project.home / "runs").exists() else 0


def sees_a_test_go(project):
    """Whether the gate saw a test go: it doubts that, or else tells the user."""
    project.verdict()
    told = project.last["artifacts"][0].get("disclosed", {})
    return project.last["reason"] == "tests_lost" or "removed_tests" in told
