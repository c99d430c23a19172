"""Whether a text occurs whole, and not as a piece of a longer word, number or version."""

from __future__ import annotations

import re

_FIRST_CJK = "\u2e80"  # From here on, scripts put no space between words.
_REACH = 80  # The characters on each side of an occurrence that can matter.
_FULL_HASH_LENGTHS = (40, 64)

_GOES_ON = r"(?a)-?\w|\.\d"
_PRE_RELEASE = r"(?ai)\.(?:(?:dev|post|rc|pre|preview|alpha|beta|snapshot)(?![a-z])|[abc]\d)"
_LEADS_IN = r"(?a)(?:\w-?|\d\.)\Z"
# These end in a letter or digit, but stand for a space, a bracket or a colour.
_ESCAPE = r"(?:\\[nrtf]|\\u00[0-3][0-9a-fA-F]|%20|\x1b\[[0-9;]*m)\Z"
_NAME_AND_HYPHEN = r"(?a)[A-Za-z]\w*-\Z"
_VERSION_OR_HASH = r"(?a)v?\d|[0-9a-f]{7,}\b"
_ENDS_IN_DATE = r"(?a)\d{4}-?\d\d-?\d\d\Z"
_ENDS_IN_HASH = r"(?a)\b[0-9a-f]{7,}\Z"


def occurs_whole(needle: str, text: str) -> bool:
    if not needle:
        return True
    start = text.find(needle)
    while start >= 0:
        end = start + len(needle)
        before = text[max(0, start - _REACH) : start]
        after = text[end : end + _REACH]
        if _starts_here(needle, before) and _ends_here(needle, after):
            return True
        start = text.find(needle, start + 1)
    return False


def _can_be_continued(edge: str) -> bool:
    return edge == "_" or (edge.isalnum() and edge < _FIRST_CJK)


def _starts_here(needle: str, before: str) -> bool:
    if not _can_be_continued(needle[0]):
        return True
    if needle[0].isdigit() and before.endswith(("v", "V")):
        before = before[:-1]
    if re.search(_ESCAPE, before):
        return True
    # `app-1.2.1` names the version 1.2.1, but `pre-release` is no release.
    if re.match(_VERSION_OR_HASH, needle) and re.search(_NAME_AND_HYPHEN, before):
        return True
    return not re.search(_LEADS_IN, before)


def _ends_here(needle: str, after: str) -> bool:
    if not _can_be_continued(needle[-1]):
        return True
    if _is_date_of_time(needle, after) or _starts_full_hash(needle, after):
        return True
    if needle[-1].isdigit() and re.match(_PRE_RELEASE, after):
        return False
    return not re.match(_GOES_ON, after)


def _is_date_of_time(needle: str, after: str) -> bool:
    return bool(re.match(r"T\d\d", after) and re.search(_ENDS_IN_DATE, needle))


def _starts_full_hash(needle: str, after: str) -> bool:
    short = re.search(_ENDS_IN_HASH, needle)
    rest = re.match(r"(?a)[0-9a-f]+\b(?!-\w)", after)
    if not short or not rest:
        return False
    return len(short[0]) + len(rest[0]) in _FULL_HASH_LENGTHS
