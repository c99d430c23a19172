"""Opens a SQLite file so that reading it makes, changes and removes no file beside it.

In WAL mode even a read-only connection makes `-wal` and `-shm` files, and cannot remove them.
"""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import quote

from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason

_MOST_COPIED_BYTES = 64 * limits.MIB
_WAL_HEADER_BYTES = 32
_READ_VERSION_OFFSET = 19
_WAL_VERSION = b"\x02"


@contextmanager
def read_only_uri(path: str, deadline: float) -> Iterator[str]:
    """A URI that shows every committed row. Read it to the end inside the block."""
    path = os.path.realpath(path)  # SQLite keeps the log beside a link's target.
    before = _signature(path)
    has_log = os.path.exists(f"{path}-wal")
    has_index = os.path.exists(f"{path}-shm")
    is_large = os.path.getsize(path) > _MOST_COPIED_BYTES
    if not has_log and not _is_in_wal_mode(path):
        yield _uri(path, "mode=ro")
    elif is_large and has_log and has_index:
        yield _uri(path, "mode=ro&readonly_shm=1")
    elif is_large and not has_log:
        # An immutable file is read with no lock, so a writer is only noticed afterwards.
        try:
            yield _uri(path, "immutable=1")
        finally:
            if _signature(path) != before:
                problem = "the database was written while it was read"
                raise Unmet(Reason.CHANGED_DURING_CHECK, problem)
    else:
        # A copy takes no lock, so a writer that closes meanwhile still removes its own files.
        with tempfile.TemporaryDirectory(prefix="outcome-gate-") as folder:
            yield _uri(_consistent_copy(path, folder, deadline), "mode=ro")


def _uri(path: str, options: str) -> str:
    return f"file:{quote(os.fsencode(path))}?{options}"


def _is_in_wal_mode(path: str) -> bool:
    with open(path, "rb") as database:
        database.seek(_READ_VERSION_OFFSET)
        return database.read(1) == _WAL_VERSION


def _consistent_copy(path: str, folder: str, deadline: float) -> str:
    """The log is copied last, so it holds each page that a checkpoint moved in the meantime."""
    copy = os.path.join(folder, "database")
    while time.monotonic() < deadline:
        before = _generation(path)
        shutil.copyfile(path, copy)
        try:
            shutil.copyfile(f"{path}-wal", f"{copy}-wal")
        except FileNotFoundError:
            with suppress(FileNotFoundError):
                os.remove(f"{copy}-wal")  # From an earlier try.
        if _generation(path) == before:
            return copy
    problem = "the database was written too often to be read within the timeout"
    raise Unmet(Reason.TIMED_OUT, problem)


def _generation(path: str) -> bytes | tuple[int, ...]:
    """Stays the same for as long as writers only add to the log, whose header has a random salt."""
    with suppress(FileNotFoundError), open(f"{path}-wal", "rb") as log:
        if header := log.read(_WAL_HEADER_BYTES):
            return header
    return _signature(path)


def _signature(path: str) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
