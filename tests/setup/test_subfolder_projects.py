"""Projects in subfolders of a repository are gated from its top."""

import json
import shutil
import sys

import pytest
from support.client import bash, claude, drive, say, tool
from support.harness import REPOSITORY, TAG

FIND_ALL = (
    "from outcome_gate.workspace import project\n"
    "for place in project.find_all('.'): print(place.tree)"
)


@pytest.fixture
def top(bare):
    for name in "ab":
        bare.write(f"{name}/contracts/report.yaml", "artifacts: {it: {file: result}}")
    bare.write("a/src/code.txt", "")
    bare.commit()
    return bare


def init(top, *folders, flags=()):
    for folder in folders:
        assert top.cli("init", folder, *flags).returncode == 0


def states(top, name):
    top.log = top.root / name / ".outcome-gate/receipts.jsonl"
    return top.states()


def found(top, folder=".", **env):
    done = top.run([sys.executable, "-c", FIND_ALL], env, cwd=top.root / folder)
    assert not done.stderr
    return [tree.removeprefix(f"{top.root}/") for tree in done.stdout.splitlines()]


def as_an_earlier_release_did(top, folder):
    """It put the hooks in the project's own settings, and listed nothing."""
    top.sh(f"mv .git ../git; outcome-gate init {folder}; mv ../git .git")


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--shared"]])
@pytest.mark.parametrize("start", [".", "a"])
def test_the_real_client_is_gated_once_wherever_it_starts(top, flags, start):
    init(top, "a", flags=flags)
    steps = [
        tool("Write", file_path=str(top.root / "a/contracts/new.yaml"), content=""),
        say("done"),
        bash(f"echo 1 > {top.root}/a/result"),
    ]
    drive(top, claude(TAG), steps, cwd=top.root / start)
    assert states(top, "a") == ["missing", "verified"]
    assert not (top.root / "a/contracts/new.yaml").exists()


@pytest.mark.slow
def test_the_real_client_gates_each_project(top):
    top.write("b/contracts/guard.yaml", "when: {changed: '*.txt'}\nartifacts: {it: {file: result}}")
    init(top, "a", "b")
    drive(top, claude("go"), [bash("touch b/new.txt"), say("done"), bash("echo 1 > b/result")])
    assert states(top, "b") == ["missing", "verified"]


@pytest.mark.slow
def test_the_real_client_still_gates_a_sibling_after_uninstall(top):
    init(top, "a", "b")
    top.cli("uninstall", "a")
    drive(top, claude(TAG), [], cwd=top.root / "a")
    drive(top, claude(TAG), [say("done"), bash("echo 1 > b/result")])
    assert (states(top, "a"), states(top, "b")) == ([], ["missing", "verified"])


@pytest.mark.quick
def test_an_event_finds_the_projects_in_its_reach(top):
    init(top, "b", "a")
    assert found(top) == ["a", "b"]
    assert found(top, "a/src") == ["a"]
    assert found(top, "b", CLAUDE_PROJECT_DIR=str(top.root)) == ["b", "a"]
    init(top, ".")
    assert found(top) == [str(top.root), "a", "b"]
    top.cli("uninstall", "a")
    assert found(top, "a") == [str(top.root)]


def test_they_are_found_in_a_worktree_a_moved_repository_and_a_clone(top):
    init(top, "a")
    init(top, "b", flags=["--shared"])
    top.commit()
    top.sh("git worktree add -q side; git clone -q . clone; mkdir moved; cp -r .git a b moved")
    assert found(top, "side", CLAUDE_PROJECT_DIR=str(top.root)) == ["side/a", "side/b"]
    assert found(top, "moved") == ["moved/a"]
    assert found(top, "clone") == ["clone/b"]
    assert top.cli("doctor").returncode == 0


def test_a_list_cannot_lead_out_of_the_repository(top):
    top.write("../outside/.outcome-gate/config.yaml", "")
    top.write(".outcome-gate/projects", "claude ../outside\nclaude gone\nnonsense\n")
    assert found(top) == []


@pytest.mark.parametrize("flags", [[], ["--shared"]])
@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot"])
@pytest.mark.parametrize("order", ["ab", ".a", "a."])
def test_uninstall_undoes_one_project_at_a_time(top, order, host, flags):
    first, second = order
    init(top, first, second, flags=[*flags, "--host", host])
    assert "Nothing to change" in top.cli("init", first, *flags, "--host", host).stdout
    assert "The hooks stay for" in top.cli("uninstall", first).stdout
    assert found(top) == [str(top.root) if second == "." else second]
    assert top.cli("doctor", cwd=top.root / second).returncode == 0
    top.cli("uninstall", second)
    assert top.sh("find . -name '*.json' -o -name projects") == ""


def test_uninstall_at_the_top_also_clears_up_after_a_deleted_project(top):
    init(top, "a", "b")
    shutil.rmtree(top.root / "a")
    top.cli("uninstall")
    top.cli("uninstall")
    assert not top.settings.exists()


def test_the_hosts_timeout_outlasts_every_projects_contracts(top):
    top.write("a/contracts/slow.yaml", "timeout: 30m\nartifacts: {it: {file: result}}")
    init(top, "a", "b")
    (entry,) = json.loads(top.settings.read_text())["hooks"]["Stop"]
    assert entry["hooks"][0]["timeout"] == 1860


def test_hooks_in_a_subfolder_move_to_the_top_so_that_none_runs_twice(top):
    as_an_earlier_release_did(top, "a")
    doctor = top.cli("doctor", cwd=top.root / "a")
    assert (doctor.returncode, "is not gated when" in doctor.stdout) == (0, True)
    init(top, "b")
    assert found(top) == ["a", "b"]
    assert not (top.root / "a/.claude/settings.local.json").exists()


def test_an_agent_that_unregisters_one_project_is_noticed(top):
    init(top, "a", "b")
    top.hooks = json.loads(top.settings.read_text())["hooks"]
    top.prompt("hello")
    top.cli("uninstall", "b")
    assert "would switch the gate off" in top.stop().notice


def test_commands_at_the_top_find_their_project(top):
    top.write("b/contracts/only-b.yaml", "artifacts: {it: {file: result}}")
    init(top, "a", "b")
    top.write("b/result", "1")
    assert top.cli("check", "only-b").returncode == 0
    assert "several projects here: a, b" in top.cli("check", "report").stderr
    top.cli("start", "only-b")
    top.cli("start", "report", cwd=top.root / "a")
    assert len(top.cli("receipts", "--json").stdout.splitlines()) == 2


def test_a_home_folder_under_git_gets_no_hooks(bare):
    bare.sh("git init -q ~; mkdir ~/app; outcome-gate init ~/app --shared")
    assert not (bare.home / ".claude").exists()


def test_the_plugin_without_the_tool_blocks_at_the_top(top):
    init(top, "a")
    env = {"PATH": "/usr/bin:/bin", "CLAUDE_PROJECT_DIR": str(top.root)}
    assert top.run([REPOSITORY / "hooks/launch"], env).returncode == 127
