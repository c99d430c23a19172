"""What the evidence means for the agent and for the run: block or allow, and the next step."""

from __future__ import annotations

from enum import StrEnum, auto

from outcome_gate.rules import doubts
from outcome_gate.rules.facts import Evidence
from outcome_gate.rules.record import Record
from outcome_gate.rules.roles import Role
from outcome_gate.rules.run import Happened, Run, Status, Tally
from outcome_gate.rules.states import REPAIRABLE, Reason, State, needs_person
from outcome_gate.rules.turn import Place


class Checkpoint(StrEnum):
    TASK = "task"
    STOP = "stop"
    FINAL = "final"  # A command asked for it.


class Trigger(Record):
    """Why a run is being verified."""

    name: str  # The host's event or the command, for the receipt.
    checkpoint: Checkpoint
    deadline: float  # On the monotonic clock.
    task: str | None = None
    places: tuple[Place, ...] = ()  # Where the event happened.
    wait: Reason | None = None  # Why the agent is not done yet, by its own account.
    could_write: bool = True  # The turn used a tool that can.
    repair_can_follow: bool = False  # After a command.
    waits_for_late_evidence: bool = True
    work: str | None = None  # The task's id as a piece of work,
    turn_work: str | None = None  # and its turn's.
    other_runs: tuple[Run, ...] = ()  # The conversation's.
    has_other_open_tasks: bool = False
    told_failures: tuple[str, ...] = ()  # The tokens of inherited ones that have blocked before.

    @property
    def tally_key(self) -> str:
        return f"task {self.task}" if self.task else self.checkpoint.value


class Step(StrEnum):
    """What the agent is told to do next."""

    NONE = auto()
    REPAIR = auto()
    REPAIR_TASK = auto()
    REPAIR_STOP = auto()
    REPAIR_CHANCE = auto()
    UNVERIFIED = auto()
    UNCERTAIN = auto()
    WAITING = auto()
    GIVE_UP = auto()


_STEP_WHEN_UNSETTLED = {
    State.UNVERIFIED: Step.UNVERIFIED,
    State.UNCERTAIN: Step.UNCERTAIN,
    State.WAITING: Step.WAITING,
}


class Verdict(Record):
    state: State
    step: Step
    block: bool
    halt: bool = False


class Outcome(Record):
    """One verification of a run."""

    run: Run
    evidence: Evidence  # What the verdict rests on.
    whole_evidence: Evidence  # The same, with the doubts that hold other tasks.
    verdict: Verdict
    reason: Reason | None
    tally: Tally  # Before this check.
    attempts: int  # How many the contract allows.
    role: Role

    @property
    def is_verified(self) -> bool:
        return self.verdict.state is State.VERIFIED


def decide(
    run: Run, whole_evidence: Evidence, trigger: Trigger, attempts: int, role: Role
) -> Outcome:
    evidence = whole_evidence
    if trigger.task and evidence.state is not State.VERIFIED:
        evidence = doubts.for_task(
            evidence, run, trigger.task, trigger.told_failures, trigger.other_runs
        )
    state = evidence.state
    tally = run.tallies.get(trigger.tally_key, Tally.fresh())
    if trigger.checkpoint is Checkpoint.TASK:
        verdict = at_task(state, tally, attempts)
    elif trigger.checkpoint is Checkpoint.STOP and run.is_left_over:
        verdict = at_second_look(state)
    elif trigger.checkpoint is Checkpoint.STOP:
        lenient = run.is_chance_match and not trigger.could_write
        waits = trigger.wait is not None
        verdict = at_stop(
            state, tally, attempts, gave_up=run.has_given_up, waits=waits, lenient=lenient
        )
        if doubts.were_all_told(evidence, run, trigger.told_failures):
            verdict.block = False
    else:
        verdict = at_end(state, tally, attempts if trigger.repair_can_follow else None)
    waits_by_own_account = verdict.state is State.WAITING and state is not State.WAITING
    reason = trigger.wait if waits_by_own_account else evidence.reason
    return Outcome(
        run=run,
        evidence=evidence,
        whole_evidence=whole_evidence,
        verdict=verdict,
        reason=reason,
        tally=tally,
        attempts=attempts,
        role=role,
    )


def at_task(state: State, tally: Tally, attempts: int) -> Verdict:
    """Only `verified` completes a task. A teammate, who cannot stop past a block, is halted."""
    if state is State.VERIFIED:
        return Verdict(state=state, step=Step.NONE, block=False)
    if state not in REPAIRABLE:
        was_told = tally.blocks > 0
        return Verdict(state=state, step=_STEP_WHEN_UNSETTLED[state], block=True, halt=was_told)
    if tally.failures < attempts:
        return Verdict(state=state, step=Step.REPAIR_TASK, block=True)
    return Verdict(state=State.NEEDS_HUMAN, step=Step.GIVE_UP, block=True, halt=True)


def at_stop(
    state: State, tally: Tally, attempts: int, *, gave_up: bool, waits: bool, lenient: bool
) -> Verdict:
    """Every turn can end. `lenient` marks a run that a prompt may have matched by chance."""
    left_to_a_person = Verdict(state=State.NEEDS_HUMAN, step=Step.GIVE_UP, block=False)
    if state in REPAIRABLE and gave_up:
        return left_to_a_person
    if waits or state is State.WAITING:
        return Verdict(state=State.WAITING, step=Step.WAITING, block=False)
    was_asked_once = lenient and tally.total > 0
    if state is State.VERIFIED or was_asked_once:
        return Verdict(state=state, step=Step.NONE, block=False)
    if state not in REPAIRABLE:
        return Verdict(state=state, step=_STEP_WHEN_UNSETTLED[state], block=tally.blocks == 0)
    if tally.failures < attempts:
        step = Step.REPAIR_CHANCE if lenient else Step.REPAIR_STOP
        return Verdict(state=state, step=step, block=True)
    return left_to_a_person


def at_second_look(state: State) -> Verdict:
    """The user may have moved on, so a failure that is left over is only reported."""
    if state is State.VERIFIED:
        return Verdict(state=state, step=Step.NONE, block=False)
    return Verdict(state=State.NEEDS_HUMAN, step=Step.GIVE_UP, block=False)


def at_end(state: State, tally: Tally, attempts: int | None) -> Verdict:
    """A verification that a command asked for. `attempts` is None where no repair can follow."""
    if state is State.VERIFIED:
        return Verdict(state=state, step=Step.NONE, block=False)
    if state not in REPAIRABLE:
        return Verdict(state=state, step=_STEP_WHEN_UNSETTLED[state], block=True)
    if attempts is None:
        return Verdict(state=state, step=Step.NONE, block=True)
    if tally.failures < attempts:
        return Verdict(state=state, step=Step.REPAIR, block=True)
    return Verdict(state=State.NEEDS_HUMAN, step=Step.GIVE_UP, block=True)


def advance(run: Run, outcome: Outcome, trigger: Trigger) -> None:
    """Bring the run up to date with its verification."""
    verdict = outcome.verdict
    evidence = outcome.whole_evidence
    # The task passes, and an earlier doubt stays listed for the user.
    run.state = evidence.state if outcome.is_verified else verdict.state
    doubts.note_holders(run, outcome.evidence, trigger.task)
    has_ended_turn = trigger.checkpoint is Checkpoint.STOP and not verdict.block
    if has_ended_turn and verdict.state is State.UNCERTAIN:
        doubts.note_reported(run, evidence)
    run.has_changed_pin = evidence.has_changed_pin
    run.unchecked_branches = evidence.unchecked_branches
    run.pending = [fact for fact in evidence.facts if fact.awaits_approval]
    run.reusable = [finding for finding in evidence.findings if finding.tree_digest]
    if verdict.block or verdict.state is State.NEEDS_HUMAN:
        run.tallies[trigger.tally_key] = outcome.tally.after(outcome.evidence.state)
    if not run.is_wrapped:
        run.undergo(what_happened(trigger.checkpoint, verdict))


def what_happened(checkpoint: Checkpoint, verdict: Verdict) -> Happened:
    if verdict.state is State.VERIFIED:
        return Happened.TASK_VERIFIED if checkpoint is Checkpoint.TASK else Happened.VERIFIED
    agent_is_there = checkpoint is not Checkpoint.FINAL or verdict.step is Step.REPAIR
    work_goes_on = verdict.block and agent_is_there
    if work_goes_on or verdict.state is State.WAITING:
        return Happened.HELD
    return Happened.LET_GO


class Activity(StrEnum):
    """How `status` shows a run."""

    WORKING = "working"
    WAITING = "waiting"
    STALLED = "stalled"
    FAILED = "failed"  # It is a contract's latest `run`, and ended unverified.
    DORMANT = "dormant"
    NEEDS_A_PERSON = "needs a person"
    CLOSED = "closed"
    WAIVED = "waived"


def activity(run: Run, is_slow: bool) -> Activity:
    """`is_slow` says that its last progress is longer ago than the config allows."""
    if not run.is_open:
        return Activity.WAIVED if run.status is Status.WAIVED else Activity.CLOSED
    reason = run.pending[0].reason if run.pending else None
    is_with_the_agent = run.is_active and not run.pending and not run.has_given_up
    if needs_person(run.state, reason) and not is_with_the_agent:
        return Activity.NEEDS_A_PERSON
    if not run.is_active:
        return Activity.DORMANT
    if run.state is State.WAITING:
        return Activity.WAITING
    is_stalled = is_slow and run.state is not State.VERIFIED
    return Activity.STALLED if is_stalled else Activity.WORKING
