"""What a command's exit status says."""

from enum import IntEnum

from outcome_gate.rules.states import REPAIRABLE, State

AFTER_SIGNAL = 128  # As in a shell, the signal's number is added to this.


class ExitStatus(IntEnum):
    FINE = 0
    FAILED = 1
    USAGE = 2
    UNKNOWN = 3
    WAITING = 75
    INTERRUPTED = 130
    BROKEN_PIPE = 141

    @classmethod
    def of(cls, state: State) -> "ExitStatus":
        if state is State.VERIFIED:
            return cls.FINE
        if state in REPAIRABLE:
            return cls.FAILED
        if state in (State.WAITING, State.NEEDS_HUMAN):
            return cls.WAITING
        return cls.UNKNOWN
