"""What the agent and the user are told."""

from __future__ import annotations

from outcome_gate.rules import limits
from outcome_gate.rules.states import REASONS
from outcome_gate.rules.text import clip, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Contract, Fact, Outcome, Params, Run

WAY_OUT = (
    "If you must ask the user or wait for something, end your message with [waiting: the reason]."
)
STEPS = {
    "repair": "Repair this, then verify it again.",
    "repair_task": "Repair this, then complete the task again ({attempt}). "
    "If a later task delivers it, leave this task open until then.",
    "repair_stop": "Repair this before you end the turn ({attempt}). " + WAY_OUT,
    "repair_chance": "If the user asked for this, deliver it. If the prompt only mentioned it, end the turn again. "
    + WAY_OUT,
    "unverified": "The check could not run, which says nothing against your work. Do not rework it and do not "
    "call it done: tell the user what could not be checked.",
    "timed_out": "The check did not finish in time. If your change could make it hang, mend that. Otherwise do not "
    "call it done: tell the user what could not be checked.",
    "uncertain": "The evidence conflicts. If you caused this unasked, undo it. Otherwise leave it as it is and "
    "tell the user, who can approve it.",
    "waiting": "This waits for something outside your work. Leave any task open, tell the user and end the turn.",
    "give_up": "No repair attempts are left. Stop working on this, leave any task open, and tell the user what "
    "is still wrong.",
    "none": "",
}
WAITS = {
    "declared_wait": "the agent says that it is waiting",
    "background_agent": "a subagent is still at work",
}


def title(name: str, params: Params) -> str:
    return " ".join([name, *(f"{key}={value}" for key, value in params.items())])


def faults(outcome: Outcome) -> list[tuple[str, Fact]]:
    found = [("", fact) for fact in outcome["doubts"]]
    found += [(f"{f['artifact_id']}: ", fact) for f in outcome["findings"] for fact in f["facts"]]
    return [
        (name, fact)
        for name, fact in found
        if fact["reason"] not in (None, "approved", "not_asked")
    ]


def described(name: str, fact: Fact, most: int) -> str:
    lines = [f"- {name}{REASONS[fact['reason'] or 'approved']} ({fact['condition']})"]
    lines += [f"expected: {clip(fact['expected'], most // 3)}"] if fact["expected"] else []
    seen = clip(fact["seen"], max(40, most - sum(map(len, lines)) - 30))
    return "\n  ".join([*lines, f"seen: {seen}"])


def for_agent(outcomes: list[Outcome]) -> str:
    """Details share what room is left, so that the next step is never cut off."""
    steps = dict.fromkeys(step_of(outcome) for outcome in outcomes)
    ending = "\n".join(f"Next: {step}" for step in steps if step)
    room = limits.FEEDBACK_CHARACTERS - len(ending) - 1
    share = max(120, (room - 120 * len(outcomes)) // max(1, sum(len(faults(o)) for o in outcomes)))
    lines = []
    for outcome in outcomes:
        run = outcome["run"]
        lines.append(
            f"outcome-gate: {title(run['contract'], run['params'])} is {outcome['verdict']['state']} (run {run['id']})."
        )
        lines += [described(name, fact, share) for name, fact in faults(outcome)]
    return printable(clip("\n".join(lines), room) + "\n" + ending).strip()


def step_of(outcome: Outcome) -> str:
    attempt = f"attempt {outcome['tally']['failures'] + 1} of {outcome['attempts']}"
    step = outcome["verdict"]["step"]
    is_late = step == "unverified" and outcome["reason"] == "timed_out"
    return STEPS["timed_out" if is_late else step].format(attempt=attempt)


def for_user(outcome: Outcome) -> str:
    run, state = outcome["run"], outcome["verdict"]["state"]
    causes = [
        f"{name}{clip(' '.join(fact['seen'].split()), 200)}" for name, fact in faults(outcome)
    ]
    if outcome["reason"] in WAITS and not run["pending"]:
        return (
            f"outcome-gate: {run['contract']} is waiting, not verified: {WAITS[outcome['reason']]}."
        )
    words = "[approve] to accept this, or [waive]" if run["pending"] else "[waive]"
    return printable(
        f"outcome-gate: {run['contract']} is {state}, not verified (run {run['id']}). {'; '.join(causes[:3])}. "
        f"Start a prompt with {words} to drop the run."
    )


def briefing(bound: list[tuple[Run, Contract]], in_turn: bool = True) -> str:
    """Tells the agent what it must deliver."""
    parts = []
    for run, contract in bound:
        name, promise = title(run["contract"], run["params"]), contract["promise"]
        for key, value in {**run["params"], "run_id": run["id"]}.items():
            promise = promise.replace(f"${{{key}}}", value)
        if contract["problem"]:
            parts.append(
                f"outcome-gate: the contract {name} cannot be checked: {contract['problem']}"
            )
        else:
            parts.append(
                f"outcome-gate: this work is done only when the contract {name} is met. {promise}"
            )
    rule = (
        f"Leave the contract and its validators as they are. {WAY_OUT if in_turn else ''}".strip()
    )
    return printable(clip("\n".join([*parts, rule]), limits.CONTEXT_CHARACTERS)) if parts else ""
