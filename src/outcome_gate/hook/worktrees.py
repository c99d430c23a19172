"""Work in a worktree other than the agent's own. Each such worktree gets runs of its own."""

from __future__ import annotations

from outcome_gate.hook import bindings, changed, joining
from outcome_gate.hook.conversation import Conversation, held
from outcome_gate.rules.contract import Contract
from outcome_gate.rules.events import Event, Reply
from outcome_gate.rules.run import Run, Status
from outcome_gate.rules.turn import Place, Turn
from outcome_gate.runs import tool_log
from outcome_gate.workspace import project


def on_subagent_stop(event: Event, place: Place | None) -> Reply:
    """Checked now, its work can still be repaired. In the parent's tree, the parent answers."""
    with held(event, place) as conversation:
        home = conversation.state.home
        if not place or not home or not joining.join(conversation):
            return Reply()
        turn = conversation.home_turn()
        is_apart = place.project == home.project and place.tree != _parents_tree(conversation, home)
        due = _bind(conversation, turn, place.tree) if turn and is_apart else []
    if not due:
        return Reply()
    from outcome_gate.hook import claims  # Most subagents are spared it.

    return claims.verify_stop(conversation, due)


def bind_those_visited(conversation: Conversation) -> None:
    """The agent's tools may have edited a worktree that it never entered, or has left."""
    turn = conversation.home_turn()
    if not turn or not turn.baseline.position:
        return
    folders = tool_log.read(conversation.folder).folders_since(turn.baseline.position.at)
    places = filter(None, map(project.locate, folders))
    trees = {place.tree for place in places if place.project == turn.place.project}
    own_tree = conversation.place.tree if conversation.place else turn.place.tree
    for tree in sorted(trees - {own_tree}):
        _bind(conversation, turn, tree)


def _parents_tree(conversation: Conversation, home: Place) -> str:
    """It may have entered a worktree since its prompt."""
    folder = tool_log.read(conversation.folder).last_folder_of_parent()
    place = project.locate(folder) if folder else None
    return (place or home).tree


def _bind(conversation: Conversation, turn: Turn, tree: str) -> list[Run]:
    bound = {run.contract: run for run in bindings.recent_runs(conversation) if run.is_active}
    candidates = [
        contract
        for contract in turn.contracts.values()
        if contract.when.changed or (contract.id in bound and _guards_any_work(contract))
    ]
    runs = []
    for contract in changed.with_changes(candidates, turn, tree, conversation):
        params = bound[contract.id].params if contract.id in bound else None
        runs += bindings.bind(conversation, turn, contract, params, aside=tree)
    return [run for run in runs if run.status is not Status.WAIVED]


def _guards_any_work(contract: Contract) -> bool:
    """A subagent may have only a part of a delivery to make, but must keep the tests passing."""
    return all(spec["kind"] == "tests" for spec in contract.artifacts)
