"""`check`: every condition of a contract, with no receipt written and no attempt used."""

from __future__ import annotations

import os
from argparse import Namespace

from outcome_gate.cli import new_run
from outcome_gate.cli.common import distant_deadline, params_of
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json
from outcome_gate.rules.facts import Evidence, Fact
from outcome_gate.rules.policy import Checkpoint, Trigger
from outcome_gate.rules.record import Json
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import Reason, State, worst
from outcome_gate.rules.turn import Pinned, Place
from outcome_gate.runs import conversation_store, late_baseline, run_store
from outcome_gate.runs.inspection import Inspection
from outcome_gate.system import isolation, store
from outcome_gate.workspace import project

TYPE_CHECKING = False  # Importing `typing` would slow every check.
if TYPE_CHECKING:
    from outcome_gate.rules.specs import Spec

_NEEDS_A_RUN = (Reason.NO_RECORDED_START, Reason.APPROVAL_PENDING)
_FRESHNESS_UNKNOWN = Fact(
    "fresh", Reason.NO_RECORDED_START, "made during the run", "there is no run"
)
_NOT_JUDGED = "not judged"
_MARGIN = 17


class _Condition:
    def __init__(self, artifact_id: str, fact: Fact, is_judged: bool = True) -> None:
        self.artifact_id = artifact_id
        self.fact = fact
        self.is_judged = is_judged

    @property
    def label(self) -> str:
        if not self.is_judged:
            return _NOT_JUDGED
        if self.fact.reason is Reason.APPROVED:
            return "approved"
        return "ok" if self.fact.state is State.VERIFIED else self.fact.state

    def to_json(self) -> Json:
        return {
            "artifact_id": self.artifact_id,
            "condition": self.fact.condition,
            "state": self.fact.state if self.is_judged else _NOT_JUDGED,
            "expected": self.fact.expected,
            "seen": self.fact.seen,
        }


def check(arguments: Namespace) -> ExitStatus:
    own_run = _agents_run(arguments.contract, arguments.param)
    if own_run:
        contract_id = own_run.contract
        conditions = _conditions(own_run, run_store.load_pinned(own_run.id))
    else:
        new = new_run.prepare(arguments.contract, arguments.param)
        contract_id = new.contract.id
        conditions = _conditions_outside_a_run(new)
    state = worst(condition.fact.state for condition in conditions if condition.is_judged)
    if arguments.json:
        say_json(
            {
                "contract": contract_id,
                "run_id": own_run.id if own_run else None,
                "state": state,
                "conditions": [condition.to_json() for condition in conditions],
            }
        )
    else:
        _show(conditions, contract_id, state)
    return ExitStatus.of(state)


def _agents_run(contract_id: str, pairs: list[str]) -> Run | None:
    """Inside an agent, the run that it is working on: only that has a baseline."""
    given = params_of(pairs)
    for run_id in _ids_of_agents_runs():
        run = run_store.load(run_id)
        is_under_way_here = run.is_active and _place_of(run) is not None
        is_asked_for = run.contract == contract_id and given.items() <= run.params.items()
        if is_under_way_here and is_asked_for:
            return run
    return None


def _place_of(run: Run) -> Place | None:
    """Its project as seen from here, which may be a worktree."""
    places = filter(None, [project.locate("."), *project.find_all(".")])
    return next((place for place in places if place.project == run.project), None)


def _ids_of_agents_runs() -> list[str]:
    run_ids = [run.id for run in run_store.wrapping()]
    if session := os.environ.get("CLAUDE_CODE_SESSION_ID"):
        folder = store.conversation_folder("claude", session)
        if conversation := conversation_store.load_if_there(folder):
            run_ids += conversation.runs
    return run_ids


def _conditions(run: Run, pinned: Pinned) -> list[_Condition]:
    evidence = _dry_run(run, pinned)
    conditions = [_Condition(run.contract, fact) for fact in evidence.run_facts]
    for finding in evidence.findings:
        conditions += [_Condition(finding.artifact_id, fact) for fact in finding.facts]
    return conditions


def _dry_run(run: Run, pinned: Pinned) -> Evidence:
    place = _place_of(run)
    places = (place,) if place else ()
    trigger = Trigger(
        name="check", checkpoint=Checkpoint.FINAL, deadline=distant_deadline(), places=places
    )
    evidence = Inspection(run, pinned, trigger).dry_run()
    isolation.reap()
    return evidence


def _conditions_outside_a_run(new: new_run.NewRun) -> list[_Condition]:
    if new.contract.has_kind("tests"):
        new.run.approved = _earlier_approvals(new.run)
    conditions = _conditions(new.run, _pinned_without_a_start(new))
    for condition in conditions:
        condition.is_judged = condition.fact.reason not in _NEEDS_A_RUN
    for spec in new.contract.artifacts:
        if spec["kind"] == "file" and spec["fresh"] != "any":
            conditions.append(_Condition(spec["id"], _FRESHNESS_UNKNOWN, is_judged=False))
    return conditions


def _pinned_without_a_start(new: new_run.NewRun) -> Pinned:
    """A file may be of any age, and tests are compared with the last commit's."""
    contract = new.contract.copy()
    contract.artifacts = [_of_any_age(spec) for spec in contract.artifacts]
    baseline = late_baseline.backdated(new.turn.baseline, started=None)
    return Pinned(
        contract=contract,
        baselines={baseline.tree: baseline},
        protected={baseline.tree: new.turn.protected},
    )


def _of_any_age(spec: Spec) -> Spec:
    if spec["kind"] != "file":
        return spec
    relaxed = spec.copy()
    relaxed["fresh"] = "any"
    return relaxed


def _earlier_approvals(run: Run) -> list[str]:
    """What a person accepted in this contract's runs, such as a test gone since the commit."""
    tokens = []
    for other in run_store.all_runs():
        if other.project == run.project and other.contract == run.contract:
            tokens += other.approved
    return tokens


def _show(conditions: list[_Condition], contract_id: str, state: State) -> None:
    for condition in conditions:
        say(f"{condition.label:<{_MARGIN}}{condition.artifact_id}: {condition.fact.condition}")
        _show_detail("expected", condition.fact.expected)
        _show_detail("seen", condition.fact.seen)
    verdict = "every judged condition holds" if state is State.VERIFIED else state
    unjudged = [condition for condition in conditions if not condition.is_judged]
    rest = f"; {len(unjudged)} cannot be judged outside a run" if unjudged else ""
    say(f"\n{contract_id}: {verdict}{rest}.")


def _show_detail(label: str, text: str) -> None:
    if text:
        indented = text.replace("\n", "\n" + " " * _MARGIN)
        say(f"{label}: ".rjust(_MARGIN) + indented)
