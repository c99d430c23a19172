"""A host's conversation: its turns, its tasks, and the runs that they bind."""

from __future__ import annotations

import os

from outcome_gate.rules.errors import StateLost
from outcome_gate.system import disk, store
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Event, Reply


def folder_of(event: Event) -> str:
    return store.path("sessions", store.name_for(f"{event['host']}-{event['session']}"))


def handle(event: Event) -> Reply:
    folder = folder_of(event)
    judging = os.environ.get("OUTCOME_GATE_JUDGING")
    if event["moment"] is None or (judging and os.path.isfile(f"{judging}/question")):
        return {}  # A judge's own hooks must not re-enter the gate. The file exists only while it is asked.
    if event["moment"] == "tool" and (not os.path.isdir(folder) or note_writing(folder, event)):
        return {}
    place = project.find(event["cwd"])
    if not place and not os.path.exists(folder) and not os.environ.get("OUTCOME_GATE_RUN"):
        return {"note": f"outcome-gate: no {project.CONFIG} here or above, so nothing is gated."}
    from outcome_gate.hook.stop import answer

    try:
        return answer(event, place, folder)
    except StateLost as error:
        import shutil

        shutil.rmtree(
            folder, ignore_errors=True
        )  # The next event rebuilds what it can from the log.
        if event["moment"] != "prompt":
            raise
        reply = answer(event, place, folder)
        return {
            **reply,
            "notice": f"outcome-gate: {error}, so earlier runs are forgotten. {reply.get('notice', '')}",
        }
    finally:
        if event["moment"] in ("tool", "notice") and os.path.isdir(
            folder
        ):  # Background work may have written.
            note_writing(folder, event)


def note_writing(folder: str, event: Event) -> bool:
    """Note that the agent may have written, and say whether that was known for this prompt already."""
    if known := disk.first_line(f"{folder}/wrote") == f"for {event['prompt_id']}".strip():
        return known
    store.write_bytes(f"{folder}/wrote", f"for {event['prompt_id']}".encode(errors="replace"))
    return False
