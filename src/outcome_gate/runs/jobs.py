"""Remembers when each contract was last verified, and finds those that are overdue."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from outcome_gate.contracts import catalog
from outcome_gate.receipts import log
from outcome_gate.rules.contract import Contract
from outcome_gate.rules.jobs import Job, Overdue
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import State
from outcome_gate.rules.times import timestamp
from outcome_gate.system import digests, disk, store


def load(project: str, contract: str) -> Job:
    return store.load_if_there(_file(project, contract), Job.from_json) or Job()


def note_verified(run: Run) -> None:
    with _editing(run.project, run.contract) as job:
        job.verified_at = time.time()
        job.verified_start = max(job.verified_start, run.started)


def overdue(project: str) -> list[Overdue]:
    found = []
    for contract in catalog.of_root(project).contracts.values():
        if not contract.every:
            continue
        job = _up_to_date(project, contract)
        due_at = job.due_at(contract.every)
        if time.time() > due_at:
            last = timestamp(job.verified_at) if job.verified_at else None
            found.append(
                Overdue(
                    contract=contract.id,
                    project=project,
                    due_at=timestamp(due_at),
                    last_verified_at=last,
                )
            )
    return found


def _up_to_date(project: str, contract: Contract) -> Job:
    """The log may know of a run that had another state folder, as under cron."""
    with _editing(project, contract.id) as job:
        if not job.expected_since:  # A later edit of the contract must not put off the alarm.
            job.expected_since = min(os.stat(contract.path).st_mtime, time.time())
        if time.time() > job.due_at(contract.every or 0):
            job.verified_at = _verified_in_log(project, contract.id, job.verified_at)
    return job


def _verified_in_log(project: str, contract: str, known: float | None) -> float | None:
    """The later of `known` and the time of the last verified receipt."""
    from datetime import datetime  # It is slow to import.

    mark = b'"contract":' + json.dumps(contract).encode()
    for line in _lines_backwards(log.path_of(project)):
        if mark not in line:
            continue
        with suppress(ValueError, LookupError, TypeError):  # `audit` reports a damaged line.
            receipt = json.loads(line)
            is_verdict = receipt["kind"] == "outcome" and not receipt.get("provisional")
            if is_verdict and receipt["state"] == State.VERIFIED:
                return max(datetime.fromisoformat(receipt["observed_at"]).timestamp(), known or 0)
    return known


def _lines_backwards(path: str) -> Iterator[bytes]:
    with suppress(FileNotFoundError), digests.open_regular(path) as stream:
        descriptor = stream.fileno()
        yield from disk.backwards(descriptor, os.fstat(descriptor).st_size)


@contextmanager
def _editing(project: str, contract: str) -> Iterator[Job]:
    file = _file(project, contract)
    with store.locked(f"{file}.lock"):
        job = load(project, contract)
        before = job.copy()
        yield job
        if job != before:
            store.write(file, job)


def _file(project: str, contract: str) -> str:
    return store.path("jobs", store.name_for(project), f"{store.name_for(contract)}.json")
