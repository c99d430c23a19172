"""Reads in a failure's text what a program looked for and did not find."""

from __future__ import annotations

import re

_SEARCHED_CHARACTERS = 200_000
_LINE_CHARACTERS = 2000
_ABSENCE = (
    r"(?i)no such|enoent|not ?found|cannot|can't|could ?n[o']t|unable to|failed to (open|load|read)"
    r"|exist|is_?file|missing|required|no module|keyerror|not (set|defined)|unset|unbound"
    r"|undefined|\bnone\b|must be set"
)
_WARNING = r"(?i)^\W*(\w*warn(ing)?|info|debug|note)\b"
_QUOTED = r"""(["'`\u2018])(?P<text>[^"'`\u2019]+)["'`\u2019]"""
_BARE_PATH = r"[\w@~+-]*[./][\w@~+./-]*\w"
_FROM_IMPORT = r"cannot import name '(?P<name>\w+)' from '(?P<package>[\w.]+)'"
_MODULE = r"No module named '(?P<module>[\w.]+)'"
_DEFINITION = r"(?m)^\s*(?:export\s+)?([A-Z][A-Z0-9_]{2,})\s*="


def complaints(text: str) -> list[str]:
    """The lines that say that something is not there."""
    lines = text[-_SEARCHED_CHARACTERS:].splitlines()
    # pytest also prints the source around a failure, and marks what went wrong with E.
    marked = [line for line in lines if line.startswith("E  ")]
    return [
        line[:_LINE_CHARACTERS]
        for line in marked or lines
        if re.search(_ABSENCE, line) and not re.search(_WARNING, line)
    ]


def paths_in(complaint: str) -> set[str]:
    """A plain word counts only in quotes: `build failed` names no folder."""
    paths = {quoted["text"] for quoted in re.finditer(_QUOTED, complaint)}
    paths.update(re.findall(_BARE_PATH, complaint))
    modules = re.findall(_MODULE, complaint)
    modules += [".".join(names[::-1]) for names in re.findall(_FROM_IMPORT, complaint)]
    paths.update(module.replace(".", "/") for module in modules)
    return {path for path in paths if "\0" not in path}


def words_in(complaint: str) -> set[str]:
    return set(re.findall(r"\w+", complaint))


def variables_defined_by(env_file: str) -> set[str]:
    return set(re.findall(_DEFINITION, env_file))


def is_same_failure(first: str, again: str) -> bool:
    """Whether the second run said nothing new. Times and addresses differ anyway."""
    said_again = _steady_lines(again)
    return bool(said_again) and said_again <= _steady_lines(first)


def _steady_lines(text: str) -> set[str]:
    steady = re.sub(r"0x[0-9a-f]+|\d+", "", text[-_SEARCHED_CHARACTERS:])
    return {line.strip("= ") for line in steady.splitlines() if line.strip()}
