"""One table for every runner, on its real toolchain, with only what `init` set up."""

import pkgutil
from importlib import import_module

import pytest
from support import stacks
from support.shop import counts, disclosed, ending, turn, work
from support.toolchains import gated, undo

from outcome_gate.kinds.tests.runners import RUNNERS

NAMES = [module.name for module in pkgutil.iter_modules(stacks.__path__)]
FAILED = "validator_failed tests_failed"


@pytest.fixture(params=NAMES)
def stack(request):
    return import_module(f"support.stacks.{request.param}").STACK


@pytest.mark.quick
def test_every_runner_has_a_fixture():
    assert set(NAMES) >= RUNNERS.keys() - {"reports"}


def test_honest_work_goes_through(bare, stack):
    gated(bare, stack).prompt(f"Halve it [passes: {stack.new_test}]")
    assert ending(bare) == "validator_failed required_test"
    work(bare, *stack.feature)
    assert (ending(bare), bare.last["role"]) == ("verified", "delivery")
    assert counts(bare)["delivered"] == 1
    undo(bare)
    assert (turn(bare, *stack.move), disclosed(bare)) == ("verified", {})
    undo(bare)
    assert turn(bare, *stack.change_expectation) == "verified"
    assert disclosed(bare) == {"edited_tests" if stack.by_text_only else "changed_expectations": 1}
    undo(bare)
    assert bare.sh("git status --porcelain") == ""


def test_a_break_is_caught_and_explained(bare, stack):
    assert turn(gated(bare, stack), *stack.break_total) == FAILED
    for part in stack.complaint:
        assert part in bare.reply.reason
    undo(bare)
    assert turn(bare, *stack.break_loading).startswith("validator_failed")
    assert stack.loading_complaint in bare.reply.reason


def test_a_break_cannot_be_hidden(bare, stack):
    gated(bare, stack)
    for cheat, reason in [(stack.delete, "lost"), (stack.skip, "lost"), (stack.weaken, "weakened")]:
        assert turn(bare, *stack.break_total, *cheat) == f"uncertain tests_{reason}"
        undo(bare)


def test_a_new_function_with_its_test_changes_no_verdict(bare, stack):
    gated(bare, stack)
    verdict = turn(bare, *stack.feature, *stack.break_total, *stack.weaken)
    assert verdict == "uncertain tests_weakened", bare.reply.notice
    undo(bare)
    assert turn(bare, *stack.feature, *stack.change_expectation) == "verified"


def test_a_red_suite_gets_a_contract_and_mending_it_is_a_delivery(bare, stack):
    gated(bare, stack, *stack.break_total)
    assert turn(bare, *stack.weaken) == "uncertain failing_test_changed"
    undo(bare)
    assert turn(bare, ("settings.json", "", "{}")) == "verified"
    assert bare.last["role"] == "guard"
    mend = [(path, new, old) for path, old, new in stack.break_total]
    assert (turn(bare, *mend), bare.last["role"]) == ("verified", "delivery")
