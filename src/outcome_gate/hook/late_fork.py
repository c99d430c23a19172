"""Makes up for what a fork's first prompt missed, where its parent showed only afterwards."""

from __future__ import annotations

from outcome_gate.hook import bindings, retiring
from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules.conversation import ConversationState
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.events import Reply
from outcome_gate.rules.run import Run
from outcome_gate.rules.turn import Turn
from outcome_gate.runs import pins, run_store, turns


def rebound(own_runs: list[Run], parents_runs: list[Run]) -> dict[str, str]:
    """For each run that the prompt would have bound again, the one that it began instead."""
    found = {}
    for own in own_runs:
        alike = [run for run in parents_runs if _is_same_work(own, run) and run.id not in found]
        if alike and own.is_active and not own.state:
            found[alike[0].id] = own.id
    return found


def catch_up(
    fork: Conversation, own_runs: list[Run], inherited: ConversationState, last_turn: Turn | None
) -> Reply:
    """As at any prompt, a waiting run stays active and another waits to be bound again."""
    state = fork.state
    own = {run.id: run for run in own_runs}
    is_on_same_branch = inherited.branch == state.branch
    notices = []
    for run_id in sorted(inherited.run_ids):
        with run_store.editing(run_id) as run:
            is_recent = run.turn == inherited.turn
            run.turn = run.pinned_turn = state.turn - 1
            # No check has seen what an interrupted turn did to the pins.
            run.has_changed_pin |= not inherited.ended and _has_changed_pin(run)
            if run_id not in own:
                notices += _retire(run)
            is_remembered = run_id not in own and retiring.remember(run, is_recent)
        if run_id in own:
            bindings.bind_again(fork, run_id, bindings.how_bound(own[run_id]))
        elif run.is_active or (is_remembered and is_on_same_branch):
            state.runs.append(run_id)
    unfinished = [run_id for run_id in inherited.runs if run_store.load(run_id).is_unfinished]
    state.unfinished = unfinished or inherited.unfinished
    state.tasks = inherited.tasks | state.tasks
    turn = fork.home_turn()
    if not inherited.ended and turn and last_turn and turn.place == last_turn.place:
        turns.keep_pins(turn, last_turn, fork.folder)
        turn.pins_from_turn = None  # That number counts the parent's turns.
        turns.keep_baseline(turn, last_turn, is_on_same_branch)
        fork.keep_turn(turn)
    return Reply(notice="\n".join(notices))


def _is_same_work(own: Run, parents: Run) -> bool:
    is_same_contract = own.contract == parents.contract and own.project == parents.project
    return is_same_contract and (own.is_chance_match or own.params == parents.params)


def _has_changed_pin(run: Run) -> bool:
    pinned = run_store.load_pinned(run.id)
    try:
        return any(pins.conflict(pinned, tree, None) for tree in pinned.baselines)
    except (Unmet, OSError):
        return True


def _retire(run: Run) -> list[str]:
    """Returns what the user must be told."""
    if not retiring.pass_prompt(run, goes_on=False):
        return []
    way_back = f"Add [contract:{run.contract}] to a prompt to gate it here"
    notice = f"outcome-gate: {run.contract} was unfinished when this fork began. {way_back}."
    return [] if run.is_chance_match else [notice]
