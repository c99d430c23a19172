"""Rebuilds a conversation's open runs from the log, after its state was deleted or damaged."""

from __future__ import annotations

import json
import os

from outcome_gate.receipts import compose as receipts
from outcome_gate.receipts import log
from outcome_gate.rules import binding, classify, limits
from outcome_gate.runs import run_store as runs
from outcome_gate.system import disk, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.hook.conversation import Conversation
    from outcome_gate.rules.model import Json


def recover(conversation: Conversation) -> bool:
    """Whether the log shows runs that the state has forgotten."""
    for turn in conversation.turns():
        for receipt in unfinished(turn["place"]["project"], conversation.event["session"]):
            conversation.state["recovered"].append(receipt["run_id"])
            if all(
                store.recall(runs.file_of(receipt["run_id"], name))
                for name in ("run.json", "basis.json")
            ):
                with runs.editing(receipt["run_id"]) as intact:
                    intact["turn"] = intact["pinned_turn"] = conversation.state["turn"]
                conversation.state["runs"].append(receipt["run_id"])
                continue
            contract = binding.named(turn["contracts"], receipt["contract"])
            run = runs.new(turn, contract, {}, conversation.event["session"])
            run["id"] = receipt["run_id"]
            # The log can vouch for a contract and its validators, but holds no params or protected files.
            if (
                receipt.get("pins_sha256") != receipts.pins_digest(contract)
                or contract["protect"]
                or contract["params"]
            ):
                seen = "the gate's state was lost, and the log cannot show that they are the same"
                doubt = classify.fact(
                    "pins", "state_lost", "the run's pins and params as they were", seen
                )
                run["doubt"] = classify.approvable(doubt, run["id"])
            conversation.adopt(run, turn, contract)
    return bool(conversation.state["recovered"])


def unfinished(root: str, session: str) -> list[Json]:
    if not os.path.isfile(log.path_of(root)):
        return []
    marker, first, last = json.dumps(session).encode(), dict[str, "Json"](), dict[str, "Json"]()
    with open(log.path_of(root), "rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        for line in disk.backwards(stream.fileno(), size, max(0, size - limits.RECOVERY_BYTES)):
            if (
                marker in line
                and (receipt := parsed(line)).get("session_id") == session
                and receipt.get("contract")
            ):
                last.setdefault(receipt["run_id"], receipt)
                first[receipt["run_id"]] = receipt
    return [first[run_id] for run_id, receipt in last.items() if not is_over(receipt)]


def parsed(line: bytes) -> Json:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return {}


def is_over(receipt: Json) -> bool:
    let_go = receipt.get("trigger") != "TaskCompleted" and receipt.get("decision") == "allow"
    return receipt.get("decision") == "waive" or (let_go and receipt.get("state") != "waiting")
