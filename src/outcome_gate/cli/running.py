"""`start`, `verify` and `run`: the two phases, for work that no hook gates."""

from __future__ import annotations

import sys
import time

from outcome_gate.cli import FINE, STATUS
from outcome_gate.cli.common import pinned, say, say_json
from outcome_gate.receipts import compose as receipts
from outcome_gate.receipts import log
from outcome_gate.rules import classify, feedback, limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.text import printable
from outcome_gate.runs import run_store as runs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from outcome_gate.rules.contract import Contract
    from outcome_gate.rules.policy import Outcome
    from outcome_gate.rules.record import Json
    from outcome_gate.rules.run import Run


def begin(arguments: Namespace, trigger: str) -> tuple[Run, Contract]:
    turn, contract, params = pinned(arguments.contract, arguments.param)
    run = runs.new(turn, contract, params, None)
    run["wrapped"] = trigger == "run"
    log.append(run["project"], receipts.of_run("start", trigger, run, contract))
    runs.create(run, turn, contract)
    return run, contract


def finish(run_id: str, trigger: str, doubt: Fact | None) -> Outcome:
    from outcome_gate.runs.verification import verify

    with runs.editing(run_id) as run:
        if run.status == "waived":
            raise BadInput(f"run {run_id} was waived. Start a new one")
        run.lasting_fact, run.is_wrapped = (
            doubt or run.lasting_fact,
            run.is_wrapped and trigger != "run",
        )
    deadline = time.monotonic() + max(limits.DAY, runs.basis_of(run_id)["contract"]["timeout"])
    return verify(run_id, {"trigger": trigger, "gate": "final", "deadline": deadline})


def failure(run_id: str, seen: str) -> Fact:
    """Good artifacts from work that failed are conflicting evidence, which only a person can accept."""
    return classify.approvable(Fact("work", "work_failed", "work that ends well", seen), run_id)


def start(arguments: Namespace) -> int:
    run, contract = begin(arguments, "start")
    if arguments.json:
        briefing = feedback.briefing([(run, contract)], in_turn=False)
        say_json(
            {
                "id": run.id,
                "run_id": run.id,
                "contract": run.contract,
                "briefing": briefing,
            }
        )
    else:
        say(run.id)
    return FINE


def verify(arguments: Namespace) -> int:
    run_id = runs.full_id(arguments.run)
    outcome = finish(run_id, "verify", failure(run_id, "it failed") if arguments.failed else None)
    say_json(result(outcome)) if arguments.json else say(feedback.for_agent([outcome]))
    return STATUS[outcome.verdict.state]


def result(outcome: Outcome) -> Json:
    findings = [
        {key: finding[key] for key in ("artifact_id", "state", "reason")}
        | {key: next((fact[key] for fact in finding["facts"]), "") for key in ("expected", "seen")}
        for finding in outcome.findings
    ]
    state = outcome.verdict.state
    about = {"run_id": outcome.run.id, "contract": outcome.run.contract}
    told = "" if state == "verified" else feedback.for_agent([outcome])
    return {
        **about,
        "state": state,
        "reason": outcome.reason,
        "findings": findings,
        "feedback": told,
    }


def run(arguments: Namespace) -> int:
    """Stdout is the command's own, so the gate speaks on stderr."""
    import os

    from outcome_gate.cli.wrapping import supervise

    if not arguments.command:
        raise BadInput("there is no command. Write: outcome-gate run ID -- COMMAND")
    started, _ = begin(arguments, "run")
    joined = " ".join([*os.environ.get(runs.JOIN, "").split(), started.id])
    status = supervise(
        arguments.command,
        {**os.environ, **started.params, "run_id": started.id, runs.JOIN: joined},
    )
    doubt = failure(started.id, f"the command exited with status {status}") if status > 0 else None
    if status < 0:
        doubt = Fact(
            "work", "work_killed", "work that ends well", f"it was ended by signal {-status}"
        )
    outcome = finish(started.id, "run", doubt)
    print(printable(feedback.for_agent([outcome])), file=sys.stderr)
    return 128 - status if status < 0 else STATUS[outcome.verdict.state]
