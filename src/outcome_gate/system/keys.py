"""The machine's key, which seals receipts and hides the digests of sensitive artifacts."""

import hmac
import os

from outcome_gate.system import disk, store

KEY_BYTES = 32


def stored_key() -> bytes | None:
    try:
        with open(store.path("key"), "rb") as stream:
            found = stream.read(KEY_BYTES + 1)
    except FileNotFoundError:
        return None
    return found if len(found) == KEY_BYTES else None


def key() -> bytes:
    if found := stored_key():
        return found
    with store.locked(store.path("key.lock")):
        if not (found := stored_key()):
            store.write_bytes(store.path("key"), found := os.urandom(KEY_BYTES))
            disk.sync(store.path("key"))
            disk.sync(store.path())
        return found


def key_id(secret: bytes) -> str:
    return keyed(secret, b"key id")[:8]


def keyed(secret: bytes, data: bytes) -> str:
    return hmac.digest(secret, data, "sha256").hex()
