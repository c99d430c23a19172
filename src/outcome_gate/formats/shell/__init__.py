"""Rewrites a command so that each param and secret in it is one word of data. Pure.

A value never becomes shell text. It travels in a variable, and the scanner quotes each reference
as its place requires. Text that the scanner does not understand is copied, for the shell to judge.
"""

from collections.abc import Callable

from outcome_gate.formats.shell.calls import shell_call
from outcome_gate.formats.shell.scanner import Scanner, Values
from outcome_gate.formats.shell.words import export

__all__ = ["Values", "rewrite"]


def rewrite(words: list[str], values: Values, fill: Callable[[str], str]) -> list[str]:
    """The argv, with the script rewritten if it starts a shell. `fill` serves the other words."""
    call = shell_call(words)
    argv = []
    for index, word in enumerate(words):
        if call and index == call.script_at:
            argv.append(_rewrite_script(word, values, call.is_wrapped))
        else:
            argv.append(fill(word))
    return argv


def _rewrite_script(source: str, values: Values, is_wrapped: bool) -> str:
    scanner = Scanner(source, values)
    script = scanner.commands()
    if not is_wrapped:
        return script
    exports = [export(name, value) for name, value in scanner.used.items()]
    return "".join(exports) + script
