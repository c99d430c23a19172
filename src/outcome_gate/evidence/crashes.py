"""Tells a validator that could not load from one that found fault, by what its interpreter printed.

Only clear signs count. Whatever passes through the project's own code stays the work's failure.
"""

from __future__ import annotations

import os
import re

from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.workspace import git, project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext

_TAIL_CHARACTERS = 200_000
_DEPENDENCY_FOLDERS = {"site-packages", "dist-packages", "node_modules"}
_SOURCE_FOLDERS = ("", "src/", "lib/")

_PYTHON_CRASH = r'(?m)^(  File ".*\n(?:  .*\n)*+)(?:(\w+): (.*))?'
_PYTHON_FRAME = r'(?m)^  File "(.*)", line \d+(, in .*)?\n(?:    (.*))?'
_PYTHON_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
_PYTHON_IMPORT_ERRORS = ("ModuleNotFoundError", "ImportError")
_PYTHON_MODULE = r"(?:No module named|cannot import name '\w+' from) '([\w.]+)'"

_NODE_MISSING = r"Cannot find (?:module|package) '(.+)'(?:\nRequire stack:\n-| imported from) (.+)"
_NODE_CRASH = r"(?m)^(?:file://)?(/.+):\d+\n(?:.*\n){1,4}?(\w+Error): (.*)\n(?:.*\n){0,9}? +at (.*)"

_SHELL_SYNTAX = r"(?m)^(.+?): (?:line )?\d+: (?:[Ss]yntax error|unexpected EOF while looking)"
_SHELL_MISSING = (
    r"(?m)^(.+?): (?:line )?\d+: "
    r"(?:\.: cannot open (.+?)(?:: .*)?|(.+): No such file or directory)$"
)


def excused(failure: Fact, output: str, folder: str, context: CheckContext) -> Fact:
    """The failure, as `cannot_start` if a script in the validators' `folder` is itself at fault."""
    script = _Script(folder, context)
    tail = output[-_TAIL_CHARACTERS:]
    if script.python_died(tail) or script.node_died(tail) or script.shell_died(tail):
        seen = f"the validator died on its own import or syntax, with {failure.seen}"
        return Fact(failure.condition, Reason.CANNOT_START, failure.expected, seen)
    return failure


class _Script:
    def __init__(self, folder: str, context: CheckContext) -> None:
        self._tree = context.tree
        self._head = context.baseline.head
        self._folder = self._whole(folder)

    def python_died(self, output: str) -> bool:
        crashes = re.findall(_PYTHON_CRASH, output)
        if not crashes:
            return False
        traceback, error, message = crashes[-1]
        frames = re.findall(_PYTHON_FRAME, traceback)
        own_lines = [line for file, _, line in frames if self._is_own(file)]
        if not own_lines or any(self._is_work(file) for file, _, _ in frames):
            return False
        if error in _PYTHON_SYNTAX_ERRORS:
            file, function, _ = frames[-1]
            return self._is_own(file) and not function  # Code that does not compile is in none.
        # A module that is loaded by a computed name may be the very thing that is checked.
        at_import = re.search(r"\bimport\s", own_lines[-1])
        if error not in _PYTHON_IMPORT_ERRORS or not at_import:
            return False
        module = re.match(_PYTHON_MODULE, message)
        return not module or not self._should_provide(module[1], error)

    def node_died(self, output: str) -> bool:
        if missing := re.search(_NODE_MISSING, output):
            module, importer = missing.groups()
            return self._is_own(importer) and not self._names_work(module, importer)
        crash = re.search(_NODE_CRASH, output)
        if not crash or not self._is_own(crash[1]):
            return False
        file, error, message, first_frame = crash.groups()
        if requested := re.search(r"[Tt]he requested module '(.+?)'", message):
            return not self._names_work(requested[1], file)
        if "is not defined in ES module scope" in message:
            return True
        return error == "SyntaxError" and "node:" in first_frame

    def shell_died(self, output: str) -> bool:
        if any(map(self._is_own, re.findall(_SHELL_SYNTAX, output))):
            return True
        return any(
            self._is_own(script) and self._is_own(by_dash or by_bash)
            for script, by_dash, by_bash in re.findall(_SHELL_MISSING, output)
        )

    def _should_provide(self, module: str, error: str) -> bool:
        """Whether the Python module that is missing, or lacks a name, is the project's."""
        package = module.partition(".")[0]
        paths = [f"{folder}{package}{end}" for folder in _SOURCE_FOLDERS for end in ("", ".py")]
        is_there = any(os.path.exists(self._whole(path)) for path in paths)
        was_found = error == "ImportError" or package != module
        if was_found:
            return is_there
        if is_there or not self._head:  # If it is there, the validator did not look for it there.
            return False
        was_deleted = git.ask(self._tree, "ls-tree", self._head, "--", *paths)
        return bool(was_deleted)

    def _names_work(self, module: str, importer: str) -> bool:
        is_path = module.startswith((".", "/"))
        return is_path and self._is_work(os.path.join(os.path.dirname(importer), module))

    def _whole(self, path: str) -> str:
        return os.path.realpath(os.path.join(self._tree, path))

    def _is_own(self, file: str) -> bool:
        is_file = not file.startswith("<") and "\0" not in file
        has_own_folder = self._folder != self._tree
        return is_file and has_own_folder and project.inside(self._whole(file), self._folder)

    def _is_work(self, file: str) -> bool:
        if file.startswith("<") or "\0" in file or self._is_own(file):
            return False
        is_dependency = not _DEPENDENCY_FOLDERS.isdisjoint(file.split("/"))
        return project.inside(self._whole(file), self._tree) and not is_dependency
