"""The start of a turn: a person's decision, the end of the last turn's runs, pins and bindings."""

from __future__ import annotations

import os

from outcome_gate import hosts
from outcome_gate.hook import bindings, commands, interruptions, writing
from outcome_gate.hook.conversation import Conversation, requests_from_environment
from outcome_gate.hosts import switches
from outcome_gate.rules import binding
from outcome_gate.rules.binding import Request
from outcome_gate.rules.events import Moment
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import Happened, Run, Status
from outcome_gate.rules.states import State
from outcome_gate.rules.text import first_few
from outcome_gate.rules.turn import Turn
from outcome_gate.runs import pins, run_store, turns

_SHOWN = 5


class Begun(Record):
    runs: list[Run]
    notices: list[str]  # For the user.


class _LastTurn(Record):
    pins: Turn | None
    ended: float | None  # None: it was interrupted, or is still going on.
    could_write: bool
    is_on_same_branch: bool
    goes_on: bool  # It did not end, or an agent of it is still at work.


def begin(conversation: Conversation, text: str, is_queued: bool) -> Begun:
    """A queued prompt was typed while the agent worked, and adds to that work."""
    state = conversation.state
    place = conversation.place
    is_woken = conversation.is_woken
    begun = Begun(runs=[], notices=[])

    unfinished = [run.id for run in bindings.recent_runs(conversation) if run.is_unfinished]
    state.unfinished = unfinished or state.unfinished
    carried = _apply_decision(conversation, text, begun)
    is_still_planning = conversation.event.is_planning and not state.ended
    if is_queued or is_still_planning:
        carried += [run.id for run in bindings.recent_runs(conversation) if run.is_active]
    if not is_queued:
        interruptions.note_prompt(conversation)

    requests = [*binding.tagged(text), *requests_from_environment()]
    # The agent wrote a scheduled command's arguments, and only the user sets params.
    command = text.partition(" ")[0] if is_woken else text
    offered = commands.requests(conversation.event, command, explicit=requests)
    turn = turns.begin(place, [*requests, *offered], state.turn + 1) if place else None
    branch = turn.pinned_at.branch if turn and turn.pinned_at else None
    last = _LastTurn(
        pins=conversation.home_turn(),
        ended=state.ended,
        could_write=conversation.could_write,
        is_on_same_branch=is_queued or branch == state.branch,
        goes_on=not state.ended or state.has_background_agent,
    )
    _retire_runs(conversation, carried, last, begun)
    conversation.next_turn(is_woken)
    if not is_queued and not state.has_background_agent:
        writing.forget(conversation.event)
    state.branch = branch
    reloads_settings = hosts.reports(conversation.event.host, Moment.SETTINGS)
    state.switches = switches.record(place.project) if place and reloads_settings else {}

    if not is_woken:
        begun.runs += map(_with_fresh_attempts, run_store.wrapping())
    if turn:
        begun.notices += _pin(conversation, turn, last)
        begun.runs += _bind(conversation, turn, requests + commands.known(offered, turn), text)
    begun.runs += [bindings.carry_over(conversation, run_id) for run_id in carried]
    return begun


def _apply_decision(conversation: Conversation, text: str, begun: Begun) -> list[str]:
    """Returns the approved runs, which this turn checks again."""
    decision = binding.decision(text)
    if not decision:
        return []
    from outcome_gate.hook import deciding  # Most prompts are spared it.

    decided = deciding.apply(conversation, decision)
    begun.notices += decided.notices
    return decided.approved


def _retire_runs(
    conversation: Conversation, carried: list[str], last: _LastTurn, begun: Begun
) -> None:
    """Only a waiting run stays active, so that unfinished work never blocks another request."""
    state = conversation.state
    kept = []
    for run_id in state.runs:
        with run_store.editing(run_id) as run:
            goes_on = run.state is State.WAITING or run_id in carried or conversation.is_woken
            if run.state is State.VERIFIED:
                run.undergo(Happened.PROMPT_AFTER_PASS)
            elif run.is_active and not goes_on:
                run.undergo(Happened.PROMPT_WHILE_UNFINISHED)
                if not run.is_chance_match:
                    begun.notices.append(_left_unverified(run))
        if run.is_active or _may_resume(run, conversation, last):
            kept.append(run_id)
    state.runs = kept


def _may_resume(run: Run, conversation: Conversation, last: _LastTurn) -> bool:
    if run.status is not Status.DORMANT or not last.is_on_same_branch:
        return False
    state = conversation.state
    # A turn that no person's prompt began, as after a `!` command, does not come between.
    is_recent = run.turn == state.turn or not state.was_typed or conversation.is_woken
    return is_recent or run.is_left_over


def _left_unverified(run: Run) -> str:
    way_back = f"Add [contract:{run.contract}] to a prompt to gate it again"
    return f"{run.contract} was left unverified by the interrupted turn. {way_back}."


def _with_fresh_attempts(wrapping: Run) -> Run:
    with run_store.editing(wrapping.id) as run:
        run.tallies = {}
    return run


def _pin(conversation: Conversation, turn: Turn, last: _LastTurn) -> list[str]:
    """Only a person who has seen the agent's work end can pin it. Returns notices for them."""
    notices = []
    if last.pins and last.pins.place == turn.place:
        is_unreviewed = last.goes_on and last.could_write
        if is_unreviewed or conversation.is_woken:
            if renewed := turns.keep_pins(turn, last.pins, conversation.folder):
                notices.append(pins.renewal_notice(renewed, turn.place.tree))
        elif last.could_write or last.pins.pinned_in:
            notices += _edits_to_review(last.pins, turn, last.ended)
        if last.goes_on:
            turns.keep_baseline(turn, last.pins, last.is_on_same_branch)
    conversation.keep_turn(turn)
    return notices + turn.problems[:_SHOWN]


def _bind(conversation: Conversation, turn: Turn, requests: list[Request], text: str) -> list[Run]:
    runs = []
    for request in requests:
        runs += bindings.bind_named(conversation, request.name, request.params)
    for contract in turn.contracts.values():
        if text and binding.matches(contract.when.prompt, text):
            runs += bindings.bind(conversation, turn, contract, None, by_chance=True)
    return runs


def _edits_to_review(before: Turn, now: Turn, ended: float | None) -> list[str]:
    edited = [path for path in turns.edited_pins(before, now) if not _is_users_edit(path, ended)]
    if not edited:
        return []
    names = [os.path.relpath(path, now.place.tree) for path in edited]
    listed = first_few(names, _SHOWN, before_rest=" and ")
    return [f"{listed} changed during the last turn, perhaps by the agent. Review the change."]


def _is_users_edit(path: str, ended: float | None) -> bool:
    """It is, if it was made after the agent stopped."""
    return ended is not None and os.path.exists(path) and os.stat(path).st_ctime > ended
