"""Runs old and new tests on old and new code, in scratch copies, each only when it is asked for.

A result is None where old code cannot be run, or gave no whole report.
"""

from __future__ import annotations

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from outcome_gate.evidence.context import CheckContext
from outcome_gate.evidence.rebuild import Copy
from outcome_gate.kinds.tests import sharing, suite
from outcome_gate.kinds.tests.comparing import bystanders
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners.base import Trial
from outcome_gate.kinds.tests.source import declared, mixed, sides
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.source.declared import Declared
from outcome_gate.kinds.tests.suite import SuiteRun
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.system import confinement
from outcome_gate.workspace import file_roles

if TYPE_CHECKING:
    from outcome_gate.rules.receipt import Method
    from outcome_gate.rules.specs import TestsSpec

Files = set[str] | None  # None: the whole suite.
_SIGNS_OF_CONFINEMENT = (
    r"Network is unreachable|Connection refused|ECONNREFUSED|ENETUNREACH|EAI_AGAIN|ENOTFOUND"
    r"|name resolution|Name or service not known|Read-only file system|EROFS|readonly database"
    r"|Address family not supported|Operation not permitted"
)


def shows_confinement(report: Report, test: str) -> bool:
    """Whether it failed for lack of a network, a server or the right to write."""
    return bool(re.search(_SIGNS_OF_CONFINEMENT, report.messages.get(test, "")))


class _Mix(NamedTuple):
    """How a copy differs from today's tree."""

    undone: list[str]
    has_old_tests: bool
    reword: Callable[[str], str] | None = None  # Fits the tests to the code's names.
    is_start: bool = False  # Otherwise only one side is undone of a file that has both.
    drops_unfitting: bool = False  # Leaves out the tests that use a name which the code lacks.


class Trials:
    def __init__(
        self, spec: TestsSpec, context: CheckContext, change: Change, today: SuiteRun
    ) -> None:
        self._spec = spec
        self._context = context
        self._change = change
        self._today = today
        self._is_allowed_anywhere = spec.get("compare") == "anywhere"
        self._done: dict[str, tuple[Files, Report | None]] = {}
        self.method: Method = "text"  # Until a run has given a report.

    @property
    def can_be_narrowed(self) -> bool:
        return self._today.can_be_narrowed and self._tool is not None

    def old_tests_on_old_code(self, files: Files) -> Report | None:
        mix = _Mix(list(self._change.originals.changes), has_old_tests=True, is_start=True)
        return self._once("start", mix, files)

    def old_tests_on_new_code(self, files: Files) -> Report | None:
        """Each call is a new run."""
        return self._run(_Mix(self._change.test_paths, has_old_tests=True), files)

    def old_tests_fitted(self, files: Files) -> Report | None:
        """The same, with any renamed thing under its new name."""
        mix = _Mix(self._change.test_paths, has_old_tests=True, reword=self._change.renames.forward)
        return self._once("fitted", mix, files)

    def new_tests_on_old_code(self, files: Files) -> Report | None:
        mix = _Mix(
            self._change.code_paths, has_old_tests=False, reword=self._change.renames.backward
        )
        return self._once("new", mix, files)

    def fitting_tests_on_old_code(self, files: Files) -> Report | None:
        """In a compiled language, one test of a new function keeps all the others from running."""
        change = self._change
        has_unfitting_tests = any(map(self._is_unfitting, change.written_tests))
        if not has_unfitting_tests and not any(map(_only_lists_tests, change.mixed_paths)):
            return None
        reword = change.renames.backward
        mix = _Mix(change.code_paths, has_old_tests=False, reword=reword, drops_unfitting=True)
        return self._once("fitting", mix, files)

    def control(self, files: Files) -> Report | None:
        """Today's tests on today's code, to show what confinement alone does to them."""
        # A changed file may act on the others as it is imported.
        with_changed = {*files, *self._change.test_paths} if files else files
        return self._once("control", _Mix([], has_old_tests=False), with_changed)

    def _once(self, name: str, mix: _Mix, files: Files) -> Report | None:
        """Only files that have not had this run yet get it."""
        covered, report = self._done.get(name, (set(), Report()))
        if covered is None or not report or (files is not None and files <= covered):
            return report
        is_whole = files is None or not self._today.can_be_narrowed
        more = self._run(mix, None if files is None else files - covered)
        report = report.joined(more) if more else None
        self._done[name] = (None if is_whole else covered | (files or set()), report)
        return report

    def _run(self, mix: _Mix, files: Files) -> Report | None:
        """Another run of this conversation may have asked for the very same."""
        context = self._context
        memo = context.memo if context.inputs and not self._spec["sensitive"] else None
        inputs = context.inputs.digest() if memo and context.inputs else None
        versions = [
            self._change.since,
            mix.undone,
            mix.has_old_tests,
            bool(mix.reword),
            mix.drops_unfitting,
        ]
        versions.append(mix.is_start and bool(self._change.mixed_paths))
        this_suite = [suite.folder_of(self._spec, context.tree), self._spec["id"]]
        key = [inputs, this_suite, self._spec["tests"], versions, files and sorted(files)]
        kept = memo.take(key) if memo and inputs else None
        report = Report.from_json(kept) if kept else self._run_in_copy(mix, files)
        if report and memo and inputs and not kept:
            memo.keep(key, vars(sharing.masked_report(report, context)))
        if report:
            self.method = "unconfined" if self._is_allowed_anywhere else "confined"
        return report

    def _run_in_copy(self, mix: _Mix, files: Files) -> Report | None:
        # Old code may hang, and the text must still be compared in time.
        enough = time.monotonic() + 2 * self._today.seconds + limits.OLD_SUITE_SPARE_SECONDS
        deadline = min(enough, self._context.deadline - limits.AFTER_TRIAL_SECONDS)
        if deadline < time.monotonic() or not self._tool:
            return None
        scratch = tempfile.TemporaryDirectory(prefix="outcome-gate-", ignore_cleanup_errors=True)
        with suppress(Unmet, OSError), scratch as folder:
            copy = Copy(self._context.tree, self._tool, folder, deadline, self._bystanders)
            blends = self._blends(mix)
            self._arrange(copy, mix, blends)
            trial = Trial(
                files=None if files is None else sorted(files),
                tests=[],
                other_versions=self._other_versions(mix) if mix.reword else None,
            )
            report = suite.run(self._spec, self._context, copy, trial).report
            if not report or report.was_cut_short:
                return None
            for blend in blends:
                report.traces = {test: blend.renumbered(at) for test, at in report.traces.items()}
            return report
        return None

    def _blends(self, mix: _Mix) -> list[mixed.Blend]:
        blends = []
        for path in [] if mix.is_start or not mix.undone else self._change.mixed_paths:
            if mix.drops_unfitting and _only_lists_tests(path):
                continue  # The old list has no program that needs the new code.
            old, new = self._change.texts(path)
            code, tests = (new, old) if mix.has_old_tests else (old, new)
            blends.append(mixed.blend(path, code=code, tests=tests))
        return blends

    def _arrange(self, copy: Copy, mix: _Mix, blends: list[mixed.Blend]) -> None:
        copy.undo(mix.undone, self._change.originals)
        for blend in blends:
            copy.write(blend.path, blend.text)
        if mix.has_old_tests:
            copy.remove(self.hidden_support)
        if mix.drops_unfitting:
            for path in {test.path for test in self._change.written_tests}:
                copy.edit(path, partial(self._without_unfitting, path))
        if mix.reword and self._change.renames.pairs:
            for path in filter(file_roles.is_code, self._change.test_paths):
                copy.edit(path, mix.reword)

    def _without_unfitting(self, path: str, text: str) -> str:
        return declared.without(filter(self._is_unfitting, declared.tests_in(path, text)), text)

    def _is_unfitting(self, test: Declared) -> bool:
        return self._change.renames.uses_added(test.text)

    def _other_versions(self, mix: _Mix) -> dict[str, str]:
        other = self._change.new if mix.has_old_tests else self._change.old
        paths = self._change.test_paths
        return {path: other.text_of(path) for path in paths if path.endswith(".py")}

    @cached_property
    def _bystanders(self) -> list[str]:
        """The gate itself edits or reads the changed files, the tests and their settings."""
        change = self._change
        needed = [*change.originals.changes, *change.new.test_files, *self.hidden_support]
        found = bystanders.folders(change.every_file, [*needed, f"{self._spec.get('dir')}/"])
        may_write_reports_there = "reports" in self._spec
        if not found or may_write_reports_there:
            return []
        if not isinstance(self._tool, confinement.Bubblewrap):
            return []
        return found if self._tool.can_overlay(f"{self._context.tree}/{found[0]}") else []

    @cached_property
    def hidden_support(self) -> list[str]:
        """Runner settings that were written during the run, where git ignores them."""
        inputs = self._context.inputs
        ignored = [f"{inputs.top}/{path}" for path in inputs.ignored] if inputs else []
        settings = _written_since(filter(sides.steers_runner, ignored), self._context.run.started)
        paths = [os.path.relpath(file, self._context.tree) for file in settings]
        return [path for path in paths if not path.startswith("../")]

    @cached_property
    def has_new_build(self) -> bool:
        """A copy keeps what git ignores, so there "old code" may still load today's build."""
        inputs = self._context.inputs
        ignored = [f"{inputs.top}/{path}" for path in inputs.ignored] if inputs else []
        built = filter(file_roles.is_code, ignored)
        return bool(_written_since(built, self._context.run.started))

    @cached_property
    def _tool(self) -> confinement.Tool | None:
        if self._is_allowed_anywhere:
            return confinement.Unconfined()
        with suppress(confinement.Unavailable):
            return confinement.find()
        return None


def _only_lists_tests(mixed_path: str) -> bool:
    """As CMake's files do."""
    return not declared.language(mixed_path)


def _written_since(files: Iterable[str], moment: float) -> list[str]:
    return [file for file in files if os.path.exists(file) and os.stat(file).st_ctime > moment]
