"""Judges everything since a merge base as one turn."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from outcome_gate.contracts import catalog
from outcome_gate.receipts import compose, log
from outcome_gate.rules import binding, briefs, limits, tags
from outcome_gate.rules.contract import Contract, Params, When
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


class Asked(Record):
    contracts: list[str]
    params: Params  # Each contract takes those that it declares.
    brief: str  # It is the agent's word, so it can only add checks, and sets no params.


def judge(base: Base, places: list[Place], asked: Asked, deadline: float) -> BranchResult:
    session = works.new_id()  # Its runs pose as one conversation, to share results and credits.
    projects = [_Project(place, base, session, asked.params) for place in places]
    _refuse_unknown_params(asked.params, projects)
    for name in asked.contracts:
        for each in _projects_with(name, projects):
            each.bind_for_user(name)
    for name in briefs.names_in(asked.brief, base.top):
        _bind_for_agent(name, projects)
    for each in projects:
        each.bind_by_change()
    try:
        outcomes = [outcome for each in projects for outcome in each.verify(deadline)]
    finally:
        folder = store.conversation_folder(_HOST, session)
        store.remove_folder(conversation_store.memo_folder(folder))
    edited = [path for each in projects for path in each.edited_checks()]
    return BranchResult(outcomes=outcomes, edited_checks=edited)


def _refuse_unknown_params(params: Params, projects: list[_Project]) -> None:
    declared = {name for each in projects for name in each.declared_params}
    if unknown := sorted(params.keys() - declared):
        raise BadInput(f"no contract of the base has the param {unknown[0]!r}. Correct its name")


def _bind_for_agent(name: str, projects: list[_Project]) -> None:
    """A tag that starts with a project's folder is for that project alone."""
    by_folder = {each.folder: each for each in projects}
    if inside := tags.from_inside(name, list(by_folder)):
        folder, inner_name = inside
        by_folder[folder].bind(inner_name, By.AGENT)
        return
    for each in _projects_with(name, projects):
        each.bind(name, By.AGENT)


def _projects_with(name: str, projects: list[_Project]) -> list[_Project]:
    """A name that no project has still binds, in the first."""
    return [each for each in projects if each.named(name).path] or projects[:1]


class _Project:
    def __init__(self, place: Place, base: Base, session: str, params: Params) -> None:
        if not os.path.isdir(place.tree):
            raise BadInput(f"the branch has removed the project {place.tree}. Run this elsewhere")
        self.folder = os.path.relpath(place.tree, base.top)
        self._base = base
        self._session = session
        self._params = params
        self._now = time.time()
        self._start = BranchStart(place.tree, base)
        self._runs: list[Run] = []
        self._position = git.position(base.top)
        self._earlier = [run for run in run_store.all_runs() if self._is_of_branch(run, place)]
        self._work = next((run.work for run in self._earlier), None) or works.new_id()
        found = catalog.of_commit(place.tree, base.tip)
        if found.config.problem and project.CONFIG not in self._start.changed:
            raise BadInput(f"in {base.name}, {found.config.problem}")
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

    @property
    def declared_params(self) -> list[str]:
        return [name for contract in self._turn.contracts.values() for name in contract.params]

    def bind_for_user(self, name: str) -> None:
        contract = self.named(name)
        if problem := contract.problem or contract.params_problem(self._params_for(contract)):
            raise BadInput(f"in {self._base.name}, {problem}")
        self.bind(name, By.REQUEST)

    def bind(self, name: str, by: By) -> None:
        contract = self.named(name)
        params = self._params_for(contract)
        wanted = (contract.id, contract.with_defaults(params))
        if any((run.contract, run.params) == wanted for run in self._runs):
            return
        run = starting.new_run(self._turn, contract, params, self._session)
        run.host = _HOST
        run.base = self._base.start
        run.branch = self._branch
        # A branch is one piece of work, however often it is repaired and judged.
        if earlier := [each for each in self._earlier if (each.contract, each.params) == wanted]:
            run.id = earlier[0].id
            run.approved = earlier[0].approved
        run.started = run.progressed = self._now
        run.dates = dates_at(self._now)
        run.work = self._work
        run.is_bound_by_change = by is By.CHANGE
        run.is_agents_choice = by is By.AGENT
        run.asked_for_by = [] if by is By.CHANGE else [self._work]
        self._runs.append(run)

    def bind_by_change(self) -> None:
        root = self._turn.place.tree
        for contract in self._turn.contracts.values():
            is_touched = any(map(tree.selector(contract.when.changed, root), self._start.changed))
            if is_touched or self._may_be_touched(contract):
                self.bind(contract.id, By.CHANGE)

    def _may_be_touched(self, contract: Contract) -> bool:
        """Its `when` cannot be read. A branch that edits it may be the very repair."""
        if not contract.problem or contract.when != When.never():
            return False
        name = os.path.basename(contract.path)
        is_edited = any(os.path.basename(path) == name for path in self.edited_checks())
        has_when = b"when" in Path(contract.path).read_bytes()
        return has_when and bool(self._start.changed) and not is_edited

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

    def _params_for(self, contract: Contract) -> Params:
        return {name: value for name, value in self._params.items() if name in contract.params}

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
            run_store.save_blocks(run.id, self._start.blocks_for(contract))

    @property
    def _branch(self) -> str | None:
        return self._position.branch or self._position.head

    def _is_of_branch(self, run: Run, place: Place) -> bool:
        """Once its work is merged, a branch's name may serve for other work."""
        has_same_name = (run.project, run.branch) == (place.project, self._branch)
        is_same_work = run.is_open or run.base == self._base.start
        return bool(run.base) and has_same_name and is_same_work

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
