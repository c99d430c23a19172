"""Runs as they are stored: a small record that changes, and what it is judged against."""

from __future__ import annotations

import os
from contextlib import contextmanager

from outcome_gate.rules import limits, variables
from outcome_gate.rules.blocks import Block
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.run import Run
from outcome_gate.rules.turn import Pinned
from outcome_gate.runs import holders
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from contextlib import AbstractContextManager


class Feedback(Record):
    """Receipts hold no paths or output, so this is where a person learns why a run failed."""

    mac: str | None  # Of the receipt that it goes with.
    text: str


def folder_of(run_id: str) -> str:
    return store.path("runs", store.name_for(run_id))


def conversation_of(run: Run) -> str | None:
    """Its folder."""
    return store.conversation_folder(run.host, run.session) if run.host and run.session else None


def load(run_id: str) -> Run:
    return store.load(_run_file(run_id), Run.from_json)


def load_if_there(run_id: str) -> Run | None:
    return store.load_if_there(_run_file(run_id), Run.from_json)


def save(run: Run) -> None:
    store.write(_run_file(run.id), run)


def load_pinned(run_id: str) -> Pinned:
    return store.load(_pinned_file(run_id), Pinned.from_json)


def load_pinned_if_there(run_id: str) -> Pinned | None:
    return store.load_if_there(_pinned_file(run_id), Pinned.from_json)


def save_pinned(run_id: str, pinned: Pinned) -> None:
    store.write(_pinned_file(run_id), pinned)


def load_blocks(run_id: str) -> list[Block]:
    return store.load_if_there(_blocks_file(run_id), _blocks_from_json) or []


def save_blocks(run_id: str, blocks: list[Block]) -> None:
    store.write(_blocks_file(run_id), {"blocks": blocks})


@contextmanager
def editing(run_id: str) -> Iterator[Run]:
    """Hold it only briefly: a host runs several hooks at once."""
    with store.locked(f"{folder_of(run_id)}/lock"):
        run = load(run_id)
        before = store.encoded(run)
        yield run
        if store.encoded(run) == before:
            return
        save(run)
        if not run.is_open:
            holders.release_all(holders.of_run(run_id))


def checking(run_id: str, seconds: float) -> AbstractContextManager[None]:
    """Two tasks of one run may complete at once, and their checks would disturb each other."""
    return store.locked(f"{folder_of(run_id)}/check.lock", seconds)


def all_ids() -> list[str]:
    return store.names_in("runs")


def all_runs() -> Iterator[Run]:
    """Those that can be read."""
    return filter(None, map(load_if_there, all_ids()))


def wrapping() -> list[Run]:
    """The open runs of the `outcome-gate run` commands around this process."""
    found = map(load_if_there, os.environ.get(variables.RUN, "").split())
    return [run for run in found if run and run.is_wrapped and run.is_open]


def full_id(start: str) -> str:
    """As with a commit, the start of an id is enough."""
    if os.path.exists(_run_file(start)):
        return start
    found = [run_id for run_id in all_ids() if start and run_id.startswith(start)]
    if len(found) != 1:
        problem = "several runs start with" if found else "no run on this machine has the id"
        raise BadInput(f"{problem} {start!r}. `outcome-gate status` lists the open runs")
    return found[0]


def kept_feedback(run_id: str) -> list[Feedback]:
    return store.load_if_there(_feedback_file(run_id), _feedback_from_json) or []


def keep_feedback(run_id: str, message: Feedback) -> None:
    messages = [*kept_feedback(run_id), message]
    store.write(_feedback_file(run_id), {"messages": messages[-limits.KEPT_FEEDBACK :]})


def _feedback_from_json(stored: Json) -> list[Feedback]:
    return [Feedback(**message) for message in stored["messages"]]


def _blocks_from_json(stored: Json) -> list[Block]:
    return [Block.from_json(block) for block in stored["blocks"]]


def _run_file(run_id: str) -> str:
    return f"{folder_of(run_id)}/run.json"


def _pinned_file(run_id: str) -> str:
    return f"{folder_of(run_id)}/basis.json"


def _feedback_file(run_id: str) -> str:
    return f"{folder_of(run_id)}/feedback.json"


def _blocks_file(run_id: str) -> str:
    return f"{folder_of(run_id)}/blocks.json"
