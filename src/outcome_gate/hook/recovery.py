"""Rebuilds a conversation's open runs from the log, after its state was deleted or damaged."""

from __future__ import annotations

import json
import os

from outcome_gate.hook import bindings
from outcome_gate.hook.conversation import Conversation
from outcome_gate.receipts import compose, log
from outcome_gate.rules import binding, limits
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason, State
from outcome_gate.rules.turn import Turn
from outcome_gate.runs import run_store, starting
from outcome_gate.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.receipt import Receipt


def recover(conversation: Conversation) -> None:
    for turn in conversation.pinned_turns():
        for run_id, receipt in _unfinished(turn.place.project, conversation.event.session).items():
            conversation.was_rebuilt = True
            conversation.state.recovered.append(run_id)
            if run_store.load_if_there(run_id) and run_store.load_pinned_if_there(run_id):
                _take_back(conversation, run_id)
            else:
                _rebuild(conversation, turn, run_id, receipt)


def _take_back(conversation: Conversation, run_id: str) -> None:
    with run_store.editing(run_id) as run:
        run.turn = conversation.state.turn
        run.pinned_turn = conversation.state.turn
    conversation.state.runs.append(run_id)


def _rebuild(conversation: Conversation, turn: Turn, run_id: str, first: Receipt) -> None:
    contract = binding.named(turn.contracts, first["contract"] or "")
    run = starting.new_run(turn, contract, {}, conversation.event.session)
    run.id = run_id
    # The log can vouch for a contract and its validators, but holds no params or protected files.
    has_same_pins = first.get("pins_sha256") == compose.pins_digest(contract)
    if not has_same_pins or contract.protect or contract.params:
        expected = "the run's pins and params as they were"
        seen = "the gate's state was lost, and the log cannot show that they are the same"
        run.lasting_fact = Fact("pins", Reason.STATE_LOST, expected, seen).approvable(run_id)
    bindings.adopt(conversation, run, turn, contract)


def _unfinished(root: str, session: str) -> dict[str, Receipt]:
    """The first receipt of each such run, by its id."""
    first: dict[str, Receipt] = {}
    last: dict[str, Receipt] = {}
    for receipt in _latest_first(root, session):
        run_id = receipt.get("run_id")
        if run_id and receipt.get("contract"):
            last.setdefault(run_id, receipt)
            first[run_id] = receipt
    return {run_id: first[run_id] for run_id, receipt in last.items() if not _is_over(receipt)}


def _latest_first(root: str, session: str) -> Iterator[Receipt]:
    path = log.path_of(root)
    if not os.path.isfile(path):
        return
    marker = json.dumps(session).encode()
    with open(path, "rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        for line in disk.backwards(stream.fileno(), size, max(0, size - limits.RECOVERY_BYTES)):
            receipt = _parsed(line) if marker in line else None
            if receipt and receipt.get("session_id") == session:
                yield receipt


def _parsed(line: bytes) -> Receipt | None:
    try:
        receipt: Receipt = json.loads(line)
    except ValueError:
        return None
    return receipt if isinstance(receipt, dict) else None


def _is_over(last: Receipt) -> bool:
    if last.get("decision") == "waive":
        return True
    turn_ended = not last.get("task_id") and last.get("decision") == "allow"
    return turn_ended and last.get("state") != State.WAITING
