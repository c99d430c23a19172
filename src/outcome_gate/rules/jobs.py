"""What is remembered of a contract that runs again and again, and what follows from it."""

from __future__ import annotations

from collections.abc import Iterable

from outcome_gate.rules.policy import Activity
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.run import Run


class Overdue(Record):
    """A contract with no verified run for longer than its `every`. The fields are JSON's keys."""

    contract: str
    project: str  # Its folder.
    due_at: str
    last_verified_at: str | None

    def in_words(self, names_project: bool = False) -> str:
        where = f" in {self.project}" if names_project else ""
        last = self.last_verified_at
        history = f"It was last verified at {last}" if last else "It has never been verified"
        return f"Overdue: {self.contract}{where} was due by {self.due_at}. {history}."


class Job(Record):
    """One contract in one project. It outlasts that contract's runs and an archive of the log."""

    expected_since: float | None = None  # When it was first known to have `every`.
    verified_at: float | None = None  # When a run was last verified,
    verified_start: float = 0  # and when the latest such run started.

    @classmethod
    def from_json(cls, stored: Json) -> Job:
        return cls._with_stored_fields(stored)

    def due_at(self, every: float) -> float:
        return (self.verified_at or self.expected_since or 0) + every


def latest_ended(runs: Iterable[Run]) -> set[str]:
    """For each contract, the id of the latest run that `outcome-gate run` has ended."""
    ended = [run for run in runs if run.is_job and not run.is_wrapped]
    in_order = sorted(ended, key=lambda run: run.started)
    return set({(run.project, run.contract): run.id for run in in_order}.values())


def job_activity(run: Run, usual: Activity, job: Job, is_latest: bool) -> Activity:
    """How `status` shows a run of `outcome-gate run`, which would otherwise be shown as `usual`."""
    is_superseded = run.started < job.verified_start
    has_ended = not run.is_active or usual is Activity.STALLED  # Its wrapper may have been killed.
    if is_superseded and has_ended:
        return Activity.DORMANT
    calls_for_nobody = usual in (Activity.DORMANT, Activity.WAITING)
    is_failure = is_latest and not is_superseded and calls_for_nobody
    return Activity.FAILED if is_failure else usual
