"""Finds the files in the validators folder that a program leans on, by what its text names.

Nothing is run. Code outside the folder is the work under test, so it is never a helper.
"""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterator

from outcome_gate.rules import limits
from outcome_gate.system import digests
from outcome_gate.workspace import project, tree

_NODE_ENDINGS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
_CODE_ENDINGS = (".py", ".sh", ".bash", *_NODE_ENDINGS)
_READ_BYTES = 4 * limits.MIB
_COMMENT_LINE = r"(?m)^[ \t]*(#|//).*"
_PYTHON_SHEBANG = r"#!.*\b(python|uv\b)"
_NODE_SHEBANG = r"#!.*\bnode"
_IMPORT_LINE = r"(?m)^[ \t]*(?:from|import)[ \t](.*)"
_PYTHON_IN_SHELL = r"(?:\bimport|\s-m) +(?P<modules>[\w., ]+)|\bfrom +(?P<package>[\w.]+) +import\b"
_QUOTED_NAME = r"""["'`]([\w./-]+)["'`]"""
_RELATIVE_MODULE = r"""["'`]\.\.?/(?:[\w.-]+/)*([\w.-]+)["'`]"""
# A program that works out what to load may mean a module by any name that it holds.
_LOADS_BY_NAME = (
    r"""\b(import_module|__import__|run_module)\b|["']-m["']"""
    r"""|\b(require|import)\(\s*[^\s"']"""
    r"""|(\$\w+|[}"']|%s)\.(py|sh|[mc]?js)\b"""
)
_OWN_PLACE = r"(?i)__file__|argv\[0\]|\$\{?0|BASH_SOURCE|__dir|__filename|import\.meta"
_CLIMBS = r"(?<![\w.])\.\.(?![\w.])|\bpardir\b|\.parents\b"
_STEP_UP = r"\.parent\b|dirname\b|%/\*"  # The first leads only to the program's own folder.


def relies_on_its_place(path: str, folder: str) -> bool:
    """Whether a program reaches out of its folder from its own path, or into it from the root."""
    source = _text_of(path)
    if not (path.endswith(_CODE_ENDINGS) or source.startswith("#!")):
        return False
    text = re.sub(_COMMENT_LINE, "", source)
    steps_up = len(re.findall(_STEP_UP, text))
    climbs = re.search(_CLIMBS, text) or steps_up > 1
    names_folder = re.search(rf"(?<![\w-]){re.escape(os.path.basename(folder))}/", text)
    return bool(names_folder or (climbs and re.search(_OWN_PLACE, text)))


def pinned_with(start: str, folder: str) -> list[str]:
    """This file or folder's files, their helpers, and the absent files that would shadow one."""
    files = _files_in(start) if os.path.isdir(start) else [start]
    seen = set(files)
    shadows: set[str] = set()
    for file in files:  # It grows.
        program = _Program(file, folder)
        places = _folders_above(file, folder)
        named: set[str] = set()
        for place in places:
            named.update(program.named_in(place))
        files += sorted(named - seen)
        seen |= named
        shadows.update(program.shadows(places))
    return files + sorted(shadows - seen)


class _Program:
    def __init__(self, path: str, folder: str) -> None:
        source = _text_of(path)
        is_python = path.endswith(".py") or bool(re.match(_PYTHON_SHEBANG, source))
        is_node = path.endswith(_NODE_ENDINGS) or bool(re.match(_NODE_SHEBANG, source))
        self._text = re.sub(_COMMENT_LINE, "", source)
        self._imports = _imports(source, os.path.basename(folder)) if is_python else set()
        self._modules = self._imports | _loaded(self._text, quotes_names=is_python or is_node)
        self._required = set(re.findall(_RELATIVE_MODULE, self._text))

    def named_in(self, place: str) -> Iterator[str]:
        for name in _names_in(place):
            path = f"{place}/{name}"
            if not os.path.isdir(path):
                if self._names_file(name):
                    yield path
            elif name in self._modules or self._ends_a_path(name):
                yield from _files_in(path)
            elif f"{name}/" in self._text:
                yield from self.named_in(path)

    def shadows(self, places: list[str]) -> Iterator[str]:
        """Python looks beside the script first, and there a package comes before a module."""
        for place in places:
            is_inner_package = place != places[-1] and os.path.exists(f"{place}/__init__.py")
            if is_inner_package:
                continue
            for name in self._imports:
                yield f"{place}/{name}.py"
                yield f"{place}/{name}/__init__.py"

    def _names_file(self, name: str) -> bool:
        stem, ending = os.path.splitext(name)
        if stem in self._modules and ending in _CODE_ENDINGS:
            return True
        if stem in self._required and ending in (*_CODE_ENDINGS, ".json"):
            return True
        if "." not in name:  # On its own it may be any word.
            return name in self._modules or self._ends_a_path(name)
        return self._has(name, before=r"(?<![\w.-])", after=r"(?![\w-]|\.\w)")

    def _ends_a_path(self, name: str) -> bool:
        """As in `"rules"`, `$here/rules/*.txt` and `cd rules`, but not `rules/one.txt`."""
        fixed_file = r"/[\w./-]*\w(?![\w./-]*[$*?{%\[])(?![\w./-]*/)"
        after = rf"(?![\w.-]|{fixed_file})"
        in_path = self._has(name, before=r"""(?:["'`/=]|\bcd )""", after=after)
        return in_path or self._has(name, before=r"\s", after=rf"(?=/){after}")

    def _has(self, name: str, before: str, after: str) -> bool:
        if name not in self._text:  # Most names are spared compiling a pattern.
            return False
        pattern = before + re.escape(name) + after
        return bool(re.search(pattern, self._text))


def _folders_above(file: str, top: str) -> list[str]:
    """From the file's own folder up to `top`."""
    above = project.upwards(os.path.dirname(file))
    return [folder for folder in above if project.inside(folder, top)]


def _imports(source: str, package: str) -> set[str]:
    """The names that Python would look for among the validators, which `package` holds."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # It may be for a newer Python.
        lines = re.findall(_IMPORT_LINE, source)
        return set(re.findall(r"\w+", " ".join(lines))) - {"import", "as"}
    dotted = []
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            dotted += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            dotted += [f"{node.module or package}.{alias.name}" for alias in node.names]
    names = {name.removeprefix(f"{package}.").partition(".")[0] for name in dotted}
    return names - {"*"}


def _loaded(text: str, quotes_names: bool) -> set[str]:
    """The modules that a program may load with no import statement of its own."""
    passages = _passages_naming_modules(text, quotes_names)
    return set(re.findall(r"[\w-]+", " ".join(passages)))


def _passages_naming_modules(text: str, quotes_names: bool) -> list[str]:
    """Python and Node put a name in quotes. In a shell script any word may be one."""
    loads_by_name = re.search(_LOADS_BY_NAME, text)
    if quotes_names:
        return re.findall(_QUOTED_NAME, text) if loads_by_name else []
    if loads_by_name:
        return [text]
    return [found["modules"] or found["package"] for found in re.finditer(_PYTHON_IN_SHELL, text)]


def _text_of(path: str) -> str:
    try:
        with digests.open_regular(path) as stream:
            data = stream.read(_READ_BYTES)
    except OSError:
        return ""
    is_binary = b"\0" in data
    return "" if is_binary else data.decode("utf-8-sig", "replace")


def _names_in(place: str) -> list[str]:
    try:
        return [name for name in os.listdir(place) if not tree.is_by_product(name)]
    except OSError:
        return []


def _files_in(place: str) -> list[str]:
    """Editors and Finder write hidden files by themselves."""
    return sorted(f"{place}/{path}" for path in tree.walk(place) if "/." not in f"/{path}")
