"""Names unittest's cases and words their failures, in a Python that may be as old as 3.8."""

from __future__ import annotations

import os
import re
import sys
from traceback import format_exception_only, walk_tb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_FRAME = r'(?m)^  File "(.+)", line (\d+)'
# The last frame of a traceback's text, with its indented lines, and then the exception.
_ENDING = r'(?s).*\n(?P<frame>  File "[^\n]*\n(?: [^\n]*\n)*)(?P<exception>.*)'


def is_whole_file(test: Any) -> bool:
    """The loader makes up such a case for a module that failed to load, or skipped itself."""
    return type(test).__module__ == "unittest.loader"


class Cases:
    """Files are looked up before any test runs, since a test may mock `os` or change folder."""

    def __init__(self, root: str) -> None:
        self._root = os.path.join(os.path.realpath(root), "")
        self._paths: dict[str, str] = {}

    def id_of(self, test: Any) -> str:
        """It goes by the file's path, which stays the same wherever discovery starts."""
        if is_whole_file(test):
            return _dotted(self._path_of_unloaded(test)) or str(test._testMethodName)
        module = _module_of(test)
        group = _dotted(self._path_of(module)) or module
        owner = type(test).__qualname__
        prefix = f"{module}.{owner}."
        name: str = test.id()
        if name.startswith(prefix):
            return f"{group}.{owner}::{name[len(prefix) :]}"
        return f"{group}::{name}"

    def paths_of(self, test: Any) -> set[str]:
        """Of the project's files that define it, or its bases."""
        if is_whole_file(test):
            return {self._path_of_unloaded(test)} - {""}
        modules = [_module_of(test), *(base.__module__ for base in type(test).__mro__)]
        return set(map(self._path_of, modules)) - {""}

    def failure(self, test: Any, error: Any) -> tuple[str, str]:
        """The message, and the trace."""
        kind, exception, traceback = error
        message = "".join(format_exception_only(kind, exception))
        frames = [(frame.f_code.co_filename, line) for frame, line in walk_tb(traceback)]
        quoted = re.match(_ENDING, message) if is_whole_file(test) else None
        if quoted:
            frames = re.findall(_FRAME, message)
            message = f"{quoted['exception'].strip()}\n{quoted['frame']}"
        trace = "".join(f"{file}:{line}: \n" for file, line in frames)
        return message.replace(self._root, ""), trace.replace(self._root, "")

    def crash(self, exception: BaseException) -> list[str] | None:
        """The project's innermost file, the message and the trace. None if it had no part in it."""
        frames = [
            (frame.f_code.co_filename, line) for frame, line in walk_tb(exception.__traceback__)
        ]
        if isinstance(exception, SyntaxError) and exception.filename:
            frames.append((exception.filename, exception.lineno or 1))
        places = [(self._first_own([file]), line) for file, line in reversed(frames)]
        own = [(path, line) for path, line in places if path]
        if not own:
            return None
        message = "".join(format_exception_only(type(exception), exception))
        trace = "".join(f"{path}:{line}: \n" for path, line in own)
        return [_dotted(own[0][0]), message.replace(self._root, ""), trace]

    def path_from_root(self, file: str) -> str:
        """Empty for a file outside the project."""
        real = os.path.realpath(file)
        is_own = real.startswith(self._root) and "/site-packages/" not in real
        return real[len(self._root) :] if is_own else ""

    def _path_of(self, module: str) -> str:
        if module not in self._paths:
            file = getattr(sys.modules.get(module), "__file__", None)
            self._paths[module] = self.path_from_root(file) if file else ""
        return self._paths[module]

    def _path_of_unloaded(self, test: Any) -> str:
        """Of a module that the command names, the loader keeps only the last part."""
        module = test._testMethodName
        if module not in self._paths:
            stem = module.replace(".", "/")
            endings = (f"/{stem}.py", f"/{stem}/__init__.py")
            frames = re.findall(_FRAME, str(getattr(test, "_exception", "")))
            in_trace = [file for file, _ in frames if file.endswith(endings)]
            on_path = [(folder or ".") + ending for folder in sys.path for ending in endings]
            self._paths[module] = self._first_own([*in_trace, *on_path])
        return self._paths[module]

    def _first_own(self, files: Iterable[str]) -> str:
        paths = map(self.path_from_root, filter(os.path.isfile, files))
        return next(filter(None, paths), "")


def _module_of(test: Any) -> str:
    doctest = getattr(test, "_dt_test", None)
    if not doctest:
        return type(test).__module__
    # Running a doctest clears its globals, so the module is found by the name.
    module: str = doctest.name
    while module and module not in sys.modules:
        module = module.rpartition(".")[0]
    return module or "doctest"


def _dotted(path: str) -> str:
    return re.sub(r"(/__init__)?\.py$", "", path).replace("/", ".")
