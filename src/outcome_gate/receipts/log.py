"""Appends to the receipt log: locked, written once, synced, chained and keyed.

The head, kept in the state folder, says where the last line was written. If that line is no longer
there, the next receipt still chains to it, so a later append can never make a cut log look whole.
"""

from __future__ import annotations

import hashlib
import json
import os

from outcome_gate.rules.errors import GateError
from outcome_gate.system import disk, keys, store
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.receipt import Receipt

# A sealed line is its body, then these two with the mac between them.
_BEFORE_MAC = b',"mac":"'
_AFTER_MAC = b'"}'
_MAC_DIGITS = 64
_MAC_FIELD_LENGTH = len(_BEFORE_MAC) + _MAC_DIGITS + len(_AFTER_MAC)


def append(root: str, receipt: Receipt) -> str:
    """Returns the receipt's mac, which names it."""
    log = path_of(root)
    secret = keys.key()
    try:
        descriptor = open_locked(log)
        try:
            line = _append_line(descriptor, log, receipt, secret)
        finally:
            os.close(descriptor)
    except OSError as error:
        cause = f"{error.filename or log} cannot be written: {error.strerror}"
        raise GateError(f"{cause}. Make it a writable file") from None
    return mac_of(line).decode()


def path_of(root: str) -> str:
    return os.path.join(root, project.LOG)


def open_locked(log: str) -> int:
    descriptor = os.open(log, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
    try:
        if not os.path.isfile(log):
            raise OSError(0, "Not a regular file", log)
        store.lock(descriptor, log)
        was_archived_meanwhile = not os.path.samestat(os.fstat(descriptor), os.stat(log))
    except BaseException:
        os.close(descriptor)
        raise
    if was_archived_meanwhile:
        os.close(descriptor)
        return open_locked(log)
    return descriptor


def seal(receipt: Receipt, prev: str | None, secret: bytes) -> bytes:
    """The receipt's line. Its mac covers every byte before it."""
    chained = {**receipt, "key_id": keys.key_id(secret), "prev": prev}
    body = json.dumps(chained, separators=(",", ":")).encode().removesuffix(b"}")
    mac = keys.keyed(secret, body).encode()
    return body + _BEFORE_MAC + mac + _AFTER_MAC


def is_whole(line: bytes) -> bool:
    return line.endswith(_AFTER_MAC) and line[-_MAC_FIELD_LENGTH:].startswith(_BEFORE_MAC)


def body_of(line: bytes) -> bytes:
    return line[:-_MAC_FIELD_LENGTH]


def mac_of(line: bytes) -> bytes:
    end = -len(_AFTER_MAC)
    return line[end - _MAC_DIGITS : end]


def link(line: bytes) -> str:
    """What the next receipt's `prev` holds."""
    return hashlib.sha256(line).hexdigest()


def last_link(descriptor: int, size: int, log: str) -> str | None:
    """What a receipt that is appended now must chain to."""
    head = read_head(log)
    if head and not head.is_in(descriptor):
        return head.link
    # A crash can leave a whole line after the head, or a torn one that the chain passes over.
    for line in disk.backwards(descriptor, size):
        if is_whole(line):
            return link(line)
    return None


class Head:
    """The last line that this machine wrote to a log."""

    __slots__ = ("length", "link", "offset")

    def __init__(self, offset: int, length: int, link: str) -> None:
        self.offset = offset
        self.length = length
        self.link = link

    def is_in(self, descriptor: int) -> bool:
        return link(os.pread(descriptor, self.length, self.offset)) == self.link

    def save(self, log: str) -> None:
        store.write(head_file(log), {"at": self.offset, "length": self.length, "link": self.link})


def head_file(log: str) -> str:
    return store.path("heads", store.name_for(os.path.realpath(log)))


def read_head(log: str) -> Head | None:
    stored = store.recall(head_file(log))
    if not stored:
        return None
    return Head(stored["at"], stored["length"], stored["link"])


def note_head(log: str, offset: int, line: bytes) -> None:
    Head(offset, len(line), link(line)).save(log)


def _append_line(descriptor: int, log: str, receipt: Receipt, secret: bytes) -> bytes:
    size = os.fstat(descriptor).st_size
    line = seal(receipt, last_link(descriptor, size, log), secret)
    ends_mid_line = size > 0 and os.pread(descriptor, 1, size - 1) != b"\n"
    separator = b"\n" if ends_mid_line else b""
    _write_all(descriptor, separator + line + b"\n")
    disk.flush(descriptor)
    if size == 0:  # A new file is lost in a crash unless its folder is synced too.
        disk.sync(os.path.dirname(log))
    note_head(log, size + len(separator), line)
    return line


def _write_all(descriptor: int, data: bytes) -> None:
    """A short write means a full disk, and the next one names the error."""
    while data:
        written = os.write(descriptor, data)
        data = data[written:]
