"""The audit that leads a report. For long logs it runs beside the reading, in a second process."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from outcome_gate.receipts import audit
from outcome_gate.receipts.audit import JointResult
from outcome_gate.rules import limits

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_WORTH_A_PROCESS_BYTES = 4 * limits.MIB


@contextmanager
def meanwhile(paths: list[str]) -> Iterator[Callable[[], JointResult]]:
    """Gives a function that waits for the result."""
    size = sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
    if size < _WORTH_A_PROCESS_BYTES:
        yield partial(audit.together, paths)
        return
    import multiprocessing  # A short log is spared loading it.

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_send_result, args=(paths, sender))
    with sender:
        child.start()
    try:
        yield partial(_receive_result, paths, receiver)
    finally:
        child.kill()
        child.join()


def _send_result(paths: list[str], sender: Connection) -> None:
    with suppress(BaseException):  # The parent then audits, and reports the error.
        sender.send(audit.together(paths))


def _receive_result(paths: list[str], receiver: Connection) -> JointResult:
    try:
        result: JointResult = receiver.recv()
    except EOFError:
        return audit.together(paths)
    return result
