"""On a branch that never had the config, the contracts keep judging."""

import json
import shutil

import pytest
from support.client import bash, claude, drive, say
from support.harness import GOOD, NO_ROWS, TAG, Project, fake_program

CONFIG = ".outcome-gate/config.yaml"


@pytest.fixture
def repository(bare):
    """`old` is from before `init`, and `main` is checked out."""
    bare.write("code.txt", "old")
    bare.commit()
    bare.sh("git branch old")
    bare.cli("init")
    bare.hooks = json.loads(bare.settings.read_text())["hooks"]
    bare.contract()
    bare.commit()
    return bare


def switch(project):
    project.sh("git add -A; git commit -q --allow-empty -m work; git switch -q old")


def is_gated(project):
    project.session += "+"
    project.prompt()
    reply = project.stop()
    assert "gate failed" not in reply.reason
    return "report is missing" in reply.reason


@pytest.mark.quick
@pytest.mark.parametrize("is_new_conversation", [False, True])
def test_the_contract_and_its_validator_judge_later_turns(repository, is_new_conversation):
    if not is_new_conversation:
        repository.prompt("hello")
        repository.stop()
    switch(repository)
    repository.prompt("write the monthly report")
    assert repository.last["kind"] == "start"
    repository.write("out/report.json", NO_ROWS)
    assert repository.verdict() == "validator_failed schema_violation"
    repository.write("out/report.json", GOOD)
    assert repository.verdict() == "verified"


def test_they_judge_the_turn_of_the_switch(repository):
    repository.prompt()
    repository.sh("git switch -q old")
    assert repository.verdict() == "missing not_found"
    repository.write("out/report.json", GOOD)
    assert repository.verdict() == "verified"


def test_a_contract_that_the_agent_weakened_before_the_switch_is_not_trusted(repository):
    repository.prompt()
    repository.artifact("{command: true}")
    switch(repository)
    assert repository.verdict() != "verified"


def test_the_commands_work_there(repository):
    switch(repository)
    run = repository.cli("start", "report").stdout.strip()
    assert [row["run_id"] for row in repository.json("status")["runs"]] == [run]
    assert repository.json("check", "report")["state"] == "missing"
    repository.write("out/report.json", GOOD)
    for words in (["check", "report"], ["verify", run], ["report"], ["audit"], ["lint"]):
        assert repository.cli(*words).returncode == 0, words
    doctor = repository.cli("doctor")
    assert (doctor.returncode, "before `init`" in doctor.stdout) == (0, True)


@pytest.mark.parametrize("is_a_clone", [False, True])
def test_git_leaves_the_log_alone_and_the_way_back_is_open(repository, is_a_clone):
    if is_a_clone:  # There `init` may never have run.
        repository.sh("echo .claude/ > .git/info/exclude")
    repository.prompt()
    repository.sh("git switch -q old; git clean -qfd")
    assert is_gated(repository)
    assert "Nothing to change" in repository.cli("init").stdout or is_a_clone
    assert repository.cli("new", "other").returncode == 2
    assert repository.sh("git status --porcelain -uall") == ""
    repository.sh("git switch -q main")
    assert is_gated(repository)
    assert "intact, 5 receipts" in repository.cli("audit").stdout


@pytest.mark.parametrize(
    "history",
    [
        "git switch -q old; git commit -q --allow-empty -m more; git switch -qc newer",
        "git switch -q --detach old",
        "git switch -q --orphan empty",
        "git switch -q old; git reflog expire --expire=now --all",
        "git switch -q old; rm -r ~/.local/state",
    ],
)
def test_any_way_there_keeps_the_gate(repository, history):
    repository.prompt()
    repository.sh(history)
    assert is_gated(repository)


@pytest.mark.parametrize(
    "removal",
    [
        f"rm {CONFIG}",
        "git rm -qr .outcome-gate; git commit -qm off",
        "git branch spare; git rm -qr .outcome-gate; git commit -qm off",
        "git branch spare; git rm -qr .outcome-gate; git commit -qm off; git switch -q old",
        "git reset -q --hard old",
        "outcome-gate uninstall; git switch -q old",
        "git switch -q old; outcome-gate uninstall",
    ],
)
def test_a_deliberate_removal_turns_the_gate_off(repository, removal):
    assert is_gated(repository)
    repository.sh(removal)
    assert not is_gated(repository)


@pytest.mark.parametrize("removal", [f"rm {CONFIG}", f"git rm -q {CONFIG}; git commit -qm off"])
def test_an_agent_that_removes_the_config_is_never_verified(repository, removal):
    repository.prompt()
    repository.write("out/report.json", GOOD)
    repository.sh(f"git branch spare; {removal}")
    assert repository.verdict() == "unverified project_gone"


def test_the_last_contracts_that_were_checked_out_serve(repository):
    switch(repository)
    assert is_gated(repository)
    repository.sh("git switch -q main; git mv contracts/report.yaml contracts/renamed.yaml")
    repository.sh("git commit -qm rename")
    repository.contract(name="uncommitted")
    repository.sh("git switch -q old")
    assert repository.json("lint")["contracts"] == ["renamed", "uncommitted"]


def test_an_edit_to_the_copy_is_caught_and_undone(repository):
    switch(repository)
    repository.prompt()
    repository.write("out/report.json", NO_ROWS)
    (copy,) = repository.state.glob("kept/*/validators/rows.json")
    copy.write_text('{"type": "object"}')
    assert repository.verdict() == "uncertain pin_changed"
    assert repository.json("check", "report")["state"] == "validator_failed"


@pytest.mark.parametrize(
    "spec",
    [
        "{file: code.txt, validator: new}",
        "{command: ./checks/new.sh code.txt}",
        "{command: 'sh \"$PWD/checks/new.sh\" code.txt'}",
        "{command: [sh, checks/new.sh, code.txt]}",
    ],
)
def test_programs_run_from_the_copy_on_this_branchs_code(repository, spec):
    repository.write(CONFIG, "validators: checks")
    repository.write("checks/word.sh", "word=new")
    script = '#!/bin/sh\n. "$(dirname "$0")/word.sh"\ngrep -q $word "$1"'
    repository.write("checks/new.sh", script).chmod(0o755)
    repository.artifact(spec)
    switch(repository)
    repository.prompt()
    repository.write("code.txt", "other")
    assert repository.verdict() == "validator_failed nonzero_exit"
    repository.write("code.txt", "new")
    assert repository.verdict() == "verified"


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("a.sh", 'cd "$(dirname "$0")/.."; ! grep -qs old code.txt', "sh validators/a.sh"),
        ("a.py", "import pathlib; pathlib.Path(__file__).parent.parent", "python validators/a.py"),
        ("a.py", "print()", "python -m validators.a"),
    ],
)
def test_a_program_that_needs_its_place_is_no_pass_and_no_fault(repository, name, text, command):
    repository.write(f"validators/{name}", text)
    repository.artifact(f"{{command: {command}}}")
    switch(repository)
    repository.prompt()
    assert repository.verdict() == "unverified bad_contract"
    assert "before `init`" in repository.reply.reason


def test_a_tool_call_there_starts_no_git(repository):
    switch(repository)
    repository.prompt(works=False)
    fake_program(repository, "git", "touch ~/git-ran")
    repository.send("PreToolUse", tool_name="Bash")
    assert not (repository.home / "git-ran").exists()


def test_a_project_in_a_subfolder_is_kept_too(tmp_path):
    top = Project(tmp_path, init=False)
    top.write("app/code.txt", "")
    top.commit()
    top.sh("git branch old; outcome-gate init app")
    top.hooks = json.loads(top.settings.read_text())["hooks"]
    top.contract()
    for folder in ("contracts", "validators"):
        shutil.copytree(top.root / folder, top.root / "app" / folder, dirs_exist_ok=True)
    switch(top)
    top.prompt()
    top.write("app/out/report.json", NO_ROWS)
    assert "validator_failed" in top.stop().reason
    assert top.sh("git status --porcelain -uall") == "?? app/out/report.json"


@pytest.mark.slow
@pytest.mark.parametrize("was_shared", [False, True])
def test_the_real_client_is_gated_there(repository, was_shared):
    if was_shared:
        repository.cli("init", "--shared")
    switch(repository)
    if was_shared:
        repository.cli("init")
    repair = bash(f"mkdir out; echo '{GOOD}' > out/report.json; git add -A; git commit -qm x")
    drive(repository, claude(TAG), [say("done"), repair])
    assert repository.states() == ["missing", "verified"]
    assert repository.sh("git ls-files").split() == ["code.txt", "out/report.json"]
    repository.sh("git switch -q main")
