"""One look at a run: its pins, then its artifacts, then its pins again."""

from __future__ import annotations

import os
import time

from outcome_gate.evidence import hangs
from outcome_gate.rules.binding import Request
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Evidence, Fact, Finding
from outcome_gate.rules.policy import Checkpoint, Trigger
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import Reason
from outcome_gate.rules.turn import Pinned, Place, Turn
from outcome_gate.runs import gather, pins, run_store, starting
from outcome_gate.workspace import project


class Inspection:
    def __init__(self, run: Run, pinned: Pinned, trigger: Trigger) -> None:
        self.run = run
        self.pinned = pinned
        self.trigger = trigger
        self.tree = _tree_for(run, trigger.place)
        self._is_dry_run = False

    @classmethod
    def of_stored_run(cls, run_id: str, trigger: Trigger) -> Inspection:
        return cls(run_store.load(run_id), run_store.load_pinned(run_id), trigger)

    def evidence(self) -> Evidence:
        """What a verification goes by. It stores a new worktree's baseline, and approved pins."""
        try:
            return self._look()
        except Unmet as error:
            return _unchecked(error)

    def dry_run(self) -> Evidence:
        """The same look, with the facts that hold too. Nothing is stored."""
        self._is_dry_run = True
        return self.evidence()

    def _look(self) -> Evidence:
        if not project.is_project(self.run.project):
            raise Unmet(Reason.PROJECT_GONE, f"{self.run.project}/{project.CONFIG} is gone")
        lasting = self.run.lasting_fact
        if lasting and lasting.reason is Reason.WORK_KILLED:  # Whoever killed it is waiting.
            return Evidence(run_facts=[lasting], findings=[])
        if self.tree not in self.pinned.baselines:
            self._add_baseline_of_worktree()
        if conflict := pins.conflict(self.pinned, self.tree):
            if conflict.token not in self.run.approved:
                return Evidence(run_facts=[conflict], findings=[])
            self._accept_pins(conflict)
        findings = self._findings()
        # The checks ran the project's own code, and parallel agents may have been at work.
        if conflict := pins.conflict(self.pinned, self.tree):
            return Evidence(run_facts=[conflict], findings=findings)
        run_facts = [lasting.after_approvals(self.run.approved)] if lasting else []
        return Evidence(run_facts=run_facts, findings=findings)

    def _add_baseline_of_worktree(self) -> None:
        from outcome_gate.runs import late_baseline  # Most checks are spared it.

        first = self.pinned.first_baseline
        self.pinned.baselines[self.tree] = late_baseline.of_worktree(self.tree, first)
        if not self._is_dry_run:
            run_store.save_pinned(self.run.id, self.pinned)

    def _accept_pins(self, conflict: Fact) -> None:
        if self._is_dry_run:
            starting.repin_in_memory(self.run, self.pinned, self._pinned_now())
            return
        with run_store.editing(self.run.id) as run:
            starting.repin(run, self._pinned_now())
            run.approved = [token for token in run.approved if token != conflict.token]
        self.run = run
        self.pinned = run_store.load_pinned(run.id)

    def _pinned_now(self) -> Turn:
        from outcome_gate.runs import turns  # Most checks are spared it.

        place = Place(project=self.run.project, tree=self.tree)
        request = Request(name=self.run.contract, params=self.run.params)
        return turns.begin(place, [request], only_requested=True)

    def _findings(self) -> list[Finding]:
        contract = self.pinned.contract
        if contract.problem:
            reason = Reason.BAD_CONTRACT if contract.path else Reason.UNKNOWN_CONTRACT
            raise Unmet(reason, contract.problem)
        if problem := contract.params_problem(self.run.params):
            raise Unmet(Reason.BAD_PARAMS, problem)
        run = self.run.copy()
        run.reusable = [kept for kept in run.reusable if self._may_serve_again(kept)]
        deadline = min(time.monotonic() + contract.timeout, self.trigger.deadline)
        gathering = gather.Gathering(run, self.pinned.baselines[self.tree], deadline)
        gathering.keeps_all_facts = self._is_dry_run
        gathering.waits_for_late_evidence = self.trigger.waits_for_late_evidence
        return gathering.findings(contract.artifacts)

    def _may_serve_again(self, kept: Finding) -> bool:
        """A completion always runs the check, unless that would only wait out the same timeout."""
        if self.trigger.checkpoint is Checkpoint.TASK:
            return kept.reason in hangs.REASONS
        return self.trigger.checkpoint is Checkpoint.STOP


def _tree_for(run: Run, place: Place | None) -> str:
    """Evidence comes from the worktree that the agent is in."""
    if place and place.project == run.project:
        return place.tree
    return run.tree if os.path.isdir(run.tree) else run.project


def _unchecked(error: Unmet) -> Evidence:
    return Evidence(run_facts=[Fact("contract", error.reason, "", str(error))], findings=[])
