"""A run or a piece of work as the report lists it. Only `with_titles` adds anything private."""

from __future__ import annotations

import os
import shlex
from functools import cache, cached_property
from typing import NotRequired, TypedDict

from outcome_gate.review import causes, endings
from outcome_gate.review.endings import Ending, Mark, NoVerdict
from outcome_gate.review.pieces import Piece
from outcome_gate.review.summary import LoggedRun, Summary
from outcome_gate.rules.states import REPAIRABLE, Reason, State
from outcome_gate.rules.text import first_few
from outcome_gate.runs import run_store, works
from outcome_gate.runs.works import Work

_NEVER_CHECKED = "never_checked"
_SHOWN_NAMES = 5
_SHOWN_COMMIT = 8


class About(TypedDict):
    """What the private state knows of a piece of work."""

    title: str
    branch: str | None
    commit: str | None
    files: list[str]
    file_count: int
    evidence: list[str]
    also: NotRequired[list[str]]  # The titles of the other pieces that its run is a check for.


class Item(TypedDict):
    run_id: str | None
    work_id: str | None
    started_at: str
    contract: str | None
    role: str | None  # A piece of work has none.
    chosen_by: str | None
    state: str
    reason: str | None
    cause: str
    has_disclosures: bool
    command: str | None
    work: NotRequired[About]
    feedback: NotRequired[str]


class Items:
    def __init__(self, summary: Summary, names_logs: bool) -> None:
        """With `names_logs`, a command names the logs in which it will find its run."""
        self._summary = summary
        self._names_logs = names_logs
        self._stored_runs = set(run_store.all_ids())

    def of_run(self, run: LoggedRun) -> Item:
        run_id = run.id
        ending = run.ending
        is_for_a_person = Mark.PERSON in endings.marks(ending)
        can_approve = is_for_a_person and self._approval_helps(run_id)
        return Item(
            run_id=run_id,
            work_id=(run.held_work_id or run.work_id) if is_for_a_person else run.work_id,
            started_at=run.started,
            contract=ending.contract,
            role=ending.role or "delivery",
            chosen_by=ending.chosen_by or "user",
            state=ending.state,
            reason=ending.reason,
            cause=_cause(ending),
            has_disclosures=ending.has_disclosures,
            command=f"outcome-gate approve {run_id}" if can_approve else self._story(run_id),
        )

    def of_piece(self, piece: Piece) -> Item:
        runs = [self._summary.every_run[run_id].ending for run_id in piece.runs]
        run_id = piece.runs[-1] if runs else None
        reason = None if runs else Reason.NO_CONTRACT
        state = _NEVER_CHECKED
        if piece.has_nothing_to_deliver:
            state = reason = Reason.NOTHING_TO_DELIVER
        return Item(
            run_id=run_id,
            work_id=piece.work_id,
            started_at=piece.began,
            contract=runs[-1].contract if runs else None,
            role=None,
            chosen_by=None,
            state=state,
            reason=reason,
            cause=causes.of_reason(reason) or _cause_beside(runs),
            has_disclosures=bool(runs) and runs[-1].has_disclosures,
            command=self._story(run_id) if run_id else None,
        )

    def with_titles(self, item: Item, known: dict[str, Work]) -> Item:
        titled = item.copy()
        if work := known.get(item["work_id"] or ""):
            titled["work"] = about(work)
            others = [known[each].title for each in self._sharing_its_run(item) if each in known]
            if others:
                titled["work"]["also"] = others
        run_id = item["run_id"]
        has_feedback = (item["role"] or item["has_disclosures"]) and run_id in self._stored_runs
        if run_id and has_feedback and (messages := run_store.kept_feedback(run_id)):
            titled["feedback"] = messages[-1].text
        return titled

    def all_with_titles(self, items: list[Item]) -> list[Item]:
        known = works.load({*(item["work_id"] or "" for item in items), *self.sharing_a_run})
        return [self.with_titles(item, known) for item in items]

    @property
    def sharing_a_run(self) -> list[str]:
        """The pieces whose delivery check is that of another piece too."""
        return [work_id for shared in self._pieces_by_shared_run.values() for work_id in shared]

    def _sharing_its_run(self, item: Item) -> list[str]:
        pieces = self._pieces_by_shared_run.get(item["run_id"] or "", []) if item["role"] else []
        return [work_id for work_id in pieces if work_id != item["work_id"]]

    @cached_property
    def _pieces_by_shared_run(self) -> dict[str, list[str]]:
        """With the runs that name another piece, such as the one that they hold."""
        runs = self._summary.every_run
        found: dict[str, list[str]] = {}
        for work_id, run_id in self._summary.pieces.covered.items():
            run = runs[run_id]
            if work_id != run.work_id or run.held_work_id:
                found.setdefault(run_id, []).append(work_id)
        return found

    def _approval_helps(self, run_id: str) -> bool:
        """Only the machine that holds a run can approve it, and only while it is open."""
        stored = run_store.load_if_there(run_id) if run_id in self._stored_runs else None
        return bool(stored and stored.approval_helps)

    def _story(self, run_id: str) -> str:
        logs = self._summary.every_run[run_id].logs if self._names_logs else ()
        return story_command(run_id, logs)


def story_command(run_id: str, logs: tuple[str, ...]) -> str:
    return f"outcome-gate receipts {_as_arguments(logs)}--run {shlex.quote(run_id)}"


def about(work: Work) -> About:
    return About(
        title=work.title,
        branch=work.branch,
        commit=work.commit,
        files=work.files or [],
        file_count=work.file_count,
        evidence=work.evidence or [],
    )


def _place(work: About) -> str:
    commit = (work["commit"] or "")[:_SHOWN_COMMIT]
    return " at ".join(filter(None, [work["branch"], commit]))


def details(work: About) -> dict[str, str]:
    """By its label, each thing that is known beside the title."""
    files = work["files"][:_SHOWN_NAMES]
    unnamed = work["file_count"] - len(files)
    rest = [f"and {unnamed:,} more"] if files and unnamed > 0 else []
    labelled = {
        "Branch": _place(work),
        "Changed": ", ".join([*files, *rest]),
        "Evidence": first_few(work["evidence"], _SHOWN_NAMES),
        "Also checks": first_few(work.get("also", []), _SHOWN_NAMES, separator="; "),
    }
    return {label: text for label, text in labelled.items() if text}


def state_in_words(item: Item) -> str:
    if item["role"] is None:
        return item["state"].replace("_", " ")
    has_held = item["role"] == "guard" and item["state"] == State.VERIFIED
    return "held" if has_held else causes.of_state(item["state"])


@cache
def _as_arguments(logs: tuple[str, ...]) -> str:
    return "".join(f"{shlex.quote(os.path.abspath(path))} " for path in logs)


@cache
def _cause(run: Ending) -> str:
    marks = endings.marks(run)
    reason = causes.of_reason(run.reason)
    was_abandoned = run.state in REPAIRABLE and not run.work_failed
    holds = {
        causes.of_reason(Reason.WORK_FAILED): run.work_failed and run.reason != Reason.WORK_KILLED,
        "No check has settled it.": run.state == NoVerdict.UNFINISHED,
        causes.of_reason(Reason.WAIVED): run.state == NoVerdict.WAIVED,
        "Nothing broke.": Mark.HELD in marks and not run.false_completions,
        "It caught a break, which was repaired.": {Mark.HELD, Mark.CAUGHT} <= marks,
        "It passed after a repair.": Mark.REPAIRED in marks,
        "No repair has followed.": was_abandoned,
        "The repair attempts are spent.": run.state == State.NEEDS_HUMAN,
        "It has a disclosure.": run.has_disclosures,
        "The agent chose this check.": Mark.AGENTS in marks,
    }
    sentences = [reason, *(sentence for sentence in holds if holds[sentence])]
    return " ".join(dict.fromkeys(filter(None, sentences)))


def _cause_beside(runs: list[Ending]) -> str:
    """For a piece whose runs are guards, or the deliveries of other pieces."""
    if any(run.state != State.VERIFIED for run in runs):
        return "Nothing shows the work, and its run did not pass."
    disclosure = " Its run has a disclosure." if runs[-1].has_disclosures else ""
    return f"Nothing broke, and nothing shows the work.{disclosure}"
