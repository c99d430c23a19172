"""`init` lists the tests that a gated suite does not run."""

import pytest
from support.shop import shop


@pytest.mark.parametrize("settings", ["", "testpaths = tests"])
def test_tests_outside_the_runners_paths_are_named(bare, settings):
    shop(bare).sh("rm contracts/tests.yaml")
    bare.write("pytest.ini", f"[pytest]\n{settings}")
    bare.write("tools/test_tool.py", "def test_tool():\n    assert 1\n")
    said = bare.cli("init", "--yes").stdout
    assert ("Not gated: the tests in tools," in said) == bool(settings)
