"""`check`: every condition of a contract, with no receipt written and no attempt used."""

from __future__ import annotations

import os
import time

from outcome_gate.cli import STATUS
from outcome_gate.cli.common import here, params_of, pinned, say, say_json
from outcome_gate.rules import classify, limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.runs import baseline, pins, verification
from outcome_gate.runs import run_store as runs
from outcome_gate.system import isolation, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from outcome_gate.rules.facts import Finding
    from outcome_gate.rules.record import Json
    from outcome_gate.rules.run import Run
    from outcome_gate.rules.specs import Spec

NEEDS_A_RUN = ("no_recorded_start", "approval_pending")


def check(arguments: Namespace) -> int:
    own = own_run(arguments)
    run, basis = (own, runs.basis_of(own.id)) if own else rehearsed(arguments)
    occasion: Occasion = {
        "trigger": "check",
        "gate": "final",
        "deadline": time.monotonic() + limits.DAY,
    }
    tree = verification.tree_for(run, occasion | {"place": here()})
    verification.ensure_baseline(basis, tree)
    doubts, findings = [], list["Finding"]()
    try:
        conflict = pins.conflict(basis, tree)
        if conflict and conflict.token not in run.approved:
            doubts.append(conflict)
        else:
            if conflict:  # As the hook will, once it sees the approval.
                runs.repin_basis(run, basis, verification.pinned_now(run, tree))
            findings = verification.examine(run, basis, tree, occasion, all_facts=True)
    except Unmet as error:
        doubts.append(Fact("contract", error.reason, "", str(error)))
    isolation.reap()
    rows = [row(run.contract, fact, bool(own)) for fact in doubts]
    rows += [
        row(finding.artifact_id, fact, bool(own)) for finding in findings for fact in finding.facts
    ]
    rows += [] if own else unjudged(basis["contract"]["artifacts"])
    state = classify.worst(item["state"] for item in rows if item["state"] != "not judged")
    if arguments.json:
        say_json(
            {
                "contract": run.contract,
                "run_id": own and own.id,
                "state": state,
                "conditions": rows,
            }
        )
    else:
        show(rows, run.contract, state)
    return STATUS[state]


def own_run(arguments: Namespace) -> Run | None:
    """Inside an agent, the run that it is working on: only that has a baseline."""
    session = store.name_for(f"claude-{os.environ.get('CLAUDE_CODE_SESSION_ID')}")
    own = store.recall(store.path("sessions", session, "session.json")).get("runs", [])
    ids = [*(run["id"] for run in runs.joined()), *own]
    given = params_of(arguments.param).items()
    found = (
        run
        for run in map(runs.load, ids)
        if run.status == "active" and run.project == here().project
    )
    return next(
        (
            run
            for run in found
            if run.contract == arguments.contract and given <= run.params.items()
        ),
        None,
    )


def rehearsed(arguments: Namespace) -> tuple[Run, Basis]:
    """A run that is never stored. Tests are compared with the last commit's."""
    turn, contract, params = pinned(arguments.contract, arguments.param)
    specs = [
        {**spec, "fresh": "any", "needs_run": spec.get("fresh", "any") != "any"}
        for spec in contract.artifacts
    ]
    start = baseline.backdate(turn.baseline, None)
    basis: Basis = {
        "contract": {**contract, "artifacts": specs},
        "baselines": {start["tree"]: start},
        "guards": {},
    }
    basis["guards"][start["tree"]] = turn.protected
    run = runs.new(turn, contract, params, None)
    if any(spec["kind"] == "tests" for spec in specs):
        run["approved"] = approvals_of(run)
    return run, basis


def approvals_of(run: Run) -> list[str]:
    """What a person accepted in this contract's runs, such as a test that has gone since the commit."""
    stored = (store.recall(runs.file_of(run_id)) for run_id in runs.all_ids())
    wanted = (run.project, run.contract)
    alike = (other for other in stored if other and (other["project"], other["contract"]) == wanted)
    return [token for other in alike for token in other["approved"]]


def row(name: str, fact: Fact, in_run: bool) -> Json:
    state = "not judged" if not in_run and fact.reason in NEEDS_A_RUN else fact.state
    return {
        "artifact_id": name,
        "condition": fact.condition,
        "state": state,
        "expected": fact.expected,
        "seen": fact.seen,
    }


def unjudged(specs: list[Spec]) -> list[Json]:
    fact = Fact("fresh", "no_recorded_start", "made during the run", "there is no run")
    return [row(spec["id"], fact, in_run=False) for spec in specs if spec["needs_run"]]


def show(rows: list[Json], contract: str, state: str) -> None:
    for item in rows:
        say(
            f"{'ok' if item['state'] == 'verified' else item['state']:<17}{item['artifact_id']}: {item['condition']}"
        )
        for label in ("expected", "seen"):
            if item[label]:
                say(f"{label:>15}: " + item[label].replace("\n", "\n" + " " * 17))
    skipped = sum(item["state"] == "not judged" for item in rows)
    rest = f"; {skipped} cannot be judged outside a run" if skipped else ""
    say(f"\n{contract}: {'every judged condition holds' if state == 'verified' else state}{rest}.")
