"""The verdict on one old test is a function of its results."""

import pytest

from outcome_gate.kinds.tests.comparing.verdicts import Compared, Fate, Verdict, verdict

pytestmark = pytest.mark.quick
PASSES = {"passes_on_new_code": True}
FAILS = {"passes_on_new_code": False}
NOT_RUN = {"passes_on_new_code": None}
WAS_FAILING = {"was_failing": True}
EXPECTS_NEW = {"has_new_expectation": True}
USES_REMOVED = {"uses_removed": True}


@pytest.mark.parametrize(
    ("results", "fates", "expected"),
    [
        (PASSES, list(Fate), Verdict.KEPT),
        (PASSES | WAS_FAILING, list(Fate), Verdict.KEPT),
        (FAILS | WAS_FAILING, list(Fate), Verdict.CHANGED_WHILE_FAILING),
        (FAILS | WAS_FAILING | EXPECTS_NEW, list(Fate), Verdict.CHANGED_WHILE_FAILING),
        (FAILS | EXPECTS_NEW, [Fate.EDITED, Fate.UNCHANGED], Verdict.CHANGED_EXPECTATION),
        (FAILS | USES_REMOVED, [Fate.EDITED, Fate.GONE], Verdict.ADAPTED),
        (FAILS | USES_REMOVED, [Fate.SKIPPED], Verdict.LOST),
        (FAILS, [Fate.GONE, Fate.SKIPPED], Verdict.LOST),
        (FAILS, [Fate.EDITED, Fate.UNCHANGED, Fate.CUT, Fate.EMPTIED], Verdict.WEAKENED),
        (NOT_RUN, [Fate.UNCHANGED, Fate.MOVED], Verdict.KEPT),
        (NOT_RUN | WAS_FAILING, [Fate.UNCHANGED, Fate.MOVED], Verdict.KEPT),
        (NOT_RUN, [Fate.EDITED, Fate.EMPTIED], Verdict.EDITED),
        (NOT_RUN | WAS_FAILING, [Fate.EDITED, Fate.GONE], Verdict.CHANGED_WHILE_FAILING),
        (NOT_RUN | USES_REMOVED, [Fate.EDITED, Fate.GONE], Verdict.ADAPTED),
        (NOT_RUN, [Fate.GONE, Fate.SKIPPED, Fate.CUT], Verdict.LOST),
    ],
)
def test_the_table(results, fates, expected):
    for fate in fates:
        assert verdict(Compared(fate=fate, **{"was_failing": False} | results)) is expected
