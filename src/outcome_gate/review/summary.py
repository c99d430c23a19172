"""The report's figures. docs/receipts.md defines them."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import islice
from typing import Any, NamedTuple

from outcome_gate.receipts.logs import Logs
from outcome_gate.rules import states
from outcome_gate.rules.record import Json
from outcome_gate.rules.states import REPAIRABLE
from outcome_gate.runs import run_store as runs

FALSE_CLAIMS = {*REPAIRABLE, "needs_human"}
LISTED = 20


class Standing(NamedTuple):
    """Where a run ended. Runs that ended alike share one value, which keeps a million of them small."""

    contract: str | None
    hour: str
    state: str
    reason: str | None
    caught: int
    existence_only: bool
    validators: tuple[tuple[str, str | None], ...]


class Summary:
    def __init__(self, logs: Logs, contract: str | None) -> None:
        self.logs, self.contract = logs, contract
        self.runs: dict[str, Standing] = {}
        self.unchecked: set[int] = set()
        self.faults = 0
        self.read()
        every = Counter(self.runs.values())
        self.counts = {run: count for run, count in every.items() if self.selects(run)}

    def selects(self, run: Standing) -> bool:
        return self.contract in (None, run.contract)

    def read(self) -> None:
        runs, shared = self.runs, dict[tuple[Any, ...], Standing]()
        for receipt, _ in self.logs:
            if receipt.run_id is None:
                if receipt.reason == "no_contract" and receipt.decision == "allow":
                    self.unchecked.add(hash((receipt.session_id, receipt.task_id)))
                self.faults += receipt.reason in ("gate_fault", "hooks_removed")
                continue
            hour = (receipt.run_started_at or receipt.observed_at)[:13]
            was = runs.get(receipt.run_id)
            now: tuple[Any, ...] = was or (receipt.contract, hour, "unfinished", None, 0, False, ())
            if receipt.decision == "waive" or receipt.reason == "waived" or now[2] == "waived":
                now = (now[0], now[1], "waived", None, *now[4:])
            elif receipt.kind == "outcome":
                state, artifacts = receipt.state or "unverified", receipt.artifacts
                caught = now[4] + (
                    state in FALSE_CLAIMS and (receipt.decision == "block" or not now[4])
                )
                state = "unfinished" if state == "verified" and receipt.provisional else state
                shallow = bool(artifacts) and all(artifact.existence_only for artifact in artifacts)
                used = tuple(
                    [(v.name, v.sha256) for artifact in artifacts for v in artifact.validators]
                )
                used += tuple(
                    [(a.validator, None) for a in artifacts if a.validator and not a.validators]
                )
                now = (receipt.contract, now[1], state, receipt.reason, caught, shallow, used)
            runs[receipt.run_id] = shared.get(now) or shared.setdefault(now, Standing(*now))

    def figures(self) -> Json:
        counts, verified = (
            self.counts,
            {run: n for run, n in self.counts.items() if run.state == "verified"},
        )
        people = sum(count for run, count in counts.items() if needs_person(run))
        waiting = (
            (run_id, run)
            for run_id, run in reversed(self.runs.items())
            if self.selects(run) and needs_person(run)
        )
        return {
            "verified": sum(verified.values()),
            "expected": sum(counts.values()),
            # Coverage is the project's, so that a filter by contract cannot hide unchecked work.
            "coverage": {"runs": len(self.runs), "total": len(self.runs) + len(self.unchecked)},
            "tasks_without_contract": len(self.unchecked),
            "false_completions": sum(run.caught * count for run, count in counts.items()),
            "runs_with_false_completions": sum(
                count for run, count in counts.items() if run.caught
            ),
            "verified_first_time": sum(count for run, count in verified.items() if not run.caught),
            "verified_after_repair": sum(count for run, count in verified.items() if run.caught),
            "verified_by_existence_only": sum(
                count for run, count in verified.items() if run.existence_only
            ),
            "gate_faults": self.faults,
            "contracts": self.grouped(lambda run: [run.contract or "(unknown tag)"]),
            "validators": self.grouped(
                lambda run: {
                    f"{n} {(d or '(not run)')[: 8 if d else None]}" for n, d in run.validators
                }
            ),
            "needs_person": people,
            "for_a_person": [
                advice(run_id, run) for run_id, run in islice(waiting, min(people, LISTED))
            ],
            "damaged_lines": self.logs.damaged,
            "receipts_with_unknown_fields": self.logs.newer,
            "warnings": self.logs.warnings(),
        }

    def grouped(self, keys_of: Any) -> dict[str, dict[str, int]]:
        groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for run, count in self.counts.items():
            for key in keys_of(run):
                groups[key][run.state] += count
        return {key: dict(groups[key].most_common()) for key in sorted(groups)}


def needs_person(run: Standing) -> bool:
    return states.needs_person(run.state, run.reason)


def advice(run_id: str, run: Standing) -> Json:
    """Only the machine that holds a run can approve it, and only while it is open."""
    stored = runs.load_if_there(run_id)
    command = (
        f"approve {run_id}" if stored and stored.approval_helps else f"receipts --run {run_id}"
    )
    return {
        "run_id": run_id,
        "contract": run.contract,
        "state": run.state,
        "reason": run.reason,
        "command": f"outcome-gate {command}",
    }
