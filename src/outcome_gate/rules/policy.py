"""What a state means for the agent. Pure: it opens no file and reads no clock."""

from __future__ import annotations

from outcome_gate.rules.states import REPAIRABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Run, Status, Tally, Verdict


def verdict(state: str, step: str, block: bool, halt: bool = False) -> Verdict:
    return {"state": state, "step": step, "block": block, "halt": halt}


def at_task(state: str, tally: Tally, attempts: int) -> Verdict:
    """Only `verified` completes a task. A teammate cannot end its turn past a block, so it is halted."""
    if state == "verified":
        return verdict(state, "none", block=False)
    if state not in REPAIRABLE:
        return verdict(state, state, block=True, halt=tally["blocks"] > 0)
    if tally["failures"] < attempts:
        return verdict(state, "repair_task", block=True)
    return verdict("needs_human", "give_up", block=True, halt=True)


def at_stop(
    state: str, tally: Tally, attempts: int, *, gave_up: bool, waits: bool, lenient: bool
) -> Verdict:
    """Every turn can end. `lenient` marks a run that a prompt may have matched by chance."""
    if state in REPAIRABLE and gave_up:
        return verdict("needs_human", "give_up", block=False)
    if waits or state == "waiting":
        return verdict("waiting", "waiting", block=False)
    if state == "verified":
        return verdict(state, "none", block=False)
    if lenient and tally["failures"] + tally["blocks"] > 0:
        return verdict(state, "none", block=False)
    if state not in REPAIRABLE:
        return verdict(state, state, block=tally["blocks"] == 0)
    if tally["failures"] < attempts:
        return verdict(state, "repair_chance" if lenient else "repair_stop", block=True)
    return verdict("needs_human", "give_up", block=False)


def at_end(state: str, tally: Tally, attempts: int | None) -> Verdict:
    """A verification that someone asked for. `attempts` is None where no repair can follow."""
    if state == "verified":
        return verdict(state, "none", block=False)
    if state not in REPAIRABLE:
        return verdict(state, state, block=True)
    if attempts is None or tally["failures"] < attempts:
        return verdict(state, "none" if attempts is None else "repair", block=True)
    return verdict("needs_human", "give_up", block=True)


def counted(tally: Tally, state: str) -> Tally:
    return {
        "failures": tally["failures"] + (state in REPAIRABLE),
        "blocks": tally["blocks"] + (state in ("unverified", "uncertain", "waiting")),
    }


def status_after(status: Status, gate: str, decided: Verdict) -> Status:
    if decided["state"] == "verified":
        return "active" if gate == "task" and status != "closed" else "closed"
    goes_on = decided["block"] and (gate != "final" or decided["step"] == "repair")
    return "active" if goes_on or decided["state"] == "waiting" else "dormant"


def activity(run: Run, overdue: bool) -> str:
    """How `status` shows a run. `overdue` says that its last progress is longer ago than the config allows."""
    if run["status"] in ("closed", "waived"):
        return run["status"]
    let_go = run["status"] == "dormant"
    if (
        run["pending"]
        or (run["state"] == "needs_human" and run["tallies"])
        or (let_go and run["state"] in ("unverified", "uncertain"))
    ):
        return "needs a person"
    if let_go or run["state"] == "waiting":
        return "dormant" if let_go else "waiting"
    return "stalled" if overdue and run["state"] != "verified" else "working"
