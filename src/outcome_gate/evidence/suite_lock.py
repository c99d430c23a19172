"""Lets one gate at a time run a command in a tree, and hands its result to those that waited.

The holder unlinks the lock's file before it writes the result there. So only a gate that had the
file open while it waited can read it, and no output stays on disk.
"""

from __future__ import annotations

import os
import time

from outcome_gate.rules import hashing, variables
from outcome_gate.rules.errors import Interrupted, Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import Command, CommonKeys

# The file holds the holder's process id, a byte that a waiting gate sets, and the result.
_PID_BYTES = 16
_WAITER_AT = _PID_BYTES
_RESULT_AT = _WAITER_AT + 1
_SECONDS_BETWEEN_TRIES = 0.02


class SuiteLock:
    """Use it in a `with`, which releases it. So does the holder's death."""

    def __init__(self, command: Command, spec: CommonKeys, context: CheckContext) -> None:
        text = command if isinstance(command, str) else " ".join(command)
        name = hashing.digest([context.tree, spec.get("dir"), text.split()])
        self._file = store.path("lists", f"{name}.lock")
        self._context = context
        self._held: int | None = None  # The file's descriptor.
        self.has_waited = False

    def __enter__(self) -> SuiteLock:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def take(self) -> None:
        while self.take_or_receive() is not None:
            pass

    def take_or_receive(self) -> bytes | None:
        """None if this gate may run the command now. Else what the holder left, perhaps nothing."""
        try:
            store.make_folder(os.path.dirname(self._file))
            descriptor = os.open(self._file, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError:  # As for `check` in a sandbox that cannot write to the state folder.
            return None
        try:
            if not self._wait_for(descriptor):
                return None
            if not self._is_linked(descriptor):
                return os.pread(descriptor, os.fstat(descriptor).st_size, _RESULT_AT)
            os.pwrite(descriptor, _padded(os.getpid()), 0)
            self._held = os.dup(descriptor)
            return None
        finally:
            os.close(descriptor)

    @property
    def is_awaited(self) -> bool:
        return self._held is not None and bool(os.pread(self._held, 1, _WAITER_AT))

    def release(self, result: bytes = b"") -> None:
        if self._held is None:
            return
        descriptor, self._held = self._held, None
        try:
            if self._is_linked(descriptor):
                store.remove(self._file)
            os.pwrite(descriptor, result, _RESULT_AT)
        except OSError:
            pass  # Those that wait then run the command themselves.
        finally:
            os.close(descriptor)

    def _wait_for(self, descriptor: int) -> bool:
        """False if the holder may be waiting for this very gate, which then goes ahead."""
        asker = os.getppid()
        began = time.monotonic()
        while not store.try_to_lock(descriptor):
            if _is_inside_a_check(descriptor):
                return False
            os.pwrite(descriptor, b"w", _WAITER_AT)
            self.has_waited = self._context.has_waited = True
            if time.monotonic() > self._context.deadline:
                raise _out_of_time(time.monotonic() - began)
            if os.getppid() != asker:
                raise Interrupted("the process that asked for this check is gone")
            time.sleep(_SECONDS_BETWEEN_TRIES)
        return True

    def _is_linked(self, descriptor: int) -> bool:
        try:
            return os.path.samestat(os.fstat(descriptor), os.stat(self._file))
        except FileNotFoundError:
            return False


def _is_inside_a_check(descriptor: int) -> bool:
    """A suite may clear the environment, but what it starts stays in the holder's session."""
    if variables.CHECK in os.environ:
        return True
    return os.pread(descriptor, _PID_BYTES, 0) == _padded(os.getsid(os.getppid()))


def _padded(pid: int) -> bytes:
    return str(pid).encode().ljust(_PID_BYTES)


def _out_of_time(waited: float) -> Unmet:
    cause = f"another gate was still running it in this checkout after a wait of {waited:.0f} s"
    return Unmet(Reason.CANNOT_START, f"{cause}. Verify again, or raise the contract's `timeout`")
