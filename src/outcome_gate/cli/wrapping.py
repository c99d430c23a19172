"""Runs a command as if the gate were not there: same terminal, process group and signals."""

import os
import signal
import sys
from signal import Signals
from typing import NamedTuple

_ENDING = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT}
_WATCHED = {*_ENDING, signal.SIGUSR1, signal.SIGUSR2, signal.SIGCHLD}
_ON_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_CANNOT_START = 127


class _Received(NamedTuple):
    number: Signals
    is_from_keyboard: bool  # The keyboard signals the whole group itself.


def supervise(argv: list[str], env: dict[str, str]) -> int:
    """Its exit status, or minus the signal that ended it or that it was told to end by."""
    signal.signal(signal.SIGCHLD, lambda *_: None)  # An ignored signal may never be reported.
    # What the caller ignores, as under nohup, stays ignored.
    ignored = {number for number in _ENDING if signal.getsignal(number) == signal.SIG_IGN}
    watched = _WATCHED - ignored
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    try:
        child = os.posix_spawnp(argv[0], argv, env, setsigmask=mask, setsigdef=_IGNORED_BY_PYTHON)
        return _wait_for(child, watched)
    except (OSError, ValueError) as error:
        print(f"outcome-gate: {argv[0]} cannot start: {error}", file=sys.stderr)
        return _CANNOT_START
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _wait_for(child: int, watched: set[Signals]) -> int:
    told_to_end_by: Signals | None = None
    while True:
        has_ended, wait_status = os.waitpid(child, os.WNOHANG)
        if has_ended:
            break
        received = _next_signal(watched)
        if received.number is signal.SIGCHLD or received.is_from_keyboard:
            continue
        os.kill(child, received.number)
        if received.number in _ENDING:
            told_to_end_by = received.number
    # A signal that ended the child is still pending here, and must not cost the receipt.
    for number in signal.sigpending() & _ENDING:
        received = _next_signal({number})
        if not received.is_from_keyboard:
            told_to_end_by = received.number
    if told_to_end_by:
        return -told_to_end_by
    return os.waitstatus_to_exitcode(wait_status)


def _next_signal(numbers: set[Signals]) -> _Received:
    if not hasattr(signal, "sigwaitinfo"):  # macOS cannot say who sent it.
        number = Signals(signal.sigwait(numbers))
        return _Received(number, number is signal.SIGINT and sys.stdin.isatty())
    info = signal.sigwaitinfo(numbers)
    is_from_kernel = info.si_code > 0
    return _Received(Signals(info.si_signo), is_from_kernel and info.si_signo in _ON_THE_KEYBOARD)
