"""When Claude Code recorded the results of tool calls, by its transcript."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from outcome_gate.rules import limits
from outcome_gate.system import digests, disk

_SECONDS_TO_DIE = 1  # An interrupted command may outlast its result by a moment.


def times(transcript: str, calls: list[str]) -> dict[str, float]:
    """The format is not published, so a call that cannot be found is left out."""
    found: dict[str, float] = {}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        for line in _last_lines(transcript):
            answered = [call for call in calls if f'"tool_use_id":"{call}"'.encode() in line]
            row = json.loads(line) if answered else {}
            if row.get("type") == "user":
                recorded = datetime.fromisoformat(row["timestamp"]).timestamp()
                found |= dict.fromkeys(answered, recorded + _SECONDS_TO_DIE)
    return found


def _last_lines(transcript: str) -> Iterator[bytes]:
    with digests.open_regular(transcript) as stream:
        size = os.fstat(stream.fileno()).st_size
        yield from disk.backwards(stream.fileno(), size, max(0, size - limits.RECOVERY_BYTES))
