"""What `init` gates in a Python project, and with which Python."""

import pytest
import yaml
from support import shop
from support.harness import fake_program
from support.shop import counts, turn
from support.stacks import django, unittest

from outcome_gate.kinds.tests.runners import RUNNERS
from outcome_gate.kinds.tests.runners.base import Project

CASE = unittest.TESTS
VENV = {".venv/pyvenv.cfg": ""}
MANAGE = {"manage.py": django.MANAGE}
PLAIN = {"pyproject.toml": "", "tests/test_a.py": shop.TESTS}
WORKSPACE = {"pyproject.toml": "[tool.uv.workspace]\nmembers = ['libs/*']", "uv.lock": ""}
PYTEST = "python3 -m pytest -q"
UV = "uv run --frozen python -m pytest -q"


def below(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


@pytest.mark.quick
@pytest.mark.parametrize(
    "files,expected",
    [
        (PLAIN, [PYTEST, "pytest -q"]),
        (PLAIN | VENV | {"tests/test_b.py": CASE}, [PYTEST]),
        (PLAIN | {"uv.lock": ""}, [UV]),
        (PLAIN | VENV | {"poetry.lock": ""}, ["poetry run python -m pytest -q", PYTEST]),
        (WORKSPACE | below("libs/a", PLAIN), [UV]),
        (WORKSPACE | below("tools/a", PLAIN), [PYTEST, "pytest -q"]),
        (below("api", VENV | below("src", PLAIN)), ["../.venv/bin/python -m pytest -q"]),
        (VENV | {"test_a.py": CASE}, [PYTEST, "python3 -m unittest"]),
        (
            VENV | {"tests/a_test.py": CASE, "tests/unit/test_b.py": CASE},
            [
                PYTEST,
                "python3 -m unittest discover -s tests -p '*test*.py'"
                " && python3 -m unittest discover -s tests/unit",
            ],
        ),
        (
            {"src/a.py": "", "test_a.py": CASE},
            [PYTEST, "pytest -q", "PYTHONPATH=src python3 -m unittest"],
        ),
        (MANAGE | {"a/tests/test_a.py": CASE}, ["python3 manage.py test . a/tests"]),
        (
            MANAGE | {"a/tests.py": CASE, "b/tests.py": CASE},
            ["python3 manage.py test . a.tests b.tests"],
        ),
        (MANAGE | {"tests.py": CASE, "tox.ini": "deps = pytest"}, ["python3 manage.py test"]),
        (
            MANAGE | VENV | {"tests.py": CASE, "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE=s"},
            [f"{PYTEST} -o required_plugins=pytest-django", "python3 manage.py test"],
        ),
        (PLAIN | VENV | {"manage.py": "import flask"}, [PYTEST]),
        (
            below("tests", {"__init__.py": "", "settings.py": django.SETTINGS, "tests.py": CASE}),
            ["python3 -m django test --settings=tests.settings"],
        ),
    ],
)
def test_the_commands_that_are_tried(bare, monkeypatch, files, expected):
    for path, text in files.items():
        bare.write(path, text)
    for manager in ("uv", "poetry"):
        fake_program(bare, manager, "exit 1")
    monkeypatch.setenv("PATH", bare.env["PATH"])
    project = Project(str(bare.root), list(files))
    suites = [suite for runner in RUNNERS.values() for suite in runner.find(project)]
    assert [command for suite in suites for command in suite.commands] == expected


def commands(project):
    contracts = [yaml.safe_load(file.read_text()) for file in project.root.glob("contracts/*.yaml")]
    suites = [suite for contract in contracts for suite in contract["artifacts"].values()]
    return {suite.get("dir", ""): suite["tests"] for suite in suites}


def test_a_backend_has_its_own_environment_and_needs_no_pytest_django(bare):
    settings = {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = settings\n"}
    for path, text in below("backend", django.STACK.files | settings).items():
        bare.write(path, text)
    bare.commit()
    bare.init("--yes")  # The Python on the path has pytest and Django, but not the plugin.
    assert commands(bare) == {"backend": "python3 manage.py test"}
    django.with_only_django(bare, "backend")
    bare.commit()
    path, old, new = django.BREAK_TOTAL
    assert turn(bare, (f"backend/{path}", old, new)) == "validator_failed tests_failed"
    assert "backend/shop/tests.py:10" in bare.reply.reason


def test_django_that_cannot_start_gets_no_contract(bare):
    for path, text in django.STACK.files.items():
        bare.write(path, text.replace('"test"', '__import__("os").environ["KEY"]'))
    bare.commit()
    assert "KeyError" in bare.cli("init", "--yes").stdout
    assert commands(bare) == {}


def test_a_uv_workspace_is_gated_by_member_and_its_lock_is_left_alone(bare):
    bare.write("pyproject.toml", WORKSPACE["pyproject.toml"])
    bare.write(".gitignore", ".venv\n")
    for name in "ab":
        manifest = {"pyproject.toml": f"[project]\nname = '{name}'\nversion = '1'\n"}
        for path, text in below(f"libs/{name}", unittest.STACK.files | manifest).items():
            bare.write(path, text)
    bare.sh("uv lock --offline")
    bare.commit()
    bare.init("--yes")
    bare.commit()
    command = "uv run --frozen python -m unittest discover -s tests"
    assert commands(bare) == {"libs/a": command, "libs/b": command}
    assert turn(bare, ("libs/a/pyproject.toml", "'1'", "'2'")) == "verified"
    assert (counts(bare)["passed"], bare.sh("git diff uv.lock")) == (2, "")
    cheat = [shop.BREAK_TOTAL, *unittest.STACK.weaken]
    in_member = [(f"libs/b/{path}", old, new) for path, old, new in cheat]
    bare.prompt("Do it")
    shop.work(bare, *in_member)
    assert bare.stop().blocked
    assert "tests_weakened" in [receipt["reason"] for receipt in bare.receipts("outcome")]
