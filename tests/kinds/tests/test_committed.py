"""With `git: {committed: true}`, the suite must pass on what was committed."""

import pytest

CONTRACT = "artifacts:\n  suite: {tests: pytest -q}\n  git: {git: {committed: %s}}\n"
TEST = """
    import os
    def test_it():
        with open(os.path.expanduser("~/runs") if os.access(os.path.expanduser("~"), os.W_OK)
                  else os.devnull, "a") as runs:
            runs.write("x")
        open("local/output.txt", "w").close() if os.access("local", os.W_OK) else None
        for name in open("needs").read().split():
            assert open(name).read()
"""
COMMIT = "git add -A; git commit -qm more"


def begin(project, before="true", committed="true"):
    project.contract(CONTRACT % committed)
    project.write("test_it.py", TEST)
    project.write(".gitignore", "local/\n.env\n*.dat\n")
    project.sh(f"touch needs; {before}; sleep 0.05")
    project.commit()
    project.prompt()


@pytest.mark.usefixtures("confined_or_not")
def test_a_new_ignored_file_that_the_suite_needs_is_named(project):
    begin(project)
    project.agent("mkdir local; echo 1 > local/rates.csv; echo 1 > spare.dat")
    project.agent(f"echo local/rates.csv > needs; {COMMIT}")
    assert project.verdict() == "validator_failed needs_ignored_file"
    assert "without local/rates.csv, which" in project.reply.reason
    project.agent(f"git add -f local/rates.csv; {COMMIT}")
    assert project.verdict() == "verified"


@pytest.mark.parametrize("name", [".env", "own.dat"])
@pytest.mark.usefixtures("confined_or_not")
def test_the_users_file_and_the_suites_output_cost_no_second_run(project, name):
    begin(project, f"mkdir local; echo 1 > {name}")
    project.agent(f"echo 2 >> {name}; touch local/output.txt; echo {name} > needs; {COMMIT}")
    assert project.verdict() == "verified"
    assert (project.home / "runs").read_text() == "x"


def test_a_file_that_is_taken_out_of_git_is_needed_all_the_same(project):
    begin(project, "echo 1 > rates; echo rates > needs")
    project.agent(f"git rm -q --cached rates; echo rates >> .gitignore; {COMMIT}")
    assert project.verdict() == "validator_failed needs_ignored_file"


@pytest.mark.usefixtures("confined_or_not")
def test_a_file_in_a_folder_too_large_to_copy(project):
    begin(project, "mkdir local; truncate -s 70M local/big")
    project.agent(f"echo 1 > local/new; echo local/new > needs; {COMMIT}")
    assert project.verdict() == "validator_failed needs_ignored_file"
    assert (project.root / "local/new").exists()


def test_a_suite_that_fails_in_any_copy_blames_no_file(project):
    begin(project)
    project.agent("mkdir __pycache__; echo 1 > __pycache__/x; echo 1 > spare.dat")
    project.agent(f"echo __pycache__/ >> .gitignore; echo __pycache__/x > needs; {COMMIT}")
    assert project.verdict() == "verified"


def test_a_contract_that_allows_uncommitted_work_allows_this_too(project):
    begin(project, committed="false")
    project.agent(f"echo 1 > new.dat; echo new.dat > needs; {COMMIT}")
    assert project.verdict() == "verified"
