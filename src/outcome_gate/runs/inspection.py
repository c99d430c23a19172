"""One look at a run: its pins, then its artifacts, then its pins again."""

from __future__ import annotations

import os
import time
from functools import cached_property

from outcome_gate import kinds
from outcome_gate.evidence import hangs
from outcome_gate.evidence.context import CheckContext
from outcome_gate.rules import binding
from outcome_gate.rules.binding import Request
from outcome_gate.rules.blocks import Block
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Evidence, Fact, Finding
from outcome_gate.rules.policy import Checkpoint, Trigger
from outcome_gate.rules.run import Run, Status
from outcome_gate.rules.states import REPAIRABLE, Reason, State
from outcome_gate.rules.turn import Baseline, Pinned, Place, Snapshot, Turn
from outcome_gate.runs import conversation_store, gather, pins, run_store, starting, tool_log
from outcome_gate.workspace import project


class Inspection:
    def __init__(self, run: Run, pinned: Pinned, trigger: Trigger) -> None:
        self.run = run
        self.pinned = pinned
        self.trigger = trigger
        self.tree = _tree_for(run, trigger.places)
        self.blocks = run_store.load_blocks(run.id)
        self._conversation_folder = run_store.conversation_of(run)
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
        """The same look, with the facts that hold too. The run is left as it was."""
        self._is_dry_run = True
        return self.evidence()

    def _look(self) -> Evidence:
        # A branch is judged by its base's config, whatever became of its own.
        if not self.run.base and not project.is_project(self.run.project):
            raise Unmet(Reason.PROJECT_GONE, f"{self.run.project}/{project.CONFIG} is gone")
        lasting = self.run.lasting_fact
        if lasting and lasting.reason is Reason.WORK_KILLED:  # Whoever killed it is waiting.
            return Evidence(run_facts=[lasting], findings=[])
        if self.tree not in self.pinned.baselines:
            self._add_baseline_of_worktree()
        notice = self._renew_pins_that_others_changed()
        evidence = self._pins_and_artifacts()
        evidence.notice = notice
        if self.run.is_for_other_tree and evidence.state is not State.VERIFIED:
            evidence.unchecked_branches = _branch_of(self.tree)
        if lasting and not evidence.has_changed_pin:
            evidence.run_facts.append(lasting.after_approvals(self.run.approved))
        return evidence

    def _pins_and_artifacts(self) -> Evidence:
        if conflict := self._conflict():
            if conflict.token not in self.run.approved:
                return Evidence(run_facts=[conflict], findings=[])
            self._accept_pins(conflict)
        if self.trigger.wait is Reason.PLANNING:
            raise Unmet(Reason.PLANNING, "the turn ended in plan mode")
        baseline = self.pinned.baselines[self.tree]
        if baseline.snapshot:
            evidence = self._evidence_since_start(baseline, baseline.snapshot)
        else:
            evidence = Evidence(run_facts=[], findings=self._findings(baseline))
        # The checks ran the project's own code, and parallel agents may have been at work.
        if conflict := self._conflict():
            evidence.run_facts = [conflict]
        return evidence

    def _evidence_since_start(self, recorded: Baseline, snapshot: Snapshot) -> Evidence:
        # Only a contract that watches the tree pays for these.
        from outcome_gate.runs import left_commits
        from outcome_gate.runs.attribution import Start

        contract = self.pinned.contract
        start = Start(self.tree, snapshot, recorded.position, self._conversation_folder)
        baseline = recorded.copy()
        if contract.compares_with_start:
            baseline.snapshot = start.snapshot()
        if contract.has_kind("git"):
            baseline.arrivals = start.arrivals()
        unchecked = left_commits.unchecked(start, self.run, contract, self.tree)
        evidence = Evidence(run_facts=list(unchecked.values()), findings=self._findings(baseline))
        evidence.unchecked_branches = list(unchecked)
        work_goes_on = self.trigger.checkpoint is Checkpoint.TASK or self.run.is_for_other_tree
        if evidence.state is State.VERIFIED and work_goes_on and not self._is_dry_run:
            left_commits.note_verified(start, self.run, self.tree)
        return evidence

    def _conflict(self) -> Fact | None:
        conflict = pins.conflict(self.pinned, self.tree, self._conversation_folder)
        # Whatever a person accepts of a branch, its base's contract goes on judging it.
        is_accepted = self.run.base and conflict and conflict.token in self.run.approved
        return None if is_accepted else conflict

    def _renew_pins_that_others_changed(self) -> str:
        """Returns what the user is told."""
        old = self.pinned.contract
        edited = list(pins.changed(old))
        pinned_at = self.pinned.pinned_at
        folder = self._conversation_folder
        # Ask first: reading the contracts restores a kept copy, and would hide an edit to it.
        if not edited or not pins.were_changed_by_others(edited, pinned_at, folder):
            return ""
        turn = self._pinned_now()
        new = binding.named(turn.contracts, self.run.contract)
        if not pins.may_replace(old, new, pinned_at, folder):
            return ""
        starting.renew_contract(self.run, self.pinned, turn)
        if not self._is_dry_run:
            run_store.save_pinned(self.run.id, self.pinned)
            with run_store.editing(self.run.id) as run:
                run.params = self.run.params
        return pins.renewal_notice(edited, self.tree)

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

    def _findings(self, baseline: Baseline) -> list[Finding]:
        contract = self.pinned.contract
        if contract.problem:
            reason = Reason.BAD_CONTRACT if contract.path else Reason.UNKNOWN_CONTRACT
            raise Unmet(Reason.BAD_TAG if contract.tag else reason, contract.problem)
        if problem := contract.params_problem(self.run.params):
            raise Unmet(Reason.BAD_PARAMS, problem)
        run = self.run.copy()
        run.reusable = [kept for kept in run.reusable if self._may_serve_again(kept)]
        deadline = min(time.monotonic() + contract.timeout, self.trigger.deadline)
        gathering = gather.Gathering(run, baseline, deadline)
        gathering.keeps_all_facts = self._is_dry_run
        gathering.waits_for_late_evidence = self.trigger.waits_for_late_evidence
        gathering.context.watched = contract.when.changed
        self._add_what_runs_remember(gathering.context)
        return gathering.findings(contract.artifacts)

    def _add_what_runs_remember(self, context: CheckContext) -> None:
        """A tag's run and the project's own guard check one suite, and so answer to each other."""
        context.related = [other for other in self.trigger.other_runs if self._is_related(other)]
        of_related = [block for run in context.related for block in run_store.load_blocks(run.id)]
        blocks = [block for block in (*self.blocks, *of_related) if block.tree == self.tree]
        context.blocks = list(map(self._without_agents_repair, blocks))
        folder = self._conversation_folder
        if folder and (context.related or self.run.based_on) and not self._is_dry_run:
            from outcome_gate.evidence.memo import Memo  # Most checks are spared it.

            # Where no tools are reported, results last only for this one event.
            last_write = tool_log.last_possible_write(folder, self.tree) or self.trigger.deadline
            context.memo = Memo(
                conversation_store.memo_folder(folder), [self.run.turn, last_write], self.run.id
            )

    def _is_related(self, other: Run) -> bool:
        run = self.run
        is_at_work = other.is_active or (
            other.turn == run.turn and other.status is not Status.WAIVED
        )
        has_same_suite = other.project == run.project and bool({*other.suites} & {*run.suites})
        is_of_tag = other.based_on or run.based_on
        return other.id != run.id and has_same_suite and is_at_work and bool(is_of_tag)

    def _without_agents_repair(self, block: Block) -> Block:
        """Like the start, a block's tree moves with other people's changes."""
        from outcome_gate.runs.attribution import Start  # Most checks are spared it.

        moved = block.copy()
        start = Start(self.tree, block.snapshot, block.position, self._conversation_folder)
        moved.snapshot = start.snapshot()
        return moved

    def _may_serve_again(self, kept: Finding) -> bool:
        """A tool can change more than the tree, so after one a completion runs the check anew."""
        checkpoint = self.trigger.checkpoint
        if checkpoint is Checkpoint.FINAL:
            return False
        rests_on_the_tree = kept.details["kind"] in kinds.COSTLY and kept.state not in REPAIRABLE
        stands_at_stop = checkpoint is Checkpoint.STOP and rests_on_the_tree
        return stands_at_stop or kept.reason in hangs.REASONS or self._follows_in_a_row

    @cached_property
    def _follows_in_a_row(self) -> bool:
        """No tool that may matter has run since, and this is no second try at the same claim."""
        folder = self._conversation_folder
        if not folder or self.run.checked_for in ("", self.trigger.tally_key):
            return False
        last_write = tool_log.last_possible_write(folder, self.tree)
        return last_write is not None and last_write < self.run.checked_at


def _tree_for(run: Run, places: tuple[Place, ...]) -> str:
    """Evidence comes from the worktree that the agent is in."""
    if run.is_for_other_tree:
        return run.tree
    for place in places:
        if place.project == run.project:
            return place.tree
    return run.tree if os.path.isdir(run.tree) else run.project


def _branch_of(tree: str) -> list[str]:
    from outcome_gate.workspace import git  # Most checks are spared it.

    branch = git.branch(tree)
    return [branch] if branch else []


def _unchecked(error: Unmet) -> Evidence:
    return Evidence(run_facts=[Fact("contract", error.reason, "", str(error))], findings=[])
