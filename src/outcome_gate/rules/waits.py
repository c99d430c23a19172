"""Whether the agent's last message declares a wait, as opposed to speaking of the tag."""

from __future__ import annotations

import re

_PLACEHOLDERS = ("the reason", "reason", "...", "\u2026")
_REACH = 200  # The characters on each side of a tag that can matter.

_FENCE = r"(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)"
_IN_PARAGRAPH = r"(?:(?!\n[ \t]*\n).){0,2000}?"
# Read from left to right, quoted text swallows the tags in it, and a tag the quotes in its reason.
_TAG_OR_QUOTED = "(?ims)" + "|".join(
    [
        rf"^[ \t]*+(?:[-*+] |\d+\. )?{_FENCE}.*?(?:^[ \t]*+(?P=fence)|\Z)",
        r"^[ \t]*+>[^\n]*",
        rf"(?<!`)(?P<ticks>`++){_IN_PARAGRAPH}(?<!`)(?P=ticks)(?!`)",
        rf'(?<!\w)"{_IN_PARAGRAPH}"',
        rf"\u201c{_IN_PARAGRAPH}\u201d",
        r"(?P<tag>\[waiting(?::(?P<reason>[^\[\]]*+(?:\[[^\[\]]*+\][^\[\]]*+)*+))?\])",
    ]
)
_EMPHASIS = "*_ \t\r"
_STOPS = ".!?\u3002\uff01\uff1f"
_LIST_MARK = r"[-+]?|\d+[.)]"


def is_declared(message: str) -> bool:
    for found in re.finditer(_TAG_OR_QUOTED, message):
        if not found["tag"] or _is_placeholder(found["reason"] or ""):
            continue
        before = message[max(0, found.start() - _REACH) : found.start()].rpartition("\n")[2]
        after = message[found.end() : found.end() + _REACH].partition("\n")[0]
        if _is_statement(before.strip(_EMPHASIS), after.strip(_EMPHASIS)):
            return True
    return False


def _is_placeholder(reason: str) -> bool:
    return reason.strip(" <>").lower() in _PLACEHOLDERS


def _is_statement(before: str, after: str) -> bool:
    """`before` and `after` are the rest of the tag's line."""
    if not after:
        return True
    starts_line = bool(re.fullmatch(_LIST_MARK, before))
    following = after.lstrip(_STOPS + _EMPHASIS)
    if not following:  # A full stop makes the tag a part of the sentence that it is in.
        return starts_line or before[-1] in _STOPS
    has_stop = after[0] in _STOPS
    starts_sentence = following[0].isalpha() and not following[0].islower()
    return starts_line and (has_stop or starts_sentence)
