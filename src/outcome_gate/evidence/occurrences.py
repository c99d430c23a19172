"""How often texts occur in a file."""

from __future__ import annotations

import os

from outcome_gate.evidence import content
from outcome_gate.rules import classify, limits
from outcome_gate.system import digests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.turn import Counts


def in_file(file: str, needles: list[str]) -> Counts:
    _, ending = os.path.splitext(file)
    with digests.open_regular(file) as stream:
        size = os.fstat(stream.fileno()).st_size
        text = content.as_text(stream.read(min(size, limits.PARSED_BYTES)), ending)
    return {needle: text.count(classify.plain(needle)) for needle in needles}
