"""The agent's change since a snapshot, parted into the tests and the code."""

from __future__ import annotations

from functools import cached_property

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.source import sides
from outcome_gate.kinds.tests.source.declared import Declared
from outcome_gate.kinds.tests.source.renames import Renames
from outcome_gate.kinds.tests.source.versions import Version
from outcome_gate.rules.turn import Snapshot
from outcome_gate.workspace import file_roles, tree
from outcome_gate.workspace.originals import Originals


class Change:
    def __init__(self, originals: Originals, since: Snapshot, history: History) -> None:
        self.originals = originals
        self.since = since
        self._files = {*history.all_files(since), *originals.changes}
        self._sides = sides.Sides(self._files, history.command)
        self.test_paths = list(filter(self._sides.is_of_tests, originals.changes))
        self.code_paths = sorted(originals.changes.keys() - set(self.test_paths))

    @property
    def alters_code(self) -> bool:
        return not all(map(sides.is_docs, self.code_paths))

    @cached_property
    def old(self) -> Version:
        return Version(self.originals.text_then, self._files, self._test_files)

    @cached_property
    def new(self) -> Version:
        return Version(self.originals.text_now, self._files, self._test_files)

    @cached_property
    def written_tests(self) -> list[Declared]:
        """Those that are new or edited."""
        changed = self.originals.changes
        before = {(test.full_name, test.text) for test in self.old.tests_in(changed)}
        now = self.new.tests_in(changed)
        return [test for test in now if (test.full_name, test.text) not in before]

    @cached_property
    def code_texts(self) -> dict[str, tuple[str, str]]:
        """Before and after."""
        return {path: self.texts(path) for path in self.code_paths if file_roles.is_code(path)}

    @cached_property
    def renames(self) -> Renames:
        of_tests = [self.texts(path) for path in self.test_paths if file_roles.is_code(path)]
        return Renames(self.code_texts, of_tests)

    def has_edited(self, test: str) -> bool:
        old, new = self.old.find(test), self.new.find(test)
        return (old and old.text) != (new and new.text)

    def is_new(self, test: str) -> bool:
        """Whether the start had no such function or file."""
        file = self.new.file_of(test)
        if not file or file not in self.originals.changes:
            return False
        is_new_file = self.originals.changes[file] is tree.Change.ADDED
        return is_new_file or (self.new.find(test) is not None and not self.old.find(test))

    def has_tests(self, path: str) -> bool:
        return bool(self.old.tests_in([path]) or self.new.tests_in([path]))

    def texts(self, path: str) -> tuple[str, str]:
        return self.originals.text_then(path), self.originals.text_now(path)

    def shown(self, test: str) -> str:
        """By a name that its runner takes."""
        return names.runnable(test, self.originals.root, self._files)

    @cached_property
    def _test_files(self) -> list[str]:
        return sorted(filter(self._sides.is_of_tests, self._files))
