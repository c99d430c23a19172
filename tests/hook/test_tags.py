"""A tag in a prompt or a task makes a check on the spot."""

import json

import pytest
from support.shop import (
    BREAK_TOTAL,
    CODE,
    FEATURE,
    IMPORT_FEATURE,
    LOOSEN_TOTAL,
    NEW_WORD,
    OWN_TEST,
    SINGULAR,
    TEST_FEATURE,
    TEST_FILE,
    TESTS,
    TOUCH,
    apply,
    counted,
    ending,
    shop,
    task,
    turn,
    work,
)
from support.suites import suite_runs

HALF = [FEATURE, IMPORT_FEATURE, TEST_FEATURE]
ADD_FAILING = (TEST_FILE, "", OWN_TEST)
FAILED = "validator_failed tests_failed"
NOT_SO = "validator_failed required_test"


def tagged(project, tag, where):
    """Begins work with the tag, and returns what claims that it is done."""
    if where == "prompt":
        assert tag.split(":")[0] in project.prompt(f"Do it {tag}").context
        return lambda: ending(project)
    project.prompt("Do it")
    assert not project.create(f"Step {tag}").blocked
    return lambda: task(project, 1)  # The tag is gone from the subject by then.


@pytest.mark.parametrize("where", ["prompt", "task"])
@pytest.mark.parametrize(
    ("path", "script", "verdict"),
    [
        ("out/Q3 sales.csv", "mkdir out; seq 2 > 'out/Q3 sales.csv'", "verified"),
        ("app/[id]/page.tsx", "mkdir -p 'app/[id]'; echo x > 'app/[id]/page.tsx'", "verified"),
        ("new.md", "true", "missing not_found"),
        ("new.md", "touch new.md", "missing empty"),
        ("old.md", "true", "stale unchanged_since_start"),
        ("old.md", "touch old.md", "uncertain same_bytes"),
        ("old.md", "echo more >> old.md", "verified"),
        ("ignored.log", "touch ignored.log", "uncertain same_bytes"),
        ("a.json", "echo '{\"a\": ' > a.json", "validator_failed unparsable"),
        ("a.yaml", "echo 'a: [' > a.yaml", "validator_failed unparsable"),
        ("tsconfig.json", "echo '{} // note' > tsconfig.json", "verified"),
        ("*.json", "echo [1] > a.json; echo [ > b.json", "validator_failed unparsable"),
        ("pkg/", "touch pkg/__init__.py; echo 1 > pkg/new.py", "verified"),
        (
            "pkg",
            "mkdir pkg/__pycache__; echo 1 > pkg/__pycache__/a.pyc",
            "stale unchanged_since_start",
        ),
    ],
)
def test_delivers(project, where, path, script, verdict):
    project.sh("mkdir pkg; echo 1 | tee old.md ignored.log pkg/old.py; echo '*.log' > .gitignore")
    project.commit()
    claim = tagged(project, f"[delivers: {path}]", where)
    project.agent(script)
    assert claim() == verdict
    assert (project.last["contract"], project.last["role"]) == ("[delivers]", "delivery")
    assert project.last["chosen_by"] == {"prompt": "user", "task": "agent"}[where]
    assert path not in project.log.read_text()


@pytest.mark.quick
def test_a_tag_in_the_description_or_with_a_whole_path(project):
    project.prompt("Do it")
    project.create("Step", task_description=f"So [Delivers: `{project.root}/a.md`].")
    assert task(project, 1) == "missing not_found"
    project.agent("echo text > a.md")
    assert task(project, 1) == "verified"


@pytest.mark.parametrize(
    "tag",
    [
        "[delivers: ../outside]",
        "[delivers: a/../../outside]",
        "[delivers: /etc/hostname]",
        "[delivers: ~/notes]",
        "[delivers: https://example.com/a]",
        "[delivers: ${env:HOME}]",
        "[delivers: .outcome-gate/receipts.jsonl]",
        "[delivers: .]",
        "[delivers: ]",
        "[delivers: a.md, b.md]",
        "[delivers: a working login form]",
        "[passes: ${env:HOME}]",
        "[fails: ]",
    ],
)
def test_a_bad_tag_is_shown_its_right_form(project, tag):
    form = f"Write {tag.split(':')[0]}: "
    assert form in project.prompt(f"Do it {tag}").notice
    assert ending(project) == "unverified bad_tag"
    project.prompt("Again")
    project.create(f"Step {tag}")
    made = {"tool_input": {"subject": f"Step {tag}"}, "tool_response": {"task": {"id": "1"}}}
    assert form in project.send("PostToolUse", tool_name="TaskCreate", **made).context
    assert task(project, 1, f"Step {tag}") == "unverified bad_tag"
    assert form in project.reply.reason
    assert not project.complete("Step").blocked


def test_a_test_tag_needs_a_suite(project):
    project.prompt("Do it")
    assert "outcome-gate init" in project.complete("Step [passes: test_a]").reason


@pytest.mark.parametrize(
    "name", ["--version", "x; touch ~/ran", "$(touch ~/ran)", "-p no:cacheprovider"]
)
def test_a_tag_is_never_a_command_or_an_option(bare, name):
    claim = tagged(shop(bare), f"[passes: {name}]", "task")
    assert claim() == NOT_SO
    assert not (bare.home / "ran").exists()


@pytest.mark.parametrize("where", ["prompt", "task"])
@pytest.mark.parametrize(
    ("name", "edits", "verdict", "role"),
    [
        ("tests/test_shop.py::test_half", HALF, "verified", "delivery"),
        ("test_half", [FEATURE], NOT_SO, "delivery"),
        ("test_half", [*HALF, NEW_WORD], FAILED, "delivery"),
        ("test_half", [FEATURE, (TEST_FILE, "", "def test_half(): pass")], "verified", "guard"),
        ("test_double[3-6]", [TOUCH], "verified", "guard"),
        ("test_total", [BREAK_TOTAL], FAILED, "guard"),
        ("test_total", [BREAK_TOTAL, LOOSEN_TOTAL], "uncertain tests_weakened", "guard"),
    ],
)
def test_passes(bare, where, name, edits, verdict, role):
    claim = tagged(shop(bare), f"[passes: {name}]", where)
    work(bare, *edits)
    assert (claim(), bare.last["role"]) == (verdict, role)
    assert {receipt["contract"] for receipt in bare.receipts()} == {"[passes]"}


@pytest.mark.parametrize("is_listed", [True, False])
def test_passes_names_the_old_failure_that_was_asked_for(bare, is_listed):
    failures = [BREAK_TOTAL, NEW_WORD]
    if is_listed:
        shop(bare, *failures)
    else:
        apply(shop(bare), *failures)
    claim = tagged(bare, "[passes: test_total]", "prompt")
    work(bare, TOUCH)
    assert claim().startswith("validator_failed")
    assert "test_label" not in bare.reply.reason
    work(bare, ("shop.py", "[1:]", ""))
    assert (claim(), bare.last["role"]) == ("verified", "delivery")


@pytest.mark.parametrize("where", ["prompt", "task"])
@pytest.mark.parametrize(
    ("name", "edits", "verdict"),
    [
        ("test_one", [ADD_FAILING], "verified"),
        ("test_double[1-3]", [(TEST_FILE, "(3, 6)", "(3, 6), (1, 3)")], "verified"),
        ("test_one", [TOUCH], NOT_SO),
        ("test_one", [(TEST_FILE, "", "def test_one():\n    assert lable(1)")], NOT_SO),
        ("test_one", [(TEST_FILE, "", "def test_one(absent):\n    assert label(1)")], NOT_SO),
        ("test_one", [(TEST_FILE, "", "def test_one():\n    assert False, 'to do'")], NOT_SO),
        ("test_one", [(TEST_FILE, "", "def test_one():\n    assert 0 == total([1])")], "verified"),
        ("test_half", [IMPORT_FEATURE, TEST_FEATURE], NOT_SO),
        ("test_one", [ADD_FAILING, SINGULAR], "uncertain already_mended"),
        ("test_one", [TOUCH, (TEST_FILE, "", "def test_one():\n    assert total([1])")], NOT_SO),
        ("test_one", [ADD_FAILING, BREAK_TOTAL], FAILED),
        ("test_total", [BREAK_TOTAL], FAILED),
        ("*", [ADD_FAILING, BREAK_TOTAL], FAILED),
        ("test_one", [("tests/test_b.py", "", "def test_one(:")], FAILED),
    ],
)
def test_fails(bare, where, name, edits, verdict):
    claim = tagged(shop(bare), f"[fails: {name}]", where)
    work(bare, *edits)
    assert claim() == verdict


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        (SINGULAR, "verified"),
        (TOUCH, FAILED),
        ((TEST_FILE, "'1 item'", "'1 items'"), "uncertain failing_test_changed"),
    ],
)
@pytest.mark.parametrize("second", ["Mend it", "Mend it [passes: test_one]"])
def test_the_agents_failing_test_is_excused_for_its_own_task_alone(bare, second, edit, verdict):
    shop(bare).prompt("Test first")
    bare.create("Show it [fails: test_one]", "1")
    bare.create(second, "2")
    work(bare, ADD_FAILING)
    assert task(bare, 1) == "verified"
    work(bare, edit)
    assert task(bare, 2) == verdict
    assert ending(bare) == verdict
    assert bare.last["role"] == "delivery" or verdict != "verified"
    assert ("No open runs" in bare.cli("status").stdout) == (verdict == "verified")


def test_the_users_failing_test_is_excused_until_it_has_passed(bare):
    shop(bare).prompt("Show the bug [fails: test_one]")
    work(bare, ADD_FAILING)
    assert task(bare, 1) == "verified"
    assert ending(bare) == "verified"
    assert "test_one runs and fails, as asked" in bare.reply.notice
    bare.session = "another"
    assert turn(bare, TOUCH) == "verified"
    assert turn(bare, SINGULAR) == "verified"
    assert bare.last["role"] == "delivery"
    assert turn(bare, ("shop.py", "count != 1", "count != 0")) == FAILED


def test_tags_only_add(project):
    project.prompt("Do it")
    project.create("Step [delivers: a.md]")
    project.agent("echo text > b.md")
    assert project.complete("Step [delivers: b.md]").blocked
    assert project.complete("Step [delivers: nothing]").blocked
    project.agent("echo text > a.md")
    assert not project.complete("Step").blocked


@pytest.mark.parametrize("has_suite", [True, False])
def test_delivers_nothing_holds_while_the_task_changed_nothing(bare, has_suite):
    if has_suite:
        shop(bare)
    else:
        bare.init()
    bare.write(".outcome-gate/config.yaml", "require_contract: true")
    bare.prompt("Look, then act")
    assert task(bare, 1, "Read [delivers: nothing]") == "unverified nothing_to_deliver"
    assert not bare.reply.blocked
    work(bare, ("new.py", "", "A = 1"))
    assert task(bare, 2, "Write [delivers: new.py]") == "verified"
    assert task(bare, 3, "Review [delivers: nothing]") == "unverified nothing_to_deliver"
    work(bare, ("notes.md", "", "text"))
    changed_a_file = task(bare, 4, "Review [delivers: nothing]")
    assert changed_a_file == ("verified" if has_suite else "unverified no_contract")
    assert bare.reply.blocked != has_suite


def test_tagged_tasks_share_the_suites_runs(bare):
    counted(bare).prompt("Three things")
    names = ["test_half", "test_one", "test_total"]
    for number, name in enumerate(names):
        bare.create(f"Step [passes: {name}]", str(number))
    work(bare, *HALF, ADD_FAILING, SINGULAR)
    assert [task(bare, number) for number in range(3)] == ["verified"] * 3
    assert suite_runs(bare) == 1
    work(bare, TOUCH)
    assert ending(bare) == "verified"
    assert suite_runs(bare) == 2
    assert [each["role"] for each in bare.receipts()[-3:]] == ["delivery", "delivery", "guard"]


@pytest.mark.quick
def test_the_agent_is_told_of_tags_once_and_again_after_a_compaction(bare):
    shop(bare)
    assert "[passes: TEST]" in bare.prompt("Hello").context
    bare.stop()
    assert bare.prompt("More").output == {}
    assert bare.send("SessionStart", source="resume").output == {}
    assert "each task" in bare.send("SessionStart", source="compact").context
    assert "[passes: TEST]" not in json.dumps(bare.stop().output)


@pytest.mark.parametrize(
    "text", ["Explain rows[fails:n]", "```\nx = [passes:]\n```", "Document [delivers: PATH]"]
)
def test_text_that_only_looks_like_a_tag(project, text):
    assert not project.prompt(text).notice
    assert not project.complete(text).blocked
    assert not project.stop().blocked


def test_one_task_may_have_a_test_pass_and_another_fail(bare):
    claim = tagged(shop(bare), "[passes: test_half] [fails: test_one]", "task")
    work(bare, *HALF, ADD_FAILING)
    claim()
    assert not bare.reply.blocked


@pytest.mark.parametrize(
    ("other_task", "verdict"),
    [("Later", "uncertain inherited_failure"), ("Later [passes: test_total]", "verified")],
)
def test_the_agents_tag_excuses_no_old_failure_that_no_task_names(bare, other_task, verdict):
    apply(shop(bare), BREAK_TOTAL)
    claim = tagged(bare, "[passes: test_label]", "task")
    bare.create(other_task, "2")
    work(bare, TOUCH)
    assert claim() == verdict


def test_a_break_in_a_document_that_a_test_reads_is_never_inherited(bare):
    reads = (TEST_FILE, "", "def test_prompt():\n    assert 'kind' in open('prompt.md').read()")
    shop(bare, reads, ("prompt.md", "", "Be kind")).prompt("Do it")
    work(bare, ("prompt.md", "kind", "brief"))
    assert task(bare, 1, "[passes: test_label]") == FAILED
    assert task(bare, 2, "[passes: test_total]") == FAILED


@pytest.mark.parametrize("folders_to_init", [["a", "b"], ["."]], ids=["projects", "parts"])
def test_two_suites_with_one_command_share_no_result(bare, folders_to_init):
    two_shops(bare, folders_to_init).prompt("Do it [passes: test_total] [passes: test_label]")
    work(bare, ("b/shop.py", *BREAK_TOTAL[1:]))
    assert bare.stop().reason.count("test_total: assert 3 == 5") == 2


@pytest.mark.parametrize("tag", ["[delivers: b/notes.md]", f"[passes: b/{TEST_FILE}::test_half]"])
def test_a_tag_that_starts_with_a_projects_folder_is_for_that_project(bare, tag):
    two_shops(bare, ["a", "b"]).prompt(f"Do it {tag}")
    assert bare.stop().blocked
    work(bare, ("b/notes.md", "", "Notes"), *((f"b/{path}", *edit) for path, *edit in HALF))
    assert "delivered" in bare.stop().notice
    assert "delivered" in bare.cli("verify", "--base", "HEAD", "--brief", "-", input=tag).stdout


def two_shops(bare, folders_to_init):
    for name in "ab":
        files = {"shop.py": CODE, "conftest.py": "", "pyproject.toml": "", TEST_FILE: TESTS}
        for path, text in files.items():
            bare.write(f"{name}/{path}", text)
    bare.commit()
    for folder in folders_to_init:
        bare.init("--yes", folder)
    bare.commit()
    return bare
