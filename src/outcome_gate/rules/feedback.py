"""What the agent and the user are told."""

from __future__ import annotations

from outcome_gate.rules import limits
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.policy import Outcome, Step
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import Binding, Run
from outcome_gate.rules.states import Reason, State
from outcome_gate.rules.text import clip, printable

_WAY_OUT = (
    "If you must ask the user or wait for something, end your message with [waiting: the reason]."
)
_STEPS = {
    Step.NONE: "",
    Step.REPAIR: "Repair this, then verify it again.",
    Step.REPAIR_TASK: (
        "Repair this, then complete the task again ({attempt}). "
        "If a later task delivers it, leave this task open until then."
    ),
    Step.REPAIR_STOP: "Repair this before you end the turn ({attempt}). " + _WAY_OUT,
    Step.REPAIR_CHANCE: (
        "If the user asked for this, deliver it. "
        "If the prompt only mentioned it, end the turn again. " + _WAY_OUT
    ),
    Step.UNVERIFIED: (
        "The check could not run, which says nothing against your work. "
        "Do not rework it and do not call it done: tell the user what could not be checked."
    ),
    Step.UNCERTAIN: (
        "Only the user can accept this. If you caused this unasked, undo it. "
        "Otherwise leave it as it is and tell the user."
    ),
    Step.WAITING: (
        "This waits for something outside your work. "
        "Leave any task open, tell the user and end the turn."
    ),
    Step.GIVE_UP: (
        "No repair attempts are left. "
        "Stop working on this, leave any task open, and tell the user what is still wrong."
    ),
}
_REPAIRS = (Step.REPAIR, Step.REPAIR_TASK, Step.REPAIR_STOP)
_MEND_THE_CODE = "Mend the code: from now on, a change to a failing test needs the user's approval."
_PARTICULAR_STEPS: dict[tuple[Step, Reason | None], str] = {
    (Step.UNVERIFIED, Reason.TIMED_OUT): (
        "The check did not finish in time. If your change could make it hang, mend that. "
        "Otherwise do not call it done: tell the user what could not be checked."
    ),
    (Step.UNVERIFIED, Reason.COMMITS_LEFT): (
        "Switch back to that branch to have it checked, unless the user wanted you to leave it. "
        "Otherwise do not call it done: tell the user that it is unchecked."
    ),
    (Step.UNCERTAIN, Reason.INHERITED_FAILURE): (
        "Your change did not cause this. If it is what you were asked to mend, you are not done. "
        "Otherwise leave it as it is and tell the user, who can approve it."
    ),
    (Step.UNCERTAIN, Reason.WORK_FAILED): (
        "The result looks right, but the work that made it failed. "
        "Run it again, or have a person approve the result."
    ),
    (Step.UNCERTAIN, Reason.FLAKY_TEST): (
        "This used no repair attempt. If your change makes one test disturb another, mend that. "
        "Otherwise leave the test as it is and tell the user, who can approve it."
    ),
    (Step.WAITING, Reason.NEW_TESTS_FAIL): (
        "If failing tests are what the user asked for, leave any task open, say which fail, "
        "and end the turn. Otherwise make the code pass them."
    ),
}
# Any other state reads well after "is".
_IN_WORDS = {
    State.WRONG_ARTIFACT: "is not the one that was asked for",
    State.HASH_MISMATCH: "does not have the pinned bytes",
    State.VALIDATOR_FAILED: "fails its check",
    State.NEEDS_HUMAN: "still fails, and needs a person",
}
_WAITS = {
    Reason.DECLARED_WAIT: "the agent says that it is waiting",
    Reason.BACKGROUND_AGENT: "a subagent is still at work",
    Reason.PLANNING: "the turn ended in plan mode",
}
_NO_FAULT = (None, Reason.APPROVED, Reason.EARLIER_DOUBT, Reason.NOT_ASKED)
_LINE_CHARACTERS = 120  # Kept for each run's first line, and the least that a fault is given.
_CAUSE_CHARACTERS = 200
_SHOWN_CAUSES = 3
_SHOWN_ALIKE = 10


def for_agent(outcomes: list[Outcome]) -> str:
    """Details share what room is left, so that the next step is never cut off."""
    steps = dict.fromkeys(map(_next_step, outcomes))
    ending = "\n".join(f"Next: {step}" for step in steps if step)
    room = limits.FEEDBACK_CHARACTERS - len(ending) - 1
    room_for_faults = room - _LINE_CHARACTERS * len(outcomes)
    fault_count = sum(len(_faults(outcome)) for outcome in outcomes)
    share = max(_LINE_CHARACTERS, room_for_faults // max(1, fault_count))
    lines = []
    for outcome in outcomes:
        run = outcome.run
        lines.append(f"outcome-gate: {_sentence(_title(run), outcome)}")
        lines += [fault.described(share) for fault in _faults(outcome)]
    details = clip("\n".join(lines), room)
    return printable(f"{details}\n{ending}").strip()


def for_user(outcome: Outcome) -> str:
    """Of a run that is let through unverified."""
    return printable(" ".join([_not_verified(outcome), *disclosed(outcome)]))


def faults_of(outcome: Outcome) -> list[Fact]:
    return [fact for fact in outcome.evidence.facts if fact.reason not in _NO_FAULT]


def disclosed(outcome: Outcome) -> list[str]:
    return [disclosure.sentence for disclosure in outcome.evidence.disclosures]


def in_full(outcome: Outcome) -> str:
    """For a command's output, and for the record of a check."""
    return printable("\n".join([for_agent([outcome]), *disclosed(outcome)]))


def _not_verified(outcome: Outcome) -> str:
    run = outcome.run
    if outcome.reason in _WAITS and not run.pending:
        subject = _subject(run, run.contract)
        return f"outcome-gate: {subject} is waiting, not verified: {_WAITS[outcome.reason]}."
    if outcome.reason is Reason.NEW_TESTS_FAIL:
        asked_for = next(fact for fact in outcome.evidence.facts if fact.reason is outcome.reason)
        return f"outcome-gate: {asked_for.seen}. It is waiting for code that passes them."
    causes = "; ".join(fault.in_brief() for fault in _faults(outcome)[:_SHOWN_CAUSES])
    ways_out = "[approve] to accept this, or [waive]" if run.pending else "[waive]"
    return (
        f"outcome-gate: not verified: {_sentence(_name(run), outcome)} "
        f"{causes.rstrip('.')}. Start a prompt with {ways_out} to drop the run."
    )


def briefing(bindings: list[Binding], in_turn: bool = True) -> str:
    """Tells the agent what it must deliver."""
    if not bindings:
        return ""
    rule = "Leave the contract and its validators as they are."
    if in_turn:
        rule += f" {_WAY_OUT}"
    lines = [*map(_promise, bindings), rule]
    return printable(clip("\n".join(lines), limits.CONTEXT_CHARACTERS))


class _Fault(Record):
    label: str  # Names the artifact, if the fact is about one.
    fact: Fact

    def described(self, most: int) -> str:
        lines = [f"- {self.label}{self.fact.state} ({self.fact.condition})"]
        if self.fact.expected:
            lines.append(f"expected: {clip(self.fact.expected, most // 3)}")
        room_left = most - sum(map(len, lines)) - 30
        lines.append(f"seen: {clip(self.fact.seen, max(40, room_left))}")
        return "\n  ".join(lines)

    def in_brief(self) -> str:
        # What an old test says is for the agent.
        lines = (line.partition(". Its old version")[0] for line in self.fact.seen.splitlines())
        joint = "; " if self.fact.token else " "  # Each doubt has a line of its own.
        one_line = " ".join(joint.join(lines).split())
        return self.label + clip(one_line, _CAUSE_CHARACTERS)


def _faults(outcome: Outcome) -> list[_Fault]:
    found = [_Fault(label="", fact=fact) for fact in outcome.evidence.run_facts]
    for finding in outcome.evidence.findings:
        label = f"{finding.artifact_id}: "
        found += [_Fault(label=label, fact=fact) for fact in _joined(finding.facts)]
    return [fault for fault in found if fault.fact.reason not in _NO_FAULT]


def _joined(facts: list[Fact]) -> list[Fact]:
    """Each test in doubt has a fact of its own. Those that read alike are shown as one."""
    alike: dict[object, list[Fact]] = {}
    for fact in facts:
        alike.setdefault((fact.condition, fact.reason, fact.expected), []).append(fact)
    joined = []
    for group in alike.values():
        lines = [fact.seen for fact in group[:_SHOWN_ALIKE]]
        if len(group) > _SHOWN_ALIKE:
            lines.append(f"and {len(group) - _SHOWN_ALIKE} more")
        joined.append(group[0].saying("\n".join(lines)))
    return joined


def _next_step(outcome: Outcome) -> str:
    step = outcome.verdict.step
    if particular := _PARTICULAR_STEPS.get((step, outcome.reason)):
        return particular
    attempt = f"attempt {outcome.tally.failures + 1} of {outcome.attempts}"
    words = _STEPS[step].format(attempt=attempt)
    is_about_a_test = outcome.reason is Reason.TESTS_FAILED and step in _REPAIRS
    return f"{words} {_MEND_THE_CODE}" if is_about_a_test else words


def _sentence(title: str, outcome: Outcome) -> str:
    state = outcome.verdict.state
    if state in _IN_WORDS:
        return f"the result of {title} {_IN_WORDS[state]} ({state}, run {outcome.run.id})."
    return f"the result of {title} is {state} (run {outcome.run.id})."


def _subject(run: Run, title: str) -> str:
    return f"the check {title}" if run.tag else f"the contract {title}"


def _title(run: Run) -> str:
    params = [f"{name}={run.values[name]}" for name in run.params]
    return " ".join([_name(run), *params])


def _name(run: Run) -> str:
    return f"{run.contract} in {run.tree}" if run.is_for_other_tree else run.contract


def _promise(binding: Binding) -> str:
    subject = _subject(binding.run, _title(binding.run))
    if problem := binding.contract.problem:
        return f"outcome-gate: {subject} cannot be checked: {problem}"
    promise = binding.contract.promise
    for name, value in binding.run.values.items():
        promise = promise.replace(f"${{{name}}}", value)
    return f"outcome-gate: this work is done only when {subject} is met. {promise}"
