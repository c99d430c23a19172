"""`init` writes a check for each part of a project, and any change but to docs binds one."""

import json

import pytest
from support.shop import BREAK_TOTAL, CODE, TEST_FILE, TESTS, TOUCH, apply, ending, shop, turn, work

NODE_TEST = """\
const {test} = require('node:test')
test('greets', () => require('node:assert').equal(require('./greet.js'), 'hello'))
"""
OLD_CONTRACT = """\
description: When source or tests changed, the tests pass.
when:
  changed: ["*.py", "pyproject.toml", "tests/"]
artifacts:
  suite:
    tests: "python3 -m pytest -q"
"""


def in_backend(edit):
    path, old, new = edit
    return (f"backend/{path}", old, new)


def package(project, folder, **fields):
    manifest = {"name": folder, "scripts": {"test": "node --test"}} | fields
    project.write(f"{folder}/package.json", json.dumps(manifest))
    project.write(f"{folder}/greet.js", "module.exports = 'hello'\n")
    project.write(f"{folder}/greet.test.js", NODE_TEST)


def two_parts(bare, **fields):
    bare.write("backend/pyproject.toml", "[project]\nname = 'shop'\n")
    bare.write("backend/shop.py", CODE)
    bare.write(f"backend/{TEST_FILE}", TESTS)
    package(bare, "frontend", **fields)
    bare.commit()
    bare.init("--yes")
    bare.commit()
    return bare


def checked_by(project, *edits):
    project.session += "+"
    before = len(project.receipts("outcome"))
    turn(project, *edits)
    project.sh("git reset -q --hard; git clean -qfd")
    return {receipt["contract"] for receipt in project.receipts("outcome")[before:]} - {None}


def test_a_change_runs_the_parts_that_may_use_it(bare):
    two_parts(bare)
    both = {"tests-backend", "tests-frontend"}
    for path, contracts in {
        "backend/prices.json": {"tests-backend"},
        "backend/templates/mail.md": {"tests-backend"},
        "frontend/package-lock.json": {"tests-frontend"},
        "shared/schema.json": both,
        "README.md": set(),
        "backend/NOTES.md": set(),
        "docs/guide/a.txt": set(),
        "contracts/notes.txt": set(),
    }.items():
        assert checked_by(bare, (path, "", "{}")) == contracts, path


def test_a_part_that_names_another_is_checked_with_it(bare):
    package(bare, "core")
    package(bare, "app", dependencies={"core": "*"})
    bare.commit()
    bare.init("--yes")
    bare.commit()
    assert checked_by(bare, ("core/greet.js", "", "// note")) == {"tests-core", "tests-app"}
    assert checked_by(bare, ("app/greet.js", "", "// note")) == {"tests-app"}


def test_a_part_is_compared_in_its_own_folder(bare):
    loosen = (TEST_FILE, "== 5", "is not None")
    two_parts(bare)
    assert turn(bare, in_backend(BREAK_TOTAL)) == "validator_failed tests_failed"
    assert f"backend/{TEST_FILE}:7" in bare.reply.reason
    work(bare, in_backend(loosen))
    assert ending(bare) == "uncertain failing_test_changed"


@pytest.mark.parametrize(
    ("name", "suites"),
    [(f"backend/{TEST_FILE}::test_total", 1), ("test_total", 2), ("greets", 2)],
)
def test_a_tag_finds_its_test_in_any_part(bare, name, suites):
    two_parts(bare).prompt(f"Do it [passes: {name}]")
    work(bare, in_backend(TOUCH))
    assert ending(bare) == "verified"
    assert len(bare.last["artifacts"]) == suites


def test_a_type_check_catches_a_file_that_no_test_imports(bare):
    scripts = {"test": "node --test", "typecheck": "node --check unused.js", "build": "exit 1"}
    bare.write("frontend/unused.js", "")
    two_parts(bare, scripts=scripts)
    assert "build" not in (bare.root / "contracts/tests-frontend.yaml").read_text()
    assert turn(bare, ("frontend/unused.js", "", "const (")) == "validator_failed nonzero_exit"


def test_a_build_of_todays_code_does_not_make_a_failure_look_inherited(bare):
    build = "mkdir -p dist && cp greet.js dist/"
    package(bare, "web", scripts={"test": "node --test", "build": build})
    apply(bare, ("web/greet.test.js", "./greet", "./dist/greet"), (".gitignore", "", "dist\n"))
    bare.commit()
    bare.init("--yes")
    apply(bare, ("web/other.js", "", "// The user's, so that the start's results are unknown."))
    assert turn(bare, ("web/greet.js", "hello", "bye")) == "validator_failed tests_failed"


def test_init_lists_what_it_gated_and_what_it_could_not(bare):
    package(bare, "good")
    bare.write("bad/pyproject.toml", "")
    bare.write("bad/conftest.py", "import absent")
    bare.write("bad/test_a.py", "def test_a(): pass")
    bare.write("spec/cart_spec.rb", "")
    done = bare.cli("init", "--yes")
    assert done.returncode == 0
    assert "Running `npm test` in good/ once..." in done.stdout
    ending_lines = done.stdout.partition("Gated: ")[-1]
    assert "tests-good (when its files change)" in ending_lines
    assert "in bad/, which could not run" in ending_lines
    assert "the tests in spec, for which no runner was found" in ending_lines
    bare.write("bad/conftest.py", "")
    assert "contracts/tests-bad.yaml" in bare.cli("init", "--yes").stdout
    assert "Nothing to change" in bare.cli("init", "--yes").stdout


def test_a_suite_that_is_all_red_gets_a_contract(bare):
    bare.write("shop.py", "def one():\n    return 0\n")
    bare.write("test_shop.py", "import shop\ndef test_one():\n    assert shop.one() == 1\n")
    bare.init("--yes")
    assert (turn(bare, TOUCH), bare.last["role"]) == ("verified", "guard")
    assert (turn(bare, ("shop.py", "0", "1")), bare.last["role"]) == ("verified", "delivery")


def test_nothing_is_verified_while_no_test_loads(bare):
    bare.write("shop.py", "")
    bare.write("test_shop.py", "from shop import one\ndef test_one():\n    assert one() == 1\n")
    bare.init("--yes")
    assert turn(bare, TOUCH) == "unverified cannot_start"
    work(bare, ("shop.py", "", "def one():\n    return 1\n"))
    assert (ending(bare), bare.last["role"]) == ("verified", "delivery")


def test_doctor_points_out_what_an_old_contract_misses(bare):
    shop(bare, ("prices.json", "", "{}"))
    assert "runs no check" not in bare.cli("doctor").stdout
    bare.write("contracts/tests.yaml", OLD_CONTRACT)
    package(bare, "frontend")
    told = bare.cli("doctor").stdout
    assert "tests runs no check when these change: prices.json" in told
    assert "no contract runs `npm test` in frontend" in told


@pytest.mark.parametrize(
    ("folder", "verdict"), [("my app", "verified"), ("gone", "unverified cannot_start")]
)
def test_a_command_runs_in_its_dir(project, folder, verdict):
    project.write("my app/marker", "")
    project.artifact(f"{{command: test -e marker, dir: {folder}}}")
    project.prompt()
    assert project.verdict() == verdict


@pytest.mark.parametrize("folder", ["..", "/tmp", "a/../../b"])
def test_a_dir_outside_the_project_is_refused(project, folder):
    project.artifact(f"{{command: 'true', dir: {folder}}}")
    assert "is no folder in the project" in project.cli("lint").stdout


def test_code_in_another_stacks_folder_still_binds_its_own_suite(bare):
    package(bare, "app")
    bare.write("app/core.py", "A = 1\n")
    bare.write("test_core.py", "from app import core\ndef test_a():\n    assert core.A == 1\n")
    bare.commit()
    bare.init("--yes")
    bare.commit()
    assert checked_by(bare, ("app/greet.js", "", "// note")) == {"tests-app"}
    assert "tests" in checked_by(bare, ("app/core.py", "1", "2"))
    assert checked_by(bare, ("src/docs/page.py", "", "A = 1")) == {"tests", "tests-app"}


def test_an_inner_part_that_could_not_run_is_gated_later(bare):
    bare.write("test_a.py", "def test_a(): pass")
    bare.write("backend/pyproject.toml", "")
    bare.write("backend/conftest.py", "import absent")
    bare.write("backend/test_b.py", "def test_b(): pass")
    bare.init("--yes")
    bare.write("backend/conftest.py", "")
    assert "tests-backend.yaml" in bare.cli("init", "--yes").stdout


def test_odd_names_and_manifests(bare):
    for folder in ("a/b", "a-b", "packages/templates"):
        package(bare, folder)
    apply(bare, ("a-b/greet.test.js", "", "test('fills ${x}', () => { throw 1 })"))
    bare.write("rust/Cargo.toml", "[[package]]\nname = 'a'\n")
    bare.init("--yes")
    linted = bare.json("lint")
    assert sorted(linted["contracts"]) == ["tests-a-b", "tests-a-b-2", "tests-packages-templates"]
    assert linted["errors"] == []
    assert turn(bare, ("a-b/greet.js", "", "// note")) == "verified"


def test_a_part_that_was_moved_is_named_with_its_fix(bare):
    two_parts(bare).prompt("Rename it")
    bare.agent("git mv backend api")
    assert "the folder backend is gone" in bare.stop().reason
    assert "tests-backend runs in backend, which is gone" in bare.cli("doctor").stdout
