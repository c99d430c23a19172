"""Judges everything since a merge base as one turn."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from outcome_gate.contracts import catalog
from outcome_gate.receipts import compose, log
from outcome_gate.rules import binding, limits
from outcome_gate.rules.binding import Request
from outcome_gate.rules.contract import Contract, Params
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.policy import Checkpoint, Outcome, Trigger
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import By, Run
from outcome_gate.rules.times import dates_at
from outcome_gate.rules.turn import Place, Turn
from outcome_gate.runs import conversation_store, run_store, starting, verification, works
from outcome_gate.runs.branch_start import BranchStart
from outcome_gate.runs.works import Work
from outcome_gate.system import store
from outcome_gate.workspace import excludes, git, project, tree
from outcome_gate.workspace.bases import Base

_COMMAND = "verify"
_HOST = "branch"


class BranchResult(Record):
    outcomes: list[Outcome]
    edited_checks: list[str]  # The files that the base's version stood in for, from the top.


def judge(
    base: Base, places: list[Place], by_user: list[Request], brief: str, deadline: float
) -> BranchResult:
    """The brief is the agent's word, so it can only add checks."""
    session = works.new_id()  # Its runs pose as one conversation, to share results and credits.
    projects = [_Project(place, base, session) for place in places]
    for request in by_user:
        for each in _projects_with(request.name, projects):
            each.bind_for_user(request)
    for request in _requests_in(brief, base.top):
        for each in _projects_with(request.name, projects):
            each.bind(request.name, request.params, By.AGENT)
    for each in projects:
        each.bind_by_change()
    try:
        outcomes = [outcome for each in projects for outcome in each.verify(deadline)]
    finally:
        folder = store.conversation_folder(_HOST, session)
        store.remove_folder(conversation_store.memo_folder(folder))
    edited = [path for each in projects for path in each.edited_checks()]
    return BranchResult(outcomes=outcomes, edited_checks=edited)


def _requests_in(brief: str, top: str) -> list[Request]:
    tags = [tag for tag in binding.checks_in(brief, top) if not tag.promises_nothing]
    return [*binding.tagged(brief), *(Request(name=tag.name, params={}) for tag in tags)]


def _projects_with(name: str, projects: list[_Project]) -> list[_Project]:
    """A name that no project has still binds, in the first."""
    return [each for each in projects if each.named(name).path] or projects[:1]


class _Project:
    def __init__(self, place: Place, base: Base, session: str) -> None:
        if not os.path.isdir(place.tree):
            raise BadInput(f"the branch has removed the project {place.tree}. Run this elsewhere")
        self._base = base
        self._session = session
        self._now = time.time()
        self._start = BranchStart(place.tree, base)
        self._runs: list[Run] = []
        self._position = git.position(base.top)
        self._earlier = [run for run in run_store.all_runs() if self._is_of_branch(run, place)]
        unfinished = (run.work for run in self._earlier if run.is_open)
        self._work = next(unfinished, None) or works.new_id()
        found = catalog.of_commit(place.tree, base.tip)
        baseline = self._start.baseline()
        self._turn = Turn(
            number=1,
            place=place,
            config=found.config,
            contracts=found.contracts,
            baseline=baseline,
            protected=baseline.snapshot,
        )

    def named(self, name: str) -> Contract:
        return starting.as_pinned(binding.named(self._turn.contracts, name), self._turn)

    def bind_for_user(self, request: Request) -> None:
        contract = self.named(request.name)
        if problem := contract.problem or contract.params_problem(request.params):
            raise BadInput(f"in {self._base.name}, {problem}")
        self.bind(request.name, request.params, By.REQUEST)

    def bind(self, name: str, params: Params, by: By) -> None:
        contract = self.named(name)
        wanted = (contract.id, contract.with_defaults(params))
        if any((run.contract, run.params) == wanted for run in self._runs):
            return
        run = starting.new_run(self._turn, contract, params, self._session)
        run.host = _HOST
        run.base = self._base.start
        run.branch = self._branch
        # A repair belongs to the run that failed, as it does in a conversation.
        alike = [each for each in self._earlier if (each.contract, each.params) == wanted]
        run.id = next((each.id for each in alike if each.is_open), run.id)
        run.approved = [token for each in alike for token in each.approved]
        run.started = run.progressed = self._now
        run.dates = dates_at(self._now)
        run.work = self._work
        run.is_bound_by_change = by is By.CHANGE
        run.is_agents_choice = by is By.AGENT
        run.asked_for_by = [] if by is By.CHANGE else [self._work]
        self._runs.append(run)

    def bind_by_change(self) -> None:
        root = self._turn.place.tree
        # As at the end of a turn, the agent's `[fails:]` excuses nothing here.
        standing_in = [run for run in self._runs if not run.asks_for_a_failure]
        checked_by_tags = {name for run in standing_in for name in run.based_on or []}
        for contract in self._turn.contracts.values():
            is_touched = any(map(tree.selector(contract.when.changed, root), self._start.changed))
            if is_touched and contract.id not in checked_by_tags:
                self.bind(contract.id, {}, By.CHANGE)

    def verify(self, deadline: float) -> list[Outcome]:
        if not self._runs:
            return []
        self._begin()
        trigger = Trigger(
            name=_COMMAND,
            checkpoint=Checkpoint.FINAL,
            deadline=deadline,
            places=(self._turn.place,),
            other_runs=tuple(self._runs),
        )
        return [verification.verify(run.id, trigger) for run in self._runs]

    def edited_checks(self) -> list[str]:
        config = self._turn.config
        root = self._turn.place.tree
        own = [os.path.normpath(path) for path in (config.contracts, config.validators)]
        edited = [
            path
            for path in sorted(self._start.changed)
            if any(project.inside(path, each) for each in (project.CONFIG, *own))
        ]
        return [os.path.relpath(f"{root}/{path}", self._base.top) for path in edited]

    def _begin(self) -> None:
        root = self._turn.place.project
        with suppress(OSError):  # The project's own .gitignore usually does it.
            excludes.hide_logs(root)
        os.makedirs(os.path.join(root, project.FOLDER), exist_ok=True)
        works.note(root, self._described_work())
        for run in self._runs:
            contract = self.named(run.contract)
            self._start.add_files(self._turn.baseline, contract, run.values)
            log.append(root, compose.start(_COMMAND, run, contract))
            starting.create(run, self._turn, contract)
            run_store.save_blocks(run.id, [])  # A fresh clone must come to the same verdict.

    @property
    def _branch(self) -> str | None:
        return self._position.branch or self._position.head

    def _is_of_branch(self, run: Run, place: Place) -> bool:
        return bool(run.base) and (run.project, run.branch) == (place.project, self._branch)

    def _described_work(self) -> Work:
        position = self._position
        branch = position.branch.removeprefix("refs/heads/") if position.branch else None
        return Work(
            id=self._work,
            title=f"{branch or 'HEAD'}, against {self._base.name}",
            branch=branch,
            commit=position.head,
            files=sorted(self._start.changed)[: limits.NOTED_NAMES],
            file_count=len(self._start.changed),
        )
