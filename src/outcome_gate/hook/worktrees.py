"""Work in a worktree other than the agent's own. Each such worktree gets runs of its own."""

from __future__ import annotations

from outcome_gate.hook import bindings, changed, joining
from outcome_gate.hook.conversation import Conversation, held
from outcome_gate.rules.contract import Contract
from outcome_gate.rules.events import Event, Reply
from outcome_gate.rules.run import By, Run, Status
from outcome_gate.rules.turn import Place, Turn
from outcome_gate.runs import tool_log
from outcome_gate.workspace import project


def on_subagent_stop(event: Event, place: Place | None) -> Reply:
    """Checked now, its work can still be repaired. In the parent's tree, the parent answers."""
    with held(event, place) as conversation:
        if not place or not conversation.state.home or not joining.join(conversation):
            return Reply()
        parents_places = _parents_places(conversation, conversation.state.home)
        apart = [each for each in conversation.places if each not in parents_places]
        due = _bind_in_each(conversation, apart)
    if not due:
        return Reply()
    from outcome_gate.hook import claims  # Most subagents are spared it.

    return claims.verify_stop(conversation, due)


def bind_those_visited(conversation: Conversation) -> None:
    """The agent's tools may have edited a worktree that it never entered, or has left."""
    turn = conversation.home_turn()
    if not turn or not turn.baseline.position:
        return
    visited: list[Place] = []
    for folder in tool_log.read(conversation.folder).folders_since(turn.baseline.position.at):
        visited += [place for place in project.in_reach(folder) if place not in visited]
    own_places = conversation.places or (turn.place,)
    _bind_in_each(conversation, [place for place in visited if place not in own_places])


def _parents_places(conversation: Conversation, home: Place) -> list[Place]:
    """It may have entered a worktree since its prompt."""
    folder = tool_log.read(conversation.folder).last_folder_of_parent()
    top = project.git_top(folder or home.tree)
    return [place for place in conversation.places if project.git_top(place.tree) == top]


def _bind_in_each(conversation: Conversation, places: list[Place]) -> list[Run]:
    """Only in the projects that the turn has pinned."""
    runs = []
    for place in places:
        if turn := conversation.stored_turn(place):
            runs += _bind(conversation, turn, place.tree)
    return runs


def _bind(conversation: Conversation, turn: Turn, tree: str) -> list[Run]:
    active = [run for run in bindings.recent_runs(conversation) if run.is_active]
    bound = {run.contract: run for run in active if run.project == turn.place.project}
    candidates = [
        contract
        for contract in turn.contracts.values()
        if contract.when.changed or (contract.id in bound and _guards_any_work(contract))
    ]
    runs = []
    for contract in changed.with_changes(candidates, turn, tree, conversation):
        parents = bound.get(contract.id)
        params = parents.params if parents else None
        was_asked_for = parents and not parents.is_bound_by_change
        by = By.REQUEST if was_asked_for else By.CHANGE
        runs += bindings.bind(conversation, turn, contract, params, by, other_tree=tree)
    return [run for run in runs if run.status is not Status.WAIVED]


def _guards_any_work(contract: Contract) -> bool:
    """A subagent may have only a part of a delivery to make, but must keep the tests passing."""
    return all(spec["kind"] == "tests" for spec in contract.artifacts)
