"""Some hosts send a block back as the next prompt. This tells that from what a person typed."""

from __future__ import annotations

import time

from outcome_gate.hook import serve as hook
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Session

_FILE = "block.json"  # Not in the session's file, whose lock or content may be the very fault.


def expect(folder: str, block: str) -> None:
    text = block.encode(errors="replace").decode().strip()
    store.write(f"{folder}/{_FILE}", {"text": text, "sent": time.time()})


def without_block(prompt: str, folder: str, session: Session) -> str | None:
    """The rest of a prompt that brings back this turn's last block, or None. Each serves once."""
    last = store.recall(f"{folder}/{_FILE}")
    store.remove(f"{folder}/{_FILE}")
    since = max(session["started"] or 0, session["ended"] or 0)
    if last and last["sent"] >= since and last["text"] in prompt:
        return prompt.replace(last["text"], "", 1).strip()
    # The registered command answers for a gate that died, which left no record.
    stand_ins = [hook.could_not_start(cause) for cause in (hook.BROKEN, hook.ABSENT)]
    return "" if prompt.strip() in stand_ins and not session["ended"] else None
