"""A conversation's log of tool calls. Lines are only appended, so a tool's hook needs no lock."""

from __future__ import annotations

import json
import os
import time
from contextlib import contextmanager

from outcome_gate.rules import limits
from outcome_gate.rules.tool_calls import Entry, ToolCalls
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_CHECK = "check-"  # It starts the name of a call that is the gate's own.


def append(folder: str, entry: Entry) -> None:
    """Nothing is kept for a conversation that the gate does not know."""
    if not os.path.isdir(folder):
        return
    descriptor = os.open(_file(folder), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        os.write(descriptor, json.dumps(entry.to_json()).encode() + b"\n")
    finally:
        os.close(descriptor)


def note_idle(folder: str) -> None:
    if _size(folder) > limits.TOOL_LOG_BYTES:
        store.remove(_file(folder))
    append(folder, Entry(what="idle", at=time.time()))


@contextmanager
def as_a_call(folder: str) -> Iterator[None]:
    """A check runs the agent's code, so what is written meanwhile is the agent's too."""
    name = _CHECK + os.urandom(8).hex()
    append(folder, Entry(what="began", at=time.time(), call=name, life="background"))
    try:
        yield
    finally:
        append(folder, Entry(what="ended", at=time.time(), call=name))


def read(folder: str) -> ToolCalls:
    return ToolCalls(_entries(folder))


def last_possible_write(folder: str, tree: str) -> float | None:
    """When a tool last began or ended that may have changed what no look at the tree shows.

    None if the host has reported no tool.
    """
    of_tools = [entry for entry in _entries(folder) if not entry.call.startswith(_CHECK)]
    calls = [entry for entry in of_tools if entry.what in ("began", "replied", "ended")]
    if not calls:
        return None
    harmless = {entry.call for entry in calls if entry.call and _is_harmless(entry, tree)}
    # The first call stands for all that came before the log began.
    return max([calls[0].at, *(entry.at for entry in calls if entry.call not in harmless)])


def of_others(folder: str, since: float) -> list[ToolCalls]:
    """Of the other conversations that have been at work since then."""
    folders = [store.path("sessions", name) for name in store.names_in("sessions")]
    return [read(other) for other in folders if other != folder and _last_written(other) >= since]


def _is_harmless(entry: Entry, tree: str) -> bool:
    from outcome_gate.workspace import file_roles  # A tool's hook is spared it.

    file = entry.only_file or ""
    is_in_tree = file.startswith(f"{tree}/")
    return entry.only_reads or (is_in_tree and file_roles.is_docs(file.removeprefix(f"{tree}/")))


def _entries(folder: str) -> list[Entry]:
    """A log that is absent or damaged tells nothing."""
    try:
        with open(_file(folder), "rb") as stream:
            return [Entry(**json.loads(line)) for line in stream]
    except (OSError, ValueError, TypeError, AttributeError):
        return []


def _last_written(folder: str) -> float:
    try:
        return os.stat(_file(folder)).st_mtime + 1  # A file's time can lag the clock.
    except OSError:
        return 0


def _size(folder: str) -> int:
    return os.path.getsize(_file(folder)) if os.path.exists(_file(folder)) else 0


def _file(folder: str) -> str:
    return f"{folder}/tools.jsonl"
