"""Writes a long, well-chained log of made-up runs, for tests and benchmarks."""

import random

from outcome_gate.receipts import log
from outcome_gate.rules.times import timestamp

START = 1_798_000_000
CONTRACTS = {
    "monthly-report": "report-schema-v3",
    "tests": None,
    "deploy": None,
    "release-notes": "no-placeholders-v1",
}
STEPS = {
    "verified": None,
    "missing": "not_found",
    "stale": "unchanged_since_start",
    "validator_failed": "schema_violation",
    "needs_human": "nonzero_exit",
    "uncertain": "tests_lost",
    "unverified": "unreachable",
    "waiting": "approval_pending",
}
STORIES = {
    ("verified",): 120,
    ("missing", "verified"): 24,
    ("stale", "validator_failed", "verified"): 16,
    ("validator_failed", "validator_failed", "validator_failed", "needs_human"): 1.5,
    ("uncertain",): 1,
    ("unverified",): 1,
    ("waiting",): 1,
    (): 4,
}
GUARDS = 0.6  # Of the runs of `tests`.


def receipt(kind, run, work, at=0, **fields):
    """One receipt, as short as the schema allows. `run` and `work` are numbers, or None."""
    made = {
        "v": 1,
        "kind": kind,
        "run_id": None if run is None else run_id(run),
        "trigger": "TaskCompleted" if fields.get("task_id") else "Stop",
        "session_id": "session",
        "task_id": None,
        "contract": None if run is None else "tests",
        "observed_at": timestamp(START + at),
        "work_id": work_id(work),
    }
    if run is not None:
        is_credited = fields.get("credited", False)
        role = "delivery" if is_credited else "guard"
        made |= {"role": role, "credited": is_credited, "chosen_by": "user"}
    if kind == "outcome":
        made |= {"state": "unverified" if run is None else "verified", "decision": "allow"}
    return made | fields


def run_id(number):
    return f"{number:012x}"


def work_id(number):
    return f"{number:016x}"


def receipts(runs, days, seed):
    chance = random.Random(seed)
    for number in range(runs):
        at = START + number * days * 86400 // runs
        task = {
            "v": 1,
            "kind": "outcome",
            "run_id": None,
            "trigger": "TaskCompleted",
            "session_id": chance.randbytes(18).hex(),
            "task_id": "1",
            "contract": None,
            "observed_at": timestamp(at),
            "work_id": chance.randbytes(8).hex(),
            "turn_id": chance.randbytes(8).hex(),
        }
        if chance.random() < 0.15:
            reason = "no_contract" if chance.random() < 0.8 else "nothing_to_deliver"
            unchecked = {"task_id": "2", "work_id": chance.randbytes(8).hex(), "artifacts": []}
            yield task | unchecked | {"state": "unverified", "reason": reason, "decision": "allow"}
        yield from _run(task, at, chance)


def _run(task, at, chance):
    contract = chance.choice(list(CONTRACTS))
    is_guard = contract == "tests" and chance.random() < GUARDS
    common = task | {
        "run_id": chance.randbytes(6).hex(),
        "contract": contract,
        "contract_sha256": log.link(contract.encode()),
        "pins_sha256": log.link(contract.encode()),
        "run_started_at": timestamp(at),
        "role": "guard" if is_guard else "delivery",
        "credited": not is_guard,
        "chosen_by": "agent" if contract == "release-notes" else "user",
    }
    yield common | {"kind": "start", "trigger": "TaskCreated"}
    story = chance.choices(list(STORIES), list(STORIES.values()))[0]
    for attempt, state in enumerate(story, 1):
        verdict, name = {"state": state, "reason": STEPS[state]}, CONTRACTS[contract]
        artifact = {
            "artifact_id": "result",
            **verdict,
            "evidence_source": "local_file_stat",
            "validator": name,
            "sha256": chance.randbytes(32).hex(),
            "modified_at": timestamp(at),
            "duration_ms": 12,
            "validators": [{"name": name, "sha256": log.link(name.encode())}] if name else [],
        }
        verdict |= {"decision": "allow" if state == "verified" else "block", "attempt": attempt}
        observed = {"observed_at": timestamp(at + 95 * attempt), "artifacts": [artifact]}
        yield common | verdict | observed


def seal(path, unsealed, key=bytes(32)):
    """With the default key, it is the log of another machine."""
    prev = None
    with open(path, "wb") as stream:
        for each in unsealed:
            stream.write((line := log.seal(each, prev, key)) + b"\n")
            prev = log.link(line)


def write(path, runs, days=14, seed=0, key=bytes(32)):
    seal(path, receipts(runs, days, seed), key)
