"""`status` and `progress`: the open runs, and the contracts that are overdue."""

import time
from argparse import Namespace
from collections.abc import Container
from functools import cache

from outcome_gate.cli.common import distant_deadline
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json, say_table
from outcome_gate.contracts import catalog
from outcome_gate.receipts import log
from outcome_gate.review import items
from outcome_gate.review.items import About
from outcome_gate.rules import policy
from outcome_gate.rules.jobs import in_words, job_activity, latest_ended
from outcome_gate.rules.policy import Activity
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import State
from outcome_gate.rules.times import timestamp
from outcome_gate.rules.turn import Place
from outcome_gate.runs import jobs, run_store, works
from outcome_gate.workspace import known, project


class _Row(Record):
    """The fields are the keys of the JSON."""

    run_id: str
    contract: str
    project: str
    status: Activity
    state: State | None
    last_progress_at: str
    command: str | None


class _Alerts:
    """Of the jobs that have no run to show: in one project, or with no place in every one."""

    def __init__(self, place: Place | None) -> None:
        self.overdue: list[Json] = []
        self.refused: list[Json] = []
        self.lines: list[str] = []
        for root in [place.project] if place else filter(project.is_project, known.installed()):
            where = "" if place else f" in {root}"
            for late in jobs.overdue(root):
                self.overdue.append({**late, "project": root})
                self.lines.append(in_words(late, where))
            for contract, cause in jobs.refusals(root).items():
                self.refused.append({"contract": contract, "project": root, "cause": cause})
                self.lines.append(f"The latest run of {contract}{where} could not start: {cause}")


def status(arguments: Namespace) -> ExitStatus:
    place = None if arguments.all else project.locate(".")
    every_run = _runs_in(place)
    runs = [run for run in every_run if run.is_open]
    rows = _rows(runs, _readers_project(arguments), latest_ended(every_run))
    alerts = _Alerts(place)
    exit_status = ExitStatus.FAILED if alerts.lines else _exit_status(rows)
    if arguments.quiet and exit_status is ExitStatus.FINE:
        return exit_status
    if arguments.json:
        titles = _work_by_run(runs) if arguments.titles else {}
        listed = [_as_json(row, titles.get(row.run_id)) for row in rows]
        say_json({"runs": listed, "overdue": alerts.overdue, "refused": alerts.refused})
        return exit_status
    for line in alerts.lines:
        say(line)
    if rows or not alerts.lines:
        _show(rows, _work_by_run(runs), everywhere=arguments.all)
    return exit_status


def progress(arguments: Namespace) -> ExitStatus:
    from outcome_gate.runs.progress import look  # `status` is spared loading the checks.

    if arguments.run:
        run_ids = [run_store.full_id(arguments.run)]
    else:
        run_ids = [run.id for run in _runs_in(project.locate(".")) if run.is_active]
    looks = {run_id: look(run_id, distant_deadline()) for run_id in run_ids}
    runs = [run_store.load(run_id) for run_id in run_ids]
    rows = _rows(runs, _readers_project(arguments))
    for row in rows:
        row.state = looks[row.run_id].state
    if arguments.json:
        listed = [row.to_json() | {"progressed": looks[row.run_id].has_moved} for row in rows]
        say_json({"runs": listed})
    else:
        _show(rows, _work_by_run(runs), everywhere=False)
    return _exit_status(rows)


def _runs_in(place: Place | None) -> list[Run]:
    """With no place, those of every project."""
    runs = [run for run in run_store.all_runs() if not place or run.project == place.project]
    return sorted(runs, key=lambda run: run.started)


def _readers_project(arguments: Namespace) -> str | None:
    """Whoever reads cron's mail is not in the folder that `-C` names."""
    place = None if arguments.folder else project.locate(".")
    return place.project if place else None


def _rows(runs: list[Run], here: str | None, latest_jobs: Container[str] = ()) -> list[_Row]:
    roots = {run.project for run in runs}
    configs = {root: catalog.of_root(root).config for root in roots}
    job_of = cache(jobs.load)
    rows = []
    for run in runs:
        is_slow = time.time() - run.progressed > configs[run.project].stalled_after
        activity = policy.activity(run, is_slow)
        if run.is_open and not run.session:
            job = job_of(run.project, run.contract)
            activity = job_activity(run, activity, job, is_latest=run.id in latest_jobs)
        rows.append(_row(run, activity, is_here=run.project == here))
    return rows


def _row(run: Run, activity: Activity, is_here: bool) -> _Row:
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
    if activity not in (Activity.NEEDS_A_PERSON, Activity.FAILED):
        return None
    if run.approval_helps:
        return f"outcome-gate approve {run.id}"
    return items.story_command(run.id, () if is_here else (log.path_of(run.project),))


def _work_by_run(runs: list[Run]) -> dict[str, About]:
    found = works.load({run.work for run in runs if run.work}) if runs else {}
    return {run.id: items.about(found[run.work]) for run in runs if run.work in found}


def _as_json(row: _Row, work: About | None) -> Json:
    return row.to_json() | ({"work": work} if work else {})


def _show(rows: list[_Row], titles: dict[str, About], everywhere: bool) -> None:
    if not rows:
        say("No open runs.")
        return
    names_projects = everywhere or len({row.project for row in rows}) > 1
    table = [_cells(row, titles.get(row.run_id), names_projects) for row in rows]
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
    if activities & {Activity.STALLED, Activity.FAILED}:
        return ExitStatus.FAILED
    if Activity.NEEDS_A_PERSON in activities:
        return ExitStatus.WAITING
    return ExitStatus.FINE
