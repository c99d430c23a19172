"""Starts a run from a turn's pins, and pins it anew."""

from __future__ import annotations

import os

from outcome_gate.rules import binding
from outcome_gate.rules.contract import Contract, Params
from outcome_gate.rules.run import Run, Status
from outcome_gate.rules.times import dates_at
from outcome_gate.rules.turn import Baseline, Pinned, Turn
from outcome_gate.runs import holders, run_store
from outcome_gate.workspace import members

_ID_BYTES = 6


def new_run(turn: Turn, contract: Contract, params: Params, session: str | None) -> Run:
    """Nothing is stored until `create`."""
    return Run(
        id=os.urandom(_ID_BYTES).hex(),
        contract=contract.id,
        params=contract.with_defaults(params),
        project=turn.place.project,
        tree=turn.place.tree,
        session=session,
        status=Status.ACTIVE,
        is_wrapped=False,
        is_chance_match=False,
        turn=turn.number,
        pinned_turn=turn.number,
        started=turn.baseline.started,
        progressed=turn.baseline.started,
        progress="",
        state=None,
        tallies={},
        has_changed_pin=False,
        lasting_fact=None,
        pending=[],
        approved=[],
        reusable=[],
        tag=contract.tag,
        based_on=contract.based_on,
        dates=dates_at(turn.baseline.started),
    )


def create(run: Run, turn: Turn, contract: Contract) -> None:
    tree = turn.place.tree
    pinned = Pinned(
        contract=as_pinned(contract, turn),
        baselines={tree: _share_of(turn.baseline, contract, run)},
        protected={tree: turn.protected if contract.protect else None},
        pinned_at=turn.pinned_at,
    )
    run_store.save_pinned(run.id, pinned)
    run_store.save(run)
    _hold_copies(run, pinned, turn)


def repin(run: Run, turn: Turn) -> None:
    """Judge by the turn's contract from now on."""
    pinned = run_store.load_pinned(run.id)
    repin_in_memory(run, pinned, turn)
    run_store.save_pinned(run.id, pinned)
    _hold_copies(run, pinned, turn)


def repin_in_memory(run: Run, pinned: Pinned, turn: Turn) -> None:
    """The baseline stays, and gains what the contract now declares."""
    tree = turn.place.tree
    contract = binding.named(turn.contracts, run.contract)
    run.params = contract.with_defaults(run.params)
    run.reusable = []
    run.has_changed_pin = False
    pinned.contract = as_pinned(contract, turn)
    pinned.protected[tree] = turn.protected if contract.protect else None
    pinned.pinned_at = turn.pinned_at
    if kept := pinned.baselines.get(tree):
        fresh = _share_of(turn.baseline, contract, run)
        kept.files = fresh.files | kept.files
        kept.gain_counts(fresh)
        if fresh.snapshot and not kept.snapshot:
            kept.snapshot = fresh.snapshot
            kept.position = fresh.position


def renew_contract(run: Run, pinned: Pinned, turn: Turn) -> None:
    """Someone else changed it in mid-run. The agent's edits to protected files still count."""
    protected = {tree: snapshot for tree, snapshot in pinned.protected.items() if snapshot}
    pinned_at = pinned.pinned_at
    repin_in_memory(run, pinned, turn)
    pinned.protected = dict(protected)
    pinned.pinned_at = pinned_at


def as_pinned(contract: Contract, turn: Turn) -> Contract:
    """No contract can be used while the config cannot be read."""
    pinned = contract.copy()
    pinned.problem = turn.config.problem or contract.problem
    return pinned


def _share_of(whole: Baseline, contract: Contract, run: Run) -> Baseline:
    """The part of a turn's baseline that this contract needs."""
    params = run.values
    paths = members.fresh_paths(contract, params)
    share = whole.copy()
    share.files = {path: whole.files[path] for path in paths if path in whole.files}
    share.snapshot = whole.snapshot if contract.watches_tree else None
    return share


def _hold_copies(run: Run, pinned: Pinned, turn: Turn) -> None:
    start = pinned.baselines.get(turn.place.tree)
    if start and run.is_open:
        holders.hold_for_run(run, pinned.contract, start, turn.contracts.values())
