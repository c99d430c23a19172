"""Runs as they are stored: a small record that changes, and the basis that it is judged against."""

from __future__ import annotations

import os
from contextlib import contextmanager

from outcome_gate.rules import binding, limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.states import REASONS
from outcome_gate.runs import baseline, holders
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.model import Baseline, Basis, Contract, Json, Params, Run, Turn

JOIN = "OUTCOME_GATE_RUN"
ID_LENGTH = 12


def file_of(run_id: str, name: str = "run.json") -> str:
    return store.path("runs", store.name_for(run_id), name)


def load(run_id: str) -> Run:
    run: Run = store.read(file_of(run_id))
    return run


def basis_of(run_id: str) -> Basis:
    basis: Basis = store.read(file_of(run_id, "basis.json"))
    return basis


def save_basis(run_id: str, basis: Basis) -> None:
    store.write(file_of(run_id, "basis.json"), basis)


def all_ids() -> list[str]:
    return os.listdir(store.path("runs")) if os.path.isdir(store.path("runs")) else []


def full_id(start: str) -> str:
    """As with a commit, the start of an id is enough."""
    found = (
        [start]
        if os.path.exists(file_of(start))
        else [i for i in all_ids() if start and i.startswith(start)]
    )
    if len(found) != 1:
        problem = "several runs start with" if found else "no run on this machine has the id"
        raise BadInput(f"{problem} {start!r}. `outcome-gate status` lists the open runs")
    return found[0]


def is_open(run: Run) -> bool:
    return run["status"] in ("active", "dormant")


def approval_helps(run: Run) -> bool:
    """Whether `approve` would settle what holds the run, and not leave a failure or a broken check."""
    settled = {REASONS[fact["reason"] or "approved"] for fact in run["pending"]}
    is_held_by_doubt = run["state"] in settled or (run["state"] == "waiting" and bool(settled))
    return is_open(run) and is_held_by_doubt


def joined() -> list[Run]:
    """The runs of the `outcome-gate run` commands around this process."""
    found = (store.recall(file_of(run_id)) for run_id in os.environ.get(JOIN, "").split())
    return [run for run in found if run and run["wrapped"] and is_open(run)]


@contextmanager
def editing(run_id: str) -> Iterator[Run]:
    with store.locked(file_of(run_id, "lock")):
        run = load(run_id)
        before = repr(run)
        yield run
        if repr(run) != before:
            store.write(file_of(run_id), run)
            if not is_open(run):
                holders.release(holders.of_run(run_id))


def new(turn: Turn, contract: Contract, params: Params, session: str | None) -> Run:
    return {
        "id": os.urandom(ID_LENGTH // 2).hex(),
        "contract": contract["id"],
        "params": binding.with_defaults(contract, params),
        "project": turn["place"]["project"],
        "tree": turn["place"]["tree"],
        "session": session,
        "status": "active",
        "wrapped": False,
        "by_chance": False,
        "turn": turn["number"],
        "pinned_turn": turn["number"],
        "started": turn["baseline"]["started"],
        "progressed": turn["baseline"]["started"],
        "progress": "",
        "state": None,
        "tallies": {},
        "disputed": False,
        "doubt": None,
        "pending": [],
        "approved": [],
        "standing": [],
    }


def create(run: Run, turn: Turn, contract: Contract) -> None:
    tree = turn["place"]["tree"]
    start = share_of(turn["baseline"], contract, run["params"])
    guards = {tree: turn["guard"] if contract["protect"] else None}
    save_basis(
        run["id"],
        {"contract": as_pinned(contract, turn), "baselines": {tree: start}, "guards": guards},
    )
    store.write(file_of(run["id"]), run)
    holders.hold(
        holders.of_run(run["id"]), run["project"], start, [contract], turn["contracts"].values()
    )


def repin(run: Run, turn: Turn) -> None:
    """Judge by the turn's contract from now on."""
    basis = basis_of(run["id"])
    repin_basis(run, basis, turn)
    save_basis(run["id"], basis)
    if is_open(run) and (start := basis["baselines"].get(turn["place"]["tree"])):
        holders.hold(
            holders.of_run(run["id"]),
            run["project"],
            start,
            [basis["contract"]],
            turn["contracts"].values(),
        )


def repin_basis(run: Run, basis: Basis, turn: Turn) -> None:
    """The baseline stays, and gains what the contract now declares. Nothing is stored."""
    tree = turn["place"]["tree"]
    contract = binding.named(turn["contracts"], run["contract"])
    run["params"] = binding.with_defaults(contract, run["params"])
    basis["contract"] = as_pinned(contract, turn)
    basis["guards"][tree] = turn["guard"] if contract["protect"] else None
    if kept := basis["baselines"].get(tree):
        fresh = share_of(turn["baseline"], contract, run["params"])
        kept["files"] = fresh["files"] | kept["files"]
        kept["snapshot"] = kept["snapshot"] or fresh["snapshot"]
    run["standing"], run["disputed"] = [], False


def as_pinned(contract: Contract, turn: Turn) -> Contract:
    return {**contract, "problem": turn["config"]["problem"] or contract["problem"]}


def share_of(whole: Baseline, contract: Contract, params: Params) -> Baseline:
    paths = baseline.declared_paths(contract, params)
    files = {path: whole["files"][path] for path, _ in paths if path in whole["files"]}
    return {
        **whole,
        "files": files,
        "snapshot": whole["snapshot"] if baseline.watches_tree(contract) else None,
    }


def kept_feedback(run_id: str) -> list[Json]:
    messages: list[Json] = store.recall(file_of(run_id, "feedback.json")).get("messages", [])
    return messages


def keep_feedback(run_id: str, message: Json) -> None:
    """Receipts hold no paths or output, so this is where a person learns why a run failed."""
    messages = [*kept_feedback(run_id), message][-limits.KEPT_FEEDBACK :]
    store.write(file_of(run_id, "feedback.json"), {"messages": messages})
