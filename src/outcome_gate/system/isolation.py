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

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, NoReturn

FINISHED = b"finished"
EXITING: list[int] = []
# For the child to end its own programs and say which of them ran out of time.
GRACE_SECONDS = limits.INTERRUPT_SECONDS + limits.TERMINATE_SECONDS + 1


def isolated(work: Callable[[], Iterator[Any]], deadline: float) -> tuple[list[Any], Unmet | None]:
    """What the work yielded, and why it was cut short, if it was."""
    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        os.close(reader)
        serve(work, writer, deadline)
    os.close(writer)
    received = bytearray()
    try:
        in_time = drain(reader, received, deadline + GRACE_SECONDS)
    except BaseException:
        os.kill(
            child, signal.SIGTERM
        )  # It ends its own programs, and the host gets its answer meanwhile.
        raise
    finally:
        os.close(reader)
    if not in_time:
        os.kill(child, signal.SIGKILL)
    *lines, rest = received.split(b"\n")
    results = [json.loads(line) for line in lines]
    if rest == FINISHED:
        EXITING.append(child)
        return results, None
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if in_time:
        return results, Unmet(
            "killed", f"the check died with status {status}, perhaps out of memory"
        )
    return results, Unmet("timed_out", "the check did not finish within the timeout")


def reap() -> None:
    """Call this last: the receipt can be written while a finished child's memory is being freed."""
    while EXITING:
        os.waitpid(EXITING.pop(), 0)


def drain(reader: int, received: bytearray, deadline: float) -> bool:
    while select.select([reader], [], [], max(0, deadline - time.monotonic()))[0]:
        if not (chunk := os.read(reader, 1 << 16)):
            return True
        received += chunk
    return False


def serve(work: Callable[[], Iterator[Any]], writer: int, deadline: float) -> NoReturn:
    try:
        os.setsid()  # It must outlive a kill of the hook's group for long enough to end its programs.
        signal.signal(signal.SIGTERM, interrupt)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)  # An orphan in native code still dies.
        signal.alarm(int(max(0, deadline - time.monotonic())) + GRACE_SECONDS + 2)
        for stream in (0, 1, 2):  # The host waits until its pipes are closed.
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        with open(writer, "wb") as out:
            for result in work():
                out.write(json.dumps(result).encode() + b"\n")
                out.flush()
            out.write(FINISHED)
        os._exit(0)
    finally:
        os._exit(1)


@contextmanager
def time_limit(seconds: float, deadline: float) -> Iterator[None]:
    """A shorter limit inside the child, for Python code that waits."""

    def expire(*_: object) -> NoReturn:
        raise Unmet("timed_out", f"no complete answer came within {seconds:.0f} s")

    seconds, handler = (
        max(0.01, min(seconds, deadline - time.monotonic())),
        signal.signal(signal.SIGALRM, expire),
    )
    began, (left, _) = time.monotonic(), signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, left and max(0.01, left - (time.monotonic() - began)))
        signal.signal(signal.SIGALRM, handler)


def interrupt(number: int, _frame: object) -> NoReturn:
    raise Interrupted(f"the gate was ended by {signal.Signals(number).name}")
