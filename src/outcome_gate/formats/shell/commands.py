"""What the scanner knows of the commands that it is in the middle of."""

import re

from outcome_gate.formats.shell.calls import ShellCall, shell_call
from outcome_gate.formats.shell.words import Word

_SHELL_VARIABLE = r'"?\$\{?(?:SHELL|BASH)\}?"?'
_CLOSER_OF = {"(": ")", "case": "esac"}


class HereDocument:
    def __init__(self, delimiter: Word, strips_tabs: bool) -> None:
        self.delimiter = delimiter.script
        self.is_quoted = delimiter.text != delimiter.script
        self.strips_tabs = strips_tabs
        self.reader: ShellCall | None = None  # The shell that runs it, if one does.


class Command:
    """One simple command, as far as it has been read."""

    def __init__(self) -> None:
        self.words: list[Word] = []
        self.here_strings: list[Word] = []
        self.documents: list[HereDocument] = []

    @property
    def name(self) -> str:
        return self.words[0].script if self.words else ""

    def shell_call(self) -> ShellCall | None:
        names = []
        for word in self.words:
            is_shell_variable = re.fullmatch(_SHELL_VARIABLE, word.text)
            names.append("sh" if is_shell_variable else word.script)
        return shell_call(names)


class Nesting:
    """Each open `(` and `case`. The `)` after a pattern of a `case` closes neither."""

    def __init__(self) -> None:
        self._openers: list[str] = []

    @property
    def is_empty(self) -> bool:
        return not self._openers

    def follow(self, token: str) -> None:
        """Take note of an operator, or of a command's first word."""
        if token in _CLOSER_OF:
            self._openers.append(token)
        elif self._openers and token == _CLOSER_OF[self._openers[-1]]:
            self._openers.pop()
