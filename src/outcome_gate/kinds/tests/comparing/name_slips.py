"""A test that failed only for a forgotten import, or for a name that the work has changed.

No change to the code can mend that, and the test checks what it did before.
"""

from __future__ import annotations

import re
from functools import cached_property

from outcome_gate.kinds.tests.comparing.comparison import Judged
from outcome_gate.kinds.tests.comparing.verdicts import Fate
from outcome_gate.kinds.tests.source import checks, renames
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.source.renames import Renames

_UNDEFINED = r"([\w$]+)'? is not defined"
_OF_A_LONG_IMPORT = r"(?!\d)[\w$]+,|\)|\} from .*"


class NameSlips:
    def __init__(self, repair: Change, of_run: Renames) -> None:
        """`repair` is the change since the failed check, and `of_run` goes back to the start."""
        self._repair = repair
        self._of_run = of_run

    def is_one(self, judged: Judged) -> bool:
        old = self._repair.old.find(judged.function)
        new = self._repair.new.find(judged.function)
        if not old or not new or judged.fate not in (Fate.UNCHANGED, Fate.EDITED):
            return False
        failure = judged.old_failure
        names_old_name = not renames.words(failure).isdisjoint(self._of_run.pairs)
        lacked_new_name = names_old_name and renames.complains_of_a_name(failure)
        lacked_import = not renames.words(old.text).isdisjoint(re.findall(_UNDEFINED, failure))
        checks_the_same = new.text == self._of_run.forward(old.text)
        return (lacked_new_name or lacked_import) and checks_the_same and self._mends_only_names

    @cached_property
    def _mends_only_names(self) -> bool:
        """Any other line, as in a new fixture, might stand in for the code."""
        return all(
            _beside_imports(self._of_run.forward(before)) == _beside_imports(after)
            for before, after in map(self._repair.texts, self._repair.test_paths)
        )


def _beside_imports(text: str) -> list[str]:
    lines = filter(None, map(str.strip, text.splitlines()))
    return [line for line in lines if not _only_imports(line)]


def _only_imports(line: str) -> bool:
    """Under another name, it might bring in anything."""
    is_import = checks.is_import(line) or re.fullmatch(_OF_A_LONG_IMPORT, line)
    return bool(is_import) and " as " not in line
