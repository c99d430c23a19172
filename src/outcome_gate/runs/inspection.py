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
        """Every fact, those that hold too. The run is left as it was."""
        self._add_baseline_of_worktree()
        try:
            if conflict := pins.conflict(self.pinned, self.tree):
                if conflict.token not in self.run.approved:
                    return Evidence(run_facts=[conflict], findings=[])
                starting.repin_in_memory(self.run, self.pinned, self._pinned_now())
            return Evidence(run_facts=[], findings=self._findings(all_facts=True))
        except Unmet as error:
            return _unchecked(error)

    def _look(self) -> Evidence:
        if not project.is_project(self.run.project):
            raise Unmet(Reason.PROJECT_GONE, f"{self.run.project}/{project.CONFIG} is gone")
        lasting = self.run.lasting_fact
        if lasting and lasting.reason is Reason.WORK_KILLED:  # Whoever killed it is waiting.
            return Evidence(run_facts=[lasting], findings=[])
        if self._add_baseline_of_worktree():
            run_store.save_pinned(self.run.id, self.pinned)
        if conflict := pins.conflict(self.pinned, self.tree):
            if conflict.token not in self.run.approved:
                return Evidence(run_facts=[conflict], findings=[])
            self._accept_pins(conflict)
        findings = self._findings(all_facts=False)
        # The checks ran the project's own code, and parallel agents may have been at work.
        if conflict := pins.conflict(self.pinned, self.tree):
            return Evidence(run_facts=[conflict], findings=findings)
        run_facts = [lasting.after_approvals(self.run.approved)] if lasting else []
        return Evidence(run_facts=run_facts, findings=findings)

    def _add_baseline_of_worktree(self) -> bool:
        """Whether this is the run's first look at the tree."""
        if self.tree in self.pinned.baselines:
            return False
        from outcome_gate.runs import late_baseline  # Most checks are spared it.

        first = self.pinned.first_baseline
        self.pinned.baselines[self.tree] = late_baseline.of_worktree(self.tree, first)
        return True

    def _accept_pins(self, conflict: Fact) -> None:
        with run_store.editing(self.run.id) as self.run:
            starting.repin(self.run, self._pinned_now())
            self.run.approved = [token for token in self.run.approved if token != conflict.token]
        self.pinned = run_store.load_pinned(self.run.id)

    def _pinned_now(self) -> Turn:
        from outcome_gate.runs import turns  # Most checks are spared it.

        place = Place(project=self.run.project, tree=self.tree)
        request = Request(name=self.run.contract, params=self.run.params)
        return turns.begin(place, [request], only_requested=True)

    def _findings(self, all_facts: bool) -> list[Finding]:
        contract = self.pinned.contract
        if contract.problem:
            reason = Reason.BAD_CONTRACT if contract.path else Reason.UNKNOWN_CONTRACT
            raise Unmet(reason, contract.problem)
        if problem := contract.params_problem(self.run.params):
            raise Unmet(Reason.BAD_PARAMS, problem)
        run = self.run.copy()
        run.standing = [kept for kept in run.standing if self._may_serve_again(kept)]
        deadline = min(time.monotonic() + contract.timeout, self.trigger.deadline)
        gathering = gather.Gathering(run, self.pinned.baselines[self.tree], deadline)
        gathering.keeps_all_facts = all_facts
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
