"""The condition that no test is lost. It searches for lost tests only when one may be."""

from __future__ import annotations

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.history import History, TestList
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.turn import Snapshot
from outcome_gate.workspace import file_roles, tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.specs import TestsSpec

KEPT = "every test that ran at the start still runs"
_SHOWN_LOST = 10


def none_lost(
    spec: TestsSpec, context: CheckContext, history: History, report: Report, seconds: float
) -> tuple[Fact, list[str]]:
    """The fact, and the lost tests. `seconds` is how long today's suite took."""
    start = context.baseline.snapshot
    if not start:
        cause = f"the working tree was not recorded: {context.baseline.problem}"
        return _cannot_tell(report, cause), []
    lost = []
    try:
        if _may_have_lost(context, history, start, report):
            from outcome_gate.kinds.tests.losses import Search  # Most checks are spared it.

            lost = Search(spec, context, history, start, report, seconds).lost_tests()
            _spare_next_search(history, start, report, lost)
    except Unmet as error:
        return _cannot_tell(report, str(error)), []
    vanished = _vanished_known_failures(spec, report)
    listed = names.Index(lost)
    lost = lost + [name for name in vanished if not listed.matching(name)]
    context.details["tests"]["lost"] = len(lost)
    if not lost:
        return Fact("lost tests", None, KEPT, "0 lost"), []
    lines = [
        f"{len(lost)} lost:",
        *_described(lost, report, context.tree, history.test_files(start)),
    ]
    if vanished:
        lines.append("A known failure that is gone for good should leave the contract.")
    return Fact("lost tests", Reason.TESTS_LOST, KEPT, "\n".join(lines)).approvable(lost), lost


def _may_have_lost(
    context: CheckContext, history: History, start: Snapshot, report: Report
) -> bool:
    if known := history.list_at(start):
        files_that_stopped_failing = set(known.unloaded_files) - set(report.unloaded_files)
        return bool(known.ran - report.ran or files_that_stopped_failing)
    latest = history.latest_list()
    skipped_lately = set(latest.skipped) if latest else set()
    has_new_skips = not skipped_lately.issuperset([*report.skipped, *report.files_without_tests])
    for path, how in tree.changes(context.tree, start).items():
        may_have_held_tests = how is tree.Change.DELETED and path.endswith((".py", ".js", ".ts"))
        if has_new_skips or may_have_held_tests or file_roles.shapes_suite(path, history.command):
            return True
    return False


def _spare_next_search(history: History, start: Snapshot, report: Report, lost: list[str]) -> None:
    """The start had no test that today lacks, so while all of today's run, none is lost."""
    if not lost and not history.list_at(start):
        history.remember(start, TestList.of(report, None))


def _vanished_known_failures(spec: TestsSpec, report: Report) -> list[str]:
    ran = names.Index([*report.ran, *report.unloaded_files])
    return [name for name in spec["known_failures"] if not ran.matching(name)]


def _described(lost: list[str], report: Report, root: str, old_files: dict[str, str]) -> list[str]:
    skipped = names.Index(report.skipped)
    lines = []
    for test in lost[:_SHOWN_LOST]:
        fate = "skipped" if skipped.matching(test) else "gone"
        lines.append(f"{names.runnable(test, root, old_files)} is {fate}")
    return lines


def _cannot_tell(report: Report, cause: str) -> Fact:
    seen = f"the tests of the start cannot be listed, so a lost one would not show: {cause}"
    return Fact("lost tests", Reason.NO_TEST_LIST, KEPT, seen).approvable(sorted(report.ran))
