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


def signature(status: os.stat_result) -> str:
    """A write can keep the size and the mtime, but it always moves the ctime."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def settled(status: os.stat_result) -> bool:
    """Whether a write from now on is sure to change the signature."""
    return time.time() - status.st_ctime > clock_slack(status.st_ctime_ns)


def open_regular(path: str) -> BufferedReader:
    """Opening a FIFO in the usual way would wait for ever."""
    stream = open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
        stream.close()
        raise OSError(0, "Not a regular file", path)
    return stream


def of_file(path: str, as_git_blob: bool = False) -> str | None:
    """SHA-256, or the id that git would give these bytes; None if there is no file to read."""
    import hashlib

    try:
        with open_regular(path) as stream:
            size = os.fstat(stream.fileno()).st_size
            hasher = hashlib.sha1(b"blob %d\0" % size) if as_git_blob else hashlib.sha256()
            while chunk := stream.read(256 * 1024):
                hasher.update(chunk)
            return hasher.hexdigest()
    except OSError:
        return None


def git_blob(data: bytes) -> str:
    import hashlib

    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def first_changed(files: dict[str, tuple[str, str]]) -> str | None:
    """The first file that no longer has the bytes that it had at its (signature, digest)."""
    for file, (was, sha256) in files.items():
        if not os.path.exists(file) or (
            signature(os.stat(file)) != was and of_file(file) != sha256
        ):
            return file
    return None


class Cache:
    """Serves pins and baselines. An artifact under verification is always read again."""

    def __init__(self, tree: str) -> None:
        self.file = store.path("projects", store.name_for(tree), "digests.json")
        self.known: dict[str, list[str]] = store.recall(self.file).get("files", {})
        self.used: dict[str, list[str]] = {}
        self.room = limits.BASELINE_BYTES

    def of_file(
        self, path: str, as_git_blob: bool = False, status: os.stat_result | None = None
    ) -> str | None:
        try:
            status = status or os.stat(path)
        except OSError:
            return None
        key = f"blob:{path}" if as_git_blob else path
        known = self.used.get(key) or self.known.get(key)
        if known and known[0] == signature(status):
            self.used[key] = known
            return known[1]
        if status.st_size > max(
            self.room, limits.HASHED_TREE_FILE_BYTES
        ):  # The user's prompt is waiting.
            return None
        reusable, self.room = settled(status), self.room - status.st_size
        digest = of_file(path, as_git_blob)
        if digest and reusable:
            self.used[key] = [signature(status), digest]
        return digest

    def save(self, keep_unused: bool) -> None:
        files = self.known | self.used if keep_unused else self.used
        if files != self.known:
            store.write(self.file, {"files": files})
