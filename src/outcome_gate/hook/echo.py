"""Some hosts send a block back as the next prompt. This tells that from what a person typed."""

from __future__ import annotations

import time

from outcome_gate.hook import faults
from outcome_gate.rules.conversation import ConversationState
from outcome_gate.rules.events import Event
from outcome_gate.system import store


def expect(event: Event, block: str) -> None:
    text = block.encode(errors="replace").decode().strip()
    store.write(_file(event), {"text": text, "sent": time.time()})


def without_block(event: Event, state: ConversationState) -> str | None:
    """The rest of a prompt that brings back this turn's last block, or None. Each serves once."""
    last = store.recall(_file(event))
    store.remove(_file(event))
    since = max(state.started or 0, state.ended or 0)
    if last and last["sent"] >= since and last["text"] in event.text:
        return event.text.replace(last["text"], "", 1).strip()
    # The registered command answers for a gate that died, which left no record.
    stand_ins = map(faults.could_not_start, (faults.BROKEN, faults.ABSENT))
    if not state.ended and event.text.strip() in stand_ins:
        return ""
    return None


def _file(event: Event) -> str:
    """Not the conversation's own file, whose lock or content may be the very fault."""
    return f"{store.conversation_folder(event.host, event.session)}/block.json"
