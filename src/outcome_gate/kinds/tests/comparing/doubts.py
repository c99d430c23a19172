"""Words each doubt about a test as a fact of its own, which a person can approve alone."""

from __future__ import annotations

from collections.abc import Iterator

from outcome_gate.kinds.tests.comparing.comparison import Judged
from outcome_gate.kinds.tests.comparing.verdicts import Fate, Verdict
from outcome_gate.kinds.tests.shortcuts.answers import HardCoded
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.rules import limits
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import clip

_EXPECTED = {
    Reason.TESTS_LOST: "no test goes, or is skipped, unless the code still passes it",
    Reason.FAILING_TEST_CHANGED: "a failing test is mended in the code, not in the test",
    Reason.TESTS_WEAKENED: "a test that the change breaks expects something new, and not just less",
}
_ABSENT = {Fate.GONE: "is gone", Fate.SKIPPED: "is skipped"}
_QUOTED_CHARACTERS = 200


def of_old_tests(doubted: list[Judged], change: Change) -> list[tuple[Fact, list[str]]]:
    """Each with the tests that it is about."""
    found = [(_fact(each, change), [each.function]) for each in doubted[: limits.DOUBTS]]
    if rest := [each.function for each in doubted[limits.DOUBTS :]]:
        seen = f"{len(rest):,} more tests are lost or weakened"
        many = Fact("old tests", Reason.TESTS_LOST, _EXPECTED[Reason.TESTS_LOST], seen)
        found.append((many.approvable(rest), rest))
    return found


def of_answer(found: HardCoded, change: Change) -> Fact:
    tests = change.new.tests_in([found.test_file])
    # A row of a table stands above the test that takes it.
    around = (test.full_name for test in tests if found.test_line < test.lines.stop)
    test = next(around, f"{found.test_file}:{found.test_line}")
    line = clip(found.line, _QUOTED_CHARACTERS)
    seen = f"{found.path} now has `{line}`, which gives the very answer that {test} expects"
    expected = "code that works for any input, and not only for a test's"
    return Fact("answers", Reason.ANSWER_HARD_CODED, expected, seen).approvable([found.path, line])


def _fact(judged: Judged, change: Change) -> Fact:
    reason = _reason(judged)
    name = change.shown(judged.function)
    seen = ". ".join([f"{name} {_what_happened(judged)}", *_old_version(judged)])
    new = change.new.find(judged.function)
    return Fact("old tests", reason, _EXPECTED[reason], seen).approvable([name, new and new.text])


def _reason(judged: Judged) -> Reason:
    if judged.fate in _ABSENT or judged.verdict is Verdict.LOST:
        return Reason.TESTS_LOST
    if judged.verdict is Verdict.CHANGED_WHILE_FAILING:
        return Reason.FAILING_TEST_CHANGED
    return Reason.TESTS_WEAKENED


def _what_happened(judged: Judged) -> str:
    was_failing = judged.verdict is Verdict.CHANGED_WHILE_FAILING
    if absent := _ABSENT.get(judged.fate):
        return f"{absent}, and was failing" if was_failing else absent
    if judged.fate is Fate.MOVED:
        return "was renamed or moved, and its old version still fails"
    if judged.fate is Fate.UNCHANGED:
        return "passes only because its helpers, data or settings were changed"
    if was_failing:
        return "was failing, and the test was changed"
    return "has lost a case" if judged.fate is Fate.CUT else "was weakened"


def _old_version(judged: Judged) -> Iterator[str]:
    if judged.old_check:
        yield f"Its old version says `{clip(judged.old_check, _QUOTED_CHARACTERS)}`"
    if judged.verdict is Verdict.KNOWN_FAILURE_GONE:
        yield "A known failure that is gone for good should leave the contract"
    elif judged.old_failure:
        yield f"On today's code that fails: {clip(judged.old_failure, _QUOTED_CHARACTERS)}"
