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

_PYTHON_CRASH = (
    r'(?m)^(?P<traceback>  File ".*\n(?:  .*\n)*+)'
    r"(?:(?P<error>\w+): (?P<message>.*))?"
)
_PYTHON_FRAME = (
    r'(?m)^  File "(?P<file>.*)", line \d+(?P<function>, in .*)?\n'
    r"(?:    (?P<source>.*))?"
)
_PYTHON_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
_PYTHON_IMPORT_ERRORS = ("ModuleNotFoundError", "ImportError")
_PYTHON_MODULE = r"(?:No module named|cannot import name '\w+' from) '(?P<name>[\w.]+)'"

_NODE_MISSING = (
    r"Cannot find (?:module|package) '(?P<module>.+)'"
    r"(?:\nRequire stack:\n-| imported from) (?P<importer>.+)"
)
_NODE_CRASH = (
    r"(?m)^(?:file://)?(?P<file>/.+):\d+\n(?:.*\n){1,4}?"
    r"(?P<error>\w+Error): (?P<message>.*)\n(?:.*\n){0,9}?"
    r" +at (?P<first_frame>.*)"
)
_NODE_REQUESTED = r"[Tt]he requested module '(?P<module>.+?)'"

_SHELL_LINE = r"(?m)^(?P<script>.+?): (?:line )?\d+: "
_SHELL_SYNTAX = _SHELL_LINE + r"(?:[Ss]yntax error|unexpected EOF while looking)"
_SHELL_MISSING = _SHELL_LINE + (
    r"(?:\.: cannot open (?P<by_dash>.+?)(?:: .*)?|(?P<by_bash>.+): No such file or directory)$"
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
        crashes = list(re.finditer(_PYTHON_CRASH, output))
        if not crashes:
            return False
        crash = crashes[-1]
        frames = list(re.finditer(_PYTHON_FRAME, crash["traceback"]))
        own_frames = [frame for frame in frames if self._is_own(frame["file"])]
        if not own_frames or any(self._is_work(frame["file"]) for frame in frames):
            return False
        if crash["error"] in _PYTHON_SYNTAX_ERRORS:
            innermost = frames[-1]
            # Code that does not compile is in no function.
            return self._is_own(innermost["file"]) and not innermost["function"]
        # A module that is loaded by a computed name may be the very thing that is checked.
        at_import = re.search(r"\bimport\s", own_frames[-1]["source"] or "")
        if crash["error"] not in _PYTHON_IMPORT_ERRORS or not at_import:
            return False
        module = re.match(_PYTHON_MODULE, crash["message"])
        return not module or not self._should_provide(module["name"], crash["error"])

    def node_died(self, output: str) -> bool:
        if missing := re.search(_NODE_MISSING, output):
            importer = missing["importer"]
            return self._is_own(importer) and not self._names_work(missing["module"], importer)
        crash = re.search(_NODE_CRASH, output)
        if not crash or not self._is_own(crash["file"]):
            return False
        if requested := re.search(_NODE_REQUESTED, crash["message"]):
            return not self._names_work(requested["module"], crash["file"])
        if "is not defined in ES module scope" in crash["message"]:
            return True
        return crash["error"] == "SyntaxError" and "node:" in crash["first_frame"]

    def shell_died(self, output: str) -> bool:
        for line in re.finditer(_SHELL_SYNTAX, output):
            if self._is_own(line["script"]):
                return True
        for line in re.finditer(_SHELL_MISSING, output):
            missing = line["by_dash"] or line["by_bash"]
            if self._is_own(line["script"]) and self._is_own(missing):
                return True
        return False

    def _should_provide(self, module: str, error: str) -> bool:
        """Whether the Python module that is missing, or lacks a name, is the project's."""
        package, _, _ = module.partition(".")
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
        has_own_folder = self._folder != self._tree
        if not has_own_folder or not _is_path(file):
            return False
        return project.inside(self._whole(file), self._folder)

    def _is_work(self, file: str) -> bool:
        if not _is_path(file) or self._is_own(file):
            return False
        is_dependency = not _DEPENDENCY_FOLDERS.isdisjoint(file.split("/"))
        return project.inside(self._whole(file), self._tree) and not is_dependency


def _is_path(file: str) -> bool:
    """A traceback also names things like `<string>`."""
    return not file.startswith("<") and "\0" not in file
