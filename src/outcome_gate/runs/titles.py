"""A piece of work's title: the first line of someone's text, with no secret in it."""

from __future__ import annotations

import os
import re

from outcome_gate.rules import limits

_LONG_WORD = 12
_SECRET_WORDS = ("pass", "pwd", "secret", "token", "key", "bearer", "basic", " -u", " -p")
_SHORTEST_SECRET = 3
_PIECE = 8
# People paste secrets that no variable holds. The first sort follows a label, which is kept.
_NAME = r"(?:pass(?!es\b)|pwd|secret|token|key)\w*"
_HAS_DIGIT = r"(?=\S*\d)"
_LABEL = (
    rf"{_NAME}[\"']?\s*=\s*|{_NAME}[\"']?:(?!:)\s*|(?:password|secret|token|key)\s+(?:is\s+)?{_HAS_DIGIT}"
    rf"|bearer\s+|basic\s+{_HAS_DIGIT}|--[\w-]*{_NAME}\s+|\s-u\s*[^\s:]+:|\s-p(?=[a-z]*\d)"
)
_PASTED = (
    rf"(?i)(?P<label>{_LABEL})(?:\"[^\"]*\"|'[^']*'|[^\s\]]+)"
    r"|\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm|pypi)[-_](?=[\w-]*\d)[\w-]{12,}"
    r"|(?-i:\b(?:AKIA|ASIA|AIza|eyJ)[\w.-]{12,})|\b(?=[a-z]*\d)[a-z\d]{24,}\b"
)


def of(text: str) -> str:
    first_line, _, _ = text.lstrip().partition("\n")
    # A longer piece is masked, so that the cut cannot leave the start of a secret.
    line = first_line[: 4 * limits.TITLE_CHARACTERS].strip()
    if _may_hold_secret(line):
        from outcome_gate.evidence.masking import masked  # Most prompts are spared it.

        line = masked(re.sub(_PASTED, lambda found: f"{found['label'] or ''}***", line), set())
    return line[: limits.TITLE_CHARACTERS]


def _may_hold_secret(line: str) -> bool:
    """A quick test, which errs towards yes."""
    is_plain = line.isprintable() and not any(word in line.lower() for word in _SECRET_WORDS)
    if not is_plain or "@" in line or any(len(word) >= _LONG_WORD for word in line.split()):
        return True
    values = os.environ.values()
    every_value = "\0".join(values)
    pieces = (line[at : at + _PIECE] for at in range(len(line) - _PIECE + 1))
    has_whole = any(len(value) >= _SHORTEST_SECRET and value in line for value in values)
    return has_whole or any(piece in every_value for piece in pieces)
