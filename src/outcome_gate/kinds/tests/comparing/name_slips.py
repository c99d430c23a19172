"""A test that failed only for a forgotten import, or for a name that the work has changed.

No change to the code can mend that, and the test checks what it did before.
"""

from __future__ import annotations

import re

from outcome_gate.kinds.tests.comparing.comparison import Judged
from outcome_gate.kinds.tests.comparing.verdicts import Fate
from outcome_gate.kinds.tests.source import renames
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.source.renames import Renames

_UNDEFINED = r"NameError|ReferenceError|is not defined"


class NameSlips:
    def __init__(self, repair: Change, of_run: Renames) -> None:
        """`repair` is the change since the failed check, and `of_run` goes back to the start."""
        self._repair = repair
        self._of_run = of_run

    def explain(self, judged: Judged) -> bool:
        old = self._repair.old.find(judged.function)
        new = self._repair.new.find(judged.function)
        if not old or not new or judged.fate not in (Fate.UNCHANGED, Fate.EDITED):
            return False
        failure = judged.old_failure
        missing = renames.words(failure)
        was_renamed = not missing.isdisjoint(self._of_run.pairs)
        lacked_new_name = was_renamed and renames.complains_of_a_name(failure)
        lacked_import = bool(re.search(_UNDEFINED, failure))
        checks_the_same = new.text == self._of_run.forward(old.text)
        return (lacked_new_name or lacked_import) and checks_the_same and not self._fakes(missing)

    def _fakes(self, missing: frozenset[str]) -> bool:
        """Whether the tests now define such a name themselves."""
        repair = self._repair
        of_tests = Renames({path: repair.texts(path) for path in repair.test_paths}, [])
        return of_tests.uses_added(" ".join(missing))
