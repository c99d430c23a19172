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


def receipts(runs, days, seed):
    chance = random.Random(seed)
    for number in range(runs):
        at, contract = START + number * days * 86400 // runs, chance.choice(list(CONTRACTS))
        common = {
            "v": 1,
            "kind": "outcome",
            "run_id": None,
            "trigger": "TaskCompleted",
            "task_id": "1",
        }
        common |= {
            "session_id": chance.randbytes(18).hex(),
            "contract": None,
            "observed_at": timestamp(at),
        }
        if chance.random() < 0.15:
            yield common | {
                "state": "unverified",
                "reason": "no_contract",
                "decision": "allow",
                "artifacts": [],
            }
        common |= {
            "run_id": chance.randbytes(6).hex(),
            "contract": contract,
            "run_started_at": timestamp(at),
        }
        common |= dict.fromkeys(["contract_sha256", "pins_sha256"], log.link(contract.encode()))
        yield common | {"kind": "start", "trigger": "UserPromptSubmit"}
        for attempt, state in enumerate(
            chance.choices(list(STORIES), list(STORIES.values()))[0], 1
        ):
            verdict, name = {"state": state, "reason": STEPS[state]}, CONTRACTS[contract]
            artifact = {
                "artifact_id": "result",
                **verdict,
                "evidence_source": "local_file_stat",
                "validator": name,
            }
            artifact |= {
                "sha256": chance.randbytes(32).hex(),
                "modified_at": timestamp(at),
                "duration_ms": 12,
            }
            artifact |= {
                "validators": [{"name": name, "sha256": log.link(name.encode())}] if name else []
            }
            verdict |= {"decision": "allow" if state == "verified" else "block", "attempt": attempt}
            yield (
                common
                | verdict
                | {"observed_at": timestamp(at + 95 * attempt), "artifacts": [artifact]}
            )


def write(path, runs, days=14, seed=0):
    prev = None
    with open(path, "wb") as stream:
        for receipt in receipts(runs, days, seed):
            stream.write((line := log.seal(receipt, prev, bytes(32))) + b"\n")
            prev = log.link(line)
