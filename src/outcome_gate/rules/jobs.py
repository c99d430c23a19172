"""What is remembered of a contract that runs again and again, and what follows from it."""

from __future__ import annotations

from collections.abc import Iterable

from outcome_gate.rules.policy import Activity
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.run import Run
from outcome_gate.rules.times import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Overdue(TypedDict):
        """A contract with no verified run for longer than its `every`."""

        contract: str
        due_at: str
        last_verified_at: str | None


class Job(Record):
    """One contract in one project. It outlasts that contract's runs and an archive of the log."""

    expected_since: float | None = None  # When it was first known to have `every`.
    verified_at: float | None = None  # When its latest verified run was first verified,
    verified_start: float = 0  # and when that run started.
    refusal: str | None = None  # Why its latest `run` could not start.

    @classmethod
    def from_json(cls, stored: Json) -> Job:
        return cls._with_stored_fields(stored)

    def note_verified(self, started: float, at: float) -> None:
        """To verify an old run again is not to do the job again."""
        if started > self.verified_start:
            self.verified_start = started
            self.verified_at = at

    def overdue(self, contract: str, every: float, now: float) -> Overdue | None:
        due_at = (self.verified_at or self.expected_since or now) + every
        if now <= due_at:
            return None
        last = timestamp(self.verified_at) if self.verified_at else None
        return {"contract": contract, "due_at": timestamp(due_at), "last_verified_at": last}


def in_words(late: Overdue, where: str = "") -> str:
    last = late["last_verified_at"]
    history = f"It was last verified at {last}" if last else "It has never been verified"
    return f"Overdue: {late['contract']}{where} was due by {late['due_at']}. {history}."


def latest_ended(runs: Iterable[Run]) -> set[str]:
    """For each contract, the id of the latest run that `outcome-gate run` has ended."""
    ended = [run for run in runs if run.is_job and not run.is_wrapped]
    latest_by_contract = {
        (run.project, run.contract): run.id for run in sorted(ended, key=lambda run: run.started)
    }
    return set(latest_by_contract.values())


def job_activity(run: Run, as_any_run: Activity, job: Job, is_latest: bool) -> Activity:
    """How `status` shows a run that a command started. Only a contract's latest one counts."""
    was_outdone = run.started < job.verified_start
    was_followed = run.is_job and not run.is_wrapped and not is_latest
    has_ended = not run.is_active or as_any_run is Activity.STALLED  # Its wrapper may be dead.
    if has_ended and (was_outdone or was_followed):
        return Activity.DORMANT
    calls_for_nobody = as_any_run in (Activity.DORMANT, Activity.WAITING)
    is_failure = is_latest and not was_outdone and calls_for_nobody
    return Activity.FAILED if is_failure else as_any_run
