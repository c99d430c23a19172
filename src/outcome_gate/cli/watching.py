"""`status` and `progress`: the open runs."""

import time
from argparse import Namespace

from outcome_gate.cli.common import distant_deadline
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json, say_table
from outcome_gate.contracts import catalog
from outcome_gate.receipts import log
from outcome_gate.review import items
from outcome_gate.review.items import About
from outcome_gate.rules import policy
from outcome_gate.rules.policy import Activity
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import State
from outcome_gate.rules.times import timestamp
from outcome_gate.runs import run_store, works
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
    runs = _open_runs(everywhere=arguments.all)
    rows = _rows(runs)
    if arguments.json:
        known = _work_by_run(runs) if arguments.titles else {}
        say_json({"runs": [_as_json(row, known.get(row.run_id)) for row in rows]})
    else:
        _show(rows, _work_by_run(runs), everywhere=arguments.all)
    return _exit_status(rows)


def progress(arguments: Namespace) -> ExitStatus:
    from outcome_gate.runs.progress import look  # `status` is spared loading the checks.

    if arguments.run:
        run_ids = [run_store.full_id(arguments.run)]
    else:
        run_ids = [run.id for run in _open_runs(everywhere=False) if run.is_active]
    looks = {run_id: look(run_id, distant_deadline()) for run_id in run_ids}
    runs = [run_store.load(run_id) for run_id in run_ids]
    rows = _rows(runs)
    for row in rows:
        row.state = looks[row.run_id].state
    if arguments.json:
        listed = [row.to_json() | {"progressed": looks[row.run_id].has_moved} for row in rows]
        say_json({"runs": listed})
    else:
        _show(rows, _work_by_run(runs), everywhere=False)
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
    place = project.locate(".")
    here = place.project if place else None
    return [_row(run, configs[run.project].stalled_after, run.project == here) for run in runs]


def _row(run: Run, stalled_after: float, is_here: bool) -> _Row:
    activity = policy.activity(run, overdue=time.time() - run.progressed > stalled_after)
    return _Row(
        run_id=run.id,
        contract=run.contract,
        project=run.project,
        status=activity,
        state=run.state,
        last_progress_at=timestamp(run.progressed),
        command=_next_command(run, activity, is_here),
    )


def _next_command(run: Run, activity: Activity, is_here: bool) -> str | None:
    if activity is Activity.STALLED:
        return f"outcome-gate progress {run.id}"
    if activity is not Activity.NEEDS_A_PERSON:
        return None
    if run.approval_helps:
        return f"outcome-gate approve {run.id}"
    return items.story_command(run.id, () if is_here else (log.path_of(run.project),))


def _work_by_run(runs: list[Run]) -> dict[str, About]:
    known = works.load({run.work for run in runs if run.work}) if runs else {}
    return {run.id: items.about(known[run.work]) for run in runs if run.work in known}


def _as_json(row: _Row, work: About | None) -> Json:
    return row.to_json() | ({"work": work} if work else {})


def _show(rows: list[_Row], known: dict[str, About], everywhere: bool) -> None:
    if not rows:
        say("No open runs.")
        return
    names_projects = everywhere or len({row.project for row in rows}) > 1
    table = [_cells(row, known.get(row.run_id), names_projects) for row in rows]
    header = [title for title in table[0] if any(cells[title] for cells in table)]
    # With a gap in a row, the next value would seem to stand in that column.
    say_table(header, ([cells[title] or "-" for title in header] for cells in table))


def _cells(row: _Row, work: About | None, names_project: bool) -> dict[str, str | None]:
    details = items.details(work) if work else {}
    return {
        "Run": row.run_id,
        "Project": row.project if names_project else None,
        "Work": work["title"] if work else None,
        "Branch": details.get("Branch"),
        "Changed": details.get("Changed"),
        "Contract": row.contract,
        "Status": row.status,
        "State": row.state or "-",
        "Last progress": row.last_progress_at,
        "Run this": row.command,
    }


def _exit_status(rows: list[_Row]) -> ExitStatus:
    activities = {row.status for row in rows}
    if Activity.STALLED in activities:
        return ExitStatus.FAILED
    if Activity.NEEDS_A_PERSON in activities:
        return ExitStatus.WAITING
    return ExitStatus.FINE
