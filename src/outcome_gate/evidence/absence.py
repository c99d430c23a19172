"""Tells a failure that comes of a git-ignored file, which a worktree lacks, from one in the work.

The check runs once more, confined in a scratch copy that links to the main checkout's files.
A pass there, or the same failure, settles it. Otherwise the failure must itself name the file.
"""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable

from outcome_gate.evidence import absence_signs, absent_files
from outcome_gate.evidence.rebuild import Copy
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.record import Record
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import first_few
from outcome_gate.system import confinement
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.evidence.programs import ProgramRun

_SHOWN_FILES = 3
WHOLE_CHECK = ""  # Stands for a test's name where there are no tests.


class Failures(Record):
    texts: dict[str, str]  # What each test that did not pass said.
    command: str
    seconds: float  # How long the check took.
    retry: Callable[[Copy], dict[str, str | None]]  # What each says in the copy. None is a pass.


def excused(fact: Fact, failures: Failures, context: CheckContext) -> Fact:
    """The fact, as `ignored_file_absent` if such files explain every one of the failures."""
    try:
        absent = absent_files.AbsentFiles(context.tree, context.run.project)
        causes = _causes(failures, absent, context) if absent.paths else set()
    except (Unmet, OSError):
        return fact
    if not causes:
        return fact
    files = first_few(sorted(causes), _SHOWN_FILES)
    fix = "The user can link or copy it from the main checkout, or list it in .worktreeinclude"
    unchecked = fact.saying(f"this worktree lacks {files}, which git ignores. {fix}")
    unchecked.reason = Reason.IGNORED_FILE_ABSENT
    return unchecked


def excused_program(fact: Fact, ran: ProgramRun, context: CheckContext) -> Fact:
    def retry(copy: Copy) -> dict[str, str | None]:
        again = copy.execute(ran.argv, ran.env)
        return {WHOLE_CHECK: again.text if again.status else None}

    texts = {WHOLE_CHECK: ran.finished.text}
    failures = Failures(texts=texts, command=" ".join(ran.argv), seconds=ran.seconds, retry=retry)
    return excused(fact, failures, context)


def _causes(
    failures: Failures, absent: absent_files.AbsentFiles, context: CheckContext
) -> set[str]:
    named = {text: absent.named_in(text) for text in set(failures.texts.values())}
    suspects = absent.in_use(failures.command).union(*named.values())
    lent = set(filter(absent_files.may_be_lent, suspects))
    retried = _retry_with(lent, failures, absent, context) if lent else {}
    causes: set[str] = set()
    for test, text in failures.texts.items():
        again = retried.get(test, "")
        had_all_it_named = named[text] <= lent
        if again is None:
            causes |= named[text] or lent
        elif not named[text] or (had_all_it_named and absence_signs.is_same_failure(text, again)):
            return set()
        else:
            causes |= named[text]
    return causes


def _retry_with(
    lent: set[str], failures: Failures, absent: absent_files.AbsentFiles, context: CheckContext
) -> dict[str, str | None]:
    enough = time.monotonic() + 2 * failures.seconds + limits.OLD_SUITE_SPARE_SECONDS
    deadline = min(enough, context.deadline - 1)
    scratch = tempfile.TemporaryDirectory(prefix="outcome-gate-", ignore_cleanup_errors=True)
    try:
        with scratch as folder:
            copy = Copy(context.tree, confinement.find(), folder, deadline)
            for path in lent:
                here = f"{absent.top}/{path}"
                if project.inside(here, context.tree):
                    copy.link(os.path.relpath(here, context.tree), f"{absent.main_top}/{path}")
            return failures.retry(copy)
    except (confinement.Unavailable, Unmet, OSError):
        return {}
