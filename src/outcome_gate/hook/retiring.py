"""What a prompt does to the runs of earlier turns."""

from __future__ import annotations

from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules.run import Happened, Run, Status
from outcome_gate.rules.states import State
from outcome_gate.runs import run_store


def retire(conversation: Conversation, carried: list[str], is_on_same_branch: bool) -> list[str]:
    """Only a waiting run stays active, so that unfinished work never blocks another request.

    Returns notices for the user.
    """
    notices = []
    kept = []
    for run_id in conversation.state.runs:
        with run_store.editing(run_id) as run:
            goes_on = run.state is State.WAITING or run_id in carried or conversation.is_woken
            if run.state is State.VERIFIED:
                run.undergo(Happened.PROMPT_AFTER_PASS)
            elif run.is_active and not goes_on:
                run.undergo(Happened.PROMPT_WHILE_UNFINISHED)
                if not run.is_chance_match:
                    notices.append(_left_unverified(run))
            is_recent = _is_recent(run, conversation)
            if run.is_left_over and not is_recent and _asks_for_delivery(run):
                run.may_resume = False  # By its old baseline, an earlier delivery would look new.
        is_remembered = run.status is Status.DORMANT and (is_recent or run.is_left_over)
        if run.is_active or (is_remembered and is_on_same_branch):
            kept.append(run_id)
    conversation.state.runs = kept
    return notices


def _is_recent(run: Run, conversation: Conversation) -> bool:
    """A turn that no person's prompt began, as after a `!` command, does not come between."""
    state = conversation.state
    return run.turn == state.turn or not state.was_typed or conversation.is_woken


def _asks_for_delivery(run: Run) -> bool:
    return run_store.load_pinned(run.id).contract.has_kind("file", "git")


def _left_unverified(run: Run) -> str:
    way_back = f"Add [contract:{run.contract}] to a prompt to gate it again"
    return f"{run.contract} was left unverified by the interrupted turn. {way_back}."
