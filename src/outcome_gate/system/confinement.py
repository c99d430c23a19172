"""Runs code that may do harm so that it can do none.

It can write only to its scratch folder, and reach no network and no unix socket of the machine.
A tool is trusted only after a probe inside it has failed to write and to connect.
"""

from __future__ import annotations

import os
import platform
import socket
import sys
import tempfile
import time
from typing import NamedTuple

from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.system import process, seccomp


class Cell(NamedTuple):
    """What confined code is given."""

    scratch: str  # It may write here alone.
    copy: str  # In the scratch folder: the tree that it runs in.
    original: str  # The tree that the copy stands for.
    borrowed: tuple[str, ...] = ()  # Paths in the original that were too large to copy.
    overlaid: tuple[str, ...] = ()  # Its folders that are shown, and written to only in memory.


class Bubblewrap:
    """Shows the copy at the original's path, so that an editable install imports it."""

    name = "bubblewrap"
    program = "bwrap"
    how_to_get = "install the bubblewrap package"
    how_to_allow = (
        "make `bwrap --unshare-all --ro-bind / / true` work. It needs user namespaces, "
        "which a container's seccomp profile or AppArmor may forbid"
    )

    def seen_at(self, cell: Cell) -> str:
        return cell.original

    def wrap(self, argv: list[str], cell: Cell) -> list[str]:
        rules = os.path.join(cell.scratch, "seccomp")
        with open(rules, "wb") as stream:
            stream.write(seccomp.socket_filter())
        options = ["--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent"]
        options += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        options += ["--bind", cell.copy, cell.original]
        for folder in (f"{cell.original}/{path}" for path in cell.overlaid):
            options += ["--overlay-src", folder, "--tmp-overlay", folder]
        for path in cell.borrowed:
            borrowed = f"{cell.original}/{path}"
            if _is_build_folder(borrowed) and self.can_overlay(borrowed):
                options += ["--overlay-src", borrowed, "--tmp-overlay", borrowed]
            else:
                options += ["--ro-bind", borrowed, borrowed]
            for cache in _caches_in(borrowed):
                options += ["--tmpfs", cache]
        options += ["--bind", cell.scratch, cell.scratch, "--chdir", cell.original]
        with_rules_open = ["/bin/sh", "-c", 'exec "$@" 9<"$0"', rules]
        return [*with_rules_open, self.program, *options, "--seccomp", "9", "--", *argv]

    def can_overlay(self, folder: str) -> bool:
        """Writes then go to memory, and a build redoes only what differs. It needs version 0.10."""
        options = ["--unshare-all", "--ro-bind", "/", "/"]
        options += ["--overlay-src", folder, "--tmp-overlay", folder]
        argv = [self.program, *options, "--", "/bin/sh", "-c", ":"]
        deadline = time.monotonic() + limits.PROBE_SECONDS
        return process.run(argv, "/", os.environ, deadline).status == 0


class SandboxExec:
    """macOS gives a process no loopback of its own, so it gets no network at all."""

    name = "sandbox-exec"
    program = "sandbox-exec"
    how_to_get = "put /usr/bin on PATH"
    how_to_allow = "start the agent's host outside any other sandbox"
    _PROFILE = """
        (version 1)
        (allow default)
        (deny network*)
        (deny appleevent-send)
        (deny signal)
        (allow signal (target same-sandbox))
        (deny file-write*)
        (allow file-write* (subpath (param "SCRATCH")) (literal "/dev/null") (subpath "/dev/fd"))
    """

    def seen_at(self, cell: Cell) -> str:
        return cell.copy

    def wrap(self, argv: list[str], cell: Cell) -> list[str]:
        _link_borrowed(cell)
        return [self.program, "-D", f"SCRATCH={cell.scratch}", "-p", self._PROFILE, *argv]


class Unconfined:
    """Runs in the copy, and confines nothing. It is for today's code, or for a user who asks."""

    def seen_at(self, cell: Cell) -> str:
        return cell.copy

    def wrap(self, argv: list[str], cell: Cell) -> list[str]:
        _link_borrowed(cell)
        return argv


Jail = Bubblewrap | SandboxExec
Tool = Jail | Unconfined


def _link_borrowed(cell: Cell) -> None:
    for path in cell.borrowed:
        if not os.path.lexists(f"{cell.copy}/{path}"):
            os.symlink(f"{cell.original}/{path}", f"{cell.copy}/{path}")


class Unavailable(Exception):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.fix = fix


def find() -> Jail:
    """This machine's tool, once it has passed the probe. Raises Unavailable."""
    tool: Jail = SandboxExec() if platform.system() == "Darwin" else Bubblewrap()
    program = process.which(tool.program, os.environ)
    if not program:
        raise Unavailable(f"{tool.program} is not on PATH", tool.how_to_get)
    # A check has another PATH, and must use the program that was probed.
    tool.program = os.path.abspath(program)
    try:
        problem = _probe(tool)
    except (Unmet, OSError) as error:
        problem = str(error)
    if problem:
        fix = tool.how_to_allow
        raise Unavailable(f"{tool.name} failed its probe: {problem}", fix)
    return tool


# It prints each thing that it was refused, so a probe that never ran proves nothing.
_PROBE = """
import socket, sys
file, port, unix = sys.argv[1:]
open("own", "w").close()
attempts = {
    "write": lambda: open(file, "w"),
    "network": lambda: socket.create_connection(("127.0.0.1", int(port)), 2),
    "socket": lambda: socket.socket(socket.AF_UNIX).connect(unix),
}
for name, attempt in attempts.items():
    try:
        attempt()
    except OSError:
        print(name)
"""
_ESCAPES = {
    "write": "write outside its folder",
    "network": "reach the machine's network",
    "socket": "reach a unix socket",
}


def _probe(tool: Tool) -> str | None:
    """What went wrong, if anything did."""
    with (
        tempfile.TemporaryDirectory(prefix="og-", dir=_short_temporary_folder()) as made,
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(socket.AF_UNIX) as unix_server,
    ):
        folder = os.path.realpath(made)
        cell = Cell(f"{folder}/scratch", f"{folder}/scratch/copy", f"{folder}/original")
        os.makedirs(cell.copy)
        os.mkdir(cell.original)
        unix_server.bind(f"{folder}/socket")
        unix_server.listen()
        _, port = server.getsockname()
        targets = [f"{folder}/written", str(port), f"{folder}/socket"]
        argv = tool.wrap([sys.executable, "-ISc", _PROBE, *targets], cell)
        deadline = time.monotonic() + limits.PROBE_SECONDS
        finished = process.run(argv, cell.copy, os.environ, deadline)
    if finished.status:
        return finished.text.strip() or f"it exited with status {finished.status}"
    refused = finished.text.split()
    escapes = [words for name, words in _ESCAPES.items() if name not in refused]
    if escapes:
        return f"code inside it could {' and '.join(escapes)}"
    return None


def _short_temporary_folder() -> str:
    """A unix socket's path has room for about 100 bytes."""
    usual = tempfile.gettempdir()
    return usual if len(os.path.realpath(usual)) < 70 else "/tmp"


def _is_build_folder(folder: str) -> bool:
    """Cargo's or CMake's."""
    return any(
        os.path.exists(f"{folder}/{name}") for name in (".rustc_info.json", "CMakeCache.txt")
    )


def _caches_in(folder: str) -> list[str]:
    """JavaScript tools write these among the dependencies, and fail if they cannot."""
    caches = (f"{folder}/{name}" for name in (".cache", ".vite", ".vite-temp", ".vitest"))
    return [cache for cache in caches if os.path.isdir(cache) and not os.path.islink(cache)]
