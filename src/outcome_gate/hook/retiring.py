"""What a prompt does to the runs of earlier turns."""

from __future__ import annotations

from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules.run import Happened, Run, Status
from outcome_gate.rules.states import REPAIRABLE, State
from outcome_gate.runs import run_store

_FAULTS = (*REPAIRABLE, State.UNCERTAIN, State.NEEDS_HUMAN)


def retire(conversation: Conversation, carried: list[str], is_on_same_branch: bool) -> list[str]:
    """Only a waiting run stays active, so that unfinished work never blocks another request.

    Returns notices for the user.
    """
    notices = []
    kept = []
    for run_id in conversation.state.runs:
        with run_store.editing(run_id) as run:
            goes_on = run_id in carried or conversation.is_woken
            if pass_prompt(run, goes_on) and not run.is_chance_match:
                notices.append(_left_unverified(run))
            is_remembered = remember(run, _is_recent(run, conversation))
        if run.is_active or (is_remembered and is_on_same_branch):
            kept.append(run_id)
    conversation.state.runs = kept
    return notices


def pass_prompt(run: Run, goes_on: bool) -> bool:
    """Move the run's status past a prompt. Returns whether that left it unfinished."""
    if run.state is State.VERIFIED:
        run.undergo(Happened.PROMPT_AFTER_PASS)
        return False
    if not run.is_active or goes_on or run.state is State.WAITING:
        return False
    run.undergo(Happened.PROMPT_WHILE_UNFINISHED)
    return True


def remember(run: Run, is_recent: bool) -> bool:
    """Whether a dormant run is kept. A fault that it found must never pass for an inherited one."""
    if run.status is not Status.DORMANT:
        return False
    if run.state is State.UNVERIFIED and run.unchecked_branches and not run.is_for_other_tree:
        run.may_resume = False  # The user knows of that branch, and it holds up no other work.
    if run.has_only_inherited_failures:
        run.may_resume = False  # It holds no fault of the agent's, so new work has a new start.
    if is_recent:
        return True
    if run.state not in _FAULTS:
        return False
    if _asks_for_delivery(run):
        run.may_resume = False  # By its old baseline, an earlier delivery would look new.
    return run.may_resume or run.is_left_over


def _is_recent(run: Run, conversation: Conversation) -> bool:
    """A turn that no person's prompt began, as after a `!` command, does not come between."""
    state = conversation.state
    return run.turn == state.turn or not state.was_typed or conversation.is_woken


def _asks_for_delivery(run: Run) -> bool:
    return run_store.load_pinned(run.id).contract.has_kind("file", "git")


def _left_unverified(run: Run) -> str:
    way_back = f"Add [contract:{run.contract}] to a prompt to gate it again"
    return f"{run.contract} was left unverified by the interrupted turn. {way_back}."
