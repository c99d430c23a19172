"""Removes stored state that no run needs any more. It looks at most once a day."""

from __future__ import annotations

import os
import time

from . import limits, runs, store


def daily() -> None:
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
    for path in [*entries("projects"), *entries("lists"), *entries("copies")]:
        if expired(path, []):
            discard(path)


def expired(path: str, run_ids: list[str]) -> bool:
    if age(path) < limits.CLOSED_SECONDS:
        return False
    stored = (store.recall(runs.file_of(run_id)) for run_id in run_ids)
    return age(path) > limits.OPEN_SECONDS or not any(run and runs.is_open(run) for run in stored)


def discard(path: str) -> None:
    import shutil

    shutil.rmtree(path, ignore_errors=True) if os.path.isdir(path) else store.remove(path)
