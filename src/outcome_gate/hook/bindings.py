"""Binds contracts to a conversation: new runs, and earlier ones that go on."""

from __future__ import annotations

import os
from contextlib import suppress

from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules import binding
from outcome_gate.rules.contract import Contract, Params
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.run import Binding, By, Happened, Run, Status
from outcome_gate.rules.turn import Place, Turn
from outcome_gate.runs import run_store, starting
from outcome_gate.workspace import members, project


def recent_runs(conversation: Conversation) -> list[Run]:
    return [run_store.load(run_id) for run_id in conversation.state.runs]


def bind_named(
    conversation: Conversation, name: str, params: Params | None, by: By = By.REQUEST
) -> list[Run]:
    """With `params` None, as from a task, the user's own bindings of it supply them."""
    candidates = conversation.pinned_turns()
    if not candidates:
        return []
    if name.startswith("[") and (inner := _project_of_tag(conversation, name)):
        turn, inner_name = inner
        return bind(conversation, turn, binding.named(turn.contracts, inner_name), params, by)
    having_it = [turn for turn in candidates if binding.named(turn.contracts, name).path]
    # From the top of a repository, no one of its projects is the nearest.
    is_above_all = all(_is_below(turn.place, conversation.event.cwd) for turn in candidates)
    chosen = having_it if is_above_all else having_it[:1]
    runs = []
    for turn in chosen or candidates[:1]:
        runs += bind(conversation, turn, binding.named(turn.contracts, name), params, by)
    return runs


def bind(
    conversation: Conversation,
    turn: Turn,
    contract: Contract,
    params: Params | None,
    by: By = By.REQUEST,
    other_tree: str | None = None,
) -> list[Run]:
    """The runs of this contract that can go on, or else a new one.

    `other_tree` is a worktree that gets a run of its own, apart from the agent's.
    """
    known = [*run_store.wrapping(), *recent_runs(conversation)]
    known = [run for run in known if other_tree == (run.tree if run.is_for_other_tree else None)]
    alike = [run for run in known if _serves(run, turn.place, contract, params)]
    current = [run for run in alike if run.is_active or run.turn == conversation.state.turn]
    dormant = [run for run in alike if run.status is Status.DORMANT and run.may_resume]
    if current or dormant:
        return [bind_again(conversation, run.id, by) for run in current or dormant]
    run = starting.new_run(turn, contract, params or {}, conversation.event.session)
    run.is_chance_match = by is By.CHANCE
    run.is_bound_by_change = True
    run.asked_for_by = []
    _note_binding(conversation, run, by)
    if contract.tag:
        _add_baseline(turn, contract)
    if other_tree:
        run.is_for_other_tree = True
        run.tree = other_tree
    adopt(conversation, run, turn, contract)
    conversation.new_runs.append(Binding(run=run, contract=contract))
    return [run]


def adopt(conversation: Conversation, run: Run, turn: Turn, contract: Contract) -> None:
    run.host = conversation.event.host
    starting.create(run, turn, contract)
    conversation.state.runs.append(run.id)


def bind_again(conversation: Conversation, run_id: str, by: By | None = None) -> Run:
    """With no `by`, it goes on as it was bound."""
    with run_store.editing(run_id) as run:
        if not run.is_wrapped:
            is_of_earlier_turn = run.turn < conversation.state.turn
            run.is_chance_match = by is By.CHANCE and (run.is_chance_match or is_of_earlier_turn)
            if by:
                _note_binding(conversation, run, by)
            run.undergo(Happened.BOUND_AGAIN)
            _bring_into_turn(conversation, run)
    return run


def how_bound(run: Run) -> By:
    if run.is_bound_by_change:
        return By.CHANGE
    if run.is_agents_choice:
        return By.AGENT
    return By.CHANCE if run.is_chance_match else By.REQUEST


def carry_over(conversation: Conversation, run_id: str) -> Run:
    """Make an earlier run one of this turn's, and leave its status as it is."""
    with run_store.editing(run_id) as run:
        if not run.is_wrapped:
            _bring_into_turn(conversation, run)
    return run


def is_checked_by_tag(contract: Contract, runs: list[Run]) -> bool:
    """A tag's run does all that the project's contract would, so that needs no run beside it."""
    return any(
        contract.id in (run.based_on or []) for run in runs if run.status is not Status.WAIVED
    )


def tagged_and_due(conversation: Conversation) -> list[Run]:
    return [run for run in recent_runs(conversation) if run.tag and _is_due(run, conversation)]


def close_those_done(conversation: Conversation) -> None:
    """The end of the turn does not check them again, and so would leave them open."""
    for done in recent_runs(conversation):
        if done.is_done_with_its_task:
            with run_store.editing(done.id) as run:
                run.undergo(Happened.VERIFIED)


def due_at_stop(conversation: Conversation) -> list[Run]:
    due = run_store.wrapping()
    recent = recent_runs(conversation)
    for run in recent:
        if _is_due(run, conversation):
            due.append(carry_over(conversation, run.id))
    if conversation.could_write:
        checked = {run.contract for run in due}
        left_over = [run for run in recent if run.is_left_over and run.contract not in checked]
        due += [_for_second_look(conversation, run.id) for run in left_over if _has_tree(run)]
    return due


def _note_binding(conversation: Conversation, run: Run, by: By) -> None:
    state = conversation.state
    # The end of a turn that had tasks is no work of its own.
    stays_with_task = state.has_tasks and not conversation.event.task and run.turn == state.turn
    if not run.work or not stays_with_task:
        run.work = conversation.work
    if by is By.CHANGE:
        return
    if run.is_bound_by_change:
        run.reusable = []  # They may excuse a failure that the start had.
    run.is_agents_choice = by is By.AGENT and (run.is_agents_choice or run.is_bound_by_change)
    run.is_bound_by_change = False
    run.asked_for_by = sorted({*(run.asked_for_by or []), conversation.work})


def _add_baseline(turn: Turn, contract: Contract) -> None:
    """At the prompt, nobody knew the path that a task's tag would name."""
    from outcome_gate.runs import late_baseline  # Most bindings are spared it.

    for path in members.fresh_paths(contract, {}).keys() - turn.baseline.files.keys():
        with suppress(OSError, Unmet):  # With no entry, the files' times alone decide.
            late_baseline.add_path(turn.baseline, path)


def _for_second_look(conversation: Conversation, run_id: str) -> Run:
    """It stays a run of its own turn."""
    with run_store.editing(run_id) as run:
        _pin_anew(conversation, run)
        run.pinned_turn = conversation.state.turn
    return run


def _has_tree(run: Run) -> bool:
    """Whatever was merged from a worktree that is gone is checked where it is now."""
    return not run.is_for_other_tree or os.path.isdir(run.tree)


def _is_due(run: Run, conversation: Conversation) -> bool:
    if run.status is Status.WAIVED or run.is_done_with_its_task or not _has_tree(run):
        return False
    is_of_this_turn = run.turn == conversation.state.turn
    if conversation.could_write:
        return run.is_active or is_of_this_turn
    # A turn that only read cannot have spoilt earlier work.
    return run.is_active and is_of_this_turn


def _bring_into_turn(conversation: Conversation, run: Run) -> None:
    """A person's prompt pins it anew, and gives it its attempts afresh."""
    state = conversation.state
    if run.pinned_turn < state.turn:
        _pin_anew(conversation, run)
        if run.pinned_turn < (state.woken_since or state.turn):
            run.tallies = {}
        run.pinned_turn = state.turn
        # Waiting for the prompt was no stall.
        run.progressed = max(run.progressed, state.started or 0)
    run.turn = state.turn
    if run.id not in state.runs:
        state.runs.append(run.id)


def _pin_anew(conversation: Conversation, run: Run) -> None:
    # An edit that already made the run uncertain needs approval first.
    if not conversation.state.started or run.has_changed_pin:
        return
    for turn in conversation.pinned_turns():
        has_newer_pins = run.pinned_turn < (turn.pins_from_turn or turn.number)
        if turn.place.project == run.project and has_newer_pins:
            starting.repin(run, turn)


def _project_of_tag(conversation: Conversation, name: str) -> tuple[Turn, str] | None:
    """The project further down whose folder the tag starts with, and the tag as it reads there."""
    from outcome_gate.rules import tags  # Most bindings are spared it.

    here = os.path.realpath(conversation.event.cwd)
    below = {
        os.path.relpath(turn.place.tree, here): turn
        for turn in conversation.pinned_turns()
        if _is_below(turn.place, here)
    }
    if inside := tags.from_inside(name, list(below)):
        folder, inner_name = inside
        return below[folder], inner_name
    return None


def _is_below(place: Place, folder: str) -> bool:
    folder = os.path.realpath(folder)
    return place.tree != folder and project.inside(place.tree, folder)


def _serves(run: Run, place: Place, contract: Contract, params: Params | None) -> bool:
    if run.contract != contract.id or run.project != place.project:
        return False
    takes_any_params = params is None or (run.is_wrapped and not params)
    return takes_any_params or run.params == contract.with_defaults(params or {})
