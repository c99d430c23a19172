"""The one path from a run to its receipt: evidence, state, policy, log."""

from __future__ import annotations

import os
import time

from outcome_gate.evidence import hangs
from outcome_gate.receipts import compose as receipts
from outcome_gate.receipts import log
from outcome_gate.rules import binding, classify, feedback, hashing, policy
from outcome_gate.rules.errors import Unmet
from outcome_gate.runs import baseline, gather, pins, turns
from outcome_gate.runs import run_store as runs
from outcome_gate.system import isolation, store
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Basis, Fact, Finding, Occasion, Outcome, Run, Tally, Turn


def verify(run_id: str, occasion: Occasion) -> Outcome:
    """The receipt is on disk before this returns."""
    # Two tasks of one run may complete at once, and their checks would disturb each other.
    with store.locked(runs.file_of(run_id, "check.lock"), occasion["deadline"] - time.monotonic()):
        basis, tree, doubts, findings = look(run_id, occasion)
        with runs.editing(run_id) as run:
            outcome = decide(run, basis, doubts, findings, occasion)
            receipt = receipts.of_run(
                "outcome", occasion["trigger"], run, basis["contract"], occasion.get("task")
            )
            receipt |= receipts.of_outcome(outcome)
            if run["wrapped"]:
                receipt["provisional"] = True
            mac = None
            if outcome["verdict"]["state"] == "verified" or os.path.isdir(
                run["project"]
            ):  # No pass without one.
                os.makedirs(os.path.join(run["project"], project.FOLDER), exist_ok=True)
                mac = log.append(run["project"], receipt)
            run["tree"] = tree
            advance(run, outcome, occasion)
            if outcome["verdict"]["state"] != "verified":
                runs.keep_feedback(run_id, {"mac": mac, "text": feedback.for_agent([outcome])})
    isolation.reap()
    return outcome


def look(run_id: str, occasion: Occasion) -> tuple[Basis, str, list[Fact], list[Finding]]:
    run, basis = runs.load(run_id), runs.basis_of(run_id)
    tree = tree_for(run, occasion)
    try:
        if not project.is_project(run["project"]):
            raise Unmet("project_gone", f"{run['project']}/{project.CONFIG} is gone")
        if (
            run["doubt"] and run["doubt"]["reason"] == "work_killed"
        ):  # Whoever killed it is waiting.
            return basis, tree, [run["doubt"]], []
        if ensure_baseline(basis, tree):
            runs.save_basis(run_id, basis)
        if (conflict := pins.conflict(basis, tree)) and conflict["token"] in run["approved"]:
            run, basis = accept_pins(run_id, tree, conflict["token"])
        elif conflict:
            return basis, tree, [conflict], []
        findings = examine(run, basis, tree, occasion)
        # The checks ran the project's own code, and parallel agents may have been at work meanwhile.
        conflict = pins.conflict(basis, tree)
    except Unmet as error:
        return basis, tree, [classify.fact("contract", error.reason, "", str(error))], []
    if conflict:
        return basis, tree, [conflict], findings
    return (
        basis,
        tree,
        [classify.after_approvals(run["doubt"], run["approved"])] if run["doubt"] else [],
        findings,
    )


def tree_for(run: Run, occasion: Occasion) -> str:
    if (place := occasion.get("place")) and place["project"] == run["project"]:
        return place["tree"]
    return run["tree"] if os.path.isdir(run["tree"]) else run["project"]


def ensure_baseline(basis: Basis, tree: str) -> bool:
    """Whether this is the run's first look at a worktree."""
    if new := tree not in basis["baselines"]:
        basis["baselines"][tree] = baseline.of_worktree(
            tree, next(iter(basis["baselines"].values()))
        )
    return new


def accept_pins(run_id: str, tree: str, token: str) -> tuple[Run, Basis]:
    with runs.editing(run_id) as run:
        runs.repin(run, pinned_now(run, tree))
        run["approved"].remove(token)
    return run, runs.basis_of(run_id)


def pinned_now(run: Run, tree: str) -> Turn:
    return turns.begin(
        {"project": run["project"], "tree": tree}, [(run["contract"], run["params"])], only=True
    )


def examine(
    run: Run, basis: Basis, tree: str, occasion: Occasion, all_facts: bool = False
) -> list[Finding]:
    contract = basis["contract"]
    if contract["problem"]:
        raise Unmet("bad_contract" if contract["path"] else "unknown_contract", contract["problem"])
    if problem := binding.params_problem(contract, run["params"]):
        raise Unmet("bad_params", problem)
    deadline = min(time.monotonic() + contract["timeout"], occasion["deadline"])
    if occasion.get("glance"):
        contract = {
            **contract,
            "artifacts": [{**spec, "observe_for": 0} for spec in contract["artifacts"]],
        }
    asked: Run = {
        **run,
        "standing": [kept for kept in run["standing"] if stands_at(occasion, kept)],
    }
    return gather.findings(contract, asked, basis["baselines"][tree], deadline, all_facts)


def stands_at(occasion: Occasion, kept: Finding) -> bool:
    """A completion always runs the check, unless that would only wait out the same timeout."""
    return occasion["gate"] == "stop" or (
        occasion["gate"] == "task" and kept["reason"] in hangs.REASONS
    )


def tally_key(occasion: Occasion) -> str:
    return f"task {occasion['task']}" if "task" in occasion else occasion["gate"]


def decide(
    run: Run, basis: Basis, doubts: list[Fact], findings: list[Finding], occasion: Occasion
) -> Outcome:
    state, reason = classify.run_state(doubts, findings)
    tally: Tally = run["tallies"].get(tally_key(occasion), {"failures": 0, "blocks": 0})
    attempts, wait = basis["contract"]["repair_attempts"], occasion.get("wait")
    if occasion["gate"] == "task":
        verdict = policy.at_task(state, tally, attempts)
    elif occasion["gate"] == "stop":
        gave_up = run["state"] == "needs_human" and bool(run["tallies"])
        lenient = run["by_chance"] and not occasion.get("wrote", True)
        verdict = policy.at_stop(
            state, tally, attempts, gave_up=gave_up, waits=bool(wait), lenient=lenient
        )
    else:
        verdict = policy.at_end(state, tally, attempts if occasion["trigger"] == "verify" else None)
    if verdict["state"] == "waiting" and state != "waiting":
        reason = wait
    return {
        "run": run,
        "verdict": verdict,
        "observed": state,
        "reason": reason,
        "tally": tally,
        "attempts": attempts,
        "doubts": doubts,
        "findings": findings,
    }


def advance(run: Run, outcome: Outcome, occasion: Occasion) -> None:
    verdict, findings = outcome["verdict"], outcome["findings"]
    facts = [*outcome["doubts"], *(fact for finding in findings for fact in finding["facts"])]
    run["state"], run["disputed"] = verdict["state"], classify.is_disputed(outcome["doubts"])
    run["pending"] = [fact for fact in facts if "token" in fact and fact["reason"] != "approved"]
    run["standing"] = [finding for finding in findings if "stands_for" in finding]
    note_progress(run, findings)
    if verdict["block"] or verdict["state"] == "needs_human":
        run["tallies"][tally_key(occasion)] = policy.counted(outcome["tally"], outcome["observed"])
    if run["status"] != "waived" and not run["wrapped"]:
        run["status"] = policy.status_after(run["status"], occasion["gate"], verdict)


def note_progress(run: Run, findings: list[Finding]) -> bool:
    """Progress is a change in an artifact's state or digest. The first look finds none in old work."""
    marks = [
        (f["state"], f["record"]["sha256"] or f["record"].get("hmac_sha256")) for f in findings
    ]
    shows_work = any(
        state == "verified" or (digest and state != "stale") for state, digest in marks
    )
    moved = (
        bool(marks)
        and hashing.digest(marks) != run["progress"]
        and bool(run["progress"] or shows_work)
    )
    if marks:
        run["progress"] = hashing.digest(marks)
    if moved:
        run["progressed"] = time.time()
    return moved
