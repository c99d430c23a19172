"""Reads from Claude Code's transcript which conversation this one goes on from.

No payload says so. The client writes the transcript with a delay, and a fork that a command line
started has none yet at its first prompt.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress

from outcome_gate.rules.record import Json, Record

_LINK_KEYS = (b'"requestSessionId"', b'"forkedFrom"', b'"planContent"', b'"isCompactSummary"')
_ANSWER = b'"role":"assistant"'
_TRANSCRIPT_NAME = r"full transcript at: .*?/([^/\s]+)\.jsonl"


class Link(Record):
    parent: str  # Its session id.
    is_fork: bool  # The parent may go on too. After an accepted plan it is over.
    time: float  # What the parent began later is no part of this conversation.


def links(transcript: str, session: str) -> list[Link] | None:
    """To its forebears, the nearest first. None: the transcript does not tell yet."""
    if not os.path.isfile(transcript):
        return None
    found: list[Link] = []
    has_answer = False
    with suppress(OSError), open(transcript, "rb") as stream:
        for line in stream:
            has_answer = has_answer or _ANSWER in line
            if any(key in line for key in _LINK_KEYS):
                found += _links_in(line)
    found.sort(key=lambda link: link.time)
    nearest: dict[str, Link] = {}
    for link in reversed(found):
        if link.parent != session:
            nearest.setdefault(link.parent, link)
    return list(nearest.values()) if nearest or has_answer else None


def _links_in(line: bytes) -> list[Link]:
    """Only a row's own keys count, and nothing that a message merely quotes."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        row = json.loads(line)
        parents = [row.get("requestSessionId"), row.get("forkedFrom", {}).get("sessionId")]
        forks = [Link(parent=str(one), is_fork=True, time=_time(row)) for one in parents if one]
        return [*_named_in_text(row), *forks]
    return []


def _named_in_text(row: Json) -> list[Link]:
    """After a plan or a summary, the client's own words name the transcript that it comes from."""
    import re  # Few conversations have a link.

    is_plan = "planContent" in row
    if not is_plan and not row.get("isCompactSummary"):
        return []
    named = re.findall(_TRANSCRIPT_NAME, str(row["message"]["content"]))
    return [Link(parent=parent, is_fork=not is_plan, time=_time(row)) for parent in named[-1:]]


def _time(row: Json) -> float:
    from datetime import datetime  # Few conversations have a link.

    return datetime.fromisoformat(row["timestamp"]).timestamp()
