"""The suite must pass on what was committed, so it may need no new file that git ignores."""

from __future__ import annotations

import os
import re
import tempfile
from contextlib import suppress
from typing import TYPE_CHECKING

from outcome_gate.evidence import reuse
from outcome_gate.evidence.context import CheckContext
from outcome_gate.evidence.rebuild import Copy
from outcome_gate.kinds.tests import suite
from outcome_gate.kinds.tests.suite import SuiteRun
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import first_few
from outcome_gate.system import confinement, process, store
from outcome_gate.workspace import git

if TYPE_CHECKING:
    from outcome_gate.rules.specs import TestsSpec

_EXPECTED = "a suite that passes on what was committed"
_BUILT = r"^(build|dist|target|htmlcov|coverage)/|\.(egg|dist)-info/|\.(pyc|pyd|so|o|a|class|log)$"
# These are never to be committed. An editor also replaces one, which then looks new.
_PRIVATE = r"(^|/)\.env(rc|\.[\w.]+)?$|(^|/)\.claude/"
_SHOWN_FILES = 10
_PATHS_AT_ONCE = 500


def fact(spec: TestsSpec, context: CheckContext, suite_run: SuiteRun) -> Fact | None:
    """`suite_run` was green. None if no ignored file is to blame."""
    new_files = _new_ignored_files(spec, context) if spec.get("on_committed") else []
    if not new_files:
        return None
    tool = _tool()
    bare_run = _run_without(new_files, tool, spec, context)
    if _is_as_green(bare_run, suite_run):
        return None
    for suspects in _suspects(new_files, bare_run):
        others = sorted(set(new_files) - set(suspects))
        # A copy may fail for being a copy, so it must pass once it has the file.
        if _is_as_green(_run_without(others, tool, spec, context), suite_run):
            return _blame(suspects, is_exact=len(suspects) == 1 or bool(others))
    return None


def _blame(files: list[str], is_exact: bool) -> Fact:
    needed = ("" if is_exact else "one or more of ") + first_few(files, _SHOWN_FILES)
    fix = "Commit what it needs, unless that is secret, or have the suite make it"
    seen = f"it fails without {needed}, which git ignores. {fix}"
    return Fact("committed", Reason.NEEDS_IGNORED_FILE, _EXPECTED, seen)


def _suspects(files: list[str], failed_run: SuiteRun) -> list[list[str]]:
    """First those that the failure mentions, a module by its bare name too."""
    messages = failed_run.report.messages.values() if failed_run.report else []
    words = set(re.findall(r"[\w-]+", " ".join([failed_run.finished.text, *messages])))
    named = [path for path in files if os.path.basename(path).partition(".")[0] in words]
    return [named, files] if named and named != files else [files]


def _is_as_green(copy_run: SuiteRun, real_run: SuiteRun) -> bool:
    if not copy_run.report or not real_run.report:
        return False
    has_new_failures = bool(copy_run.report.failed - real_run.report.failed)
    exits_as_well = copy_run.finished.status in (0, real_run.finished.status)
    return exits_as_well and not has_new_failures and copy_run.report.passes > 0


def _tool() -> confinement.Tool:
    try:
        return confinement.find()
    except confinement.Unavailable:
        return confinement.Unconfined()


def _run_without(
    files: list[str], tool: confinement.Tool, spec: TestsSpec, context: CheckContext
) -> SuiteRun:
    with tempfile.TemporaryDirectory(prefix="outcome-gate-", ignore_cleanup_errors=True) as scratch:
        copy = Copy(context.tree, tool, scratch, context.deadline)
        copy.remove(files)
        return suite.run(spec, context, copy)


def _new_ignored_files(spec: TestsSpec, context: CheckContext) -> list[str]:
    before = context.inputs
    after = reuse.inputs_now(context)
    if not before or not after:
        return []
    prefix = f"{context.tree}/"[len(before.top) + 1 :]
    untouched = before.ignored.keys() - after.changed_since(before)  # The rest the suite wrote.
    inside = [path.removeprefix(prefix) for path in untouched if path.startswith(prefix)]
    ignored = [path for path in inside if not re.search(f"{_BUILT}|{_PRIVATE}", path)]
    if not ignored:
        return []
    start = context.baseline.head
    has_commits = start and before.head and start != before.head
    uncommitted = git.changed_paths(context.tree, str(start), "HEAD") if has_commits else []
    old = _there_before(ignored, spec, context)
    return sorted(set(ignored) - old.difference(uncommitted))


def _there_before(paths: list[str], spec: TestsSpec, context: CheckContext) -> set[str]:
    """By their times, or by an earlier run's list. A worktree may have the main checkout's."""
    started = context.baseline.started
    old = set()
    for root in {context.tree, context.run.project}:
        old |= _made_before(root, paths, started, context.deadline)
    memory = context.memory_file("ignored", spec)
    remembered = set(store.recall(memory).get("paths", []))
    old |= remembered.intersection(paths)
    if old != remembered:
        store.write(memory, {"paths": sorted(old)})
    return old


def _made_before(root: str, paths: list[str], moment: float, deadline: float) -> set[str]:
    born = {}
    for path in paths:
        with suppress(OSError):
            status = os.lstat(f"{root}/{path}")
            born[path] = min(status.st_ctime, getattr(status, "st_birthtime", status.st_ctime))
    recent = [path for path in born if born[path] >= moment]
    for first in range(0, len(recent), _PATHS_AT_ONCE):
        born |= _birth_times(root, recent[first : first + _PATHS_AT_ONCE], deadline)
    return {path for path in born if born[path] < moment}


def _birth_times(root: str, paths: list[str], deadline: float) -> dict[str, float]:
    """They tell an edited file from a new one. On Linux only `stat` gives them, or 0 if unknown."""
    env = {"PATH": os.defpath, "LC_ALL": "C"}
    if not process.which("stat", env):
        return {}
    finished = process.run(["stat", "-c", "%.9W %n", "--", *paths], root, env, deadline)
    times = re.findall(r"(?m)^([1-9][\d.]+) (.*)$", finished.text)
    return {path: float(time) for time, path in times}
