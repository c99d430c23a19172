"""Appends to the receipt log: locked, written once, synced, chained and keyed.

The head, kept in the state folder, says where the last line was written. If that line is no longer there,
the next receipt still chains to it, so a later append can never make a cut log look whole.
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
    from outcome_gate.rules.model import Json

MAC_START, MAC_END = b',"mac":"', b'"}'
MAC_LENGTH = len(MAC_START) + 64 + len(MAC_END)


def path_of(root: str) -> str:
    return os.path.join(root, project.LOG)


def head_file(log: str) -> str:
    return store.path("heads", store.name_for(os.path.realpath(log)))


def link(line: bytes) -> str:
    """What the next receipt's `prev` holds."""
    return hashlib.sha256(line).hexdigest()


def is_whole(line: bytes) -> bool:
    return line.endswith(MAC_END) and line[-MAC_LENGTH:].startswith(MAC_START)


def mac_of(line: bytes) -> bytes:
    return line[len(MAC_START) - MAC_LENGTH : -len(MAC_END)]


def seal(receipt: Json, prev: str | None, secret: bytes) -> bytes:
    body = json.dumps(
        {**receipt, "key_id": keys.key_id(secret), "prev": prev}, separators=(",", ":")
    ).encode()[:-1]
    return body + MAC_START + keys.keyed(secret, body).encode() + MAC_END


def append(root: str, receipt: Json) -> str:
    """Returns the receipt's mac, which names it."""
    log, secret = path_of(root), keys.key()
    try:
        descriptor = open_locked(log)
        try:
            size = os.fstat(descriptor).st_size
            line = seal(receipt, last_link(descriptor, size, head_file(log)), secret)
            mend = b"\n" if size and os.pread(descriptor, 1, size - 1) != b"\n" else b""
            data = mend + line + b"\n"
            while data:  # A short write means a full disk, and the next one names the error.
                data = data[os.write(descriptor, data) :]
            disk.flush(descriptor)
            if not size:
                disk.sync(os.path.dirname(log))
            note_head(log, size + len(mend), line)
            return mac_of(line).decode()
        finally:
            os.close(descriptor)
    except OSError as error:
        where = error.filename or log
        raise GateError(
            f"{where} cannot be written: {error.strerror}. Make it a writable file"
        ) from None


def open_locked(log: str) -> int:
    descriptor = os.open(log, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
    if not os.path.isfile(log):
        raise OSError(0, "Not a regular file", log)
    store.lock(descriptor, log)
    if os.path.samestat(os.fstat(descriptor), os.stat(log)):
        return descriptor
    os.close(descriptor)  # The log was archived during the wait.
    return open_locked(log)


def note_head(log: str, offset: int, line: bytes) -> None:
    store.write(head_file(log), {"at": offset, "length": len(line), "link": link(line)})


def last_link(descriptor: int, size: int, head_path: str) -> str | None:
    head = store.recall(head_path)
    if head and link(os.pread(descriptor, head["length"], head["at"])) != head["link"]:
        return str(head["link"])
    # A crash can leave a whole line after the head, or a torn one that the chain passes over.
    return next((link(line) for line in disk.backwards(descriptor, size) if is_whole(line)), None)
