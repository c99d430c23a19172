"""Runs a program with bounded time and output, and leaves nothing of it behind.

`subprocess` would add a fifth to a verification's time. The gate's processes have one thread, so
they can lend their own working folder to `posix_spawn`.
"""

from __future__ import annotations

import os
import select
import signal
import time
from contextlib import suppress

from outcome_gate.rules import limits, variables
from outcome_gate.rules.errors import Interrupted, Unmet
from outcome_gate.rules.states import Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

_SECONDS_BETWEEN_LOOKS = 0.05
_TAIL_BYTES = 8192
# Python ignores the first two, and a background shell the third. A child would inherit that.
_DEFAULT_SIGNALS = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT)
# pytest runs its fixtures' clean-up after SIGINT alone. Servers often heed only SIGTERM.
_GENTLE_SIGNALS = (
    (signal.SIGINT, limits.INTERRUPT_SECONDS),
    (signal.SIGTERM, limits.TERMINATE_SECONDS),
)


class Finished:
    def __init__(self, status: int, output: bytes, errors: bytes) -> None:
        self.status = status  # A signal's status is negative.
        self.output = output
        self.errors = errors

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")


def run(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    deadline: float,
    *,
    stdin: str = os.devnull,
    merge: bool = True,
) -> Finished:
    """`merge` sends stderr into the output. A check's mark in `env` ends its daemons too."""
    output = _Pipe()
    errors = output if merge else _Pipe()
    pipes = [output] if merge else [output, errors]
    try:
        try:
            pid = _spawn(argv, cwd, env, stdin, output.writer, errors.writer)
        finally:
            for pipe in pipes:
                os.close(pipe.writer)
        status = _Child(pid, pipes, env.get(variables.CHECK)).finish(deadline)
    finally:
        for pipe in pipes:
            os.close(pipe.reader)
    separate_errors = b"" if merge else bytes(errors.data)
    return Finished(status, bytes(output.data), separate_errors)


def which(name: str, env: Mapping[str, str]) -> str | None:
    if "/" in name:
        return name
    for folder in env.get("PATH", os.defpath).split(os.pathsep):
        file = os.path.join(folder, name)
        if os.access(file, os.X_OK) and os.path.isfile(file):
            return file
    return None


def end_marked(mark: str, ancestor: int) -> None:
    """Kill each process that started after `ancestor` and has this mark in its environment."""
    for pid in _marked(mark, ancestor):
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def _spawn(
    argv: Sequence[str], cwd: str, env: Mapping[str, str], stdin: str, out: int, err: int
) -> int:
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, out, 1),
        (os.POSIX_SPAWN_DUP2, err, 2),
    ]
    here = os.open(".", getattr(os, "O_PATH", os.O_RDONLY))
    try:
        os.chdir(cwd)
        program = which(argv[0], env)
        if not program:
            fix = "Install it, or correct the command"
            raise Unmet(Reason.CANNOT_START, f"{argv[0]} is not on PATH. {fix}")
        # A group and not a session, because conda's Python cannot spawn with `setsid`.
        return os.posix_spawn(
            program, list(argv), env, file_actions=streams, setpgroup=0, setsigdef=_DEFAULT_SIGNALS
        )
    except OSError as error:
        raise Unmet(Reason.CANNOT_START, f"{argv[0]} cannot start: {error.strerror}") from None
    finally:
        os.fchdir(here)
        os.close(here)


class _Pipe:
    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        self.data = bytearray()


class _Child:
    """A running program, with its process group and the daemons that left the group."""

    def __init__(self, pid: int, pipes: list[_Pipe], mark: str | None) -> None:
        self.pid = pid
        self.pipes = pipes
        self.mark = mark
        self.open_pipes = {pipe.reader: pipe for pipe in pipes}
        self.status: int | None = None

    def finish(self, deadline: float) -> int:
        try:
            status = self._wait(deadline)
        finally:
            self._end()
        if status is None:
            # After an interrupt, a runner's last words say where it was stuck.
            tail = b"".join(pipe.data[-_TAIL_BYTES:] for pipe in self.pipes)
            said = tail.decode(errors="replace")
            raise Unmet(Reason.TIMED_OUT, f"it did not finish within the timeout\n{said}".strip())
        return status

    def _wait(self, deadline: float) -> int | None:
        """A descendant may hold the pipes open after the exit, so their end is no sign of it."""
        asker = os.getppid()
        pause = 0.0002
        while not self._has_exited():
            if time.monotonic() > deadline:
                return None
            if os.getppid() != asker:
                raise Interrupted("the process that asked for this check is gone")
            if self.open_pipes:
                self._read(_SECONDS_BETWEEN_LOOKS)
            else:
                time.sleep(pause)
                pause = min(pause * 1.5, _SECONDS_BETWEEN_LOOKS)
            self._refuse_flood()
        self._signal_group(signal.SIGKILL)
        while self._read(0):
            self._refuse_flood()
        return self.status

    def _has_exited(self) -> bool:
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                self.status = os.waitstatus_to_exitcode(status)
        return self.status is not None

    def _read(self, seconds: float) -> bool:
        """Whether any pipe had something."""
        ready, _, _ = select.select(list(self.open_pipes), [], [], seconds)
        for reader in ready:
            if chunk := os.read(reader, limits.MIB):
                self.open_pipes[reader].data += chunk
            else:
                del self.open_pipes[reader]
        return bool(ready)

    def _refuse_flood(self) -> None:
        if sum(len(pipe.data) for pipe in self.pipes) > limits.OUTPUT_BYTES:
            most = limits.OUTPUT_BYTES // limits.MIB
            raise Unmet(Reason.OVER_LIMIT, f"it printed over {most} MiB and was ended")

    def _end(self) -> None:
        try:
            if not self._has_exited():
                self._let_it_clean_up()
        finally:
            self._signal_group(signal.SIGKILL)
            if self.status is None:
                os.waitpid(self.pid, 0)
            if self.mark:
                end_marked(self.mark, self.pid)

    def _let_it_clean_up(self) -> None:
        for number, seconds in _GENTLE_SIGNALS:
            self._signal_all(number)
            deadline = time.monotonic() + seconds
            while self._is_busy() and time.monotonic() < deadline:
                self._read(_SECONDS_BETWEEN_LOOKS)
                for pipe in self.pipes:
                    del pipe.data[:-_TAIL_BYTES]

    def _is_busy(self) -> bool:
        """A launcher such as npm exits before its runner has, which still holds the pipes."""
        return not self._has_exited() or bool(self.open_pipes)

    def _signal_all(self, number: int) -> None:
        """Each process gets it once, since a second interrupt would cut its clean-up short."""
        self._signal_group(number)
        if not self.mark:
            return
        for pid in _marked(self.mark, self.pid):
            with suppress(OSError):
                if os.getpgid(pid) != self.pid:
                    os.kill(pid, number)

    def _signal_group(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)


def _marked(mark: str, ancestor: int) -> Iterator[int]:
    """A daemon leaves its group but keeps its environment."""
    variable = f"{variables.CHECK}={mark}".encode()
    if not os.path.isdir("/proc/self"):
        yield from _marked_by_ps(variable)
        return
    for name in os.listdir("/proc"):
        is_later = name.isdigit() and int(name) > ancestor  # Only these can be descendants.
        if is_later and variable in _environment_of(name):
            yield int(name)


def _environment_of(pid: str) -> bytes:
    try:
        with open(f"/proc/{pid}/environ", "rb") as stream:
            return stream.read()
    except OSError:
        return b""


def _marked_by_ps(variable: bytes) -> Iterator[int]:
    """macOS has no /proc. With `e`, its `ps` prints each process's environment."""
    argv = ["ps", "axeww", "-o", "pid=", "-o", "command="]
    deadline = time.monotonic() + limits.TERMINATE_SECONDS
    with suppress(Unmet):
        for line in run(argv, "/", {"PATH": os.defpath}, deadline).output.splitlines():
            pid, _, command = line.strip().partition(b" ")
            if pid.isdigit() and variable in command:
                yield int(pid)
