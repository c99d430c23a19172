"""The user's private state folder: atomic JSON files and locks."""

from __future__ import annotations

import fcntl
import json
import os
import time
from contextlib import contextmanager, suppress

from outcome_gate.rules import hashing, limits
from outcome_gate.rules.errors import GateError, StateLost
from outcome_gate.rules.record import Json, Record, as_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeVar

    T = TypeVar("T")

_VERSION = 1
_LONGEST_NAME = 199
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, IsADirectoryError)


def path(*parts: str) -> str:
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):  # The XDG specification says to ignore a relative path.
        base = os.path.expanduser("~/.local/state")
    return os.path.join(base, "outcome-gate", *parts)


def conversation_folder(host: str, session: str) -> str:
    return path("sessions", name_for(f"{host}-{session}"))


def names_in(*parts: str) -> list[str]:
    folder = path(*parts)
    return os.listdir(folder) if os.path.isdir(folder) else []


def name_for(text: str) -> str:
    """A file name that stands for this text alone: short and plain text as it is, else a digest."""
    is_short = 0 < len(text) <= _LONGEST_NAME
    is_plain = text.isascii() and text.isprintable() and "%" not in text
    if is_short and is_plain and not text.startswith("."):
        return text.replace("/", "%")
    return "." + hashing.digest(text)


def make_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        os.makedirs(path(), 0o700, exist_ok=True)  # Its mode shields everything below it.
        os.makedirs(folder, 0o700, exist_ok=True)


def load(file: str, from_json: Callable[[Json], T]) -> T:
    """Read a file that the gate needs."""
    try:
        with open(file, "rb") as stream:
            stored = json.loads(stream.read())
        if stored.pop("v") != _VERSION:
            raise GateError(f"{file} was written by a newer outcome-gate. Upgrade this one")
        return from_json(stored)
    except FileNotFoundError:
        raise StateLost(f"the gate's state file {file} is gone") from None
    except _DAMAGE:
        raise StateLost(f"the gate's state file {file} is damaged") from None


def load_if_there(file: str, from_json: Callable[[Json], T]) -> T | None:
    """Read a file that the gate can do without."""
    try:
        return load(file, from_json)
    except (GateError, OSError):
        return None


def recall(file: str) -> Json:
    """The plain values of a file that the gate can do without, or none."""
    return load_if_there(file, lambda stored: stored) or {}


def encoded(value: Record | Json) -> bytes:
    fields = value.to_json() if isinstance(value, Record) else value
    return json.dumps(fields | {"v": _VERSION}, default=as_json).encode()


def write(file: str, value: Record | Json) -> None:
    write_bytes(file, encoded(value))


def write_bytes(file: str, data: bytes) -> None:
    make_folder(os.path.dirname(file))
    draft = f"{file}.{os.getpid()}.tmp"
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with open(descriptor, "wb") as stream:
            stream.write(data)
        os.replace(draft, file)
    except OSError as error:
        remove(draft)
        raise OSError(error.errno, error.strerror, file) from None


def remove(file: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(file)


def remove_folder(folder: str) -> None:
    import shutil  # It is slow to import, and seldom needed.

    shutil.rmtree(folder, ignore_errors=True)


def lock(descriptor: int, what: str, seconds: float = limits.LOCK_SECONDS) -> None:
    """Take the lock, which lasts until the descriptor is closed or its process dies."""
    deadline = time.monotonic() + seconds
    pause = 0.001
    while not try_to_lock(descriptor):
        if time.monotonic() > deadline:
            raise GateError(f"another process has held {what} for {seconds:.0f} s. Try again")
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


def try_to_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
