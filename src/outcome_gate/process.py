"""Runs a program with bounded time and output, and leaves nothing of it behind.

`subprocess` would add a fifth to a verification's time. The gate's processes have one thread, so they can
lend their own working folder to `posix_spawn`.
"""

from __future__ import annotations

import os
import select
import signal
import time
from contextlib import suppress

from . import limits
from .errors import Interrupted, Unmet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

MARK = "OUTCOME_GATE_CHECK"
SECONDS_BETWEEN_LOOKS = 0.05


class Finished:
    def __init__(self, status: int, output: bytes, errors: bytes) -> None:
        self.status, self.output, self.errors = status, output, errors  # A signal's status is negative.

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
    """`merge` sends stderr into the output. If `env` has MARK, descendants that leave the group end too."""
    pipes = [os.pipe() for _ in range(1 if merge else 2)]
    captured = {reader: bytearray() for reader, _ in pipes}
    try:
        try:
            child = spawn(argv, cwd, env, stdin, pipes[0][1], pipes[-1][1])
        finally:
            for _, writer in pipes:
                os.close(writer)
        try:
            status = collect(child, captured, deadline)
        finally:
            end(child, env.get(MARK))
    finally:
        for reader in captured:
            os.close(reader)
    return Finished(status, bytes(captured[pipes[0][0]]), b"" if merge else bytes(captured[pipes[1][0]]))


def spawn(argv: Sequence[str], cwd: str, env: Mapping[str, str], stdin: str, out: int, err: int) -> int:
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, out, 1),
        (os.POSIX_SPAWN_DUP2, err, 2),
    ]
    here = os.open(".", getattr(os, "O_PATH", os.O_RDONLY))
    try:
        os.chdir(cwd)
        if not (program := which(argv[0], env)):
            raise Unmet("cannot_start", f"{argv[0]} is not on PATH. Install it, or correct the command")
        defaults = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these, and a child would inherit that.
        return os.posix_spawn(program, list(argv), env, file_actions=streams, setsid=True, setsigdef=defaults)
    except OSError as error:
        raise Unmet("cannot_start", f"{argv[0]} cannot start: {error.strerror}") from None
    finally:
        os.fchdir(here)
        os.close(here)


def which(name: str, env: Mapping[str, str]) -> str | None:
    if "/" in name:
        return name
    candidates = (os.path.join(folder, name) for folder in env.get("PATH", os.defpath).split(os.pathsep))
    return next((file for file in candidates if os.access(file, os.X_OK) and os.path.isfile(file)), None)


def collect(child: int, captured: dict[int, bytearray], deadline: float) -> int:
    """Read until the child exits. A descendant may hold the pipes open for longer, so their end is no sign."""
    reading, parent, status, pause = list(captured), os.getppid(), None, 0.0002
    while True:
        wait = 0 if status is not None else SECONDS_BETWEEN_LOOKS if reading else pause
        ready = select.select(reading, [], [], wait)[0]
        for reader in ready:
            if chunk := os.read(reader, limits.MIB):
                captured[reader] += chunk
            else:
                reading.remove(reader)
        if sum(map(len, captured.values())) > limits.OUTPUT_BYTES:
            raise Unmet("over_limit", f"it printed over {limits.OUTPUT_BYTES // limits.MIB} MiB and was ended")
        if status is not None and not ready:
            return status
        if status is None and (exited := os.waitpid(child, os.WNOHANG))[0]:
            status = os.waitstatus_to_exitcode(exited[1])
            kill_group(child)
        elif time.monotonic() > deadline:
            tail = b"".join(captured.values())[-8192:].decode(errors="replace")
            raise Unmet("timed_out", f"it did not finish within the timeout\n{tail}".strip())
        elif os.getppid() != parent:
            raise Interrupted("the process that asked for this check is gone")
        if not reading:
            pause = min(pause * 1.5, SECONDS_BETWEEN_LOOKS)


def kill_group(child: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)


def end(child: int, mark: str | None) -> None:
    kill_group(child)
    with suppress(ChildProcessError):
        os.waitpid(child, 0)
    if mark:
        end_marked(mark, child)


def end_marked(mark: str, ancestor: int) -> None:
    """A daemon leaves its group but keeps its environment. Only later process ids can be descendants."""
    if os.path.isdir("/proc/self"):
        for pid in (int(name) for name in os.listdir("/proc") if name.isdigit() and int(name) > ancestor):
            with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as stream:
                if f"{MARK}={mark}".encode() in stream.read():
                    os.kill(pid, signal.SIGKILL)
