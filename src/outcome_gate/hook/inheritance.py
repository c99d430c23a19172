"""A fork, or the conversation that carries out an accepted plan, takes over its parent's open runs.

No run ever belongs to two conversations. The one that is at work keeps the run itself, so that
one piece of work counts once, and the other has a copy.
"""

from __future__ import annotations

import os
import shutil
import time

from outcome_gate.hook import bindings, late_fork, replies
from outcome_gate.hook.conversation import Conversation, held
from outcome_gate.hosts.claude_parentage import Link
from outcome_gate.rules.conversation import ConversationState
from outcome_gate.rules.errors import StateLost
from outcome_gate.rules.events import CLAIMS, Event, Reply
from outcome_gate.rules.run import Binding, Run
from outcome_gate.rules.turn import Place, Turn
from outcome_gate.runs import conversation_store, handover, holders, run_store
from outcome_gate.system import store

_HEIR = "heir-"
_NOT_HANDED_ON = ("lock", "parentage", _HEIR)


def take_over(event: Event, place: Place | None, links: list[Link]) -> Reply:
    link = next((each for each in links if _is_known(event, each.parent)), None)
    if not link:
        return Reply()
    as_parent = event.copy()
    as_parent.session = link.parent
    mark = f"{_folder(event, link.parent)}/{_HEIR}{store.name_for(event.session)}"
    # An heir whose state was lost must be rebuilt from the log, and not from its parent.
    if os.path.exists(mark):
        return Reply()
    with held(event, place) as heir, held(as_parent, place) as parent:
        is_long_under_way = heir.state.turn > 1
        if is_long_under_way or os.path.exists(mark):  # A parallel hook may have been first.
            return Reply()
        reply = _inherit(heir, parent, link)
        store.write_bytes(mark, b"")
    return reply


def _is_known(event: Event, session: str) -> bool:
    return conversation_store.load_if_there(_folder(event, session)) is not None


def _folder(event: Event, session: str) -> str:
    return store.conversation_folder(event.host, session)


def _inherit(heir: Conversation, parent: Conversation, link: Link) -> Reply:
    before = parent.state.copy()
    if not os.environ.get("CLAUDE_CODE_TASK_LIST_ID"):  # Only a named list goes along.
        before.tasks = {}
    runs = _open_runs(before, link.time)
    own = bindings.recent_runs(heir)
    heirs_ids = _divide(runs, heir, parent, link, late_fork.rebound(own, runs))
    inherited = _renamed(before, heirs_ids)
    inherited.knows_tags &= link.is_fork  # An accepted plan goes on with a cleared context.
    if heir.state.started:
        return late_fork.catch_up(heir, own, inherited, _last_turn(parent))
    _go_on_from(heir, parent, inherited)
    if link.is_fork:
        return Reply()
    parent.state.ended = time.time()
    holders.release_turns(parent.folder)
    # The plan's turn goes on with no prompt id, and one registration must judge it.
    heir.state.prompts[""] = heir.event.origin
    if heir.event.moment in CLAIMS:  # A block says what is missing.
        return Reply()
    return replies.briefing([run for run in bindings.recent_runs(heir) if run.is_active])


def _last_turn(parent: Conversation) -> Turn | None:
    """Damage in the parent's state must not fail every event of its heir."""
    try:
        return parent.home_turn()
    except StateLost:
        return None


def _open_runs(state: ConversationState, until: float) -> list[Run]:
    with_pins = filter(run_store.load_pinned_if_there, sorted(state.run_ids))
    runs = filter(None, map(run_store.load_if_there, with_pins))
    return [run for run in runs if run.is_open and not run.is_wrapped and run.started <= until]


def _divide(
    runs: list[Run], heir: Conversation, parent: Conversation, link: Link, rebound: dict[str, str]
) -> dict[str, str]:
    """Returns the heir's id for each run. One that the heir has `rebound` has its id already."""
    is_at_rest = parent.state.ended and (parent.state.started or 0) <= link.time
    parent_is_at_work = link.is_fork and not is_at_rest
    parents_ids = {run_id: run_id for run_id in parent.state.run_ids}
    heirs_ids = {}
    for run in runs:
        if parent_is_at_work or run.id in rebound:
            heirs_ids[run.id] = handover.duplicate(run, heir.event.session, rebound.get(run.id, ""))
            continue
        if link.is_fork:
            parents_ids[run.id] = handover.duplicate(run, parent.event.session)
        else:
            del parents_ids[run.id]
        heirs_ids[run.id] = handover.move(run, heir.event.session)
        if run.is_active:  # The log must show whose it is now, should the state be lost.
            contract = run_store.load_pinned(run.id).contract
            heir.new_runs.append(Binding(run=run_store.load(run.id), contract=contract))
    parent.state = _renamed(parent.state, parents_ids)
    return heirs_ids


def _renamed(state: ConversationState, ids: dict[str, str]) -> ConversationState:
    """With these runs under their new ids, and no others."""

    def renamed(run_ids: list[str]) -> list[str]:
        return [ids[run_id] for run_id in run_ids if run_id in ids]

    new = state.copy()
    new.runs = renamed(state.runs)
    new.unfinished = renamed(state.unfinished)
    new.recovered = renamed(state.recovered)
    new.tasks = {task: renamed(run_ids) for task, run_ids in state.tasks.items()}
    new.prompts = dict(state.prompts)
    return new


def _go_on_from(heir: Conversation, parent: Conversation, inherited: ConversationState) -> None:
    """The heir has had no prompt, so it stands just where its parent stood."""
    inherited.runs += heir.state.runs
    inherited.tasks |= heir.state.tasks
    heir.state = inherited
    state_file = conversation_store.state_file(parent.folder)
    for entry in os.scandir(parent.folder):
        twin = f"{heir.folder}/{entry.name}"
        is_its_own = entry.path == state_file or entry.name.startswith(_NOT_HANDED_ON)
        is_draft = entry.name.endswith(".tmp")
        if entry.is_file() and not is_its_own and not is_draft and not os.path.exists(twin):
            shutil.copy2(entry.path, twin)
    if turn := _last_turn(parent):
        heir.keep_turn(turn)
