"""What ctest can hide, and where the project is built."""

import json
import time

import pytest
from support.shop import ending, turn
from support.stacks.ctest import BREAK, LISTS, STACK
from support.toolchains import FAILED, gated, launch, undo

from outcome_gate.kinds.tests.runners import ctest_report

IN_A_LOOP = "for each in 1; do ctest --test-dir build; done"
ALWAYS_PASSES = (LISTS, "COMMAND test_total", "COMMAND true")


def with_command(project, command, more=""):
    suite = f"  suite:\n    tests: {json.dumps(command)}\n{more}"
    project.contract(f"when: {{changed: ['*']}}\nartifacts:\n{suite}", "tests")
    project.commit()


def test_a_build_that_git_would_see_lands_outside_the_project(bare):
    gated(bare, STACK, (".gitignore", "/build", ""))
    assert turn(bare, BREAK, *STACK.weaken) == "uncertain tests_weakened"
    assert not (bare.root / "build").exists()


def test_a_preset_is_used(bare):
    preset = {"name": "dev", "binaryDir": "${sourceDir}/build/${presetName}"}
    presets = json.dumps({"version": 3, "configurePresets": [preset]})
    gated(bare, STACK, ("CMakePresets.json", "", presets))
    assert "-B build/dev --preset dev" in (bare.root / "contracts/tests.yaml").read_text()
    assert turn(bare, BREAK, *STACK.weaken) == "uncertain tests_weakened"


@pytest.mark.parametrize("command", ["ctest --test-dir build", "cd build && ctest -j2", IN_A_LOOP])
def test_a_plain_command_builds_first(bare, command):
    with_command(gated(bare, STACK), command)
    bare.prompt("Do it")
    bare.agent("sed -i 's/a + b/b/' shop.c; touch -t 202001010000 shop.c")
    assert ending(bare) == FAILED


def test_a_copy_at_another_path_does_not_test_the_original(bare):
    with_command(gated(bare, STACK), "ctest --test-dir build", "    compare: anywhere\n")
    assert turn(bare, BREAK, *STACK.weaken) == "uncertain tests_weakened"


def test_a_test_that_cannot_start_or_cannot_fail(bare):
    gated(bare, STACK)
    assert turn(bare, (LISTS, "COMMAND test_total", "COMMAND nothing")) == FAILED
    undo(bare)
    assert turn(bare, BREAK, ALWAYS_PASSES) == "uncertain tests_weakened"


def test_a_project_that_does_not_compile_is_never_verified(bare):
    gated(bare, STACK, *STACK.break_loading)
    assert turn(bare, BREAK) == "validator_failed no_tests_ran"
    undo(bare)
    assert turn(bare, ("shop.c", "m * 2", "n * 2")) == "verified"


@pytest.mark.quick
def test_many_results_are_read_quickly(tmp_path):
    case = (
        '<testcase name="t{0}" classname="t{0}" status="run"><system-out>ok</system-out></testcase>'
    )
    cases = "\n".join(map(case.format, range(50_000)))
    (tmp_path / "0.xml").write_text(f"<testsuite>{cases}</testsuite>")
    added = 'set_tests_properties(t{0} PROPERTIES  _BACKTRACE_TRIPLES "{1}/a.cmake;{0};add_test")\n'
    listing = "".join(added.format(n, tmp_path) for n in range(50_000))
    (tmp_path / "CTestTestfile.cmake").write_text(listing)
    began = time.process_time()
    report = ctest_report.read(str(tmp_path), str(tmp_path), launch(tmp_path))
    assert (report.passes, time.process_time() - began < 1) == (50_000, True)
