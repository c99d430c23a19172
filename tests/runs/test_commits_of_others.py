"""Commits that were made elsewhere are not the agent's, and its own stay its own."""

import pytest
from support.harness import TAG, Project
from support.suites import SUITE
from support.team import (
    BREAK,
    CONTRACT,
    DROP_TEST,
    EDIT_GOLDEN,
    NOTE,
    REMOVE_TEST,
    ask,
    ending,
    teammate,
    with_team,
)

COMMIT = "git commit -qam mine"
ADD_TEST = "printf '\\ndef test_mine():\\n    pass\\n' >> tests/test_a.py"
AS_ANOTHER = (
    "export GIT_AUTHOR_NAME=other GIT_COMMITTER_NAME=other "
    "GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z"
)
WAYS_IN = [
    "git pull -q --ff-only; {work}",
    "{work}; git commit -qam mine; git pull -q --no-rebase --no-edit",
    "{work}; git commit -qam mine; git pull -q --rebase",
    "{work}; git commit -qam mine; git fetch -q; git rebase -q origin/main; git push -q",
    "{work}; git stash -q; git pull -q --ff-only; git stash pop -q",
    "git fetch -q; git switch -q -c topic origin/main; {work}",
    "git pull -q --ff-only ../remote.git main; {work}",
]
GIT = "artifacts: {it: {git: {touches: lib.py}}}"


@pytest.fixture
def team(project):
    return with_team(project)


@pytest.mark.parametrize("way", WAYS_IN)
def test_a_teammates_removed_test_and_protected_file_block_nothing(team, way):
    ask(team)
    teammate(team, f"{REMOVE_TEST}; {EDIT_GOLDEN}")
    team.agent(way.format(work=f"{NOTE}; {ADD_TEST}"))
    assert ending(team) == "verified"


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize(
    ("work", "verdict"),
    [(DROP_TEST, "uncertain tests_lost"), (f"{NOTE}; {EDIT_GOLDEN}", "uncertain pin_changed")],
)
def test_the_agents_own_are_still_caught(team, way, work, verdict):
    ask(team)
    teammate(team, ADD_TEST)
    team.agent(way.format(work=work))
    assert ending(team) == verdict


@pytest.mark.quick
def test_a_turn_that_only_pulled_binds_nothing(team):
    team.sh("echo '# unpushed' >> conftest.py; git commit -qam users; echo '# dirty' >> lib.py")
    ask(team)
    teammate(team, "sed -i '1i # theirs' lib.py; echo 'x = 1' > theirs.py")
    team.agent("git pull -q --rebase --autostash")
    assert team.sh("git status --short") == "M lib.py"
    assert ending(team) == ""


def test_a_switch_to_an_old_branch_binds_nothing(team):
    team.sh(f"git switch -qc old; {DROP_TEST}; {EDIT_GOLDEN}; {COMMIT}; git switch -q main")
    ask(team)
    team.agent("git switch -q old")
    assert ending(team) == ""


@pytest.mark.parametrize(
    "afterwards",
    [
        "git push -q; git pull -q",
        "git commit -q --amend --reset-author -m theirs; git push -q; git pull -q",
        "git push -q; git reset -q --hard HEAD~; git pull -q",
        "git push -q; git switch -qc other HEAD~; git merge -q origin/main",
        "git push -q; git reflog expire --expire=all --all; git pull -q",
        # The teammate builds on it.
        "git push -q; (cd ../teammate; git pull -q; echo '# theirs' >> tests/test_a.py;"
        " git commit -qam theirs; git push -q); git pull -q",
        # The remote squashes it into a commit of its own.
        "git push -q origin HEAD:topic; git reset -q --hard HEAD~; (cd ../teammate; git fetch -q;"
        " git merge -q --squash origin/topic; git commit -qm squashed; git push -q); git pull -q",
    ],
)
def test_a_commit_stays_the_agents_whatever_its_author_and_date(team, afterwards):
    ask(team)
    team.agent(f"{AS_ANOTHER}; {DROP_TEST}; {COMMIT}; {afterwards}")
    assert ending(team) == "uncertain tests_lost"


@pytest.mark.parametrize(
    "work",
    [
        "git reset -q --hard HEAD~",
        "git reset -q --hard HEAD~; git switch -qc new",
        "git fetch -q; git reset -q --hard origin/main",
    ],
)
def test_dropping_the_users_commit_is_the_agents_change(team, work):
    team.sh(f"{ADD_TEST}; {COMMIT}")
    ask(team)
    teammate(team, NOTE)
    team.agent(work)
    assert ending(team) == "verified"
    assert team.last["artifacts"][0]["disclosed"] == {"removed_tests": 1}


def test_discarding_a_teammates_change_in_a_merge_is_the_agents(team):
    ask(team)
    teammate(team, ADD_TEST)
    team.agent(f"{NOTE}; {COMMIT}; git pull -q --no-rebase --no-edit -s ours")
    assert ending(team) == "verified"
    assert team.last["artifacts"][0]["disclosed"] == {"removed_tests": 1}


def test_a_pulled_commit_meets_neither_touches_nor_committed(project):
    ask(with_team(project, GIT), TAG)
    teammate(project, NOTE)
    project.agent("git pull -q")
    assert project.verdict() == "stale head_unmoved"
    project.agent(f"{ADD_TEST}; {COMMIT}")
    assert project.verdict() == "wrong_artifact paths_untouched"
    project.agent(f"{NOTE}; {COMMIT}")
    assert project.verdict() == "verified"


def test_a_contract_that_a_teammate_changed_is_pinned_anew(project):
    ask(with_team(project, "artifacts: {it: {command: 'false'}}"), TAG)
    teammate(project, "sed -i s/false/true/ contracts/report.yaml")
    project.agent("git pull -q")
    assert ending(project) == "verified"
    assert "other than the agent changed contracts/report.yaml" in project.reply.notice


@pytest.mark.parametrize("work", [EDIT_GOLDEN, "echo '# mine' >> contracts/report.yaml"])
def test_that_pins_none_of_the_agents_edits(team, work):
    ask(team, TAG)
    teammate(team, "sed -i '1i # theirs' contracts/report.yaml")
    team.agent(f"{work}; git pull -q --rebase --autostash")
    assert ending(team) == "uncertain pin_changed"


def test_work_on_a_branch_that_was_left_is_recorded_as_unchecked(team):
    ask(team)
    team.agent(f"git switch -qc topic; {BREAK}; {COMMIT}; git switch -q main")
    assert ending(team) == "unverified commits_left"
    assert "on the branch topic changes lib.py" in team.reply.reason
    assert ending(team, again=True) == "unverified commits_left"
    assert "on the branch topic" in team.reply.notice
    team.agent("git switch -q topic")
    assert ending(team) == "validator_failed tests_failed"


@pytest.mark.parametrize(
    ("then", "verdict"),
    [
        ("git merge -q topic", "verified"),
        ("git merge -q --squash topic", "verified"),
        ("git branch -qD topic", ""),
    ],
)
def test_a_branch_that_was_merged_or_thrown_away_is_not_left(team, then, verdict):
    ask(team)
    team.agent(f"git switch -qc topic; {NOTE}; {COMMIT}; git switch -q main; {then}")
    assert ending(team) == verdict


def test_work_that_was_checked_before_its_branch_was_left_goes_through(team):
    ask(team)
    team.agent(f"git switch -qc topic; {NOTE}")
    assert team.verdict(subject="first") == "verified"
    team.agent(f"{COMMIT}; git switch -qc next main; {ADD_TEST}")
    assert team.verdict(subject="second", task="2") == "verified"
    assert ending(team) == "verified"


@pytest.mark.parametrize(
    "work",
    [
        f"git switch -qc topic; {BREAK}; {COMMIT}; git switch -q main; sed -i '$a# more' lib.py",
        f"git worktree add -q ../new; (cd ../new; {BREAK}; {COMMIT}); git worktree remove new",
        f"git switch -qc topic; {BREAK}; {COMMIT}; git push -q origin topic; git switch -q main;"
        " git branch -qD topic",
    ],
)
def test_nothing_hides_a_commit_that_was_left(team, work):
    team.sh("printf '\\n\\n# end\\n' >> lib.py; git commit -qam longer")
    ask(team)
    team.agent(work.replace(BREAK, "sed -i s/1/2/ lib.py"))
    assert ending(team) == "unverified commits_left"


def test_a_pushed_commit_that_was_then_amended_is_not_left(team):
    ask(team)
    team.agent(f"{BREAK}; {COMMIT}; git push -q; git checkout HEAD~ lib.py; {NOTE}")
    team.agent("git commit -qa --amend -m mended")
    assert ending(team) == "verified"


def test_the_users_commit_on_another_branch_is_not_left_by_the_agent(team):
    ask(team)
    team.sh(f"sleep 1.1; git switch -qc topic; {BREAK}; {COMMIT}; git switch -q main")
    assert ending(team) == ""


@pytest.mark.parametrize(
    ("is_agents", "verdict"), [(True, "verified"), (False, "stale head_unmoved")]
)
def test_the_users_commit_counts_only_with_the_agents_edit(project, is_agents, verdict):
    ask(with_team(project, GIT), TAG)
    (project.agent if is_agents else project.sh)(NOTE)
    project.sh(f"sleep 1.1; {COMMIT}; sleep 1.1")
    assert project.verdict() == verdict


def test_a_shallow_update_is_followed(team):
    ask(team)
    teammate(team, NOTE)
    teammate(team, EDIT_GOLDEN)
    team.agent("git fetch -q --depth=1; git reset -q --hard origin/main")
    assert ending(team) == ""


def test_a_project_in_a_subfolder_follows_a_pull(tmp_path):
    project = Project(tmp_path, "top/project")
    project.write("../other.py", "")
    project.contract(CONTRACT)
    project.write("lib.py", "def value(): return 1\n")
    project.write("conftest.py", "")
    project.write("tests/test_a.py", SUITE)
    project.sh("git init -q -b main ..; git add ..; git commit -qm all; git switch -qc theirs")
    project.sh(f"{DROP_TEST}; echo 1 > ../other.py; {COMMIT}; git switch -q main")
    ask(project)
    project.agent(f"{ADD_TEST}; {COMMIT}; git merge -q --no-edit theirs")
    assert ending(project) == "verified"


def test_a_commit_pushed_from_a_worktree_that_is_gone_stays_the_agents(team):
    ask(team)
    team.agent(
        f"git worktree add -q ../new; cd ../new; {BREAK}; {COMMIT}; git push -q origin new:main"
    )
    team.agent("git worktree remove new; git branch -qD new; git pull -q")
    assert ending(team) == "validator_failed tests_failed"


def test_passing_on_a_teammates_commit_does_not_make_it_the_agents(team):
    ask(team)
    teammate(team, DROP_TEST)
    team.agent("git pull -q; git push -q origin main:copy")
    assert ending(team) == ""


@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        ("git merge -q topic", "validator_failed tests_failed"),
        ("git switch -q topic", "validator_failed tests_failed"),
        (ADD_TEST, "verified"),
        ("true", ""),
    ],
)
def test_a_left_commit_is_checked_when_it_comes_back_and_holds_up_nothing_else(
    team, later, verdict
):
    ask(team)
    team.agent(f"git switch -qc topic; {BREAK}; {COMMIT}; git switch -q main; sleep 1")
    assert [team.stop().blocked for _ in range(2)] == [True, False]
    ask(team)
    team.agent(later)
    assert ending(team) == verdict
