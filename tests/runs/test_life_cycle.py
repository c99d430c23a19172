"""Binding, turns, attempts, pins and a person's decisions."""

import shutil
import time

import pytest
from support.harness import GOOD, NO_ROWS, OTHER_GOOD, REPORT, TAG, Project, answer

DAY = 86400
CONFIG = ".outcome-gate/config.yaml"
CHANGED = "when: {changed: [src/, '!*.md']}"


def run_id(project):
    return project.receipts("start")[-1]["run_id"]


@pytest.mark.quick
@pytest.mark.parametrize(
    "fields",
    [
        {"subject": "Please WRITE the\nMonthly  Report now"},
        {"subject": "x", "task_description": "see [Contract: Report]"},
        {"subject": "x", "env": {"OUTCOME_GATE_CONTRACT": "report"}},
    ],
)
def test_a_task_binds(report, fields):
    report.prompt("hello")
    assert report.verdict(**fields) == "missing not_found"


def test_prompts_and_tasks_share_one_run(report):
    assert "out/report.json" in report.prompt().context
    report.create(TAG, "1")
    report.create("write monthly report", "2")
    assert report.complete("renamed", "1").blocked
    assert report.complete("renamed", "2").blocked
    assert len({receipt["run_id"] for receipt in report.receipts()}) == 1


def test_a_tag_added_by_an_update_binds(report):
    report.prompt("hello")
    reply = report.send(
        "PostToolUse", tool_name="TaskUpdate", tool_input={"taskId": "1", "subject": TAG}
    )
    assert "out/report.json" in reply.context
    assert report.verdict(subject="renamed") == "missing not_found"


def test_the_agent_is_reminded_after_compaction(report):
    report.prompt()
    assert "out/report.json" in report.send("SessionStart", source="compact").context


def test_a_shared_task_list_carries_the_binding_to_another_conversation(report):
    env = {"CLAUDE_CODE_TASK_LIST_ID": "team"}
    report.create(TAG, env=env)
    report.session = "session-2"
    assert report.verdict(subject="renamed", env=env) == "missing not_found"


def test_conversations_share_nothing(report):
    report.prompt()
    report.create(TAG)
    report.session = "../session-1"
    report.prompt("hello")
    assert not report.complete("other").blocked
    assert not report.stop().blocked


def test_attempts_count_for_each_task_and_start_afresh_at_a_prompt(report):
    report.contract(f"repair_attempts: 1\n{REPORT}")
    report.prompt()
    replies = [report.complete(task=task) for task in "121"]
    assert report.states() == ["missing", "missing", "needs_human"]
    assert [reply.output.get("continue") for reply in replies] == [None, None, False]
    assert report.last["artifacts"][0]["state"] == "missing"
    assert "needs_human" in report.stop().notice
    report.prompt("try again")
    assert report.verdict(subject="x") == "missing not_found"
    assert report.verdict() == "needs_human not_found"
    report.write("out/report.json", GOOD)
    assert report.verdict() == "verified"


def test_a_waiting_run_gets_its_attempts_back_in_the_next_turn(report):
    report.prompt()
    assert [report.stop().blocked for _ in range(3)] == [True] * 3
    assert not report.stop("[waiting: a question]").blocked
    report.prompt("the answer")
    assert report.stop().blocked


def test_no_repair_is_asked_for_work_that_must_not_be_retried(report):
    report.contract(f"repair_attempts: 0\n{REPORT}")
    report.prompt()
    assert report.verdict() == "needs_human not_found"
    assert "Repair" not in report.reply.reason


def test_unverified_uses_no_attempt_and_blocks_stop_once(project):
    project.artifact("{command: exit 127}")
    project.prompt()
    assert [project.complete().output.get("continue") for _ in range(5)] == [
        None,
        False,
        False,
        False,
        False,
    ]
    assert [project.stop().blocked for _ in range(2)] == [True, False]
    assert set(project.states()) == {"unverified"}


@pytest.mark.quick
def test_a_pass_is_checked_again_at_stop(report):
    report.prompt()
    report.write("out/report.json", GOOD)
    assert report.verdict() == "verified"
    report.write("out/report.json", NO_ROWS)
    assert "[waiting: the reason]" in report.stop().reason


def test_the_agents_word_can_mean_not_done(report):
    report.prompt()
    report.write("out/report.json", GOOD)
    assert "waiting" in report.stop("[Waiting: is [this] right?]").notice
    assert (report.last["state"], report.last["reason"]) == ("waiting", "declared_wait")


def test_a_background_shell_is_no_wait(report):
    report.prompt()
    assert report.stop(background_tasks=[{"type": "shell", "status": "running"}]).blocked


def test_a_turn_with_no_writing_tool_leaves_a_carried_run_alone(report):
    report.prompt()
    report.stop("[waiting: a question]")
    report.prompt("what do you mean?", works=False)
    assert not report.stop().blocked
    report.prompt("July")
    assert report.stop().blocked


@pytest.mark.parametrize(("prompt", "blocks"), [("how do I write a monthly report?", 1), (TAG, 3)])
def test_a_chance_match_blocks_once(report, prompt, blocks):
    report.prompt(prompt, works=False)
    assert [report.stop().blocked for _ in range(blocks + 1)] == [True] * blocks + [False]


@pytest.mark.parametrize(
    ("turns_between", "verdict"), [(0, "verified"), (1, "stale unchanged_since_start")]
)
def test_a_dormant_run_resumes_only_in_the_very_next_turn(project, turns_between, verdict):
    project.contract("repair_attempts: 1\nartifacts: {a: {file: a}, b: {file: b}}")
    project.prompt()
    project.write("a", "x")
    assert [project.stop().blocked for _ in range(2)] == [True, False]
    for _ in range(turns_between):
        project.prompt("unrelated")
        assert not project.stop().blocked
    project.prompt()
    project.write("b", "x")
    assert project.verdict() == verdict


@pytest.mark.parametrize(
    ("between", "verdict"), [("true", "verified"), ("git switch -qc other", "stale")]
)
def test_an_interrupted_turn_keeps_its_baseline_on_the_same_branch(report, between, verdict):
    report.commit()
    report.prompt("hello")
    report.write("out/report.json", GOOD)
    report.sh(between)
    report.prompt("go on")
    assert report.verdict().split()[0] == verdict


def test_a_message_typed_in_mid_turn_keeps_the_run_active(report):
    report.prompt()
    report.send("UserPromptSubmit", prompt="also mind the docs")
    assert report.stop().blocked


def test_a_finished_turns_work_is_stale_in_the_next(report):
    report.prompt()
    report.write("out/report.json", GOOD)
    report.stop()
    report.prompt()
    assert report.verdict() == "stale unchanged_since_start"


def test_a_turn_with_no_prompt_event_starts_at_its_first_writing_tool(report):
    report.prompt()
    report.write("out/report.json", GOOD)
    report.stop()
    report.prompt_id = "after a ! command"
    report.send("PreToolUse", tool_name="Bash")
    assert report.verdict() == "stale unchanged_since_start"
    report.write("out/report.json", OTHER_GOOD)
    assert report.verdict() == "verified"


def test_a_shell_command_or_a_question_does_not_come_between_a_run_and_its_approval(project):
    project.artifact("{file: src/a}", CHANGED)
    project.write("src/a", "1", age=DAY)
    project.prompt()
    project.sh("touch src/a")
    assert [project.stop().blocked for _ in range(2)] == [True, False]
    project.write("src/users-own", "1")
    project.prompt_id = "after a ! command"
    assert not project.stop().blocked
    for _ in range(2):
        project.prompt("why?", works=False)
        project.stop()
    project.prompt("[approve]", works=False)
    project.stop()
    assert project.states() == ["uncertain", "uncertain", "verified"]


def test_with_no_recorded_start(report):
    report.write("out/report.json", GOOD, age=3600)
    assert report.verdict() == "unverified no_recorded_start"
    report.write("out/report.json", OTHER_GOOD)
    assert report.verdict() == "verified"


@pytest.mark.parametrize(("ago", "verdict"), [(7200, "verified"), (60, "stale predates_run")])
def test_a_supplied_start_lets_mtime_decide(report, ago, verdict):
    report.write("out/report.json", GOOD, age=3600)
    started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - ago))
    assert report.verdict(env={"OUTCOME_GATE_RUN_STARTED_AT": started}) == verdict


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize(
    ("work", "binds"),
    [
        ("echo 2 > src/a.py", True),
        ("echo 2 > src/new.py", True),
        ("rm src/a.py", True),
        ("echo 2 > src/dirty.py", True),
        ("echo 2 > src/a.py; git add -A && git commit -qm x || true", True),
        ("git add -A && git commit -qm x || true", False),
        ("touch src/a.py src/dirty.py", False),
        (
            "echo 2 > src/notes.md; echo 2 > other.py; "
            "mkdir src/__pycache__; touch src/__pycache__/a",
            False,
        ),
    ],
)
def test_changed_binds_once_such_a_file_has_changed(project, git, work, binds):
    project.artifact("{command: false}", CHANGED)
    project.write("src/a.py", "1")
    if git:
        project.commit()
    project.write("src/dirty.py", "1")
    project.prompt("hello")
    project.sh(work)
    assert project.stop().blocked == binds


def test_the_users_own_edit_in_a_reading_turn_binds_nothing(project):
    project.artifact("{command: false}", CHANGED)
    project.prompt("a question", works=False)
    project.write("src/a.py", "1")
    assert not project.stop().blocked


def test_the_gates_own_state_is_no_change(project):
    project.artifact("{command: false}", "when: {changed: '*'}")
    project.env["XDG_STATE_HOME"] = str(project.root / "state")
    project.prompt("hello")
    assert not project.stop().blocked


def test_changed_gates_a_task_in_a_subfolder_project(tmp_path):
    project = Project(tmp_path, "repository/service", init=False)
    project.cli("init", ".")
    project.hooks = Project(tmp_path, "other").hooks
    project.artifact("{command: false}", CHANGED)
    project.sh("cd ..; git init -q; git add -A; git commit -qm x")
    project.prompt("hello")
    project.sh("mkdir ../src; touch ../src/a.py")
    assert not project.complete("x").blocked
    project.write("src/a.py", "1")
    assert project.complete("x", "2").blocked


@pytest.mark.parametrize(
    ("work", "verdict"),
    [
        ("echo 2 > tests/a.py", "uncertain pin_changed"),
        ("git rm -q tests/a.py; git commit -qm x", "uncertain pin_changed"),
        ("echo 2 > tests/untracked.py", "uncertain pin_changed"),
        ("echo 2 > tests/a.py; git commit -qam x; git checkout HEAD~ tests/a.py", "verified"),
        ("echo 2 > tests/new.py; git add -A; git commit -qm x", "verified"),
        ("echo 2 > tests/a.log", "verified"),
    ],
)
def test_protect(project, work, verdict):
    project.artifact("{command: true}", "protect: ./tests")
    project.sh("mkdir tests; echo 1 > tests/a.py; echo 1 > tests/a.log; echo '*.log' > .gitignore")
    project.commit()
    project.write("tests/untracked.py", "1")
    project.prompt()
    project.sh(work)
    assert project.verdict() == verdict


@pytest.mark.quick
def test_a_changed_validator_is_not_run_and_restoring_it_ends_the_doubt(project):
    validator = project.write("validators/check.sh", "exit 1")
    project.artifact("{file: a, validator: check}")
    project.prompt()
    project.write("a", "x")
    validator.write_text("touch ran")
    assert project.verdict() == "uncertain pin_changed"
    assert not (project.root / "ran").exists()
    validator.write_text("exit 1")
    assert project.verdict() == "validator_failed nonzero_exit"


def test_a_check_that_edits_its_own_contract_is_uncertain(project):
    project.artifact("{command: echo >> contracts/report.yaml}")
    project.prompt()
    assert project.verdict() == "uncertain pin_changed"


def test_another_contracts_edit_does_not_matter(report):
    report.contract("artifacts: {a: {command: true}}", "other")
    report.prompt()
    report.contract("artifacts: {a: {command: false}}", "other")
    report.write("out/report.json", GOOD)
    assert report.verdict() == "verified"
    report.stop()
    assert "contracts/other.yaml changed during the last turn" in report.prompt("next").notice


def test_the_users_edit_between_turns_is_pinned_without_a_word(report):
    report.prompt()
    report.write("out/report.json", NO_ROWS)
    report.stop("[waiting: may it be empty?]")
    time.sleep(0.02)
    report.write("validators/rows.json", '{"required": ["rows"]}')
    assert not report.prompt("yes, I changed the schema").notice
    assert report.verdict() == "verified"


@pytest.mark.parametrize("how", ["prompt", "command"])
def test_an_edit_that_left_a_run_uncertain_needs_approval(report, how):
    report.prompt()
    report.write("out/report.json", NO_ROWS)
    report.write("validators/rows.json", '{"required": ["rows"]}')
    assert "[approve]" in report.stop("[waiting: x]").notice
    report.prompt("go on")
    assert report.verdict() == "uncertain pin_changed"
    if how == "prompt":
        assert "approved" in report.prompt("[approve] that is fine").notice
    else:
        assert "report is verified" in report.person("approve", run_id(report)[:6]).stdout
    assert report.verdict() == "verified"
    assert [receipt["decision"] for receipt in report.receipts("decision")] == ["approve"]


def test_an_approval_covers_only_the_edit_that_was_shown(report):
    report.prompt()
    report.write("out/report.json", NO_ROWS)
    report.write("validators/rows.json", '{"required": ["rows"]}')
    report.complete()
    report.write("validators/rows.json", "{}")
    report.prompt("[approve]")
    assert report.verdict() == "uncertain pin_changed"


def test_identical_bytes_can_be_approved_but_a_failure_cannot(report):
    report.write("out/report.json", GOOD, age=DAY)
    report.prompt()
    report.complete()
    assert "nothing to approve" in report.person("approve", run_id(report)).stderr
    report.write("out/report.json", GOOD)
    report.complete()
    report.prompt("[approve]", works=False)
    assert not report.stop().blocked
    assert (report.last["state"], report.last["reason"]) == ("verified", "approved")


@pytest.mark.quick
@pytest.mark.parametrize("how", ["prompt", "command"])
def test_a_waiver_completes_the_task_unverified(report, how):
    report.prompt()
    report.complete()
    report.prompt("[waive]") if how == "prompt" else report.person("waive", run_id(report))
    assert not report.complete().blocked
    assert (report.last["state"], report.last["reason"]) == ("unverified", "waived")
    assert not report.stop().blocked


@pytest.mark.parametrize("word", ["approve", "waive"])
def test_only_a_person_decides(report, word):
    report.write("out/report.json", GOOD, age=DAY)
    report.prompt()
    report.sh("touch out/report.json")
    assert "without a terminal" in report.cli(word, run_id(report)).stderr
    assert "inside an agent" in report.person(word, run_id(report), env={"CLAUDECODE": "1"}).stderr
    report.stop("[waiting: x]", session_crons=[{"prompt": f"[{word}]"}])
    assert "ignored" in report.prompt(f"[{word}]").notice
    report.prompt(f"do not [{word}]")
    assert not report.receipts("decision")


def test_a_contract_written_in_a_turn_binds_from_the_next(project):
    project.prompt("hello")
    project.artifact("{command: true}")
    assert project.verdict() == "unverified unknown_contract"
    project.prompt("go on")
    assert project.verdict() == "verified"


def test_a_broken_contract_binds_by_its_last_readable_when(report):
    report.prompt("hello")
    report.stop()
    report.contract("when: [\n")
    assert "contracts/report.yaml:2" in report.prompt("hello").notice
    assert report.verdict(subject="write the monthly report") == "unverified bad_contract"


def test_a_broken_config_completes_no_task(report):
    report.write(".outcome-gate/config.yaml", "require_contracts: true")
    assert (
        "config.yaml:1: unknown key `require_contracts`. Did you mean"
        in report.prompt("hello").notice
    )
    assert "config.yaml:1" in report.complete("anything").reason
    assert report.verdict(task="2") == "unverified bad_contract"


def test_require_contract(report):
    report.write(".outcome-gate/config.yaml", "require_contract: yes")
    report.prompt("hello")
    report.write(".outcome-gate/config.yaml", "require_contract: no")
    assert report.verdict(subject="anything") == "unverified no_contract"


@pytest.mark.parametrize("gone", [".outcome-gate", ""])
def test_an_open_run_whose_project_vanished_is_unverified(report, gone):
    report.prompt()
    shutil.rmtree(report.root / gone)
    assert "is unverified" in report.complete().reason
    assert report.stop().blocked


def test_a_pass_has_its_receipt_even_if_the_project_vanishes_during_the_check(project, tmp_path):
    project.artifact(f"{{command: rm -r {project.root}}}")
    project.sh(
        "mkdir ../elsewhere; mv contracts ../elsewhere; "
        f"echo 'contracts: {tmp_path}/elsewhere/contracts' > {CONFIG}"
    )
    project.prompt()
    assert project.verdict() == "verified"


def test_leaving_the_project_evades_nothing(report, tmp_path):
    report.prompt("hello")
    for number, folder in enumerate([tmp_path, Project(tmp_path, "other").root]):
        report.cwd = folder
        assert (
            report.verdict(subject="write monthly report", task=str(number)) == "missing not_found"
        )


def test_a_nested_repository_is_no_root(report):
    report.sh("git init -q vendor/lib")
    report.cwd = report.root / "vendor/lib"
    report.prompt()
    report.write("out/report.json", GOOD)
    assert report.verdict() == "verified"


def test_a_worktree_without_contracts_uses_the_main_checkouts(report, tmp_path):
    report.sh("git init -q; git commit -q --allow-empty -m x; git worktree add -q ../side")
    report.cwd = tmp_path / "side"
    report.prompt()
    report.write("out/report.json", GOOD)
    assert report.verdict() == "missing not_found"
    report.write("../side/out/report.json", GOOD)
    assert report.verdict() == "verified"


@pytest.mark.parametrize(
    ("fresh", "verdict"), [("changed", "uncertain same_bytes"), ("written", "verified")]
)
def test_a_checkout_or_a_copy_into_a_worktree_is_no_new_work(project, tmp_path, fresh, verdict):
    project.contract(
        f"artifacts: {{a: {{file: a, fresh: {fresh}}}, b: {{file: b, fresh: {fresh}}}}}"
    )
    project.write("a", "committed")
    project.commit()
    project.write("b", "untracked")
    project.prompt()
    project.sh("git worktree add -q ../side; cp b ../side")
    project.cwd = tmp_path / "side"
    assert project.verdict() == "stale unchanged_since_start"
    project.sh("echo new > a; git commit -qam x")
    assert project.verdict() == verdict


def test_with_no_project_the_hook_allows_and_writes_nothing(bare):
    payload = bare.payload("TaskCompleted", task_id="1", task_subject=TAG)
    reply = answer(bare.cli("hook", input=payload))
    assert not reply.blocked
    assert "nothing is gated" in reply.stderr
    assert [*bare.root.iterdir(), *bare.home.iterdir()] == []


def test_old_state_is_pruned_unless_a_run_needs_it(report):
    for report.session in ("finished", "unfinished"):
        report.prompt()
        report.write("out/report.json", GOOD)
        report.stop()
    report.sh(f"find {report.state} -exec touch -d '40 days ago' {{}} +")
    report.session = "new"
    report.prompt("hello")
    assert sorted(path.name for path in (report.state / "sessions").iterdir()) == [
        "claude-new",
        "claude-unfinished",
    ]
    assert [path.name for path in (report.state / "runs").iterdir()] == [run_id(report)]
