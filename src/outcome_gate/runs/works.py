"""What each piece of work was. Receipts hold only its id, so this stays in the private state.

A project has one file a month. Lines are only appended, and a later one adds to an earlier one.
"""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress

from outcome_gate.rules import hashing
from outcome_gate.rules.record import Json, Record
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator

FOLDER = "works"
PAGES = "pages"  # The folder for reports that show this.
_ID_BYTES = 8
_PROJECT_DIGITS = 16


class Work(Record):
    """Its texts have their secrets masked."""

    id: str
    title: str = ""  # The task's subject, the prompt's first line, or the command.
    branch: str | None = None
    commit: str | None = None
    files: list[str] | None = None  # The first of those that it changed,
    file_count: int = 0  # and how many there are.
    evidence: list[str] | None = None  # The first of the tests or paths that it delivered.


def new_id() -> str:
    return os.urandom(_ID_BYTES).hex()


def note(project: str, work: Work) -> None:
    """Only the fields that `work` was given. No verdict depends on them."""
    file = store.path(FOLDER, f"{_prefix(project)}{time.strftime('%Y-%m')}.jsonl")
    with suppress(OSError):
        store.make_folder(os.path.dirname(file))
        descriptor = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            # The first newline parts this line from one that a crash has torn.
            os.write(descriptor, b"\n" + json.dumps(work.to_json()).encode())
        finally:
            os.close(descriptor)


def load(wanted: Container[str]) -> dict[str, Work]:
    """Those of these ids that this machine still knows."""
    found: dict[str, Json] = {}
    for fields in _lines():
        if fields.get("id") in wanted:
            found.setdefault(fields["id"], {}).update(fields)
    return {work_id: Work(**fields) for work_id, fields in found.items()}


def forget(project: str) -> None:
    store.remove_folder(store.path(PAGES))
    for name in store.names_in(FOLDER):
        if name.startswith(_prefix(project)):
            store.remove(store.path(FOLDER, name))


def _prefix(project: str) -> str:
    return hashing.digest(project)[:_PROJECT_DIGITS] + "-"


def _lines() -> Iterator[Json]:
    for name in sorted(store.names_in(FOLDER)):
        with suppress(OSError), open(store.path(FOLDER, name), "rb") as stream:
            for line in stream:
                with suppress(ValueError, TypeError):
                    yield dict(json.loads(line))
