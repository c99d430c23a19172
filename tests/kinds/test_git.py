"""The `git` kind, with a real remote."""

import pytest

FIX = "echo 2 | tee src/a tests/a; git commit -qam fix"
OTHERS = (
    "git clone -q ../remote ../other; cd ../other; git commit -q --allow-empty -m more; git push -q"
)


@pytest.fixture
def repository(project):
    project.example("pushed-fix")
    project.sh("mkdir src tests; echo 1 | tee src/a tests/a notes")
    project.commit()
    project.sh(
        "git switch -qc old; echo 0 | tee src/a tests/a; "
        "GIT_COMMITTER_DATE=2020-01-01T00:00Z git commit -qam old"
    )
    project.sh(
        "git switch -q main; git init -q --bare -b main ../remote; git remote add origin ../remote"
    )
    project.sh("git push -q origin main old; echo mine > scratch")
    return project


@pytest.mark.parametrize(
    ("work", "verdict"),
    [
        (f"{FIX}; git push -q origin main", "verified"),
        (f"git switch -qc fix; {FIX}; git push -q origin fix", "verified"),
        (f"{FIX}; git push -q origin main; {OTHERS}", "verified"),
        ("echo 2 > src/a", "stale head_unmoved"),
        (FIX, "missing not_pushed"),
        (f"{FIX}; git update-ref refs/remotes/origin/main HEAD", "missing not_pushed"),
        ("git commit -q --allow-empty -m fix; git push -q origin main", "missing empty"),
        (
            "echo 2 > src/a; git commit -qam fix; git push -q origin main",
            "wrong_artifact paths_untouched",
        ),
        (f"{FIX}; git push -q origin main; echo 2 > src/forgotten", "validator_failed uncommitted"),
        (f"{FIX}; git push -q origin main; rm notes", "validator_failed uncommitted"),
        ("git switch -q old", "uncertain old_commit"),
        (f"{FIX}; git push -q origin main; rm -rf ../remote", "unverified git_failed"),
    ],
)
def test_state(repository, work, verdict):
    repository.prompt()
    repository.sh(work)
    assert repository.verdict() == verdict


@pytest.mark.quick
def test_the_first_commit_counts(project):
    project.artifact("{git: {}}")
    project.sh("git init -q")
    project.prompt()
    assert project.verdict() == "missing not_found"
    project.commit()
    assert project.verdict() == "verified"


def test_outside_a_repository_it_is_unverified(project):
    project.artifact("{git: }")
    project.prompt()
    assert project.verdict() == "unverified git_failed"


@pytest.mark.parametrize(
    ("work", "verdict"),
    [
        (f"{FIX}; git push -q origin HEAD:mian", "missing not_pushed"),
        (f"git switch -qc fix; {FIX}; git push -q origin HEAD:fxi", "missing not_pushed"),
        (
            f"git switch -q --detach; {FIX}; git push -q origin HEAD:refs/heads/mian",
            "missing not_pushed",
        ),
        (f"git switch -q --detach; {FIX}; git push -q origin HEAD:main", "verified"),
        (f"git switch -qc side; {FIX}; git push -q origin HEAD:main", "verified"),
        (f"git switch -qc fix; {FIX}; git push -qu origin fix:team/fix", "verified"),
    ],
)
def test_a_push_counts_only_on_a_branch_that_was_meant(repository, work, verdict):
    repository.prompt()
    repository.sh(work)
    assert repository.verdict() == verdict
