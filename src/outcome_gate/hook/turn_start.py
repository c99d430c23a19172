"""The start of a turn: a person's decision, the end of the last turn's runs, pins and bindings."""

from __future__ import annotations

from outcome_gate import hosts
from outcome_gate.hook import bindings, commands, interruptions, pinning, retiring, writing
from outcome_gate.hook.conversation import Conversation, requests_from_environment
from outcome_gate.hosts import switches
from outcome_gate.rules import binding
from outcome_gate.rules.binding import Request
from outcome_gate.rules.events import Moment
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import By, Run
from outcome_gate.rules.turn import Turn
from outcome_gate.runs import run_store, titles, turns, works


class Begun(Record):
    runs: list[Run]
    notices: list[str]  # For the user.


def begin(conversation: Conversation, text: str, is_queued: bool) -> Begun:
    """A queued prompt was typed while the agent worked, and adds to that work."""
    state = conversation.state
    begun = Begun(runs=[], notices=[])

    _note_unfinished_work(conversation)
    carried = _apply_decision(conversation, text, begun)
    is_still_planning = conversation.event.is_planning and not state.ended
    if is_queued or is_still_planning:
        carried += [run.id for run in bindings.recent_runs(conversation) if run.is_active]
    if not is_queued:
        interruptions.note_prompt(conversation)

    requests = [*binding.tagged(text), *_of_tags(conversation, text), *requests_from_environment()]
    offered = _offered_by_command(conversation, text, requests)
    number = state.turn + 1
    new_turns = [turns.begin(place, requests + offered, number) for place in conversation.places]
    branch = new_turns[0].branch if new_turns else None
    last = _last_turn(conversation, is_on_same_branch=is_queued or branch == state.branch)
    begun.notices += retiring.retire(conversation, carried, last.is_on_same_branch)
    _enter_next_turn(conversation, branch, is_queued)
    if not is_queued:
        _begin_work(conversation, text)

    for turn in new_turns:
        begun.notices += pinning.pin(conversation, turn, last)
        requests += commands.known(offered, turn)
    if not conversation.is_woken:
        begun.runs += map(_with_fresh_attempts, run_store.wrapping())
    begun.runs += _bind(conversation, new_turns, requests, text)
    begun.runs += [bindings.carry_over(conversation, run_id) for run_id in carried]
    return begun


def _of_tags(conversation: Conversation, text: str) -> list[Request]:
    tags = binding.checks_in(text, conversation.place.tree if conversation.place else "")
    return [Request(name=tag.name, params={}) for tag in tags if not tag.promises_nothing]


def _begin_work(conversation: Conversation, text: str) -> None:
    state = conversation.state
    state.work = works.new_id()
    state.title = titles.of(text)
    state.has_tasks = False
    state.spans = None


def _note_unfinished_work(conversation: Conversation) -> None:
    state = conversation.state
    unfinished = [run for run in bindings.recent_runs(conversation) if run.is_unfinished]
    latest = [run.id for run in unfinished if run.turn == state.turn]
    state.unfinished = latest or [run.id for run in unfinished] or state.unfinished
    if branches := {name for run in unfinished for name in run.unchecked_branches or []}:
        state.unchecked_branches = sorted({*branches, *(state.unchecked_branches or [])})


def _apply_decision(conversation: Conversation, text: str, begun: Begun) -> list[str]:
    """Returns the approved runs, which this turn checks again."""
    decision = binding.decision(text)
    if not decision:
        return []
    from outcome_gate.hook import deciding  # Most prompts are spared it.

    decided = deciding.apply(conversation, decision)
    begun.notices += decided.notices
    return decided.approved


def _offered_by_command(
    conversation: Conversation, text: str, explicit: list[Request]
) -> list[Request]:
    """The agent wrote a scheduled command's arguments, and only the user sets params."""
    command = text.partition(" ")[0] if conversation.is_woken else text
    return commands.requests(conversation.event, command, explicit)


def _last_turn(conversation: Conversation, is_on_same_branch: bool) -> pinning.LastTurn:
    state = conversation.state
    goes_on = not state.ended or state.has_background_agent
    if goes_on and conversation.could_write and state.started:
        state.has_unjudged_work = True
    return pinning.LastTurn(
        by_project={
            place.project: conversation.stored_turn(place) for place in conversation.places
        },
        ended=state.ended,
        could_write=conversation.could_write,
        is_on_same_branch=is_on_same_branch,
        goes_on=goes_on or state.has_unjudged_work,
    )


def _enter_next_turn(conversation: Conversation, branch: str | None, is_queued: bool) -> None:
    state = conversation.state
    place = conversation.place
    conversation.next_turn()
    if not is_queued and not state.has_background_agent:
        writing.forget(conversation.event)
    state.branch = branch
    reloads_settings = hosts.reports(conversation.event.host, Moment.SETTINGS)
    state.switches = switches.record(place.project) if place and reloads_settings else {}


def _with_fresh_attempts(wrapping: Run) -> Run:
    with run_store.editing(wrapping.id) as run:
        run.tallies = {}
    return run


def _bind(
    conversation: Conversation, new_turns: list[Turn], requests: list[Request], text: str
) -> list[Run]:
    runs = []
    for request in requests:
        is_agents_tag = request.name.startswith("[") and not conversation.state.was_typed
        by = By.AGENT if is_agents_tag else By.REQUEST
        runs += bindings.bind_named(conversation, request.name, request.params, by)
    for turn in new_turns:
        for contract in turn.contracts.values():
            if text and binding.matches(contract.when.prompt, text):
                runs += bindings.bind(conversation, turn, contract, None, By.CHANCE)
    return runs
