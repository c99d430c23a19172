"""Tells whether a tool's options ask less than they did, on a command line or in a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

Options = list[tuple[str, str]]  # Names and values. A list has one entry for each item.

_FLOOR = r"fail-under|^min-(?!version)|threshold|^(lines|branches|functions|statements)$"
_CEILING = r"^max-(?!fail|workers|concurrency)|line-(length|width)|print-width"
_EXCUSES = (
    r"(^|-)(ignores?|excludes?|omit|deselect|disable|skips?|allow|suppress|norecursedirs)(-|$)"
    r"|^(exit-zero|pass-with-no-tests|if-present|no-(cov|strict|warn|check|verify|error)(-.*)?"
    r"|k|m|wno-.*|collect-only|dry-run|help|version|test-name-pattern)$"
)
_CHOOSES = r"^(select|include|files|only)$"  # Once given, it takes the place of a default.
_DEMANDS = (
    r"(^|-)(select|enable|strict|disallow|warn|check|deny)(-|$)|^no-(implicit|unused|unchecked)"
    r"|^(include|files|testpaths|extends|source|cov|branch|hooks|envlist|commands)$"
    r"|^w(error|all|extra)$"
)
_LEVELS = {"off": 0, "allow": 0, "none": 0, "warn": 1, "warning": 1, "basic": 1, "standard": 2}
_LEVELS |= {"error": 3, "deny": 3, "forbid": 3, "strict": 3}
_NO = ("false", "no", "0", "")
_TAKES_VALUE = (
    rf"{_FLOOR}|{_CEILING}|(^|-)(ignore|exclude|select|deselect|omit|disable|enable|skip)$"
    r"|-(code|pattern|glob|ignores)$|^(k|m|rule|config|severity|deny|allow|include)$"
)
_SHORT_NAMES = {"-A": "allow", "-D": "deny"}


def name_of(written: str) -> str:
    """One spelling for `failUnder`, `fail_under` and `--fail-under`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", "-", written).strip("-").lower()


def of_words(words: Sequence[str]) -> tuple[Options, list[str]]:
    """The options of a command line, and its other words."""
    options: Options = []
    operands = []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        if not word.startswith("-"):
            operands.append(word)
            continue
        written, has_value, value = word.partition("=")
        name = _SHORT_NAMES.get(written, name_of(written))
        if not has_value:
            value = rest.pop(0) if rest and re.search(_TAKES_VALUE, name) else "true"
        options += [(name, item) for item in value.split(",")]
    return options, operands


def loosened(then: Options, now: Options) -> Iterator[str]:
    for name in dict.fromkeys(name for name, _ in [*then, *now]):
        old = [value for other, value in then if other == name]
        new = [value for other, value in now if other == name]
        if sorted(old) != sorted(new):
            yield from _loosened(name, old, new)


def _loosened(name: str, old: list[str], new: list[str]) -> Iterator[str]:
    gained = list(Counter(new) - Counter(old))
    change = f"`{name}` went from {', '.join(old) or 'unset'} to {', '.join(new) or 'unset'}"
    if _LEVELS.keys() >= {*old, *new}:
        if _is_lower(old, new):
            yield change
    elif re.search(_FLOOR, name) or re.search(_CEILING, name):
        if _is_laxer(name, _numbers(old), _numbers(new)):
            yield change
    elif re.search(_EXCUSES, name) and not name.startswith("warn-"):
        yield from (_gain(name, value) for value in gained if value not in _NO)
    elif re.search(_DEMANDS, name) or re.search(_CHOOSES, name):
        yield from _demands_dropped(name, old, new, change)


def _demands_dropped(name: str, old: list[str], new: list[str], change: str) -> Iterator[str]:
    is_switched_off = new.count("false") > old.count("false")
    replaces_default = not old and re.search(_CHOOSES, name) and "ALL" not in new
    if is_switched_off or replaces_default:
        yield change
        return
    for value in dict.fromkeys(old):
        is_covered = any(value.startswith(other) or other in ("ALL", ".") for other in new if other)
        if value not in _NO and not is_covered:
            yield f"`{name}` is no longer set" if value == "true" else f"`{name}` lost `{value}`"


def _gain(name: str, value: str) -> str:
    return f"`{name}` is now set" if value == "true" else f"`{name}` gained `{value}`"


def _is_lower(old: list[str], new: list[str]) -> bool:
    """A rule that is not named may be an error by default."""
    if not new:
        return any(_LEVELS[level] > _LEVELS["warn"] for level in old)
    lowest_before = min((_LEVELS[level] for level in old), default=_LEVELS["standard"])
    return min(_LEVELS[level] for level in new) < lowest_before


def _is_laxer(name: str, old: list[float], new: list[float]) -> bool:
    if re.search(_FLOOR, name):
        return bool(old) and (not new or min(new) < min(old) or sum(new) < sum(old))
    if name == "max-warnings":  # Any number of them pass by default, and with -1.
        return bool(old) and (not new or min(new) < 0 or max(new) > max(old))
    return bool(new) and (not old or max(new) > max(old))


def _numbers(values: list[str]) -> list[float]:
    return [float(value) for value in values if re.fullmatch(r"-?\d+(\.\d+)?", value)]
