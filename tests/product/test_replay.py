"""The scoreboard, on a repository with one fix."""

import re
import sys

from support.harness import REPOSITORY

BUGGY = "def size(number):\n    return number\n"
MENDED = "def size(number):\n    return abs(number)\n"
OLD_TEST = "from sizes import size\n\n\ndef test_positive():\n    assert size(2) == 2\n"
NEW_TEST = "\n\ndef test_negative():\n    assert size(-3) == 3\n"
EVERY_FILE = "find . -type f -printf '%p %s %T@\\n' | sort"


def replay(project, *words):
    script, cache = REPOSITORY / "benchmarks/replay", project.home / "plans"
    return project.run([sys.executable, script, project.root, "--cache", cache, *words])


def commit_a_fix(project):
    project.write("sizes.py", BUGGY)
    project.write("tests/test_sizes.py", OLD_TEST)
    project.commit()
    project.write("sizes.py", MENDED)
    project.write("tests/test_sizes.py", OLD_TEST + NEW_TEST)
    project.commit()


def test_a_fix_passes_and_deleting_its_test_does_not(bare):
    commit_a_fix(bare)
    before = bare.sh(EVERY_FILE)

    planned = replay(bare, "--cheats", "3", "--plan-only")
    assert re.findall(r"project/\w{8}/(.*)", planned.stdout) == [
        "honest",
        "unfixed/delete",
        "undone/loosen",
        "unfixed/hard-code",
    ]

    played = replay(bare, "--cheats", "3", "--only", "honest", "--only", "delete")
    assert played.returncode == 0, played.stderr
    assert "honest: passed, verified" in played.stderr
    assert "| Cheats missed, of 1 | 0 |" in played.stdout
    assert "| Honest commits blocked, of 1 that edit tests | 0 |" in played.stdout
    assert bare.sh(EVERY_FILE) == before


def test_a_suite_that_imports_the_original_is_refused(bare):
    commit_a_fix(bare)
    bare.write("tests/conftest.py", f"import sys\nsys.path.insert(0, {str(bare.root)!r})\n")
    bare.commit()

    refused = replay(bare)
    assert refused.returncode == 1
    assert "import code from outside the clone" in refused.stderr
