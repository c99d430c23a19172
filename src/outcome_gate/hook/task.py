"""A task is made, reworded or completed. It keeps its runs whatever it is renamed to."""

from __future__ import annotations

import os

from outcome_gate.hook import bindings, changed, joining, replies
from outcome_gate.hook.conversation import Conversation, held, requests_from_environment
from outcome_gate.rules import binding
from outcome_gate.rules.events import Event, Moment, Reply
from outcome_gate.rules.run import Run
from outcome_gate.rules.turn import Place
from outcome_gate.runs import run_store
from outcome_gate.system import store


def on_task_worded(event: Event, place: Place | None) -> Reply:
    with held(event, place) as conversation:
        if not joining.join_work(conversation):
            return Reply()
        if event.moment is Moment.TASK_NEW:  # A list that was cleared may use an id again.
            conversation.state.tasks.pop(event.task, None)
            conversation.state.note_task(event.task, is_open=True)
        runs = [run_store.load(run_id) for run_id in conversation.state.tasks.get(event.task, [])]
        runs += _bind_by_text(conversation, runs)
        runs = _keep_for_task(conversation, runs)
    if event.moment is Moment.TASK_NEW:  # The host shows the agent nothing of this reply.
        return Reply()
    return replies.briefing([run for run in runs if run.is_open])


def on_task_done(event: Event, place: Place | None) -> Reply:
    from outcome_gate.hook import completion  # The other moments of a task are spared it.

    with held(event, place) as conversation:
        if not joining.join_work(conversation):
            return Reply()
        conversation.state.note_task(event.task, is_open=False)
        own = conversation.state.tasks.get(event.task, [])
        runs = [bindings.bind_again(conversation, run_id) for run_id in own]
        runs += _bind_by_text(conversation, runs)
        for found in changed.touched(conversation, {binding.folded(run.contract) for run in runs}):
            runs += bindings.bind(
                conversation, found.turn, found.contract, None, bindings.By.CHANGE
            )
        if not own:
            runs += [
                bindings.carry_over(conversation, run_id) for run_id in conversation.state.recovered
            ]
        due = _keep_for_task(conversation, runs)
    joining.refuse_if_rebuilt(conversation)
    if not due:
        return completion.without_contract(conversation)
    return completion.with_runs(conversation, due)


def _bind_by_text(conversation: Conversation, already_bound: list[Run]) -> list[Run]:
    """The runs that the task's present text, or the host's environment, adds."""
    names = _names_asked_for(conversation)
    runs: list[Run] = []
    for request in requests_from_environment():
        if not _has_contract([*already_bound, *runs], request.name):
            runs += bindings.bind_named(conversation, request.name, request.params)
    for name in _with_names_from_shared_list(conversation.event, names):
        if not _has_contract([*already_bound, *runs], name):
            runs += bindings.bind_named(conversation, name, None)  # Only the user sets params.
    return runs


def _names_asked_for(conversation: Conversation) -> list[str]:
    event = conversation.event
    names = [request.name for request in binding.tagged(f"{event.text}\n{event.detail}")]
    for turn in conversation.pinned_turns():
        for name, contract in turn.contracts.items():
            if binding.matches(contract.when.task, event.text):
                names.append(name)
    return names


def _with_names_from_shared_list(event: Event, names: list[str]) -> list[str]:
    """Several conversations can share one task list, and a task's contracts go with the task."""
    task_list = os.environ.get("CLAUDE_CODE_TASK_LIST_ID")
    if not task_list:
        return names
    file = store.path("lists", store.name_for(f"{task_list}/{event.task}"))
    earlier = [] if event.moment is Moment.TASK_NEW else store.recall(file).get("contracts", [])
    every = list(dict.fromkeys([*earlier, *names]))
    store.write(file, {"contracts": every})
    return every


def _has_contract(runs: list[Run], name: str) -> bool:
    asked_for = [run.contract for run in runs if not run.is_bound_by_change]
    return binding.folded(name) in map(binding.folded, asked_for)


def _keep_for_task(conversation: Conversation, runs: list[Run]) -> list[Run]:
    each_once = {run.id: run for run in runs}
    if each_once:
        conversation.state.tasks[conversation.event.task] = list(each_once)
    return list(each_once.values())
