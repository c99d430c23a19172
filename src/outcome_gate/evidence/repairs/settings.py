"""Finds what was loosened in the settings of the tools that a command runs."""

from __future__ import annotations

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator

from outcome_gate.evidence.repairs import options
from outcome_gate.evidence.repairs.options import Options
from outcome_gate.evidence.repairs.reach import Files
from outcome_gate.evidence.repairs.scripts import Step
from outcome_gate.formats import patterns, yamltext
from outcome_gate.rules.errors import BadInput

# Each tool as its settings are named, with the other programs that read them.
_READERS = {
    "coverage": "pytest",
    "tsconfig": "tsc|vue-tsc",
    "lints": "cargo",
    "clippy": "cargo",
    "vite": "vitest",
    "nyc": "c8",
}
_TOOLS = (
    r"ruff|mypy|pyright|flake8|pylint|pycodestyle|pydocstyle|black|isort|bandit|codespell|pytest"
    r"|coverage|tsconfig|eslint|stylelint|markdownlint|yamllint|prettier|biome|jest|vitest|vite"
    r"|mocha|nyc|c8|golangci|clippy|lints|shellcheck|rubocop|phpstan|pre-commit|tox"
)
_OWN_FILE = rf"\.?({_TOOLS})(rc|ignore|config|-config)?(\.[\w.-]+)?"
_SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json", "Cargo.toml")
_RUNS_ANY_TOOL = r"\b(tox|nox|pre-commit|hatch|poe|pdm|invoke|task|turbo|nx|lerna|next|pnpm -r)\b"
_CONFIG_OPTION = r" (?:--config(?:-file)?|--rcfile|--project|-c|-p)[ =](?:\./)?(\S+)"
_GROUPS = r"per-file-ignores$"  # Its keys are patterns.
_PAIR = r"""([\w@/.-]+)["']?\s*:\s*(\[[^\[\]{}]*\]?|"[^"]*"|'[^']*'|[\w.-]+)"""
_ESLINT_LEVELS = {"0": "off", "1": "warn", "2": "error"}

_Entry = tuple[tuple[str, ...], str]  # The keys that lead to a value, and the value.


def loosened_in(changed: list[str], steps: list[Step], then: Files, now: Files) -> Iterator[str]:
    """A tool's files are taken together, so that its settings may move from one to another."""
    commands = "\n".join(step.text for step in steps)
    owners = {path: _owner(path, steps) for path in changed}
    before = {path: _by_tool(path, owner, then) for path, owner in owners.items() if owner}
    after = {path: _by_tool(path, owner, now) for path, owner in owners.items() if owner}
    for tool in sorted({tool for found in [*before.values(), *after.values()] for tool in found}):
        readers = rf"\b({tool}|{_READERS.get(tool, tool)})\b|{_RUNS_ANY_TOOL}"
        if not re.search(readers, commands):
            continue
        old = [option for found in before.values() for option in found.get(tool, [])]
        new = [option for found in after.values() for option in found.get(tool, [])]
        edited = [path for path in before if before[path].get(tool) != after[path].get(tool)]
        yield from (f"{', '.join(edited)}: {tool}: {fault}" for fault in options.loosened(old, new))


def hidden_from_tools(
    changed: list[str], complained_of: set[str], then: Files, now: Files
) -> Iterator[str]:
    """Many tools pass over what git ignores."""
    for path in changed:
        folder, name = posixpath.split(path)
        if name not in (".gitignore", ".ignore"):
            continue
        inside = [posixpath.relpath(file, folder or ".") for file in complained_of if now.has(file)]
        for line in sorted(set(_lines(now.text(path))) - set(_lines(then.text(path)))):
            if _matches_any(line, inside):
                yield f"{path}: `{line}` hides a file that the check complained of"


def _matches_any(line: str, paths: list[str]) -> bool:
    try:
        selecting = [pattern for pattern, selects in patterns.patterns(line) if selects]
    except BadInput:  # git passes over a line that it cannot read.
        return False
    return any(re.search(pattern, path) for pattern in selecting for path in paths)


def _owner(path: str, steps: list[Step]) -> str | None:
    """The tool whose settings this file holds, or the file's own name if it serves several."""
    name = posixpath.basename(path)
    if name in _SHARED_FILES:
        return name
    own = re.fullmatch(_OWN_FILE, name)
    if own and not name.endswith((".py", ".md", ".sh", ".txt", ".log", ".xml", "coverage.json")):
        return own[1]
    for step in steps:
        tool = re.match(rf"({_TOOLS}|tsc)\b", step.text)
        if tool and path in re.findall(_CONFIG_OPTION, step.text):
            return tool[1]
    return None


def _by_tool(path: str, owner: str, files: Files) -> dict[str, Options]:
    found: dict[str, Options] = {}
    for keys, value in _entries(path, files.text(path)):
        tool = _tool_at(keys) if owner in _SHARED_FILES else owner
        if tool and keys:
            found.setdefault(tool, []).extend(_as_options(tool, keys, value))
    return found


def _tool_at(keys: tuple[str, ...]) -> str | None:
    section = ".".join(keys[:-1]).replace("testenv", "tox")
    named = re.match(rf"(?:tool[.:]|workspace\.)?({_TOOLS})", section)
    return named[1] if named else None


def _as_options(tool: str, keys: tuple[str, ...], value: str) -> Options:
    names = [options.name_of(key) for key in keys]
    if names[-1] in ("addopts", "args"):
        return options.of_words(value.split())[0]
    if len(names) > 1 and re.search(_GROUPS, names[-2]):
        return [(names[-2], f"{keys[-1]}: {value}")]
    if names[-2:] == ["hooks", "id"]:
        return [("hooks", value)]
    if tool == "eslint" and not names[-1].startswith(("max", "ecma")):
        value = _ESLINT_LEVELS.get(value, value)
    return [(names[-1], value)]


def _entries(path: str, text: str) -> list[_Entry]:
    if path.endswith("ignore"):
        return [(("ignore",), line) for line in _lines(text)]
    try:
        if path.endswith(".toml"):
            return list(_flattened(tomllib.loads(text), ()))
        if path.endswith((".yaml", ".yml")):
            return list(_flattened(yamltext.documents(text.encode()), ()))
        return list(_flattened(json.loads(text), ()))
    except ValueError:
        is_like_javascript = re.search(r"\.([cm]?[jt]s|jsonc?)$", path) or text.startswith("{")
        return list(_pairs(text) if is_like_javascript else _ini(text))


def _flattened(value: object, keys: tuple[str, ...]) -> Iterator[_Entry]:
    if isinstance(value, dict):
        modules = value.get("module")  # One override of mypy's counts for each that it names.
        for _ in modules if isinstance(modules, list) else [modules]:
            for key, item in value.items():
                yield from _flattened(item, (*keys, str(key)))
    elif isinstance(value, list):
        for item in value:
            yield from _flattened(item, keys)
    else:
        yield keys, _spelt(str(value))


def _pairs(text: str) -> Iterator[_Entry]:
    code = re.sub(r"(?ms)(^|\s)(//[^\n]*|/\*.*?\*/)", "", text)
    for key, value in re.findall(_PAIR, code.replace("globalIgnores(", "ignores:")):
        for item in re.findall(r"""[^\s\[\],"']+""", value):
            yield (key,), _spelt(item)


def _ini(text: str) -> Iterator[_Entry]:
    section = key = ""
    for line in text.splitlines():
        value = re.sub(r"(^|\s)[#;].*", "", line).strip()
        if re.fullmatch(r"\[.*\]", value):
            section = value.strip("[]")
            continue
        if not line[:1].isspace() and (pair := re.match(r"([\w.-]+) *[=:] *(.*)", value)):
            key, value = pair.groups()
        for item in filter(None, map(str.strip, value.split(","))):
            yield (section, key), _spelt(item)


def _spelt(value: str) -> str:
    return value.lower() if value.lower() in ("true", "false") else value


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip() and line[0] not in "#!"]
