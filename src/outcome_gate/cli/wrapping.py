"""Runs a command as if the gate were not there: same terminal, same process group, same signals."""

from __future__ import annotations

import os
import signal
import sys

ENDING = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT}
WATCHED = {*ENDING, signal.SIGUSR1, signal.SIGUSR2, signal.SIGCHLD}


def supervise(argv: list[str], env: dict[str, str]) -> int:
    """Its exit status, or minus the signal that ended it or that it was told to end by."""
    signal.signal(signal.SIGCHLD, lambda *_: None)  # An ignored signal may never be reported.
    ignored = {
        number for number in ENDING if signal.getsignal(number) == signal.SIG_IGN
    }  # As under nohup.
    mask, told = signal.pthread_sigmask(signal.SIG_BLOCK, WATCHED - ignored), 0
    try:
        child = os.posix_spawnp(
            argv[0], argv, env, setsigmask=mask, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ)
        )
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            number, from_keyboard = next_signal(WATCHED - ignored)
            if (
                number != signal.SIGCHLD and not from_keyboard
            ):  # The keyboard signals the whole group itself.
                os.kill(child, number)
                told = number if number in ENDING else told
        for number in (
            signal.sigpending() & ENDING
        ):  # One that ended the child must not cost the receipt.
            number, from_keyboard = next_signal({number})
            told = told if from_keyboard else number
    except (OSError, ValueError) as error:
        print(f"outcome-gate: {argv[0]} cannot start: {error}", file=sys.stderr)
        return 127
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return -told or os.waitstatus_to_exitcode(ended[1])


def next_signal(numbers: set[signal.Signals]) -> tuple[signal.Signals, bool]:
    if not hasattr(signal, "sigwaitinfo"):  # macOS cannot say who sent it.
        number = signal.Signals(signal.sigwait(numbers))
        return number, number == signal.SIGINT and sys.stdin.isatty()
    info = signal.sigwaitinfo(numbers)
    return signal.Signals(info.si_signo), info.si_code > 0 and info.si_signo in (
        signal.SIGINT,
        signal.SIGQUIT,
    )
