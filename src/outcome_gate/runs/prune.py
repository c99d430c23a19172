"""Removes stored state that no run needs any more. It looks at most once a day."""

from __future__ import annotations

import os
import time

from outcome_gate.rules import limits
from outcome_gate.runs import holders
from outcome_gate.runs import run_store as runs
from outcome_gate.system import store


def daily() -> None:
    adopt_copies()
    marker = store.path("pruned")
    if os.path.isdir(store.path()) and age(marker) > limits.DAY:
        store.write_bytes(marker, b"")
        prune()


def age(path: str) -> float:
    try:
        return abs(time.time() - os.stat(path).st_mtime)
    except OSError:
        return float("inf")


def entries(name: str) -> list[str]:
    folder = store.path(name)
    return [f"{folder}/{entry}" for entry in os.listdir(folder)] if os.path.isdir(folder) else []


def prune() -> None:
    needed: set[str] = set()
    for folder in entries("sessions"):
        session = store.recall(f"{folder}/session.json")
        held = [
            *session.get("runs", []),
            *session.get("left", []),
            *(i for ids in session.get("tasks", {}).values() for i in ids),
        ]
        if expired(folder, held):
            discard(folder)
        else:
            needed.update(held)
    for run_id in set(runs.all_ids()) - needed:
        if expired(folder := os.path.dirname(runs.file_of(run_id)), [run_id]):
            discard(folder)
    for path in [*entries("projects"), *entries("lists")]:
        if expired(path, []):
            discard(path)
    for holder in map(os.path.basename, entries("holders")):
        if not os.path.isdir(store.path(*holder.split("-", 1))):
            holders.release(holder)


def adopt_copies() -> None:
    """Format version 1 copied every uncommitted file, and named no holders. Keep what is needed."""
    if not os.path.isdir(store.path("copies")):
        return
    from outcome_gate.workspace import copies

    if not copies.has_unheld():
        return
    for run_id in runs.all_ids():
        run, basis = (
            store.recall(runs.file_of(run_id)),
            store.recall(runs.file_of(run_id, "basis.json")),
        )
        if run and basis and runs.is_open(run):
            catalog = store.recall(
                store.path("projects", store.name_for(run["project"]), "catalog.json")
            )
            start = next(iter(basis["baselines"].values()))
            every = catalog.get("contracts", {}).values()
            holders.hold(holders.of_run(run_id), run["project"], start, [basis["contract"]], every)
    for folder in entries("sessions"):
        session = store.recall(f"{folder}/session.json")
        home = session.get("home") if not session.get("ended") else None
        if home and (turn := store.recall(f"{folder}/{store.name_for(home['project'])}.turn")):
            every = turn["contracts"].values()
            holders.hold(
                holders.of_conversation(folder), home["project"], turn["baseline"], every, every
            )
    copies.mark_all_held()
    copies.sweep()


def expired(path: str, run_ids: list[str]) -> bool:
    if age(path) < limits.CLOSED_SECONDS:
        return False
    stored = (store.recall(runs.file_of(run_id)) for run_id in run_ids)
    return age(path) > limits.OPEN_SECONDS or not any(run and runs.is_open(run) for run in stored)


def discard(path: str) -> None:
    import shutil

    shutil.rmtree(path, ignore_errors=True) if os.path.isdir(path) else store.remove(path)
