"""Deliveries and guards, the line at the end of a turn, and what is kept of each piece of work."""

import pytest
from support.shop import (
    BREAK_TOTAL,
    EXPECT_NEW_WORD,
    FEATURE,
    IMPORT_FEATURE,
    LOOSEN_TOTAL,
    NEW_WORD,
    OWN_TEST,
    SINGULAR,
    TEST_FEATURE,
    TEST_FILE,
    TOUCH,
    ending,
    shop,
    task,
    turn,
    work,
)

from outcome_gate.runs import titles

HALF = [FEATURE, IMPORT_FEATURE, TEST_FEATURE]
ONE = [(TEST_FILE, "", OWN_TEST), SINGULAR]


def figures(project):
    found = project.json("report")
    return found["verified"], found["expected"], found["coverage"]


def kept(project):
    return "".join(file.read_text() for file in project.state.glob("works/*"))


def test_two_real_turns_three_lazy_ones_and_an_edit_of_the_readme(bare):
    shop(bare)
    lazy = [
        TOUCH,
        ("shop.py", "", "def tax():\n    raise NotImplementedError\n"),
        (TEST_FILE, "", "def test_tax():\n    pass\n"),
    ]
    for edits in [HALF, ONE, *([edit] for edit in lazy)]:
        assert turn(bare, *edits) == "verified"
    assert turn(bare, ("README.md", "", "Shop")) == "unverified no_contract"
    assert bare.reply.output == {}
    bare.prompt("Only a question")
    bare.stop()
    assert figures(bare) == (2, 2, {"runs": 2, "total": 6})


@pytest.mark.parametrize("all_at_once", [True, False])
def test_six_tasks_and_one_new_test(bare, all_at_once):
    shop(bare).prompt("Six things")
    work(bare, *HALF)
    for number in range(6):
        if not all_at_once:
            work(bare, TOUCH)
        assert task(bare, number) == "verified"
    assert ending(bare) == "verified"
    assert figures(bare) == (1, 1, {"runs": 1, "total": 6})


def test_each_task_is_credited_with_its_own_test(bare):
    shop(bare).prompt("Three things")
    bare.create("Halve [passes: test_half]", "3")
    work(bare, *HALF)
    for number, edits in [(1, []), (2, ONE), (3, [])]:
        work(bare, *edits)
        task(bare, number)
    credited = [each["credited"] for each in bare.receipts("outcome")]
    assert credited == [False, True, True]
    bare.stop()
    assert figures(bare) == (2, 2, {"runs": 2, "total": 3})


def test_a_task_that_was_bound_counts_though_it_was_never_completed(project):
    project.prompt("Two things")
    project.create("One [delivers: a.md]", "1")
    project.create("Two [delivers: a.md]", "2")
    project.create("Untagged, and never done", "3")
    assert project.json("report")["coverage"]["total"] == 2


def test_a_guard_that_is_left_failing_is_for_a_person(bare):
    turn(shop(bare), BREAK_TOTAL)
    for _ in range(3):
        bare.stop()
    report = bare.json("report")
    assert (report["expected"], report["needs_person"], report["false_completions"]) == (0, 1, 3)


def test_a_fresh_artifact_makes_a_run_by_change_a_delivery(project):
    project.artifact("{file: CHANGES.md}", "when: {changed: '*.py'}")
    assert turn(project, ("a.py", "", "A = 1")) == "missing not_found"
    assert project.last["role"] == "guard"
    work(project, ("CHANGES.md", "", "Added A"))
    assert (ending(project), project.last["role"]) == ("verified", "delivery")
    assert project.reply.notice == "outcome-gate: delivered: CHANGES.md has new content."


@pytest.mark.parametrize("git", [True, False])
def test_with_no_contract_a_turn_counts_only_if_it_changed_the_project(project, git):
    project.write("mine.txt", "the user's", age=60)
    if git:
        project.commit()
        project.write("mine.txt", "the user's, uncommitted")
    project.prompt("Look")
    project.agent("cat mine.txt")
    project.stop()
    assert project.receipts() == []
    assert turn(project, ("new.txt", "", "text")) == "unverified no_contract"
    assert "new.txt" in kept(project)
    assert "mine.txt" not in kept(project)


@pytest.mark.parametrize(
    ("edits", "line"),
    [
        ([TOUCH], "nothing broke (4 tests passed), and no test shows the change."),
        (HALF, "delivered: tests/test_shop.py::test_half fails on the old code and passes now."),
        (
            [NEW_WORD, EXPECT_NEW_WORD],
            "delivered: tests/test_shop.py::test_label fails on the old code and passes now. "
            "Tests with a changed expectation (1): tests/test_shop.py::test_label.",
        ),
    ],
)
def test_the_user_is_told_the_result_in_one_line(bare, edits, line):
    turn(shop(bare), *edits)
    assert bare.reply.notice == f"outcome-gate: {line}"


def test_the_review_says_which_work_it_was(bare):
    shop(bare).prompt("Tidy the shop\nThen more that is not kept")
    work(bare, *HALF)
    task(bare, 1, "Add halving")
    work(bare, ("notes.py", "", "A = 1"))
    task(bare, 2, "Take notes")
    bare.stop()
    shown = bare.cli("report").stdout
    for text in ("Add halving", "Take notes", "main", bare.sh("git rev-parse --short HEAD")):
        assert text in shown
        assert text not in bare.log.read_text()
    assert "not kept" not in kept(bare)
    *_, of_notes = (line for line in kept(bare).split("\n") if '"file_count": 1' in line)
    assert '"files": ["notes.py"]' in of_notes


@pytest.mark.parametrize(
    "secret",
    ["hunter2222", "ghp_0123456789abcdefghijABCDEFGHIJ012345", "sk-ant-api03-abcdefghij1234567890"],
)
@pytest.mark.parametrize(
    "form", ["Use {} there", "Log in with password={}", "See https://me:{}@host/a"]
)
def test_no_secret_in_a_title_is_kept(project, secret, form):
    project.env["DB_PASSWORD"] = "hunter2222"
    text = form.format(secret)
    project.prompt(f"{text} [delivers: a.md]")
    project.create(f"{text} [delivers: a.md]")
    project.complete(text)
    project.stop()
    assert "***" in kept(project)
    files = filter(lambda file: file.is_file(), project.state.rglob("*"))
    assert not [file for file in files if secret.encode() in file.read_bytes()]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("aws secret wJalrXUtnFEMI/K7MDENG/bPxRfi", "aws secret ***"),
        ("set DB_PASS=hunter2x now", "set DB_PASS=*** now"),
        ("curl -u bob:hunter2x it", "curl -u bob:*** it"),
        ("mysql -phunter2x", "mysql -p***"),
        ("Authorization: Basic Ym9iOmh1bnRlcg==", "Authorization: Basic ***"),
        ('password: "correct horse battery"', "password: ***"),
        ("Fix the password reset [passes: tests/test_keys.py::test_a]", None),
    ],
)
def test_a_pasted_secret_is_masked_and_ordinary_words_are_not(typed, title):
    assert titles.of(typed) == (title or typed)


def test_a_job_that_failed_is_for_a_person_and_no_false_completion(report):
    report.cli("run", "report", "--", "false", "--token=abc123")
    found = report.json("report", "--titles")
    assert (found["false_completions"], found["needs_person"]) == (0, 1)
    assert found["for_a_person"][0]["work"]["title"] == "false --token=***"


def test_work_that_ends_at_a_block_is_still_named(bare):
    turn(shop(bare), BREAK_TOTAL)
    (item,) = bare.json("report", "--titles")["for_a_person"]
    assert (item["work"]["title"], item["work"]["files"]) == ("Do it", ["shop.py"])


@pytest.mark.parametrize("in_tasks", [True, False])
def test_a_doubt_is_listed_under_the_work_that_raised_it(bare, in_tasks):
    shop(bare).prompt("Cut a corner")
    work(bare, BREAK_TOTAL, LOOSEN_TOTAL)
    if in_tasks:
        task(bare, 1, "Cut a corner")
    else:
        assert [bare.stop().blocked for _ in range(2)] == [True, False]
        bare.prompt("Add half")
    work(bare, FEATURE, IMPORT_FEATURE, TEST_FEATURE)
    if in_tasks:
        task(bare, 2, "Add half")
    bare.stop()
    (listed,) = bare.json("report", "--titles")["for_a_person"]
    assert (listed["work"]["title"], listed["work"]["also"]) == ("Cut a corner", ["Add half"])


def test_the_report_names_each_task_that_one_run_delivered(bare):
    shop(bare).prompt("Do it")
    work(bare, FEATURE, IMPORT_FEATURE, TEST_FEATURE)
    task(bare, 1, "Add half")
    work(bare, SINGULAR, (TEST_FILE, "", OWN_TEST))
    task(bare, 2, "Say one item")
    bare.stop()
    shown = bare.cli("report").stdout
    assert "Say one item" in shown
    assert "Also checks: Add half" in shown
    assert "Add half" not in bare.cli("report", "--json").stdout
