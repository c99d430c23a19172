"""Tells whether a command starts a shell, and where that shell finds its script."""

import os
import re
from typing import NamedTuple

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "ash")
_OPTIONS_WITH_VALUE = r"[-+]\w*[oO]\w*|--rcfile|--init-file"
_TAKE_TEXT = ("echo", "printf", "grep", "egrep", "rg")  # After these, `sh -c` starts no shell.


class ShellCall(NamedTuple):
    """A shell that a command starts."""

    script_at: int | None  # Which word is its script. None: it reads stdin.
    is_wrapped: bool  # A program such as `sudo` or `docker` starts it, and may drop our variables.


def shell_call(words: list[str]) -> ShellCall | None:
    if not words or words[0] in _TAKE_TEXT:
        return None
    for start, word in enumerate(words):
        if os.path.basename(word) not in _SHELLS:
            continue
        options = _options(words, start + 1)
        has_operand = options.end < len(words)
        if "c" in options.letters and has_operand:
            return ShellCall(script_at=options.end, is_wrapped=start > 0)
        if "s" in options.letters or not has_operand:
            return ShellCall(script_at=None, is_wrapped=start > 0)
    return None


class _Options(NamedTuple):
    letters: str  # Of the short options.
    end: int  # Which word is the first after them.


def _options(words: list[str], at: int) -> _Options:
    letters = ""
    while at < len(words) and words[at].startswith(("-", "+")):
        option = words[at]
        if not option.startswith("--"):
            letters += option
        at += 2 if re.fullmatch(_OPTIONS_WITH_VALUE, option) else 1
    return _Options(letters, end=at)
