"""Runs work in a child process. Python cannot interrupt native code, but it can kill a child."""

from __future__ import annotations

import json
import os
import select
import signal
import time
from contextlib import contextmanager

from outcome_gate.rules import limits
from outcome_gate.rules.errors import Interrupted, Unmet
from outcome_gate.rules.record import as_json
from outcome_gate.rules.states import Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, NoReturn

_FINISHED = b"finished"
_CHUNK_BYTES = 64 * 1024
# For the child to end its own programs and say which of them ran out of time.
_GRACE_SECONDS = limits.INTERRUPT_SECONDS + limits.TERMINATE_SECONDS + 1
_SHORTEST_TIMER_SECONDS = 0.01  # A timer of zero would never fire.

_unreaped_children: list[int] = []


def isolated(work: Callable[[], Iterator[Any]], deadline: float) -> tuple[list[Any], Unmet | None]:
    """What the work yielded, and why it was cut short, if it was."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(reader)
        _work_and_exit(work, writer, deadline)
    os.close(writer)
    received = bytearray()
    try:
        in_time = _read_to_end(reader, received, deadline + _GRACE_SECONDS)
    except BaseException:
        # It ends its own programs, and the host gets its answer meanwhile.
        os.kill(child, signal.SIGTERM)
        raise
    finally:
        os.close(reader)
    if not in_time:
        os.kill(child, signal.SIGKILL)
    *lines, last_words = received.split(b"\n")
    results = [json.loads(line) for line in lines]
    if last_words == _FINISHED:
        _unreaped_children.append(child)
        return results, None
    return results, _why_unfinished(child, in_time)


def reap() -> None:
    """Call this last: the receipt can be written while a finished child's memory is being freed."""
    while _unreaped_children:
        os.waitpid(_unreaped_children.pop(), 0)


@contextmanager
def time_limit(seconds: float, deadline: float) -> Iterator[None]:
    """A shorter limit inside the child, for Python code that waits."""
    seconds = min(seconds, deadline - time.monotonic())
    seconds = max(seconds, _SHORTEST_TIMER_SECONDS)

    def expire(*_: object) -> NoReturn:
        raise Unmet(Reason.TIMED_OUT, f"no complete answer came within {seconds:.0f} s")

    outer_handler = signal.signal(signal.SIGALRM, expire)
    began = time.monotonic()
    outer_seconds, _ = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        if outer_seconds:
            elapsed = time.monotonic() - began
            outer_seconds = max(outer_seconds - elapsed, _SHORTEST_TIMER_SECONDS)
        signal.setitimer(signal.ITIMER_REAL, outer_seconds)
        signal.signal(signal.SIGALRM, outer_handler)


def _read_to_end(reader: int, received: bytearray, deadline: float) -> bool:
    """Whether the end came before the deadline."""
    while True:
        ready, _, _ = select.select([reader], [], [], _seconds_until(deadline))
        if not ready:
            return False
        chunk = os.read(reader, _CHUNK_BYTES)
        if not chunk:
            return True
        received += chunk


def _why_unfinished(child: int, in_time: bool) -> Unmet:
    _, wait_status = os.waitpid(child, 0)
    if not in_time:
        return Unmet(Reason.TIMED_OUT, "the check did not finish within the timeout")
    status = os.waitstatus_to_exitcode(wait_status)
    return Unmet(Reason.KILLED, f"the check died with status {status}, perhaps out of memory")


def _work_and_exit(work: Callable[[], Iterator[Any]], writer: int, deadline: float) -> NoReturn:
    try:
        _detach(deadline)
        with open(writer, "wb") as out:
            for result in work():
                out.write(json.dumps(result, default=as_json).encode() + b"\n")
                out.flush()
            out.write(_FINISHED)
        os._exit(0)
    finally:
        os._exit(1)


def _detach(deadline: float) -> None:
    # The child must outlive a kill of the hook's group for long enough to end its programs.
    os.setsid()
    signal.signal(signal.SIGTERM, _interrupt)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # An orphan in native code still dies.
    signal.alarm(int(_seconds_until(deadline)) + _GRACE_SECONDS + 2)
    for stream in (0, 1, 2):  # The host waits until its pipes are closed.
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)


def _interrupt(number: int, _frame: object) -> NoReturn:
    raise Interrupted(f"the gate was ended by {signal.Signals(number).name}")


def _seconds_until(deadline: float) -> float:
    return max(0, deadline - time.monotonic())
