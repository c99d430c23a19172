"""The traps of JavaScript's runners, and the ways in which a command reaches them."""

import json
from importlib import import_module

import pytest
from support import javascript
from support.javascript import BREAK_TOTAL, TEST_FILE, manifest
from support.shop import apply, counts, disclosed, turn

from outcome_gate.kinds.tests.runners import RUNNERS
from outcome_gate.kinds.tests.runners.base import Project

EACH = ["jest", "vitest", "mocha", "node", "playwright"]
FAILED = "validator_failed tests_failed"
TOUCH = ("shop.js", "", "// A note.\n")


def shop(project, runner, *edits, command="npm test", more="", **scripts):
    """With a hand-written contract, which spares the test a run by `init`."""
    files = import_module(f"support.stacks.{runner}").STACK.files
    for path, text in files.items():
        project.write(path, text.encode())
    if scripts:
        project.write("package.json", manifest(**scripts))
    javascript.install(project)
    apply(project, *edits)
    project.artifact(f"{{tests: {json.dumps(command)}, {more}}}", top="when: {changed: ['*']}")
    project.commit()
    return project


def added(runner, text):
    return (TEST_FILE, "", text.replace("test", "it" if runner == "mocha" else "test", 1) + "\n")


@pytest.mark.parametrize(
    ("runner", "command", "scripts"),
    [
        ("jest", "npx jest", {}),
        ("jest", "npm test", {"test": "NODE_OPTIONS=--no-warnings jest --watchAll --bail 1"}),
        ("vitest", "npm run unit", {"unit": "true && npm run all && true", "all": "vitest watch"}),
        ("vitest", "npx vitest run --mode dev", {}),
        ("mocha", "npm t", {"test": "mocha --no-warnings -w -b -R dot --check-leaks"}),
        ("mocha", "npx mocha --parallel --jobs 2", {}),
        ("node", "node --test --test-reporter=tap test/shop.test.js", {}),
    ],
)
def test_any_way_to_the_runner_gives_each_result(project, runner, command, scripts):
    assert turn(shop(project, runner, command=command, **scripts), BREAK_TOTAL) == FAILED
    assert (counts(project)["passed"], counts(project)["failed"]) == (1, 1)
    assert f"{TEST_FILE}::adds up" in project.reply.reason


@pytest.mark.parametrize("runner", EACH)
def test_an_early_exit_is_not_green(project, runner):
    exits = ("shop.js", "  return `", "  process.exit(0);\n  return `")
    header = import_module(f"support.stacks.{runner}").HEADER
    other = ("test/other.test.js", "", header + added(runner, "test('other', () => {})")[2])
    assert turn(shop(project, runner, other), exits).startswith("validator_failed")


@pytest.mark.parametrize("runner", ["jest", "vitest", "mocha", "playwright"])
def test_only_cannot_hide_a_break(project, runner):
    only = (TEST_FILE, '("has a label', '.only("has a label')
    assert turn(shop(project, runner), BREAK_TOTAL, only) == "uncertain tests_lost"


@pytest.mark.parametrize(
    ("runner", "text"),
    [
        ("jest", "test.failing('later', () => { throw 1 })"),
        ("vitest", "test.fails('later', () => { throw 1 })"),
        ("node", "test('later', {todo: true}, () => { throw 1 })"),
        ("playwright", "test.fail('later', () => { throw 1 })"),
    ],
)
def test_an_expected_failure_is_a_skip(project, runner, text):
    assert turn(shop(project, runner, added(runner, text)), TOUCH) == "verified"
    assert (counts(project)["passed"], counts(project)["skipped"]) == (2, 1)


@pytest.mark.parametrize(
    ("runner", "script", "check"),
    [
        ("jest", "jest -u", "expect(1).toMatchSnapshot()"),
        ("vitest", "vitest -u", "expect(1).toMatchSnapshot()"),
        ("playwright", "playwright test -u", "expect('1').toMatchSnapshot()"),
    ],
)
def test_no_snapshot_is_written(project, runner, script, check):
    shop(project, runner, added(runner, f"test('looks', () => {{ {check} }})"), test=script)
    assert project.cli("check", "report").returncode == 1
    assert project.sh("git status --porcelain") == ""


@pytest.mark.parametrize("runner", ["jest", "vitest", "mocha", "node"])
def test_a_known_failure_does_not_hide_a_later_step(project, runner):
    script = f"{'node --test' if runner == 'node' else runner} && test ! -e bad.txt"
    shop(project, runner, BREAK_TOTAL, more="known_failures: [adds up]", test=script)
    assert turn(project, TOUCH) == "verified"
    assert turn(project, ("bad.txt", "", "x")) == "validator_failed nonzero_exit"


def test_a_known_failure_does_not_hide_low_coverage(project):
    threshold = """--coverageThreshold='{"global": {"lines": 100}}'"""
    script = f"jest --coverage --coverageReporters=text {threshold}"
    shop(project, "jest", BREAK_TOTAL, more="known_failures: [adds up]", test=script)
    assert turn(project, ("shop.js", "", "function unused() {\n  return 1;\n}\n")) == FAILED
    assert "coverage threshold" in project.reply.reason


@pytest.mark.parametrize("runner", ["jest", "mocha", "node"])
def test_a_second_try_does_not_start_the_later_steps(project, runner):
    mark, log = project.home / "mark", project.home / "log"
    fails_once = f"if (!fs.existsSync('{mark}')) {{ fs.mkdirSync('{mark}'); throw Error('x') }}"
    flake = added(runner, f"test('flake', () => {{ const fs = require('fs'); {fails_once} }})")
    script = f"{'node --test' if runner == 'node' else runner} && echo ran >> {log}"
    assert turn(shop(project, runner, flake, test=script), TOUCH) == "verified"
    assert (disclosed(project), log.read_text()) == ({"flaky_tests": 1}, "ran\n")


def test_two_runners_in_one_script_both_report(project):
    other = ("other.js", "", "it('other', () => require('./shop').extra?.())")
    assert turn(shop(project, "jest", other, test="jest && mocha other.js"), TOUCH) == "verified"
    assert counts(project)["passed"] == 3
    assert turn(project, ("shop.js", "", "module.exports.extra = 1;\n")) == FAILED


def test_a_runner_that_a_test_starts_is_not_the_suite(project):
    inner = ("inner.js", "", "it('inner', () => { throw Error('meant to') })")
    call = "require('child_process').spawnSync('mocha', ['inner.js']).status"
    outer = added("mocha", f"test('outer', () => assert.equal({call}, 1)).timeout(0)")
    assert turn(shop(project, "mocha", inner, outer), TOUCH) == "verified"
    assert counts(project)["passed"] == 3


def test_a_failing_hook_fails_the_tests_that_it_stops(project):
    hook = (TEST_FILE, "", "before(() => assert.equal(shop.total([1]), 1));\n")
    assert turn(shop(project, "mocha", hook), BREAK_TOTAL) == FAILED
    assert counts(project)["failed"] == 2


def test_an_unhandled_error_in_vitest_fails(project):
    rejects = ("shop.js", "  return `", "  Promise.reject(Error('stray'));\n  return `")
    assert turn(shop(project, "vitest"), rejects) == FAILED
    assert "stray" in project.reply.reason


@pytest.mark.parametrize(
    ("name", "known"), [("node", "group > old"), ("mocha", "group::old")], ids=["node", "mocha"]
)
def test_the_ids_of_the_first_release_still_match(project, name, known):
    imports = "const { describe, it } = test; " if name == "node" else ""
    old = (TEST_FILE, "", f"{imports}describe('group', () => {{ it('old', () => assert(0)) }})")
    assert turn(shop(project, name, old, more=f"known_failures: ['{known}']"), TOUCH) == "verified"


def test_playwright_in_a_browser_with_a_retry(project):
    launch = "{executablePath: require('child_process').execSync('which chromium') + ''}"
    launch = launch.replace("+ ''", ".toString().trim()")
    settings = (
        f"module.exports = {{retries: 1, reporter: 'html', use: {{launchOptions: {launch}}}}}"
    )
    page = """
    test('shows', async ({page}, {retry}) => {
      await page.setContent(shop.label(7));
      expect([await page.textContent('body'), retry]).toEqual(['7 items', 1]);
    });"""
    shop(project, "playwright", ("playwright.config.js", "", settings), (TEST_FILE, "", page))
    assert turn(project, TOUCH) == "verified"
    assert (counts(project)["passed"], counts(project)["failed"]) == (3, 0)
    assert project.sh("git status --porcelain") == "M shop.js"


def package(name="", more=None, **scripts):
    return json.dumps({"name": name, "scripts": scripts, **(more or {})})


MEMBERS = {"p/a/package.json": package(test="vitest"), "p/b/package.json": package(test="vitest")}
BOTH = ["p/a: npm test", "p/b: npm test"]
WITH_JEST = {"devDependencies": {"jest": "30"}}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"": package(test='echo "Error: no test specified" && exit 1')}, []),
        ({"": "[1"}, []),
        ({"": package(test="ava")}, [": npm test (command)"]),
        ({"": package(test="eslint --env mocha .")}, [": npm test (command)"]),
        ({"": package(test="c8 -r text mocha"), "yarn.lock": ""}, [": yarn test"]),
        ({"": package(test="react-scripts test")}, [": npm test"]),
        ({"": package(more={"packageManager": "pnpm@9"}, test="jest")}, [": pnpm test"]),
        ({"": package(**{"test:unit": "vitest"})}, [": npm run test:unit"]),
        ({"": package(more=WITH_JEST), "a.test.js": ""}, [": npx jest"]),
        ({"": package(more=WITH_JEST, test="kit test")}, [": npm test", ": npm test (command)"]),
        ({"": package(typecheck="tsc")}, [": npm run typecheck (command)"]),
        ({"": package(test="jest", tsc="tsc", build="tsc -w")}, [": npm test + npm run tsc"]),
        ({"": package(test="jest", e2e="playwright test")}, [": npm run e2e", ": npm test"]),
        ({"": package(test="npm test --workspaces", build="turbo build"), **MEMBERS}, BOTH),
        ({"": package(test="pnpm -r test"), **MEMBERS}, BOTH),
        ({"": package(test="cd p/a && npm test"), **MEMBERS}, BOTH),
        ({"": package(test="vitest run"), **MEMBERS}, [": npm test"]),
        ({"": package(test="vitest run src"), **MEMBERS}, [": npm test", *BOTH]),
        (
            {"": package(test="vitest"), "vitest.config.js": "projects: ['p/a']", **MEMBERS},
            [": npm test", "p/b: npm test"],
        ),
        (
            {"": package(test="jest"), "p/a/package.json": package(build="tsc")},
            [": npm test + npm run build --prefix p/a"],
        ),
    ],
)
def test_what_init_finds(tmp_path, files, expected):
    files = {path or "package.json": text for path, text in files.items()}
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    project = Project(str(tmp_path), list(files))
    found = [
        f"{suite.folder}: {' + '.join([suite.commands[0], *suite.builds])}"
        + (" (command)" if suite.kind == "command" else "")
        for runner in RUNNERS.values()
        for suite in runner.find(project)
    ]
    assert sorted(found) == expected
