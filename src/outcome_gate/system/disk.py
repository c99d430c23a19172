"""Reads and syncs files at the level of their descriptors."""

from __future__ import annotations

import fcntl
import os
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def backwards(descriptor: int, size: int, floor: int = 0) -> Iterator[bytes]:
    rest, step = b"", 4096
    while size > floor:
        start = max(floor, size - step)
        rest, *lines = (os.pread(descriptor, size - start, start) + rest).split(b"\n")
        yield from (line.rstrip(b"\r") for line in reversed(lines))
        size, step = start, min(step * 2, 1 << 24)
    yield rest.rstrip(b"\r")


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        flush(descriptor)
    finally:
        os.close(descriptor)


def flush(descriptor: int) -> None:
    """On macOS `fsync` stops at the drive's cache, and not every file system there takes more."""
    os.fsync(descriptor)
    if hasattr(fcntl, "F_FULLFSYNC"):
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def first_line(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            return os.fsdecode(stream.readline(4096)).strip()
    except OSError:
        return ""
