"""`status` and `progress`: the open runs."""

from __future__ import annotations

import os
import time
from argparse import Namespace

from outcome_gate.cli import FAILED, FINE, WAITING
from outcome_gate.cli.common import say, say_json, table
from outcome_gate.contracts import catalog
from outcome_gate.rules import limits, policy
from outcome_gate.rules.record import Json
from outcome_gate.rules.run import Run
from outcome_gate.rules.times import timestamp
from outcome_gate.runs import run_store as runs
from outcome_gate.system import store
from outcome_gate.workspace import project


def open_runs(everywhere: bool) -> list[Run]:
    place = None if everywhere else project.locate(".")
    stored = (store.recall(runs.file_of(run_id)) for run_id in runs.all_ids())
    found = [
        run
        for run in stored
        if run and runs.is_open(run) and (not place or run["project"] == place.project)
    ]
    return sorted(found, key=lambda run: run.started)


def described(found: list[Run]) -> list[Json]:
    patience = {
        root: catalog.of_root(root).config.stalled_after for root in {run.project for run in found}
    }
    return [
        {
            "run_id": run.id,
            "contract": run.contract,
            "project": run.project,
            "status": (
                label := policy.activity(run, time.time() - run.progressed > patience[run.project])
            ),
            "state": run.state,
            "last_progress_at": timestamp(run.progressed),
            "command": next_command(run, label),
        }
        for run in found
    ]


def next_command(run: Run, label: str) -> str | None:
    if label == "needs a person":
        return (
            f"outcome-gate {'approve' if runs.approval_helps(run) else 'receipts --run'} {run.id}"
        )
    return f"outcome-gate progress {run.id}" if label == "stalled" else None


def conclude(rows: list[Json], as_json: bool) -> int:
    if as_json:
        say_json({"runs": rows})
    elif rows:
        keys = {"Run": "run_id", "Contract": "contract", "Status": "status", "State": "state"}
        keys |= {"Last progress": "last_progress_at", "Run this": "command"}
        keys |= (
            {"Project": "project"}
            if len({row["project"] for row in rows} | {os.getcwd()}) > 2
            else {}
        )
        table(list(keys), ([row[key] or "" for key in keys.values()] for row in rows))
    else:
        say("No open runs.")
    labels = {row["status"] for row in rows}
    return FAILED if "stalled" in labels else WAITING if "needs a person" in labels else FINE


def status(arguments: Namespace) -> int:
    return conclude(described(open_runs(arguments.all)), arguments.json)


def progress(arguments: Namespace) -> int:
    from outcome_gate.runs.progress import look_for_progress

    active = (run.id for run in open_runs(everywhere=False) if run.status == "active")
    ids = [runs.full_id(arguments.run)] if arguments.run else list(active)
    looks = [look_for_progress(run_id, time.monotonic() + limits.DAY) for run_id in ids]
    rows = described([runs.load(run_id) for run_id in ids])
    return conclude(
        [
            {**row, "state": s, "progressed": moved}
            for row, (s, moved) in zip(rows, looks, strict=True)
        ],
        arguments.json,
    )
