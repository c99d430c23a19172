"""A check in a worktree runs the worktree's code, or says that it could not."""

import json
import sys
import sysconfig

import pytest
from support.suites import RUNNERS

SOURCE = "packages/calc/src"
BREAK = f"echo 'def add(a, b): return a - b' > {SOURCE}/calc/core.py"
IMPROVE = f"echo 'def add(a, b): return (b + a)' > {SOURCE}/calc/core.py"
ASSERT = "from calc.core import add; add(1, 2) == 3 or __import__('sys').exit(1)"
OTHER_CODE = "unverified other_checkouts_code"
# What the finders of setuptools and of `editables` come to.
FINDER = """\
import importlib.util, os, sys
SOURCE = {source!r}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        stem = os.path.join(SOURCE, *name.split("."))
        for file in (stem + "/__init__.py", stem + ".py"):
            if os.path.exists(file):
                return importlib.util.spec_from_file_location(name, file)
sys.meta_path.append(Finder)
"""


def calc(project, spec, install="path"):
    """A package with an editable install in the main checkout's `.venv`."""
    project.artifact(spec)
    project.write(".gitignore", ".venv\n.claude\nbuild\n__pycache__\n")
    project.write(f"{SOURCE}/calc/__init__.py", "")
    project.write(f"{SOURCE}/calc/core.py", "def add(a, b): return a + b\n")
    project.write("tests/test_calc.py", f"def test_add():\n    {ASSERT}\n")
    project.write("check.py", ASSERT)
    project.sh(f"{sys.executable} -m venv --without-pip .venv")
    (site_of(project) / "tools.pth").write_text(sysconfig.get_path("purelib"))
    script = f"#!{project.root}/.venv/bin/python\nimport pytest\nraise SystemExit(pytest.main())"
    project.write(".venv/bin/pytest", script).chmod(0o755)
    install_editable(project, project.root / SOURCE, install)
    return project


def site_of(project):
    return next(project.root.glob(".venv/lib/*/site-packages"))


def install_editable(project, source, how):
    site = site_of(project)
    if how == "path":
        (site / "calc.pth").write_text(f"{source}\n")
    elif how == "link":
        (site / "calc").symlink_to(source / "calc")
    else:
        (site / "__editable___calc.py").write_text(FINDER.format(source=str(source)))
        (site / "calc.pth").write_text("import __editable___calc\n")


def enter(project, where="../side"):
    project.commit()
    project.sh(f"git worktree add -q -b side '{where}'")
    project.cwd = (project.root / where).resolve()
    project.prompt()


def states_after(project, *edits):
    found = []
    for edit in edits:
        project.prompt()
        project.sh(edit)
        found.append(project.verdict())
    return [verdict.split()[0] if "unverified" not in verdict else verdict for verdict in found]


@pytest.mark.parametrize("where", ["../side", ".claude/worktrees/my side"])
@pytest.mark.parametrize("install", ["path", "finder", "link"])
def test_each_kind_of_editable_install(project, install, where):
    enter(calc(project, "{tests: pytest -q}", install), where)
    deletions = [f"rm {SOURCE}/calc/core.py", "rm -r packages"]
    states = states_after(project, IMPROVE, BREAK, *deletions)
    assert states == ["verified", *["validator_failed"] * 3]


@pytest.mark.parametrize(
    "spec",
    [
        "{tests: python -I -m pytest -q}",
        "{command: python -E check.py}",
        "{command: PYTHONPATH=. python check.py}",
        "{command: sh hidden.sh}",
        "{command: python starter.py}",
        "{command: cd $CLAUDE_PROJECT_DIR && python check.py}",
        "{file: check.py, fresh: any, validator: adds}",
    ],
)
def test_each_way_to_start_python(project, spec):
    calc(project, spec).write("hidden.sh", "PYTHONPATH=. pytest -q")
    start = "import subprocess, sys; exit(subprocess.call([sys.executable, 'check.py'], env={}))"
    project.write("starter.py", start)
    project.write("validators/adds.py", f"#!/usr/bin/env -S python3 -I\n{ASSERT}")
    project.env["CLAUDE_PROJECT_DIR"] = str(project.root)
    enter(project)
    assert states_after(project, IMPROVE, BREAK) == ["verified", "validator_failed"]


@pytest.mark.parametrize(
    "command",
    ["ROOT/.venv/bin/python -I check.py", "cd ROOT && pytest -q", "python ROOT/check.py"],
)
def test_what_cannot_be_redirected_is_unverified(project, command):
    enter(calc(project, f"{{command: {command.replace('ROOT', str(project.root))}}}"))
    assert states_after(project, BREAK) == [OTHER_CODE]
    assert str(project.root) in project.reply.reason


def test_the_main_checkouts_python_may_be_named(project):
    enter(calc(project, f"{{tests: {project.root}/.venv/bin/pytest -q}}"))
    assert states_after(project, IMPROVE, BREAK) == ["verified", "validator_failed"]


def test_code_that_the_main_checkout_built_is_not_the_worktrees(project):
    calc(project, "{tests: pytest -q}").sh(f"cp -r {SOURCE} build")
    install_editable(project, project.root / "build", "path")
    enter(project)
    assert states_after(project, BREAK) == [OTHER_CODE]


@pytest.mark.parametrize("tested", [".", "../side"])
def test_an_install_that_another_worktree_took_over(project, tested):
    enter(calc(project, "{tests: pytest -q}"))
    project.sh("git worktree add -q ../third")
    install_editable(project, project.root.parent / "third" / SOURCE, "path")
    project.cwd = (project.root / tested).resolve()
    assert states_after(project, IMPROVE, BREAK) == ["verified", "validator_failed"]


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("adds.sh", f'grep -q + "$(dirname "$0")/../{SOURCE}/calc/core.py"'),
        ("adds.py", f"import sys; sys.path.insert(0, __file__[:-18] + '{SOURCE}'); {ASSERT}"),
    ],
)
def test_a_validator_that_was_pinned_in_the_main_checkout(project, name, script):
    calc(project, "{file: check.py, fresh: any, validator: adds}")
    project.write(f"validators/{name}", script)
    project.commit()
    project.prompt()
    project.sh("git worktree add -q ../side")
    project.cwd = project.root.parent / "side"
    project.sh(BREAK)
    assert project.verdict() == "validator_failed nonzero_exit"
    project.sh(IMPROVE)
    assert project.verdict() == "verified"


def workspace(project, spec, imported):
    project.artifact(spec)
    project.write(".gitignore", "node_modules\n.claude\n")
    project.write("package.json", json.dumps({"workspaces": ["packages/*"]}))
    project.write("packages/calc/package.json", json.dumps({"name": "@my/calc"}))
    project.write("packages/calc/index.js", "exports.add = (a, b) => a + b\n")
    check = f"require('assert').equal(require('{imported}').add(1, 2), 3)"
    project.write("add.test.js", f"require('node:test')('adds', () => {check})")
    project.sh(LINK)
    return project


LINK = "mkdir -p node_modules/@my; ln -s ../../packages/calc node_modules/@my/calc"
NODE_SUITE = f"{{tests: '{RUNNERS['node:test']}'}}"
BREAK_NODE = "sed -i 's/a + b/a - b/' packages/calc/index.js"
NESTED = ".claude/worktrees/side"


@pytest.mark.parametrize("where", [NESTED, "../side"])
def test_a_workspace_link_into_the_main_checkout(project, where):
    enter(workspace(project, NODE_SUITE, "@my/calc"), where)
    if where != NESTED:
        project.sh(f"ln -s {project.root}/node_modules .")
    own_install = f"rm -f node_modules; {LINK}"
    states = states_after(project, "touch notes", BREAK_NODE, own_install)
    assert states == ["verified", OTHER_CODE, "validator_failed"]


@pytest.mark.parametrize(
    ("spec", "imported"),
    [(NODE_SUITE, "./packages/calc"), ("{command: grep + packages/calc/index.js}", "@my/calc")],
)
def test_a_workspace_link_that_is_not_used(project, spec, imported):
    enter(workspace(project, spec, imported), NESTED)
    states = states_after(project, "echo >> packages/calc/index.js", BREAK_NODE)
    assert states == ["verified", "validator_failed"]


def test_nothing_is_left_behind(project):
    scratch = project.home / "tmp"
    scratch.mkdir()
    project.env["TMPDIR"] = str(scratch)
    enter(calc(project, "{tests: pytest -q}"))
    before = sorted(project.root.glob(".venv/**/*"))
    assert project.verdict() == "verified"
    assert not list(scratch.iterdir())
    assert sorted(project.root.glob(".venv/**/*")) == before
