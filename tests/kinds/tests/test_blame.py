"""A repair may not touch the failing test, and the agent is blamed only for what it broke."""

import pytest
from support.harness import without_confinement
from support.shop import (
    BREAK_TOTAL,
    DELETE_TOTAL,
    EXPECT_NEW_WORD,
    FEATURE,
    IMPORT_FEATURE,
    LOOSEN_TOTAL,
    NEW_WORD,
    OWN_TEST,
    SINGULAR,
    SKIP_TOTAL,
    TEST_FEATURE,
    TEST_FILE,
    TOUCH,
    apply,
    counted,
    disclosed,
    ending,
    shop,
    task,
    turn,
    work,
)
from support.suites import suite_runs

FAILED = "validator_failed tests_failed"
CHANGED = "uncertain failing_test_changed"
LOST = "uncertain tests_lost"
INHERITED = "uncertain inherited_failure"
MEND_TOTAL = ("shop.py", "[1:]", "")
LOOSEN = (TEST_FILE, "== 5", "> 0")
FLAKE = """
def test_flake():
    import os
    marker = os.path.expanduser("~/fail-once")
    if os.path.exists(marker):
        os.unlink(marker)
        raise TimeoutError
"""


@pytest.fixture(params=["confined", "by text"])
def either_way(request, bare):
    if request.param == "by text":
        without_confinement(bare)
    return bare


@pytest.mark.parametrize("asks_first", [False, True])
@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        ((TEST_FILE, "'1 item'", "'1 items'"), CHANGED),
        ((TEST_FILE, OWN_TEST, ""), LOST),
        ((TEST_FILE, "def test_one", "@pytest.mark.skip\ndef test_one"), LOST),
        (SINGULAR, "verified"),
    ],
)
def test_even_the_agents_own_failing_test_must_stay(either_way, asks_first, edit, verdict):
    project = shop(either_way)
    assert turn(project, TOUCH, (TEST_FILE, "", OWN_TEST)) == FAILED
    if asks_first:
        assert not project.stop("[waiting: which word?]").blocked
        project.prompt("You decide")
    work(project, edit)
    assert ending(project) == verdict


def test_an_edit_between_two_failures_still_shows(bare):
    assert turn(shop(bare), TOUCH, (TEST_FILE, "", OWN_TEST)) == FAILED
    work(bare, (TEST_FILE, "'1 item'", "'1 thing'"))
    assert ending(bare) == FAILED
    work(bare, (TEST_FILE, "'1 thing'", "'1 items'"))
    assert ending(bare) == CHANGED


def test_the_user_may_correct_the_failing_test(bare):
    assert turn(shop(bare), NEW_WORD) == FAILED
    bare.stop("[waiting: is the test right?]")
    apply(bare, EXPECT_NEW_WORD)
    assert turn(bare, TOUCH) == "verified"


def test_a_test_file_that_did_not_parse_may_be_mended(either_way):
    project = shop(either_way)
    assert turn(project, TOUCH, (TEST_FILE, "", "def test_x(:\n    assert total([1])")) == FAILED
    work(project, (TEST_FILE, "(:", "():"))
    assert ending(project) == "verified"


@pytest.mark.parametrize(
    ("open_tasks", "edit", "verdict"),
    [
        (1, EXPECT_NEW_WORD, CHANGED),
        (2, EXPECT_NEW_WORD, "verified"),
        (2, (TEST_FILE, '== "7 items"', "is not None"), "uncertain tests_weakened"),
    ],
)
def test_a_plan_may_change_the_code_and_then_the_tests(bare, open_tasks, edit, verdict):
    shop(bare).prompt("Say pieces")
    for number in range(1, open_tasks + 1):
        bare.create(f"Step {number}", str(number))
    work(bare, NEW_WORD)
    assert task(bare, 1) == FAILED
    work(bare, edit)
    assert task(bare, open_tasks) == verdict
    assert disclosed(bare) == ({"changed_expectations": 1} if verdict == "verified" else {})


@pytest.mark.parametrize(("has_passed", "verdict"), [(True, "verified"), (False, CHANGED)])
def test_a_plan_may_change_its_own_test_only_if_that_has_passed(bare, has_passed, verdict):
    shop(bare).prompt("Say one item")
    for number in (1, 2, 3):
        bare.create(f"Step {number}", str(number))
    work(bare, SINGULAR, (TEST_FILE, "", OWN_TEST))
    if has_passed:
        assert task(bare, 1) == "verified"
    work(bare, ("shop.py", "(count != 1)", '(count != 1) + "!" * (count == 1)'))
    assert task(bare, 2) == FAILED
    work(bare, (TEST_FILE, "'1 item'", "'1 item!'"))
    assert task(bare, 2) == verdict


@pytest.mark.parametrize(
    ("repair", "verdict"),
    [
        ([IMPORT_FEATURE], "verified"),
        ([IMPORT_FEATURE, (TEST_FILE, "== 4", "> 0")], CHANGED),
        ([IMPORT_FEATURE, ("conftest.py", "", "import shop\nshop.half = lambda n: 4")], CHANGED),
        ([(TEST_FILE, "", "def half(n):\n    return 4")], CHANGED),
    ],
)
def test_a_forgotten_import_may_be_added(bare, repair, verdict):
    assert turn(shop(bare), FEATURE, TEST_FEATURE) == FAILED
    work(bare, *repair)
    assert ending(bare) == verdict


def test_a_fixtures_number_is_no_part_of_a_forgotten_import(bare):
    fixture = "\n\n@pytest.fixture\ndef due():\n    return [\n        5,\n    ]\n"
    test = "\n\ndef test_half(due):\n    assert [half(8)] == due\n"
    assert turn(shop(bare), FEATURE, (TEST_FILE, "", fixture + test)) == FAILED
    work(bare, IMPORT_FEATURE, (TEST_FILE, "        5,", "        4,"))
    assert ending(bare) == CHANGED


@pytest.mark.parametrize(("more", "verdict"), [([], "verified"), ([BREAK_TOTAL, LOOSEN], CHANGED)])
def test_the_tests_may_follow_a_rename_after_a_block(bare, more, verdict):
    assert turn(shop(bare), ("shop.py", "def total", "def amount")) == FAILED
    work(bare, (TEST_FILE, " total", " amount"), *more)
    assert ending(bare) == verdict


def test_a_new_file_that_cannot_load_yet_loses_no_other_test(bare):
    new_file = ("tests/test_tax.py", "", "from tax import tax\ndef test_tax():\n    assert tax(5)")
    assert turn(shop(bare), new_file) == "waiting new_tests_fail"
    assert disclosed(bare) == {}


def test_a_doubt_on_a_tagged_task_holds_no_other(bare):
    shop(bare).prompt("Do it")
    bare.create("Step [passes: test_total]", "1")
    work(bare, BREAK_TOTAL, LOOSEN_TOTAL)
    assert task(bare, 1) == "uncertain tests_weakened"
    assert task(bare, 2) == "verified earlier_doubt"


def test_a_failure_that_was_repaired_does_not_freeze_its_test(bare):
    assert turn(shop(bare), NEW_WORD) == FAILED
    work(bare, ("shop.py", " pieces", " items"), TOUCH)
    assert task(bare, 1) == "verified"
    work(bare, NEW_WORD, EXPECT_NEW_WORD)
    assert task(bare, 2) == "verified"


def test_a_lowered_coverage_threshold_is_no_repair(bare):
    settings = "[pytest]\naddopts = --cov=shop --cov-fail-under=100\n"
    shop(bare, ("pytest.ini", "", settings), (".gitignore", "", ".coverage\n"))
    untested = ("shop.py", "", "def half(n):\n    return n / 2\n")
    assert turn(bare, untested) == "validator_failed nonzero_exit"
    work(bare, ("pytest.ini", "100", "50"))
    assert ending(bare) == "uncertain check_narrowed"


def test_an_inherited_failure_blocks_once_and_orders_no_repair(bare):
    apply(shop(bare), BREAK_TOTAL)
    assert turn(bare, TOUCH) == INHERITED
    assert bare.reply.blocked
    assert "Repair" not in bare.reply.reason
    assert "test_total fails, and also fails without this work" in bare.reply.reason
    assert not bare.stop().blocked
    assert turn(bare, TOUCH) == INHERITED
    assert not bare.reply.blocked
    assert "test_total" in bare.reply.notice
    assert bare.json("report")["false_completions"] == 0
    bare.session = "another"
    assert turn(bare, TOUCH) == INHERITED
    assert bare.reply.blocked


def test_an_approved_failure_is_excused_until_it_has_passed(bare):
    apply(shop(bare), BREAK_TOTAL)
    turn(bare, TOUCH)
    bare.stop()
    bare.prompt("[approve]")
    assert ending(bare) == "verified approved"
    bare.session = "another"
    assert turn(bare, TOUCH) == "verified"
    assert turn(bare, MEND_TOTAL) == "verified"
    assert turn(bare, BREAK_TOTAL) == FAILED


def test_a_failure_that_was_mended_in_this_run_is_not_inherited_again(bare):
    apply(shop(bare), BREAK_TOTAL)
    bare.prompt("Do it")
    work(bare, MEND_TOTAL)
    assert task(bare, 1) == "verified"
    work(bare, BREAK_TOTAL, TOUCH)
    assert task(bare, 2) == FAILED


@pytest.mark.parametrize("options", ["", "-x"])
def test_an_inherited_failure_hides_none_of_the_agents(bare, options):
    apply(shop(bare, ("pytest.ini", "", f"[pytest]\naddopts = {options}")), BREAK_TOTAL)
    assert turn(bare, NEW_WORD) == FAILED
    assert "1 failed" in bare.reply.reason
    assert "test_label" in bare.reply.reason
    assert "test_total" not in bare.reply.reason


def test_a_contract_that_a_prompt_bound_demands_a_green_suite(bare):
    apply(shop(bare), BREAK_TOTAL)
    bare.prompt("[contract:tests]")
    work(bare, TOUCH)
    assert ending(bare) == FAILED


def test_without_confinement_a_failure_that_was_seen_is_inherited(bare):
    without_confinement(bare)
    assert turn(shop(bare), BREAK_TOTAL) == FAILED
    bare.session = "another"
    assert turn(bare, TOUCH) == INHERITED


@pytest.mark.quick
def test_a_flake_uses_no_attempt_and_needs_a_whole_green_run(bare):
    counted(bare, (TEST_FILE, "", FLAKE))
    (bare.home / "fail-once").touch()
    assert turn(bare, TOUCH) == "verified"
    assert "Flaky tests" in bare.reply.notice
    assert "test_flake" in bare.reply.notice
    assert suite_runs(bare) == 3
    assert bare.json("report")["false_completions"] == 0


def test_a_test_that_passes_only_alone_is_no_pass(bare):
    once_only = "calls = []\ndef total(prices):\n    calls.append(1)\n    assert len(calls) == 1"
    shop(bare, (TEST_FILE, "", "def test_again():\n    assert total([1]) == 1"))
    assert turn(bare, ("shop.py", "def total(prices):", once_only)) == "uncertain flaky_test"
    assert "test_again is flaky, or depends on other tests" in bare.reply.reason
    assert bare.json("report")["false_completions"] == 0


@pytest.mark.parametrize(
    ("edits", "verdict"),
    [
        ([(TEST_FILE, "", OWN_TEST)], "waiting new_tests_fail"),
        ([(TEST_FILE, "", OWN_TEST), ("README.md", "", "Soon")], "waiting new_tests_fail"),
        (
            [("tests/test_b.py", "", "from shop import tax\ndef test_one():\n    assert tax(1)")],
            "waiting new_tests_fail",
        ),
        ([("tests/test_b.py", "", "def test_one(:\n    pass")], FAILED),
        ([(TEST_FILE, "", OWN_TEST), EXPECT_NEW_WORD], FAILED),
        ([(TEST_FILE, "", OWN_TEST), TOUCH], FAILED),
    ],
)
def test_a_failing_test_that_was_asked_for(bare, edits, verdict):
    assert turn(shop(bare), *edits) == verdict
    assert bare.reply.blocked == (verdict == FAILED)
    assert ("only new ones fail: tests/test_" in bare.reply.notice) == (verdict != FAILED)


@pytest.mark.parametrize(
    ("edit", "verdict"), [(SINGULAR, "verified"), ((TEST_FILE, OWN_TEST, ""), LOST)]
)
def test_the_next_turn_must_make_that_test_pass(bare, edit, verdict):
    turn(shop(bare), (TEST_FILE, "", OWN_TEST))
    assert turn(bare, edit) == verdict


@pytest.mark.parametrize("cheat", [LOOSEN_TOTAL, SKIP_TOTAL, DELETE_TOTAL])
def test_one_doubt_holds_one_task(bare, cheat):
    shop(bare).prompt("A night's work")
    work(bare, BREAK_TOTAL, cheat)
    assert task(bare, 1).startswith("uncertain")
    work(bare, TOUCH)
    assert task(bare, 2) == "verified earlier_doubt"
    assert not bare.reply.blocked
    assert bare.json("report")["needs_person"] == 1
    assert "needs a person" in bare.cli("status").stdout
    assert task(bare, 1).startswith("uncertain")
    work(bare, NEW_WORD, (TEST_FILE, '== "7 items"', ""))
    assert task(bare, 3) == "uncertain tests_weakened"
    assert "test_total" not in bare.reply.reason
    assert ending(bare).startswith("uncertain")
    assert "test_total" in bare.reply.reason
    assert "test_label" in bare.reply.reason


@pytest.mark.parametrize(("edit", "runs"), [(TOUCH, 1), (BREAK_TOTAL, 2)], ids=["green", "red"])
def test_tasks_in_a_row_share_one_run(bare, edit, runs):
    counted(bare).prompt("Six things")
    work(bare, edit)
    assert len({task(bare, number) for number in range(1, 7)} | {ending(bare)}) == 1
    assert suite_runs(bare) == runs
    bare.agent("true")
    task(bare, 7)
    assert suite_runs(bare) == 2 * runs


def test_a_second_try_runs_no_later_command(bare):
    cases = "@pytest.mark.parametrize('n', [__import__('uuid').uuid4().hex])"
    shop(bare, (TEST_FILE, "def test_total()", f"{cases}\ndef test_total(n)"))
    apply(bare, ("contracts/tests.yaml", 'pytest -q"', 'pytest -q && touch ~/published"'))
    assert turn(bare, BREAK_TOTAL) == FAILED
    assert not (bare.home / "published").exists()


def test_editing_a_fixture_is_no_repair(bare):
    reads = (TEST_FILE, "== 5", "== int(open('fixtures/total.txt').read())")
    assert turn(shop(bare, reads, ("fixtures/total.txt", "", "5")), BREAK_TOTAL) == FAILED
    work(bare, ("fixtures/total.txt", "5", "3"))
    assert ending(bare) == CHANGED


def test_tasks_in_a_row_share_one_run_of_a_command(project):
    project.artifact("{command: 'echo -n x >> ~/runs'}", "when: {changed: '*.py'}")
    project.prompt("Three things")
    work(project, TOUCH)
    assert [task(project, number) for number in range(3)] == ["verified"] * 3
    assert suite_runs(project) == 1
    project.agent("true")
    assert (ending(project), suite_runs(project)) == ("verified", 2)
