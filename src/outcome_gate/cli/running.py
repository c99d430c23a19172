"""`start`, `verify` and `run`: the two phases, for work that no hook gates."""

import os
import shlex
from argparse import Namespace
from enum import StrEnum, auto

from outcome_gate.cli import new_run
from outcome_gate.cli.common import distant_deadline
from outcome_gate.cli.exit_status import AFTER_SIGNAL, ExitStatus
from outcome_gate.cli.outcomes import outcome_as_json
from outcome_gate.cli.output import say, say_json, say_on_stderr
from outcome_gate.receipts import compose, log
from outcome_gate.rules import feedback, variables
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.policy import Checkpoint, Outcome, Trigger
from outcome_gate.rules.run import Binding, Run, Status
from outcome_gate.rules.states import Reason
from outcome_gate.runs import run_store, starting, titles, works
from outcome_gate.runs.works import Work

_GOOD_ENDING = "work that ends well"


class _Command(StrEnum):
    START = auto()
    VERIFY = auto()
    RUN = auto()


def start(arguments: Namespace) -> ExitStatus:
    binding = _begin(arguments, _Command.START)
    if arguments.json:
        say_json(
            {
                "id": binding.run.id,
                "run_id": binding.run.id,
                "contract": binding.run.contract,
                "briefing": feedback.briefing([binding], in_turn=False),
            }
        )
    else:
        say(binding.run.id)
    return ExitStatus.FINE


def verify(arguments: Namespace) -> ExitStatus:
    if arguments.base is not None:
        from outcome_gate.cli import branches  # A single run is spared it.

        return branches.verify(arguments)
    if arguments.contracts or arguments.param or arguments.brief or arguments.markdown:
        raise BadInput("--contract, --param, --brief and --markdown go with --base REF")
    run_id = run_store.full_id(arguments.run)
    failure = _work_failed(run_id, "it failed") if arguments.failed else None
    outcome = _finish(run_id, _Command.VERIFY, failure)
    if arguments.json:
        say_json(outcome_as_json(outcome))
    else:
        say(feedback.in_full(outcome))
    return ExitStatus.of(outcome.verdict.state)


def run(arguments: Namespace) -> int:
    """Stdout is the command's own, so the gate speaks on stderr."""
    from outcome_gate.cli import wrapping  # `start` and `verify` are spared loading it.

    if not arguments.command:
        raise BadInput("there is no command. Write: outcome-gate run ID -- COMMAND")
    started = _begin(arguments, _Command.RUN).run
    status = wrapping.supervise(arguments.command, _environment_for(started))
    outcome = _finish(started.id, _Command.RUN, _failure_from(status, started.id))
    if not (arguments.quiet and outcome.is_verified):
        say_on_stderr(feedback.in_full(outcome))
    if status < 0:
        return AFTER_SIGNAL + abs(status)
    return ExitStatus.of(outcome.verdict.state)


def _begin(arguments: Namespace, command: _Command) -> Binding:
    new = new_run.prepare(arguments.contract, arguments.param, is_job=command is _Command.RUN)
    new.run.work = works.new_id()
    title = shlex.join(arguments.command) if command is _Command.RUN else new.run.contract
    works.note(new.run.project, Work(id=new.run.work, title=titles.of(title)))
    log.append(new.run.project, compose.start(command, new.run, new.contract))
    starting.create(new.run, new.turn, new.contract)
    return Binding(run=new.run, contract=new.contract)


def _finish(run_id: str, command: _Command, failure: Fact | None) -> Outcome:
    from outcome_gate.runs import verification  # `start` is spared loading the checks.

    with run_store.editing(run_id) as stored:
        if stored.status is Status.WAIVED:
            raise BadInput(f"run {run_id} was waived. Start a new one")
        if failure:
            stored.lasting_fact = failure
        if command is _Command.RUN:
            stored.is_wrapped = False
    contract = run_store.load_pinned(run_id).contract
    trigger = Trigger(
        name=command,
        checkpoint=Checkpoint.FINAL,
        deadline=distant_deadline(at_least=contract.timeout),
        repair_can_follow=command is _Command.VERIFY,
    )
    return verification.verify(run_id, trigger)


def _environment_for(started: Run) -> dict[str, str]:
    outer_runs = os.environ.get(variables.RUN, "").split()
    return {
        **os.environ,
        **started.values,
        variables.RUN: " ".join([*outer_runs, started.id]),
    }


def _failure_from(status: int, run_id: str) -> Fact | None:
    if status < 0:
        return Fact("work", Reason.WORK_KILLED, _GOOD_ENDING, f"it was ended by signal {-status}")
    if status > 0:
        return _work_failed(run_id, f"the command exited with status {status}")
    return None


def _work_failed(run_id: str, seen: str) -> Fact:
    """Good artifacts from failed work are conflicting evidence, which only a person can accept."""
    return Fact("work", Reason.WORK_FAILED, _GOOD_ENDING, seen).approvable(run_id)
