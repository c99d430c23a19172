"""The composite action's steps, and the hook for pre-commit. Both install the product."""

import os
import re

import pytest
import yaml
from support import branches
from support.harness import REPOSITORY

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
DOC = (REPOSITORY / "docs/branches.md").read_text()
WORKFLOW, PRE_COMMIT_CONFIG = re.findall(r"```yaml\n(.*?)```", DOC, re.S)
# pip must reach the packages as it does outside the scratch home.
FOR_PIP = {
    name: value
    for name, value in os.environ.items()
    if re.match(r"(?i)pip_|.*_proxy|ssl_cert|requests_ca|xdg_config", name)
} | {"XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME", os.path.expanduser("~/.config"))}


@pytest.fixture
def clone(tmp_path):
    return branches.cloned(tmp_path)


def copy_of_product(clone):
    """As it is in the working tree, in a repository of its own."""
    folder = clone.root.parent / "product"
    clone.sh(
        f"mkdir {folder}; cd {REPOSITORY};"
        f"cp -r src pyproject.toml README.md LICENSE .pre-commit-hooks.yaml .gitignore {folder};"
        f"cd {folder}; git init -q; git add -A; git commit -qm product"
    )
    return folder


def test_actionlint_accepts_the_action_and_the_workflow(bare):
    actionlint = REPOSITORY / ".venv/linters/bin/actionlint"
    if not actionlint.exists() and os.environ.get("CI") != "true":
        pytest.skip("needs actionlint, which tests/run installs with a conda tool")
    bare.sh(f"git init -q; cp {REPOSITORY}/action.yml .")
    bare.write(".github/workflows/docs.yml", re.sub(r"OWNER/outcome-gate@\S+", "./", WORKFLOW))
    # It reads no steps of an action, so they stand in a workflow too.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    bare.write(".github/workflows/steps.yml", yaml.safe_dump(steps))
    done = bare.run([actionlint])
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.slow
def test_the_actions_steps(clone):
    summary = clone.home / "summary.md"
    runner = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_ACTION_PATH": str(copy_of_product(clone)),
        "GITHUB_STEP_SUMMARY": str(summary),
        "RUNNER_TEMP": str(clone.home),
    }

    def play(step, event="pull_request", **given):
        inputs = {name: each["default"] for name, each in ACTION["inputs"].items()}
        inputs |= {"base": "origin/main", "brief": ""} | given
        env = {
            name: inputs[re.search(r"inputs\.(\S+)", text)[1]] for name, text in step["env"].items()
        }
        env |= FOR_PIP | runner | {"GITHUB_EVENT_NAME": event}
        return clone.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]], env
        )

    install, verify = ACTION["runs"]["steps"]
    assert play(install, event="pull_request_target").returncode == 2
    done = play(install)
    assert done.returncode == 0, done.stderr
    branches.commit(clone, branches.FEATURE)
    brief = "$(touch ran) `touch ran` \"'\n[passes: test_half]"
    assert play(verify, brief=brief, contracts="tests").returncode == 0
    assert "test_half" in summary.read_text()
    branches.commit(clone, branches.BREAK)
    done = play(verify)
    assert (done.returncode, "::error file=tests/test_shop.py,line=5" in done.stderr) == (1, True)
    assert "### What broke" in summary.read_text()
    assert clone.sh("git status --porcelain") == ""


@pytest.mark.slow
def test_a_push_through_pre_commit(clone):
    product = copy_of_product(clone)
    config = yaml.safe_load(PRE_COMMIT_CONFIG)
    config["repos"][0] |= {
        "repo": str(product),
        "rev": clone.sh(f"git -C {product} rev-parse HEAD"),
    }
    clone.write(".pre-commit-config.yaml", yaml.safe_dump(config))
    clone.env |= FOR_PIP
    branches.commit(clone, f"pre-commit install --install-hooks; {branches.BREAK}")
    done = clone.run(["git", "push", "origin", "work"])
    assert (done.returncode, "tests/test_shop.py::test_total" in done.stdout) == (1, True), done
    clone.sh("git checkout origin/main shop.py")
    done = clone.run(["git", "push", "origin", "work"])
    assert (done.returncode, "judged, but not pushed: shop.py" in done.stdout) == (1, True), done
    branches.commit(clone, branches.FEATURE)
    done = clone.run(["git", "push", "origin", "work"])
    assert (done.returncode, "outcome-gate: delivered" in done.stdout) == (0, True), done
    clone.sh("git switch -qc other; git commit -q --allow-empty -m more; git switch -q work")
    assert "nothing was checked" in clone.run(["git", "push", "origin", "other"]).stdout
