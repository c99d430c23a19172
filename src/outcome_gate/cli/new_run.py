"""The run that `start`, `run` and `check` make of a contract's id and its `--param`s."""

import os

from outcome_gate.cli.common import params_of, project_with
from outcome_gate.rules import binding, variables
from outcome_gate.rules.contract import Contract, Params
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import Run
from outcome_gate.rules.turn import Turn
from outcome_gate.runs import starting, turns


class NewRun(Record):
    run: Run
    turn: Turn
    contract: Contract


def prepare(name: str, pairs: list[str], is_job: bool = False) -> NewRun:
    """Its baseline is taken now. The run is not stored."""
    params = _params_from_environment(name) | params_of(pairs)
    request = binding.Request(name=name, params=params)
    turn = turns.begin(project_with(name), [request], only_requested=True)
    contract = starting.as_pinned(binding.named(turn.contracts, name), turn)
    problem = contract.problem or contract.params_problem(params)
    if is_job and contract.path:
        from outcome_gate.runs import jobs  # Other commands are spared it.

        jobs.note_refusal(turn.place.project, contract.id, problem)
    if problem:
        raise BadInput(problem)
    run = starting.new_run(turn, contract, params, session=None)
    run.is_job = is_job
    run.is_wrapped = is_job
    return NewRun(run=run, turn=turn, contract=contract)


def _params_from_environment(name: str) -> Params:
    requests = binding.requested(os.environ.get(variables.CONTRACT, ""))
    by_name = {request.name: request.params for request in requests}
    return by_name.get(name, {})
