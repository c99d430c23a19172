"""The gate's own errors. Each message names the file, the cause and the fix."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.states import Reason


class GateError(Exception):
    """The gate cannot do what was asked."""


class BadInput(GateError):
    """A payload, contract, config, setting or argument is wrong."""


class StateLost(GateError):
    """A file that the gate stored earlier is gone or damaged."""


class Unmet(GateError):
    """A look at the evidence ended early, at a condition that is not met or cannot be checked."""

    def __init__(self, reason: Reason, seen: str, expected: str = "") -> None:
        super().__init__(seen)
        self.reason = reason
        self.expected = expected


class Interrupted(BaseException):
    """A signal ended the work. It is no Exception, so that only the outer boundary catches it."""


def explain(error: BaseException) -> str:
    if isinstance(error, GateError | Interrupted):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, ImportError):
        return f"the installation is broken ({error}). Install outcome-gate again"
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"{type(error).__name__}: {error}"
