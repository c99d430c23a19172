"""Sends an event to the one function for its moment."""

from __future__ import annotations

import os

from outcome_gate.hook import parentage, writing
from outcome_gate.rules import variables
from outcome_gate.rules.errors import StateLost
from outcome_gate.rules.events import Event, Moment, Reply, ToolUse
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from outcome_gate.rules.turn import Place

    Handler = Callable[[Event, Place | None], Reply]

# By name, so that an event imports only its own module.
_HANDLERS = {
    Moment.PROMPT: "prompt.on_prompt",
    Moment.TOOL: "mid_turn.on_tool",
    Moment.NOTICE: "mid_turn.on_notice",
    Moment.RESUME: "mid_turn.on_resume",
    Moment.SETTINGS: "settings.on_settings",
    Moment.TASK_NEW: "task.on_task_worded",
    Moment.TASK_SEEN: "task.on_task_worded",
    Moment.TASK_DONE: "task.on_task_done",
    Moment.STOP: "stop.on_stop",
    Moment.SUBAGENT_STOP: "worktrees.on_subagent_stop",
}


def handle(event: Event) -> Reply:
    if event.moment is None or _is_judges_own_event():
        return Reply()
    # This comes first, so that a failure to log the tool cannot make the turn look read-only.
    is_later_tool = event.moment is Moment.TOOL and not writing.note_first_tool(event)
    if event.tool:
        _log_tool(event, event.tool)
    has_nothing_to_bind = is_later_tool and not event.skill and not parentage.is_due(event)
    if has_nothing_to_bind or event.moment is Moment.TOOL_DONE:
        return Reply()  # The commonest events end here, before the slower imports.
    from outcome_gate.workspace import project

    event.places = tuple(project.find_all(event.cwd))
    place = next(iter(event.places), None)
    folder = store.conversation_folder(event.host, event.session)
    is_gated = place or os.path.exists(folder) or os.environ.get(variables.RUN)
    if not is_gated:
        return Reply(note=f"outcome-gate: no {project.CONFIG} here or above, so nothing is gated.")
    try:
        return parentage.before(_handler_for(event.moment), event, place)
    except StateLost:
        store.remove_folder(folder)  # The next event rebuilds what it can from the log.
        raise


def _log_tool(event: Event, tool: ToolUse) -> None:
    from outcome_gate.hook import tools  # Other events are spared it.

    if event.moment is Moment.TOOL:
        tools.note_begin(event, tool)
    elif event.moment is Moment.TOOL_DONE:
        tools.note_end(event, tool)
    else:
        tools.note_end_in_background(event, tool)


def _handler_for(moment: Moment) -> Handler:
    module, _, function = _HANDLERS[moment].partition(".")
    handler: Handler = getattr(__import__(f"{__package__}.{module}", fromlist=[function]), function)
    return handler


def _is_judges_own_event() -> bool:
    """A judge's hooks must not re-enter the gate. The file exists only while it is asked."""
    folder = os.environ.get(variables.JUDGING)
    return bool(folder) and os.path.isfile(f"{folder}/question")
