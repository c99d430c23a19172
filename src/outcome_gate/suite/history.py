"""Which tests ran when a run started. The suite is never run at the prompt, so this finds out afterwards."""

from __future__ import annotations

import os
import tempfile
from collections import Counter

from .. import git, store, tree
from ..errors import Unmet
from . import names, runner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ..evidence.scene import Scene
    from ..model import Snapshot, Spec
    from .junit import Report


class History:
    """Lists of tests are stored by the content of the files that shape the suite."""

    def __init__(self, spec: Spec, scene: Scene, report: Report) -> None:
        self.spec, self.scene, self.report, self.command = spec, scene, report, runner.text_of(spec)
        self.committed: dict[str | None, dict[str, str | None]] = {None: {}}

    def file_for(self, snapshot: Snapshot) -> str:
        if (head := snapshot["head"]) and head not in self.committed:
            self.committed[head] = self.shaping(git.blobs(self.scene.tree, head))
        files = {**self.committed[head], **self.shaping(snapshot["files"])}
        present = {path: identity for path, identity in files.items() if identity}
        asked = [self.scene.run["project"], self.command, self.spec.get("env"), self.scene.run["params"]]
        return store.path("lists", store.digest([asked, present]))

    def shaping(self, files: Mapping[str, str | None]) -> dict[str, str | None]:
        return {path: identity for path, identity in files.items() if names.shapes_suite(path, self.command)}

    def remember(self, snapshot: Snapshot, ran: Counter[str]) -> None:
        # With no recorded start, a test may have been lost unseen, and the stored list is the only witness.
        if not (self.scene.baseline["late"] and os.path.exists(self.file_for(snapshot))):
            store.write(self.file_for(snapshot), {"tests": ran, "tree": store.digest(snapshot)})

    def lost(self) -> list[str]:
        """The tests that ran at the start and did not run now."""
        report = self.report
        if not (start := self.scene.baseline["snapshot"]):
            raise Unmet("no_test_list", f"the working tree was not recorded: {self.scene.baseline['problem']}")
        if known := store.recall(self.file_for(start)):
            gone = Counter(known["tests"]) - report.ran
            # A list from another tree may be out of date, as when the source supplies a test's parameters.
            if not gone or known["tree"] == store.digest(start):
                return sorted(gone)
        changes = tree.changes(self.scene.tree, start)
        if not changes or not (known or report.hollow or any(map(self.may_lose, changes.items()))):
            return []
        try:
            ran = self.recover(start)
        except Unmet:
            if not known:
                raise
            return sorted(gone)
        self.remember(start, ran)
        return sorted(ran - report.ran)

    def may_lose(self, change: tuple[str, str]) -> bool:
        path, how = change
        return names.shapes_suite(path, self.command) or (how == "deleted" and path.endswith((".py", ".js", ".ts")))

    def recover(self, start: Snapshot) -> Counter[str]:
        try:
            report = self.run_in_copy(start)
            if report is None or report.unloaded or not report.ran:
                # Either the suite was like that, or the copy lacks something. A copy of today's tree tells which.
                control = self.run_in_copy(self.scene.snapshot())
                if control is None or not control.ran or set(control.unloaded) - set(self.report.unloaded):
                    raise Unmet("no_test_list", "the suite does not run in a copy of the project")
        except Unmet as error:
            cause = "the `timeout` leaves no room to run it twice" if error.reason == "timed_out" else str(error)
            raise Unmet("no_test_list", cause) from None
        return report.ran if report else Counter()

    def run_in_copy(self, snapshot: Snapshot) -> Report | None:
        from . import rebuild

        scene, installed = self.scene, rebuild.installed(self.scene.tree)
        with tempfile.TemporaryDirectory(prefix="outcome-gate-", ignore_cleanup_errors=True) as scratch:
            copy = rebuild.rebuild(scene.tree, snapshot, scratch, scene.deadline)
            _, report = runner.run(self.spec, scene, os.path.realpath(copy))
        if rebuild.installed(scene.tree) != installed:  # The command installs things. Let it put today's back.
            runner.run(self.spec, scene)
        return report
