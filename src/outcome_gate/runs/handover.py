"""Hands a run to another conversation, or copies it so that two can go on apart."""

from __future__ import annotations

import os

from outcome_gate.contracts import catalog
from outcome_gate.rules.run import Run
from outcome_gate.runs import holders, run_store


def move(run: Run, session: str) -> str:
    with run_store.editing(run.id) as moved:
        moved.session = session
    return run.id


def duplicate(run: Run, session: str, new_id: str = "") -> str:
    """It has no receipt until it is checked, so a copy that nobody goes on with is in no figure."""
    twin = run.copy()
    twin.id = new_id or os.urandom(len(run.id) // 2).hex()
    twin.session = session
    twin.reusable = []  # They may rest on the id.
    pinned = run_store.load_pinned(run.id)
    run_store.save_pinned(twin.id, pinned)
    run_store.save(twin)
    others = catalog.last_read_contracts(run.project)
    holders.hold_for_run(twin, pinned.contract, pinned.first_baseline, others)
    if blocks := run_store.load_blocks(run.id):
        run_store.save_blocks(twin.id, blocks)
        for block in blocks:
            holders.hold_for_block(twin, pinned.contract, block)
    return twin.id
