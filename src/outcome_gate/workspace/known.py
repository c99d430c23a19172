"""The projects that this user's gate has seen, so that it knows one whose config is not there."""

from __future__ import annotations

import os
from functools import cache

from outcome_gate.system import store


def has(folder: str) -> bool:
    return folder in _is_installed_by_project()


def installed() -> list[str]:
    return [folder for folder, is_installed in _is_installed_by_project().items() if is_installed]


def was_uninstalled(folder: str) -> bool:
    return _is_installed_by_project().get(folder) is False


def note(root: str, is_installed: bool) -> None:
    with store.locked(f"{_file()}.lock"):
        _is_installed_by_project.cache_clear()
        before = _is_installed_by_project()
        kept = {folder: was for folder, was in before.items() if os.path.isdir(folder)}
        store.write(_file(), {"projects": kept | {root: is_installed}})
        _is_installed_by_project.cache_clear()


@cache
def _is_installed_by_project() -> dict[str, bool]:
    return dict(store.recall(_file()).get("projects", {}))


def _file() -> str:
    return store.path("known.json")
