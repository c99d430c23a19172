"""The agent's change since a snapshot, parted into the tests and the code."""

from __future__ import annotations

import os
from functools import cached_property

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.source import mixed, sides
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
        self._folder = os.path.join(history.folder, "")
        self.every_file = {*history.all_files(since), *originals.changes}  # Then and now.
        self._files = set(filter(self._is_in_folder, self.every_file))
        self._sides = sides.Sides(list(map(self._from_folder, self._files)), history.command)
        self.test_paths = list(filter(self._is_of_tests, originals.changes))
        self.code_paths = sorted(originals.changes.keys() - set(self.test_paths))
        self.mixed_paths: list[str] = []  # In both lists, since both their sides have changed.
        for path in filter(self._has_changed_tests, list(self.code_paths)):
            self.test_paths.append(path)
            if mixed.differ(path, *self.texts(path), in_tests=False):
                self.mixed_paths.append(path)
            else:
                self.code_paths.remove(path)
        self.own_paths = list(filter(self._is_in_folder, originals.changes))  # Of the suite's part.

    @property
    def alters_code(self) -> bool:
        return not all(map(file_roles.is_docs, self.code_paths))

    @cached_property
    def old(self) -> Version:
        return Version(self.originals.text_then, self._files, self._test_files)

    @cached_property
    def new(self) -> Version:
        return Version(self.originals.text_now, self._files, self._test_files)

    @cached_property
    def written_tests(self) -> list[Declared]:
        """Those that are new or edited."""
        changed = self.own_paths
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
        folder = os.path.join(self.originals.root, self._folder)
        return names.runnable(test, folder, self._files_from_folder)

    def _is_of_tests(self, path: str) -> bool:
        """Outside the suite's folder, only settings further up can be."""
        if self._is_in_folder(path):
            return self._sides.is_of_tests(self._from_folder(path))
        is_above = self._folder.startswith(os.path.join(os.path.dirname(path), ""))
        return is_above and (sides.is_settings(path) or sides.steers_runner(path))

    def _has_changed_tests(self, path: str) -> bool:
        """Of a file that is code. One that came or went is only that."""
        if not mixed.may_hold_both(path) or not self._is_in_folder(path):
            return False
        texts = self.texts(path)
        return all(texts) and mixed.differ(path, *texts, in_tests=True)

    def _is_in_folder(self, path: str) -> bool:
        return path.startswith(self._folder)

    def _from_folder(self, path: str) -> str:
        return path.removeprefix(self._folder)

    @cached_property
    def _files_from_folder(self) -> set[str]:
        return set(map(self._from_folder, self._files))

    @cached_property
    def _test_files(self) -> list[str]:
        return sorted(filter(self._is_of_tests, self._files))
