"""Submodules, and repositories whose files are not laid out as usual."""

import time

import pytest
from support.harness import GOOD

IN_LIBRARY = "cd library; {}"


@pytest.fixture(params=["submodule", "hidden submodule", "nested repository"])
def with_library(request, project):
    project.sh("git init -q ../library; mkdir ../library/tests")
    project.sh("cd ../library; echo 1 | tee tests/a.py b.py notes; git add -A; git commit -qm x")
    project.commit()
    if request.param == "nested repository":
        project.sh("git clone -q ../library")
    else:
        project.sh(
            "git -c protocol.file.allow=always submodule -q add ../library; git commit -qm x"
        )
    if request.param == "hidden submodule":
        project.sh("git config submodule.library.ignore all")
    project.write("library/notes", "the user's own")
    return project


@pytest.mark.parametrize(
    ("work", "verdict"),
    [
        ("echo 2 > tests/a.py", "uncertain pin_changed"),
        ("git rm -q tests/a.py; git commit -qm x", "uncertain pin_changed"),
        ("echo 2 > b.py; echo 2 > tests/new.py", "verified"),
    ],
)
def test_protect_reaches_inside(with_library, work, verdict):
    with_library.artifact("{command: true}", "protect: library/tests/")
    with_library.prompt()
    with_library.sh(IN_LIBRARY.format(work))
    assert with_library.verdict() == verdict


@pytest.mark.parametrize("was_clean", [True, False])
@pytest.mark.parametrize(
    ("work", "binds"),
    [
        ("echo 2 > b.py", True),
        ("echo 2 > c.py; git add -A; git commit -qm x", True),
        ("echo 2 > notes", False),
    ],
)
def test_changed_reaches_inside(with_library, was_clean, work, binds):
    with_library.artifact("{command: false}", "when: {changed: '*.py'}")
    if was_clean:
        with_library.sh(IN_LIBRARY.format("git checkout -q notes"))
    with_library.prompt("hello")
    with_library.sh(IN_LIBRARY.format(work))
    assert with_library.stop().blocked == binds


@pytest.fixture(params=["files", "reftable"])
def repository(request, conda, report):
    report.sh(f"mkdir ~/bin; ln -s {conda}/bin/git ~/bin")
    report.env["PATH"] = f"{report.home}/bin:{report.env['PATH']}"
    report.sh(f"git init -q -b main --ref-format={request.param}; git add -A; git commit -qm x")
    return report


def test_a_worktrees_start_is_known_whatever_stores_the_refs(repository, tmp_path):
    repository.artifact("{command: false}", "when: {changed: '*.py'}")
    repository.sh("git commit -qam x")
    repository.prompt("hello")
    time.sleep(1)
    repository.sh(
        "git worktree add -q ../side; cd ../side; touch a.py; git add -A; git commit -qm x"
    )
    repository.cwd = tmp_path / "side"
    assert repository.stop().blocked


@pytest.mark.parametrize(
    ("between", "verdict"), [("true", "verified"), ("git switch -qc other", "stale")]
)
def test_a_switch_of_branch_is_seen_whatever_stores_the_refs(repository, between, verdict):
    repository.prompt("hello")
    repository.write("out/report.json", GOOD)
    repository.sh(between)
    repository.prompt("go on")
    assert repository.verdict().split()[0] == verdict
