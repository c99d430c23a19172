"""Removes stored state that no run needs any more."""

from __future__ import annotations

import os
import time

from outcome_gate.contracts import catalog
from outcome_gate.rules import limits
from outcome_gate.rules.turn import Turn
from outcome_gate.runs import conversation_store, holders, run_store, works
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def daily() -> None:
    adopt_copies()
    marker = store.path("pruned")
    if os.path.isdir(store.path()) and _age(marker) > limits.DAY:
        store.write_bytes(marker, b"")
        _prune()


def adopt_copies() -> None:
    """Of copies that were stored with no holder, keep those that open work needs."""
    if not os.path.isdir(store.path("copies")):
        return
    from outcome_gate.workspace import copies  # Most prompts are spared it.

    if not copies.has_unheld():
        return
    for run in run_store.all_runs():
        pinned = run_store.load_pinned_if_there(run.id)
        if pinned and run.is_open:
            others = catalog.last_read_contracts(run.project)
            holders.hold_for_run(run, pinned.contract, pinned.first_baseline, others)
    for folder in _paths_in("sessions"):
        if turn := _unfinished_turn(folder):
            holders.hold_for_turn(folder, turn)
    copies.mark_all_held()
    copies.sweep()


def _unfinished_turn(folder: str) -> Turn | None:
    state = conversation_store.load_if_there(folder)
    if not state or not state.home or state.ended:
        return None
    return store.load_if_there(conversation_store.turn_file(folder, state.home), Turn.from_json)


def _prune() -> None:
    needed_runs: set[str] = set()
    for folder in _paths_in("sessions"):
        state = conversation_store.load_if_there(folder)
        run_ids = state.run_ids if state else set()
        if _is_expired(folder, run_ids):
            _discard(folder)
        else:
            needed_runs |= run_ids
    for run_id in set(run_store.all_ids()) - needed_runs:
        if _is_expired(run_store.folder_of(run_id), [run_id]):
            _discard(run_store.folder_of(run_id))
    folders = ("projects", "lists", works.FOLDER, works.PAGES)
    for path in [path for folder in folders for path in _paths_in(folder)]:
        if _is_expired(path, []):
            _discard(path)
    holders.release_the_gone()


def _is_expired(path: str, run_ids: Iterable[str]) -> bool:
    """It lasts longer while any of these runs is open."""
    age = _age(path)
    if age < limits.CLOSED_SECONDS:
        return False
    runs = map(run_store.load_if_there, run_ids)
    return age > limits.OPEN_SECONDS or not any(run and run.is_open for run in runs)


def _age(path: str) -> float:
    try:
        return abs(time.time() - os.stat(path).st_mtime)
    except OSError:
        return float("inf")


def _paths_in(folder: str) -> list[str]:
    return [store.path(folder, name) for name in store.names_in(folder)]


def _discard(path: str) -> None:
    if os.path.isdir(path):
        store.remove_folder(path)
    else:
        store.remove(path)
