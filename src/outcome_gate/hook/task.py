"""Which runs gate a task. A task keeps its runs whatever it is renamed to."""

from __future__ import annotations

import os

from outcome_gate.rules import binding
from outcome_gate.rules.errors import Unmet
from outcome_gate.runs import run_store as runs
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.hook.conversation import Conversation
    from outcome_gate.rules.model import Contract, Event, Run, Turn


def bind(conversation: Conversation) -> list[Run]:
    """All of the task's runs, with any that its present text asks for."""
    event, state = conversation.event, conversation.state
    if event["moment"] == "task_new":  # A list that was cleared may use an id again.
        state["tasks"].pop(event["task"], None)
    own = state["tasks"].get(event["task"], [])
    found = (
        [conversation.resume(run_id, by_chance=False) for run_id in own]
        if event["moment"] == "task_done"
        else []
    )
    found = found or [runs.load(run_id) for run_id in own]
    names = [
        name for name, _ in binding.tagged(f"{event['text']}\n{event['detail']}")
    ]  # Params are the user's.
    for turn in conversation.turns():
        names += [
            name
            for name, c in turn["contracts"].items()
            if binding.matches(c["when"]["task"], event["text"])
        ]
    for name, params in conversation.standing_requests():
        found += [] if has(found, name) else conversation.bind_named(name, params)
    for name in shared_names(event, names):
        found += [] if has(found, name) else conversation.bind_named(name, None)
    if event["moment"] == "task_done":
        found += bind_changed(conversation, but=found)
        found += [] if own else [conversation.resume(run_id) for run_id in state["recovered"]]
    unique = {run["id"]: run for run in found}
    if unique:
        state["tasks"][event["task"]] = list(unique)
    return list(unique.values())


def has(found: list[Run], name: str) -> bool:
    return any(binding.folded(run["contract"]) == binding.folded(name) for run in found)


def shared_names(event: Event, names: list[str]) -> list[str]:
    """Several conversations can share one task list, and a task's contracts go with the task."""
    if not (task_list := os.environ.get("CLAUDE_CODE_TASK_LIST_ID")):
        return names
    file = store.path("lists", store.name_for(f"{task_list}/{event['task']}"))
    earlier = [] if event["moment"] == "task_new" else store.recall(file).get("contracts", [])
    store.write(file, {"contracts": (names := list(dict.fromkeys([*earlier, *names])))})
    return names


def bind_changed(conversation: Conversation, but: list[Run]) -> list[Run]:
    found: list[Run] = []
    for turn in conversation.turns() if conversation.wrote else []:
        watching = [
            c for c in turn["contracts"].values() if c["when"]["changed"] and not has(but, c["id"])
        ]
        for contract in touched(conversation, turn, watching) if watching else []:
            found += conversation.bind(turn, contract, None)
    return found


def touched(conversation: Conversation, turn: Turn, contracts: list[Contract]) -> list[Contract]:
    """When the changes cannot be told, every rule binds."""
    from outcome_gate.runs import baseline
    from outcome_gate.workspace import tree

    place, start = conversation.place, turn["baseline"]
    root = (
        place["tree"] if place and place["project"] == turn["place"]["project"] else start["tree"]
    )
    try:
        before = start["snapshot"]
        if root != start["tree"]:
            before = {"head": baseline.checkout_at(root, start["started"])[0], "files": {}}
        if before is None:
            return contracts
        watches = {c["id"]: tree.selector(c["when"]["changed"], root) for c in contracts}
        paths = tree.changes(
            root, before, lambda path: any(selects(path) for selects in watches.values())
        )
    except (Unmet, OSError):
        return contracts
    return [c for c in contracts if any(map(watches[c["id"]], paths))]
