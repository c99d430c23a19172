"""Digests of values."""

import json


def digest(value: object) -> str:
    """The SHA-256 of bytes, or of any other value as JSON."""
    import hashlib  # It takes a tenth of an idle event's time, which needs no digest.

    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
