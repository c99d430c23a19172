"""Reads and syncs files at the level of their descriptors."""

from __future__ import annotations

import fcntl
import os
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_FIRST_STEP_BYTES = 4096
_LONGEST_STEP_BYTES = 16 * 1024 * 1024


def backwards(descriptor: int, size: int, floor: int = 0) -> Iterator[bytes]:
    """The lines between the offsets `floor` and `size`, the last one first."""
    end = size
    step = _FIRST_STEP_BYTES
    partial_line = b""
    while end > floor:
        start = max(floor, end - step)
        block = os.pread(descriptor, end - start, start) + partial_line
        partial_line, *lines = block.split(b"\n")
        for line in reversed(lines):
            yield line.rstrip(b"\r")
        end = start
        step = min(step * 2, _LONGEST_STEP_BYTES)
    yield partial_line.rstrip(b"\r")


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
