"""`status` and `progress`: the open runs."""

import os
import time
from argparse import Namespace

from outcome_gate.cli.common import distant_deadline
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json, say_table
from outcome_gate.contracts import catalog
from outcome_gate.rules import policy
from outcome_gate.rules.policy import Activity
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import State
from outcome_gate.rules.times import timestamp
from outcome_gate.runs import run_store
from outcome_gate.workspace import project


class _Row(Record):
    """The fields are the keys of the JSON."""

    run_id: str
    contract: str
    project: str
    status: Activity
    state: State | None
    last_progress_at: str
    command: str | None


def status(arguments: Namespace) -> ExitStatus:
    rows = _rows(_open_runs(everywhere=arguments.all))
    if arguments.json:
        say_json({"runs": [row.to_json() for row in rows]})
    else:
        _show(rows)
    return _exit_status(rows)


def progress(arguments: Namespace) -> ExitStatus:
    from outcome_gate.runs.progress import look  # `status` is spared loading the checks.

    if arguments.run:
        run_ids = [run_store.full_id(arguments.run)]
    else:
        run_ids = [run.id for run in _open_runs(everywhere=False) if run.is_active]
    looks = {run_id: look(run_id, distant_deadline()) for run_id in run_ids}
    rows = _rows([run_store.load(run_id) for run_id in run_ids])
    for row in rows:
        row.state = looks[row.run_id].state
    if arguments.json:
        runs = [row.to_json() | {"progressed": looks[row.run_id].has_moved} for row in rows]
        say_json({"runs": runs})
    else:
        _show(rows)
    return _exit_status(rows)


def _open_runs(everywhere: bool) -> list[Run]:
    place = None if everywhere else project.locate(".")
    runs = [run for run in run_store.all_runs() if run.is_open]
    if place:
        runs = [run for run in runs if run.project == place.project]
    return sorted(runs, key=lambda run: run.started)


def _rows(runs: list[Run]) -> list[_Row]:
    roots = {run.project for run in runs}
    configs = {root: catalog.of_root(root).config for root in roots}
    return [_row(run, configs[run.project].stalled_after) for run in runs]


def _row(run: Run, stalled_after: float) -> _Row:
    activity = policy.activity(run, overdue=time.time() - run.progressed > stalled_after)
    return _Row(
        run_id=run.id,
        contract=run.contract,
        project=run.project,
        status=activity,
        state=run.state,
        last_progress_at=timestamp(run.progressed),
        command=_next_command(run, activity),
    )


def _next_command(run: Run, activity: Activity) -> str | None:
    if activity is Activity.STALLED:
        return f"outcome-gate progress {run.id}"
    if activity is not Activity.NEEDS_A_PERSON:
        return None
    if run.approval_helps:
        return f"outcome-gate approve {run.id}"
    return f"outcome-gate receipts --run {run.id}"


def _show(rows: list[_Row]) -> None:
    if not rows:
        say("No open runs.")
        return
    header = ["Run", "Contract", "Status", "State", "Last progress", "Run this"]
    other_projects = {row.project for row in rows} - {os.getcwd()}
    if len(other_projects) > 1:
        say_table([*header, "Project"], [[*_cells(row), row.project] for row in rows])
    else:
        say_table(header, map(_cells, rows))


def _cells(row: _Row) -> list[str]:
    cells = (row.run_id, row.contract, row.status, row.state, row.last_progress_at, row.command)
    return [cell or "" for cell in cells]


def _exit_status(rows: list[_Row]) -> ExitStatus:
    activities = {row.status for row in rows}
    if Activity.STALLED in activities:
        return ExitStatus.FAILED
    if Activity.NEEDS_A_PERSON in activities:
        return ExitStatus.WAITING
    return ExitStatus.FINE
