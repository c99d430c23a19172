"""Go, Rust and CMake, for a project whose home is a scratch folder."""

import os
import shutil

import pytest

from outcome_gate.kinds.tests.runners.base import Launch
from support.harness import REPOSITORY
from support.shop import apply

FOLDER = REPOSITORY / ".venv/toolchains"
FAILED = "validator_failed tests_failed"


def install(project, program):
    path = f"{FOLDER}/bin:{project.env['PATH']}"
    if not shutil.which(program, path=path):
        reason = f"needs {program}, which tests/run installs"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    # With a cache of its own, each test would compile Go's standard library.
    project.env |= {"PATH": path, "GOCACHE": str(REPOSITORY / ".venv/go-build")}


def gated(bare, stack, *edits):
    stack.install(bare)
    apply(bare, *((path, "", text) for path, text in stack.files.items()), *edits)
    bare.commit()
    bare.init("--yes")
    bare.commit()
    return bare


def undo(project):
    """A new conversation, on the tree that `init` saw."""
    project.sh("git reset -q --hard; git clean -qfd")
    project.session += "+"


def launch(folder):
    """For a reader of results."""
    return Launch("", {}, str(folder), str(folder), str(folder), False, 0, [], None)
