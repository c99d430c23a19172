"""Notes what each piece of work was, and counts a turn that changed the project with no check."""

from __future__ import annotations

import time
from contextlib import suppress

from outcome_gate.hook import changed
from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules import limits
from outcome_gate.rules.errors import GateError
from outcome_gate.rules.turn import Turn
from outcome_gate.runs import works
from outcome_gate.runs.works import Work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.run import Run


def note_claim(conversation: Conversation) -> None:
    """A task's changes are those since the task before it was called done."""
    state = conversation.state
    span = [_since(conversation), time.time()]
    state.spans = (state.spans or {}) | {conversation.work: span}
    state.has_tasks = True


def has_changed_files(conversation: Conversation) -> bool:
    """Whether the event's task has. In doubt, it has."""
    if not conversation.could_write:
        return False
    for turn in conversation.pinned_turns():
        root = _root(conversation, turn)
        paths = changed.paths_in(conversation, turn, root)
        if paths is None or _changed_within(root, paths, _since(conversation), time.time()):
            return True
    return False


def note_title(conversation: Conversation) -> None:
    turns = conversation.pinned_turns()
    if turns and (title := conversation.title):
        works.note(turns[0].place.project, Work(id=conversation.work, title=title))


def note_task(conversation: Conversation) -> None:
    """Where no contract watches the tree, the changed files wait for the end of the turn."""
    note_title(conversation)
    span = (conversation.state.spans or {}).get(conversation.work)
    for turn in conversation.pinned_turns()[:1]:
        if span and turn.baseline.snapshot:
            _note_changes(conversation, turn, {conversation.work: span})


def note_turn(conversation: Conversation, due: list[Run]) -> None:
    state = conversation.state
    turns = conversation.pinned_turns() if state.started and state.work else []
    checked = {run.project for run in due if run.is_wrapped or run.turn == state.turn}
    for turn in turns:
        is_unchecked = turn.place.project not in checked and not state.has_tasks
        if is_unchecked and not _paths(conversation, turn):
            continue
        if is_unchecked:
            _count_unchecked(conversation, turn)
        note_title(conversation)
        of_tasks = {} if turn.baseline.snapshot else state.spans or {}
        _note_changes(conversation, turn, {**of_tasks, conversation.turn_work: [0, time.time()]})


def _count_unchecked(conversation: Conversation, turn: Turn) -> None:
    # A turn that changed nothing is spared these.
    from outcome_gate.receipts import compose, log
    from outcome_gate.rules.states import Reason

    receipt = compose.unchecked(
        conversation.event, Reason.NO_CONTRACT, False, conversation.turn_work, None
    )
    with suppress(OSError, GateError):  # Nothing was claimed of it, so nothing is held for it.
        log.append(turn.place.project, receipt)


def _note_changes(conversation: Conversation, turn: Turn, spans: dict[str, list[float]]) -> None:
    from outcome_gate.workspace import git  # A turn that changed nothing is spared it.

    root = _root(conversation, turn)
    paths = _paths(conversation, turn)
    with suppress(OSError, GateError):
        position = git.position(root)
        branch = position.branch.removeprefix("refs/heads/") if position.branch else None
        for work_id, (since, until) in spans.items():
            files = _changed_within(root, paths, since, until)
            work = Work(
                id=work_id,
                branch=branch,
                commit=position.head,
                files=files[: limits.NOTED_NAMES],
                file_count=len(files),
            )
            works.note(turn.place.project, work)


def _paths(conversation: Conversation, turn: Turn) -> list[str]:
    if not conversation.could_write:
        return []
    return changed.paths_in(conversation, turn, _root(conversation, turn)) or []


def _root(conversation: Conversation, turn: Turn) -> str:
    place = conversation.place_of(turn.place.project)
    return place.tree if place else turn.baseline.tree


def _since(conversation: Conversation) -> float:
    spans = conversation.state.spans or {}
    if conversation.work in spans:
        since, _ = spans[conversation.work]
        return since
    return max((until for _, until in spans.values()), default=0)


def _changed_within(root: str, paths: list[str], since: float, until: float) -> list[str]:
    from outcome_gate.workspace.tree import changed_at  # A turn that only read is spared it.

    return sorted({path for path in paths if since <= changed_at(root, path) <= until})
