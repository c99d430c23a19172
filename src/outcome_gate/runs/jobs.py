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
from outcome_gate.rules.jobs import Job
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import State
from outcome_gate.system import digests, disk, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.jobs import Overdue


def load(project: str, contract: str) -> Job:
    return store.load_if_there(_file(project, contract), Job.from_json) or Job()


def note_verified(run: Run) -> None:
    with _editing(run.project, run.contract) as job:
        job.note_verified(run.started, at=time.time())


def note_refusal(project: str, contract: str, cause: str | None) -> None:
    """None once a `run` has started again."""
    with _editing(project, contract) as job:
        job.refusal = cause


def refusals(project: str) -> dict[str, str]:
    """By contract."""
    causes = {name: load(project, name).refusal for name in catalog.of_root(project).contracts}
    return {name: cause for name, cause in causes.items() if cause}


def overdue(project: str) -> list[Overdue]:
    contracts = catalog.of_root(project).contracts.values()
    found = [_overdue(project, each, each.every) for each in contracts if each.every]
    return list(filter(None, found))


def _overdue(project: str, contract: Contract, every: float) -> Overdue | None:
    now = time.time()
    with _editing(project, contract.id) as job:
        if not job.expected_since:  # A later edit of the contract must not put off the alarm.
            job.expected_since = min(os.stat(contract.path).st_mtime, now)
        # The log may know of a run that had another state folder, as under cron.
        if job.overdue(contract.id, every, now):
            _note_last_in_log(job, project, contract.id)
    return job.overdue(contract.id, every, now)


def _note_last_in_log(job: Job, project: str, contract: str) -> None:
    from datetime import datetime  # It is slow to import.

    mark = b'"contract":' + json.dumps(contract).encode()
    for line in _lines_backwards(log.path_of(project)):
        if mark not in line:
            continue
        with suppress(ValueError, LookupError, TypeError):  # `audit` reports a damaged line.
            receipt = json.loads(line)
            is_verdict = receipt["kind"] == "outcome" and not receipt.get("provisional")
            if is_verdict and receipt["state"] == State.VERIFIED:
                started = datetime.fromisoformat(receipt["run_started_at"])
                observed = datetime.fromisoformat(receipt["observed_at"])
                job.note_verified(started.timestamp(), at=observed.timestamp())
                return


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
