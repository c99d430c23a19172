"""Results that the runs of one conversation share, until a tool may have written.

Each tag has a run of its own, and several may be checked on one tree.
"""

from __future__ import annotations

import os

from outcome_gate.rules import hashing
from outcome_gate.rules.record import Json
from outcome_gate.system import store

_DIGITS = 16


class Memo:
    def __init__(self, folder: str, period: object, run_id: str) -> None:
        """`period` differs once anything outside the tree may have changed."""
        self._folder = folder
        self._prefix = hashing.digest(period)[:_DIGITS]
        self._run_id = run_id

    def take(self, key: object) -> Json | None:
        """A run that asks a second time wants a second try, and gets nothing."""
        stored = store.recall(self._file(key))
        if not stored or self._run_id in stored["taken_by"]:
            return None
        stored["taken_by"].append(self._run_id)
        store.write(self._file(key), stored)
        return dict(stored["result"])

    def keep(self, key: object, result: Json) -> None:
        """It must have no secret in it."""
        store.write(self._file(key), {"result": result, "taken_by": [self._run_id]})
        for name in os.listdir(self._folder):
            if not name.startswith(self._prefix):
                store.remove(f"{self._folder}/{name}")

    def _file(self, key: object) -> str:
        return f"{self._folder}/{self._prefix}-{hashing.digest(key)}"
