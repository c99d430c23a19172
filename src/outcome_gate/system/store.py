"""The user's private state folder: atomic JSON files and locks."""

from __future__ import annotations

import fcntl
import json
import os
import time
from contextlib import contextmanager, suppress

from outcome_gate.rules import hashing, limits
from outcome_gate.rules.errors import GateError, StateLost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

VERSION = 1


def path(*parts: str) -> str:
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):  # The XDG specification says to ignore a relative path.
        base = os.path.expanduser("~/.local/state")
    return os.path.join(base, "outcome-gate", *parts)


def name_for(text: str) -> str:
    """A file name that stands for this text alone: short and plain text as it is, else its digest."""
    name = text.replace("/", "%")
    if (
        0 < len(name) < 200
        and name.isascii()
        and name.isprintable()
        and "%" not in text
        and name[0] != "."
    ):
        return name
    return "." + hashing.digest(text)


def make_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        os.makedirs(path(), 0o700, exist_ok=True)  # Its mode shields everything below it.
        os.makedirs(folder, 0o700, exist_ok=True)


def read(file: str) -> Any:
    try:
        with open(file, "rb") as stream:
            value = json.loads(stream.read())
        version = value["v"]
    except FileNotFoundError:
        raise StateLost(f"the gate's state file {file} is gone") from None
    except (ValueError, LookupError, TypeError, RecursionError, IsADirectoryError):
        raise StateLost(f"the gate's state file {file} is damaged") from None
    if version != VERSION:
        raise GateError(f"{file} was written by a newer outcome-gate. Upgrade this one")
    return value


def recall(file: str) -> Any:
    """Read a file that the gate can do without."""
    try:
        return read(file)
    except (GateError, OSError):
        return {}


def write(file: str, value: Any) -> None:
    write_bytes(file, json.dumps({**value, "v": VERSION}).encode())


def write_bytes(file: str, data: bytes) -> None:
    make_folder(os.path.dirname(file))
    draft = f"{file}.{os.getpid()}.tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
            stream.write(data)
        os.replace(draft, file)
    except OSError as error:
        remove(draft)
        raise OSError(error.errno, error.strerror, file) from None


def remove(file: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(file)


def lock(descriptor: int, what: str, seconds: float = limits.LOCK_SECONDS) -> None:
    """Take the lock, which lasts until the descriptor is closed or its process dies."""
    deadline, pause = time.monotonic() + seconds, 0.001
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise GateError(
                    f"another process has held {what} for {seconds:.0f} s. Try again"
                ) from None
            time.sleep(pause)
            pause = min(pause * 1.5, 0.05)


@contextmanager
def locked(file: str, seconds: float = limits.LOCK_SECONDS) -> Iterator[None]:
    make_folder(os.path.dirname(file))
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        lock(descriptor, file, seconds)
        yield
    finally:
        os.close(descriptor)
