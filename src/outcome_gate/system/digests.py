"""Digests of files, and a cache that spares rehashing those that cannot have changed."""

from __future__ import annotations

import os
import stat
import time

from outcome_gate.rules import limits
from outcome_gate.rules.times import clock_slack
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import BufferedReader

    from outcome_gate.rules.facts import FileMark

_CHUNK_BYTES = 256 * 1024


def signature(status: os.stat_result) -> str:
    """A write can keep the size and the mtime, but it always moves the ctime."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def settled(status: os.stat_result) -> bool:
    """Whether a write from now on is sure to change the signature."""
    return time.time() - status.st_ctime > clock_slack(status.st_ctime_ns)


def open_regular(path: str) -> BufferedReader:
    """Opening a FIFO in the usual way would wait for ever."""
    return open(path, "rb", opener=_regular_descriptor)


def of_file(path: str, as_git_blob: bool = False) -> str | None:
    """SHA-256, or the id that git would give these bytes; None if there is no file to read."""
    import hashlib  # Loading OpenSSL is slow, and most events hash nothing.

    try:
        with open_regular(path) as stream:
            size = os.fstat(stream.fileno()).st_size
            hasher = hashlib.sha1(_blob_header(size)) if as_git_blob else hashlib.sha256()
            while chunk := stream.read(_CHUNK_BYTES):
                hasher.update(chunk)
            return hasher.hexdigest()
    except OSError:
        return None


def git_blob(data: bytes) -> str:
    import hashlib  # Loading OpenSSL is slow, and most events hash nothing.

    return hashlib.sha1(_blob_header(len(data)) + data).hexdigest()


def first_changed(files: dict[str, FileMark]) -> str | None:
    """The first file that no longer has the bytes that it had when it was judged."""
    for file, judged in files.items():
        if not os.path.exists(file):
            return file
        was_touched = signature(os.stat(file)) != judged.signature
        if was_touched and of_file(file) != judged.sha256:
            return file
    return None


class Cache:
    """Serves pins and baselines. An artifact under verification is always read again."""

    def __init__(self, tree: str) -> None:
        self._file = store.path("projects", store.name_for(tree), "digests.json")
        # Each entry is stored as [signature, digest].
        self._stored: dict[str, list[str]] = store.recall(self._file).get("files", {})
        self._used: dict[str, list[str]] = {}
        self._bytes_left = limits.BASELINE_BYTES

    def of_file(
        self, path: str, as_git_blob: bool = False, status: os.stat_result | None = None
    ) -> str | None:
        try:
            status = status or os.stat(path)
        except OSError:
            return None
        key = f"blob:{path}" if as_git_blob else path
        entry = self._used.get(key) or self._stored.get(key)
        match entry:
            case [old_signature, old_digest] if old_signature == signature(status):
                self._used[key] = entry
                return old_digest
        # The user's prompt is waiting, so large files share a budget.
        if status.st_size > max(self._bytes_left, limits.HASHED_TREE_FILE_BYTES):
            return None
        self._bytes_left -= status.st_size
        is_reusable = settled(status)
        digest = of_file(path, as_git_blob)
        if digest and is_reusable:
            self._used[key] = [signature(status), digest]
        return digest

    def save(self, keep_unused: bool) -> None:
        files = (self._stored | self._used) if keep_unused else self._used
        if files != self._stored:
            store.write(self._file, {"files": files})


def _regular_descriptor(path: str, flags: int) -> int:
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    mode = os.fstat(descriptor).st_mode
    if stat.S_ISREG(mode) or stat.S_ISDIR(mode):  # `open` refuses a folder in its own words.
        return descriptor
    os.close(descriptor)
    raise OSError(0, "Not a regular file", path)


def _blob_header(size: int) -> bytes:
    return b"blob %d\0" % size
