"""A task is made, reworded or completed. It keeps its runs whatever it is renamed to."""

from __future__ import annotations

import os

from outcome_gate.hook import bindings, changed, joining, pieces, replies
from outcome_gate.hook.conversation import Conversation, held, requests_from_environment
from outcome_gate.rules import binding
from outcome_gate.rules.events import Event, Moment, Reply
from outcome_gate.rules.run import Binding, By, Run
from outcome_gate.rules.turn import Place
from outcome_gate.runs import run_store, works
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.tags import Tag


def on_task_worded(event: Event, place: Place | None) -> Reply:
    with held(event, place) as conversation:
        if not joining.join_work(conversation):
            return Reply()
        problem = _tag_problem(conversation)  # A bad tag binds nothing, so it can be corrected.
        if event.moment is Moment.TASK_NEW:
            _begin(conversation)
        runs = [run_store.load(run_id) for run_id in conversation.state.tasks.get(event.task, [])]
        added = _bind_by_text(conversation, runs)
        _count_as_bound(conversation, added)
        runs = _keep_for_task(conversation, runs + added)
    if runs:
        pieces.note_title(conversation)
    if event.moment is Moment.TASK_NEW:  # The host shows the agent nothing of this reply.
        return Reply()
    reply = replies.briefing([run for run in runs if run.is_open])
    if problem:
        reply.context = f"outcome-gate: {problem}. Correct it in the task.\n{reply.context}".strip()
    return reply


def on_task_done(event: Event, place: Place | None) -> Reply:
    from outcome_gate.hook import completion  # The other moments of a task are spared it.

    with held(event, place) as conversation:
        if not joining.join_work(conversation):
            return Reply()
        conversation.state.note_task(event.task, is_open=False)
        asked_for = _asked_for(conversation)
        has_nothing_to_show = not asked_for and _only_researched(conversation)
        guards = [] if has_nothing_to_show else _guards(conversation, asked_for)
        due = _keep_for_task(conversation, asked_for + guards)
        if not has_nothing_to_show:
            pieces.note_claim(conversation)
        piece = completion.Piece(work=conversation.work, turn=conversation.turn_work)
    joining.refuse_if_rebuilt(conversation)
    pieces.note_task(conversation)
    if problem := _tag_problem(conversation):
        return completion.with_bad_tag(conversation, piece, problem)
    if has_nothing_to_show:
        return completion.with_nothing_to_deliver(conversation, piece)
    if not due:
        return completion.without_contract(conversation, piece)
    return completion.with_runs(conversation, piece, due)


def _begin(conversation: Conversation) -> None:
    """A list that was cleared may use an id again."""
    state, task = conversation.state, conversation.event.task
    state.tasks.pop(task, None)
    state.task_works = (state.task_works or {}) | {task: works.new_id()}
    state.note_task(task, is_open=True)


def _count_as_bound(conversation: Conversation, added: list[Run]) -> None:
    """A task that shares an earlier run is a piece of work too, even if it is never completed."""
    started = {new.run.id for new in conversation.new_runs}
    for run in added:
        conversation.state.has_tasks = True
        if run.id not in started and not run.is_wrapped:
            contract = run_store.load_pinned(run.id).contract
            conversation.new_runs.append(Binding(run=run, contract=contract))


def _asked_for(conversation: Conversation) -> list[Run]:
    """The runs that the task has, and those that its text now adds."""
    state = conversation.state
    own = state.tasks.get(conversation.event.task, [])
    runs = [bindings.bind_again(conversation, run_id) for run_id in own]
    runs += _bind_by_text(conversation, runs)
    if not own:
        runs += [bindings.carry_over(conversation, run_id) for run_id in state.recovered]
    return runs


def _guards(conversation: Conversation, bound: list[Run]) -> list[Run]:
    runs = []
    for found in changed.touched(conversation, {binding.folded(run.contract) for run in bound}):
        if not bindings.is_checked_by_tag(found.contract, bound):
            runs += bindings.bind(conversation, found.turn, found.contract, None, By.CHANGE)
    return runs


def _only_researched(conversation: Conversation) -> bool:
    tags = _tags(conversation)
    promises_nothing = any(tag.promises_nothing for tag in tags)
    return promises_nothing and not pieces.has_changed_files(conversation)


def _tags(conversation: Conversation) -> list[Tag]:
    event, place = conversation.event, conversation.place
    return binding.checks_in(f"{event.text}\n{event.detail}", place.tree if place else "")


def _problem_of(tag: Tag, conversation: Conversation) -> str | None:
    """A fault in the project's own contract is not the tag's, so such a tag still binds."""
    contracts = [binding.named(turn.contracts, tag.name) for turn in conversation.pinned_turns()]
    if not contracts or any(contract.based_on for contract in contracts):
        return tag.problem
    return contracts[0].problem


def _tag_problem(conversation: Conversation) -> str | None:
    return next(filter(None, (_problem_of(tag, conversation) for tag in _tags(conversation))), None)


def _bind_by_text(conversation: Conversation, already_bound: list[Run]) -> list[Run]:
    """The runs that the task's present text, or the host's environment, adds."""
    event = conversation.event
    runs: list[Run] = []
    for request in requests_from_environment():
        if not _has_contract([*already_bound, *runs], request.name):
            runs += bindings.bind_named(conversation, request.name, request.params)
    matched = _names_that_match(conversation)
    tagged = [request.name for request in binding.tagged(f"{event.text}\n{event.detail}")]
    checks = [tag for tag in _tags(conversation) if not tag.promises_nothing]
    tagged += [tag.name for tag in checks if not _problem_of(tag, conversation)]
    for name in _with_names_from_shared_list(event, [*matched, *tagged]):
        if not _has_contract([*already_bound, *runs], name):
            by = By.REQUEST if name in matched else By.AGENT
            runs += bindings.bind_named(conversation, name, None, by)  # Only the user sets params.
    return runs


def _names_that_match(conversation: Conversation) -> list[str]:
    return [
        name
        for turn in conversation.pinned_turns()
        for name, contract in turn.contracts.items()
        if binding.matches(contract.when.task, conversation.event.text)
    ]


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
