"""Weighs observed values against a contract. Pure: it opens no file and reads no clock."""

from __future__ import annotations

import json

from outcome_gate.rules import hashing
from outcome_gate.rules.states import ORDER, REASONS
from outcome_gate.rules.times import clock_slack, timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from outcome_gate.rules.model import Fact, Finding, Stamp

ABSENT = object()
PENDING_STATUS = 75
WRITTEN_HINT = "If a rebuild gives the same bytes, the contract should say `fresh: written`; a person can approve"


def fact(condition: str, reason: str | None, expected: str, seen: str) -> Fact:
    return {"condition": condition, "reason": reason, "expected": expected, "seen": seen}


def check(condition: str, holds: bool, reason: str, expected: str, seen: str) -> Fact:
    return fact(condition, None if holds else reason, expected, seen)


def approvable(doubt: Fact, exactly: object) -> Fact:
    """An approval covers `exactly`, and is void once that differs."""
    return {**doubt, "token": hashing.digest([doubt["reason"], exactly])}


def after_approvals(found: Fact, approved: list[str]) -> Fact:
    return {**found, "reason": "approved"} if found.get("token") in approved else found


def state_of(found: Fact) -> str:
    return REASONS[found["reason"]] if found["reason"] else "verified"


def worst(states: Iterable[str]) -> str:
    """Success needs positive proof, so no evidence at all is `unverified`."""
    return min(states, key=ORDER.index, default="unverified")


def reason_for(state: str, facts: Iterable[Fact]) -> str | None:
    return next(
        (found["reason"] for found in facts if found["reason"] and state_of(found) == state), None
    )


def finding(artifact_id: str, facts: list[Fact], record: dict[str, Any]) -> Finding:
    state = worst(map(state_of, facts))
    reason = reason_for(state, facts)
    return {
        "artifact_id": artifact_id,
        "state": state,
        "reason": reason,
        "facts": facts,
        "record": record,
    }


def is_disputed(doubts: list[Fact]) -> bool:
    return any(doubt["reason"] == "pin_changed" for doubt in doubts)


def run_state(doubts: list[Fact], findings: list[Finding]) -> tuple[str, str | None]:
    """A run's state and reason. A changed pin comes before anything else."""
    if is_disputed(doubts):
        return "uncertain", "pin_changed"
    state = worst([worst(finding["state"] for finding in findings), *map(state_of, doubts)])
    return state, reason_for(
        state, [*doubts, *(fact for finding in findings for fact in finding["facts"])]
    )


def freshness(
    rule: str, now: Stamp, before: Stamp | None, started: float, clock: float, late: bool
) -> Fact:
    """`before` is the file's stamp in the baseline, if it was there."""
    expected = _freshness_rule(rule, started)
    mtime, slack = now["mtime_ns"] / 1e9, clock_slack(now["mtime_ns"])
    when = f"last written at {timestamp(mtime)}"
    same_bytes = (
        before is not None
        and before["size"] == now["size"]
        and before["sha256"] in (now["sha256"], None)
    )
    if before and same_bytes and before["mtime_ns"] == now["mtime_ns"]:
        if late:
            seen = f"{when}, before the gate first looked; no start was recorded, so it may be old work"
            return fact("fresh", "no_recorded_start", expected, seen)
        return fact("fresh", "unchanged_since_start", expected, f"unchanged, {when}")
    if mtime < started - slack:
        if clock < started:
            seen = f"the clock now reads {timestamp(clock)}: it stepped back, so file times prove nothing"
            return fact("fresh", "clock_stepped_back", expected, seen)
        return fact("fresh", "predates_run", expected, when)
    if same_bytes and rule == "changed":
        what = (
            "bytes"
            if before and before["sha256"]
            else "size (its earlier bytes could not be hashed)"
        )
        seen = f"the same {what} with a new time. {WRITTEN_HINT}"
        return approvable(fact("fresh", "same_bytes", expected, seen), now["sha256"])
    if mtime > clock + 60:  # A file server's clock may run a little ahead.
        return approvable(
            fact("fresh", "dated_in_future", expected, f"{when}, in the future"), now["sha256"]
        )
    return fact("fresh", None, expected, when)


def new_bytes(rule: str, started: float) -> Fact:
    """The baseline shows that the bytes are new, so the time that they carry does not matter."""
    return fact("fresh", None, _freshness_rule(rule, started), "new since the run began")


def _freshness_rule(rule: str, started: float) -> str:
    wanted = "new bytes" if rule == "changed" else "a write"
    return f"{wanted} since the run began at {timestamp(started)}"


def restored(sha256: str | None) -> Fact:
    seen = f"the committed bytes were put back. {WRITTEN_HINT}"
    return approvable(fact("fresh", "committed_bytes", "bytes made during the run", seen), sha256)


def age(mtime: float, most: float, clock: float) -> Fact:
    seconds = clock - mtime
    reason = "too_old" if seconds > most else "dated_in_future" if seconds < -60 else None
    return fact("max_age", reason, f"at most {most:g} s old", f"{seconds:.0f} s old")


def exit_status(condition: str, status: int, output: str) -> Fact:
    """A shell reports 126 or 127 for a program that cannot start, and 128 plus the signal for one killed."""
    reason = None
    if status in (126, 127):
        reason = "cannot_start"
    elif status < 0 or 128 < status < 160:
        reason = "killed"
    elif status:
        reason = "check_pending" if status == PENDING_STATUS else "nonzero_exit"
    seen = f"ended by signal {-status}" if status < 0 else f"exit status {status}"
    return fact(condition, reason, "exit status 0", f"{seen}\n{output}".strip() if reason else seen)


def pointed_at(document: Any, pointer: str) -> Any:
    for part in pointer.split("/")[1:]:
        name = part.replace("~1", "/").replace("~0", "~")
        if isinstance(document, dict) and name in document:
            document = document[name]
        elif isinstance(document, list) and name.isdecimal() and int(name) < len(document):
            document = document[int(name)]
        else:
            return ABSENT
    return document


def same_value(typed: Any, value: Any) -> bool:
    """A contract keeps each scalar as typed, so `1.10` equals the text "1.10" and the number 1.1."""
    if isinstance(typed, list):
        return (
            isinstance(value, list)
            and len(typed) == len(value)
            and all(map(same_value, typed, value))
        )
    if isinstance(typed, dict):
        same_keys = isinstance(value, dict) and typed.keys() == value.keys()
        return same_keys and all(same_value(item, value[key]) for key, item in typed.items())
    if typed is None or value is None:
        return typed is value
    if isinstance(value, str):
        return plain(typed) == plain(value)
    if isinstance(value, bool):
        return bool(typed.lower() == str(value).lower())
    try:
        number = json.loads(typed)
    except (ValueError, RecursionError):
        return False
    return type(number) in (int, float) and number == value


def identity(pointer: str, typed: Any, document: Any) -> Fact:
    value = pointed_at(document, pointer)
    seen = "nothing there" if value is ABSENT else shown(value)
    return check(
        f"identity {pointer}", same_value(typed, value), "identity_mismatch", shown(typed), seen
    )


def occurs(condition: str, needle: str, text: str, reason: str) -> Fact:
    holds, absent = plain(needle) in text, "absent"
    if not holds and "\ufffd" in text and not needle.isascii():
        absent += ", but the content is not valid UTF-8. Save it as UTF-8"
    return check(
        condition, holds, reason, f"the text {shown(needle)}", "present" if holds else absent
    )


def identity_text(needle: str, text: str) -> Fact:
    from outcome_gate.rules.words import occurs_whole

    found = occurs("identity", needle, text, "identity_mismatch")
    if found["reason"] or occurs_whole(plain(needle), text):
        return found
    seen = "present only as a part of a longer word, number or version"
    return {**found, "reason": "identity_mismatch", "seen": seen}


def plain(text: str) -> str:
    """Line endings and the spelling of accents differ between editors, and not in meaning."""
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFC", text)
    return text.replace("\r\n", "\n")


def shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
