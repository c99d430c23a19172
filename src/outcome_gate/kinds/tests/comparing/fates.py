"""Where each old test is in today's files and report, and which new tests may succeed it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.comparing.verdicts import Fate
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.source import checks
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.source.declared import Declared
from outcome_gate.rules import limits

_MOST_COMPARED = 50
_MOST_SUCCESSORS = 10
_NEXT_VALUE = r",\s*[^\s\])}]"  # A trailing comma starts none.


class Fates:
    def __init__(
        self, change: Change, today: Report, old_functions: Collection[str] | None
    ) -> None:
        """`old_functions` are all that the start had, if that is known."""
        self._change = change
        self._today = today
        self._old_functions = old_functions
        self.running = names.by_function(today.ran)
        self._skipped = names.by_function(today.skipped)
        self._moved: dict[str, bool] = {}

    def of(self, function: str, cases: list[str]) -> Fate:
        """`cases` are those of its old ones that are in question."""
        if any(case in self._today.skipped and case not in self._today.ran for case in cases):
            return Fate.SKIPPED
        if function in self.running:
            return _after_edit(self._change.old.find(function), self._change.new.find(function))
        if function in self._skipped:
            return Fate.SKIPPED
        if self._is_moved_doctest(function) or self._has_moved(function):
            return Fate.MOVED
        return Fate.EDITED if self._is_rewritten(function) else Fate.GONE

    def is_silenced(self, function: str) -> bool:
        """It is still there, but no longer runs or can no longer fail."""
        old, new = self._change.old.find(function), self._change.new.find(function)
        if not old or not new or old.full_name != new.full_name:
            return False
        if function not in self.running:
            return old.text == new.text
        before = {statement.text for statement in old.statements}
        return any(
            checks.swallows_failure(each.text) for each in new.statements if each.text not in before
        )

    def successors(self, function: str, broken_check: str) -> list[str]:
        """Itself, and the new or edited tests that are like it or like that check of it."""
        like_test = checks.terms(self._old_text(function))
        like_check = checks.terms(broken_check)
        found = [function] if function in self.running else []
        for other in self._sharing_a_term(like_test | like_check):
            lines = self._terms_by_line[other]
            has_like_check = any(checks.similarity(like_check, line) for line in lines)
            if has_like_check or self._is_like(function, like_test, other):
                found.append(other)
        return list(dict.fromkeys(found))[:_MOST_SUCCESSORS]

    def has_only_unrelated_successors(self, function: str) -> bool:
        """A test of something new may look like it, and yet not take its place."""
        if function in self.running:
            return False
        tests = [self.written[other] for other in self.successors(function, "")]
        return all(test and self._change.renames.uses_added(test.text) for test in tests)

    @cached_property
    def written(self) -> dict[str, Declared | None]:
        """Today's functions that are new or edited."""
        change = self._change
        tests = set(change.written_tests)
        titles = {test.name for test in tests}
        found = {}
        for function in self.running:
            is_new = self._old_functions is not None and function not in self._old_functions
            if is_new or names.titles(function)[-1] in titles:
                test = change.new.find(function)
                if is_new or test in tests:
                    found[function] = test
        return found

    def _has_moved(self, function: str) -> bool:
        """One new test stands for one old one. Two with made-up names count as the same."""
        if function not in self._moved:
            old = self._change.old.find(function)
            text = old.text if old else names.family(function)
            self._moved[function] = self._unclaimed_texts[text] > 0
            self._unclaimed_texts[text] -= 1
        return self._moved[function]

    def _is_moved_doctest(self, function: str) -> bool:
        """It is named after what it documents, and goes wherever that goes."""
        is_beside_code = self._change.old.file_of(function) in self._change.code_paths
        is_doctest = is_beside_code and not self._change.old.find(function)
        subject = self._change.renames.forward(_documented(function))
        return is_doctest and subject in self._documented_in_changed_code

    @cached_property
    def _documented_in_changed_code(self) -> set[str]:
        change = self._change
        changed = set(change.code_paths)
        return {_documented(each) for each in self.running if change.new.file_of(each) in changed}

    def _is_rewritten(self, function: str) -> bool:
        terms = checks.terms(self._old_text(function))
        arrived = self._arrived.intersection(self._sharing_a_term(terms))
        return any(self._is_like(function, terms, other) for other in arrived)

    def _is_like(self, function: str, its_terms: set[str], other: str) -> bool:
        """By most of its text, or because `other` has taken it into a table of cases."""
        if checks.similarity(its_terms, self._terms[other]):
            return True
        old, new = self._change.old.find(function), self.written[other]
        if not old or not new or not _listed_values(new):
            return False
        assertions = map(self._change.renames.forward, checks.assertions(old))
        subjects = filter(None, map(checks.subject_of, assertions))
        return any(subject <= self._terms[other] for subject in subjects)

    def _sharing_a_term(self, terms: set[str]) -> list[str]:
        """Those that share the most come first."""
        shared = Counter(other for term in terms for other in self._with_term.get(term, []))
        return [other for other, _ in shared.most_common(_MOST_COMPARED)]

    def _old_text(self, function: str) -> str:
        old = self._change.old.find(function)
        return self._change.renames.forward(old.text) if old else _title(function)

    @cached_property
    def _arrived(self) -> set[str]:
        """Those under a name that the start did not have."""
        if self._old_functions is not None:
            return self.written.keys() - set(self._old_functions)
        before = self._change.old.tests_in(self._change.own_paths)
        old_names = {test.full_name for test in before}
        written = self.written.items()
        return {name for name, test in written if test and test.full_name not in old_names}

    @cached_property
    def _unclaimed_texts(self) -> Counter[str]:
        arrived = ((function, self.written[function]) for function in self._arrived)
        return Counter(test.text if test else names.family(name) for name, test in arrived)

    @cached_property
    def _comparable(self) -> dict[str, Declared | None]:
        return dict(list(self.written.items())[: limits.SUCCESSORS])

    @cached_property
    def _with_term(self) -> dict[str, list[str]]:
        functions: dict[str, list[str]] = {}
        for function, terms in self._terms.items():
            for term in terms:
                functions.setdefault(term, []).append(function)
        return functions

    @cached_property
    def _terms_by_line(self) -> dict[str, list[set[str]]]:
        return {
            name: [checks.terms(each.text) for each in test.statements] if test else []
            for name, test in self._comparable.items()
        }

    @cached_property
    def _terms(self) -> dict[str, set[str]]:
        tests = self._comparable.items()
        return {name: checks.terms(test.text if test else _title(name)) for name, test in tests}


def _after_edit(old: Declared | None, new: Declared | None) -> Fate:
    if not old or not new or old.text == new.text:
        return Fate.UNCHANGED
    if new.is_marked_to_fail and not old.is_marked_to_fail:
        return Fate.SKIPPED
    if checks.checks_nothing(new) and not checks.checks_nothing(old):
        return Fate.EMPTIED
    return Fate.CUT if _listed_values(new) < _listed_values(old) else Fate.EDITED


def _listed_values(test: Declared) -> int:
    """A rough count of its parameters."""
    tables = re.findall(r"(?m)parametrize\(.*|^\w+ = .*", test.marks)
    return len(re.findall(_NEXT_VALUE, "\n".join(tables)))


def _title(function: str) -> str:
    return names.titles(function)[-1]


def _documented(function: str) -> str:
    return _title(function).rpartition(".")[-1]
