"""Whether a file is this run's work, by its stamps. The caller reads the clock."""

from __future__ import annotations

from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.times import clock_slack, timestamp
from outcome_gate.rules.turn import Stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.specs import Freshness

_SERVER_CLOCK_LEAD_SECONDS = 60  # A file server's clock may run a little ahead.
_WRITTEN_HINT = (
    "If a rebuild gives the same bytes, the contract should say `fresh: written`; "
    "a person can approve"
)


def freshness(
    rule: Freshness, now: Stamp, before: Stamp | None, started: float, clock: float, late: bool
) -> Fact:
    """`before` is the file's stamp in the baseline, if it was there."""

    def fact(reason: Reason | None, seen: str) -> Fact:
        return Fact("fresh", reason, _expected(rule, started), seen)

    mtime = now.mtime_ns / 1e9
    when = f"last written at {timestamp(mtime)}"
    same_bytes = _what_is_the_same(now, before)
    is_untouched = same_bytes and before and before.mtime_ns == now.mtime_ns
    predates_run = mtime < started - clock_slack(now.mtime_ns)
    if is_untouched and late:
        seen = f"{when}, before the gate first looked; no start was recorded, so it may be old work"
        return fact(Reason.NO_RECORDED_START, seen)
    if is_untouched:
        return fact(Reason.UNCHANGED_SINCE_START, f"unchanged, {when}")
    if predates_run and clock < started:
        seen = (
            f"the clock now reads {timestamp(clock)}: it stepped back, so file times prove nothing"
        )
        return fact(Reason.CLOCK_STEPPED_BACK, seen)
    if predates_run:
        return fact(Reason.PREDATES_RUN, when)
    if same_bytes and rule == "changed":
        seen = f"the same {same_bytes} with a new time. {_WRITTEN_HINT}"
        return fact(Reason.SAME_BYTES, seen).approvable(now.sha256)
    if mtime > clock + _SERVER_CLOCK_LEAD_SECONDS:
        return fact(Reason.DATED_IN_FUTURE, f"{when}, in the future").approvable(now.sha256)
    return fact(None, when)


def new_bytes(rule: Freshness, started: float) -> Fact:
    """The baseline shows that the bytes are new, so the time that they carry does not matter."""
    return Fact("fresh", None, _expected(rule, started), "new since the run began")


def restored(sha256: str | None) -> Fact:
    seen = f"the committed bytes were put back. {_WRITTEN_HINT}"
    fact = Fact("fresh", Reason.COMMITTED_BYTES, "bytes made during the run", seen)
    return fact.approvable(sha256)


def age(mtime: float, most: float, clock: float) -> Fact:
    seconds = clock - mtime
    reason = None
    if seconds > most:
        reason = Reason.TOO_OLD
    elif seconds < -_SERVER_CLOCK_LEAD_SECONDS:
        reason = Reason.DATED_IN_FUTURE
    return Fact("max_age", reason, f"at most {most:g} s old", f"{seconds:.0f} s old")


def _expected(rule: Freshness, started: float) -> str:
    wanted = "new bytes" if rule == "changed" else "a write"
    return f"{wanted} since the run began at {timestamp(started)}"


def _what_is_the_same(now: Stamp, before: Stamp | None) -> str | None:
    """None if the bytes are known to differ."""
    if before is None or before.size != now.size:
        return None
    if before.sha256 is None:
        return "size (its earlier bytes could not be hashed)"
    return "bytes" if before.sha256 == now.sha256 else None
