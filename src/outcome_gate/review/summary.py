"""Works out how each run in the logs ended, and from that the report's figures."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from enum import StrEnum, auto
from functools import cache
from itertools import islice
from typing import NamedTuple

from outcome_gate.receipts.decoding import Receipt
from outcome_gate.receipts.logs import Logs
from outcome_gate.review.figures import Figures, RunForAPerson, RunsByState
from outcome_gate.rules.states import REPAIRABLE, Reason, State, needs_person
from outcome_gate.runs import run_store


class NoVerdict(StrEnum):
    """The report's own states, for a run that no check has settled."""

    UNFINISHED = auto()
    WAIVED = auto()


class RunEnding(NamedTuple):
    """How a run stands after its last receipt. The state may be a word of a later release."""

    contract: str | None
    hour: str  # In which it started.
    state: str = NoVerdict.UNFINISHED
    reason: str | None = None
    false_completions: int = 0
    existence_only: bool = False
    validators: tuple[tuple[str, str | None], ...] = ()  # The name and digest of each.

    @property
    def contract_label(self) -> str:
        return self.contract or "(unknown tag)"


# Runs that ended alike share one value, which keeps a million of them small.
_shared_ending = cache(RunEnding)
# Looking up an enum's member is slow, and these are needed for every receipt.
_VERIFIED = State.VERIFIED
_WAIVED = NoVerdict.WAIVED
_WAIVED_REASON = Reason.WAIVED
_EARLIER_DOUBT = Reason.EARLIER_DOUBT

_FALSE_CLAIMS = {*REPAIRABLE, State.NEEDS_HUMAN}
_GATE_FAULTS = {Reason.GATE_FAULT, Reason.HOOKS_REMOVED}
_TO_THE_HOUR = len("2000-01-01T00")
_LISTED_RUNS = 20
_SHOWN_DIGEST = 8


class Summary:
    def __init__(self, logs: Logs, contract: str | None) -> None:
        self.logs = logs
        self.runs: dict[str, RunEnding] = {}
        self._contract = contract
        self._tasks_without_contract: set[int] = set()
        self._gate_faults = 0
        self._read()
        every = Counter(self.runs.values())
        self.counts = {run: count for run, count in every.items() if self.selects(run)}

    def selects(self, run: RunEnding) -> bool:
        return self._contract in (None, run.contract)

    def figures(self) -> Figures:
        verified = [run for run in self.counts if run.state == State.VERIFIED]
        caught = [run for run in self.counts if run.false_completions]
        left_to_a_person = {run for run in self.counts if needs_person(run.state, run.reason)}
        unchecked = len(self._tasks_without_contract)
        return Figures(
            verified=self._count(verified),
            expected=self._count(self.counts),
            # Coverage is the project's, so that a filter by contract cannot hide unchecked work.
            coverage={"runs": len(self.runs), "total": len(self.runs) + unchecked},
            tasks_without_contract=unchecked,
            false_completions=sum(run.false_completions * self.counts[run] for run in caught),
            runs_with_false_completions=self._count(caught),
            verified_first_time=self._count(run for run in verified if not run.false_completions),
            verified_after_repair=self._count(run for run in verified if run.false_completions),
            verified_by_existence_only=self._count(run for run in verified if run.existence_only),
            gate_faults=self._gate_faults,
            contracts=self._grouped(lambda run: [run.contract_label]),
            validators=self._grouped(_validator_versions),
            needs_person=self._count(left_to_a_person),
            for_a_person=self._advice_on_latest(left_to_a_person),
            damaged_lines=self.logs.damaged_lines,
            receipts_with_unknown_fields=self.logs.with_unknown_fields,
            warnings=self.logs.warnings(),
        )

    def _read(self) -> None:
        runs = self.runs
        for receipt, _ in self.logs:
            run_id = receipt.run_id
            if run_id is None:
                self._note_without_run(receipt)
                continue
            run = runs.get(run_id)
            if run is None:
                started = receipt.run_started_at or receipt.observed_at
                run = runs[run_id] = _shared_ending(receipt.contract, started[:_TO_THE_HOUR])
            if receipt.decision == "waive" or receipt.reason == _WAIVED_REASON:
                runs[run_id] = _shared_ending(*run._replace(state=_WAIVED, reason=None))
            elif receipt.kind == "outcome" and run.state != _WAIVED:
                runs[run_id] = _after_outcome(run, receipt)

    def _note_without_run(self, receipt: Receipt) -> None:
        if receipt.reason in _GATE_FAULTS:
            self._gate_faults += 1
        elif receipt.reason == Reason.NO_CONTRACT and receipt.decision == "allow":
            self._tasks_without_contract.add(hash((receipt.session_id, receipt.task_id)))

    def _count(self, endings: Iterable[RunEnding]) -> int:
        return sum(self.counts[ending] for ending in endings)

    def _grouped(self, names_of: Callable[[RunEnding], Iterable[str]]) -> dict[str, RunsByState]:
        groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for run, count in self.counts.items():
            for name in names_of(run):
                groups[name][run.state] += count
        return {name: dict(groups[name].most_common()) for name in sorted(groups)}

    def _advice_on_latest(self, endings: set[RunEnding]) -> list[RunForAPerson]:
        newest_first = reversed(self.runs.items())
        advice = (_advice(run_id, run) for run_id, run in newest_first if run in endings)
        # With the exact number, the search ends at the last one.
        return list(islice(advice, min(self._count(endings), _LISTED_RUNS)))


def _after_outcome(run: RunEnding, receipt: Receipt) -> RunEnding:
    state = receipt.state or State.UNVERIFIED
    if receipt.reason == _EARLIER_DOUBT:  # One task passed, and the run is still in doubt.
        is_listed = run.state == State.UNCERTAIN
        return (
            run
            if is_listed
            else _shared_ending(*run._replace(state=State.UNCERTAIN, reason=receipt.reason))
        )
    caught = run.false_completions
    # A failure that is let through repeats the last block, unless there was none.
    if state in _FALSE_CLAIMS and (receipt.decision == "block" or not caught):
        caught += 1
    if receipt.provisional and state == _VERIFIED:
        state = NoVerdict.UNFINISHED
    existence_only = bool(receipt.artifacts)
    validators = []
    for artifact in receipt.artifacts:
        if not artifact.existence_only:
            existence_only = False
        for validator in artifact.validators:
            validators.append((validator.name, validator.sha256))
        if artifact.validator and not artifact.validators:
            validators.append((artifact.validator, None))
    return _shared_ending(
        receipt.contract, run.hour, state, receipt.reason, caught, existence_only, tuple(validators)
    )


def _validator_versions(run: RunEnding) -> set[str]:
    versions = set()
    for name, digest in run.validators:
        version = digest[:_SHOWN_DIGEST] if digest else "(not run)"
        versions.add(f"{name} {version}")
    return versions


def _advice(run_id: str, run: RunEnding) -> RunForAPerson:
    """Only the machine that holds a run can approve it, and only while it is open."""
    stored = run_store.load_if_there(run_id)
    command = "approve" if stored and stored.approval_helps else "receipts --run"
    return RunForAPerson(
        run_id=run_id,
        contract=run.contract,
        state=run.state,
        reason=run.reason,
        command=f"outcome-gate {command} {run_id}",
    )
