"""The machine's key, which seals receipts and hides the digests of sensitive artifacts."""

import hmac
import os

from outcome_gate.system import disk, store

_KEY_BYTES = 32


def stored_key() -> bytes | None:
    try:
        with open(store.path("key"), "rb") as stream:
            found = stream.read(_KEY_BYTES + 1)
    except FileNotFoundError:
        return None
    return found if len(found) == _KEY_BYTES else None


def key() -> bytes:
    """The stored key, made on first use."""
    if found := stored_key():
        return found
    with store.locked(store.path("key.lock")):
        return stored_key() or _make_key()  # Another process may have made it during the wait.


def key_id(secret: bytes) -> str:
    return keyed(secret, b"key id")[:8]


def keyed(secret: bytes, data: bytes) -> str:
    return hmac.digest(secret, data, "sha256").hex()


def _make_key() -> bytes:
    secret = os.urandom(_KEY_BYTES)
    file = store.path("key")
    store.write_bytes(file, secret)
    disk.sync(file)
    disk.sync(store.path())
    return secret
