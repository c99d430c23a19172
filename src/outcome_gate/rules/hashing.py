"""Digests of values."""

import json

from outcome_gate.rules.record import as_json


def digest(value: object) -> str:
    """The SHA-256 of bytes, or of any other value as JSON."""
    import hashlib  # It takes a tenth of an idle event's time, which needs no digest.

    if not isinstance(value, bytes):
        value = json.dumps(value, sort_keys=True, default=as_json).encode()
    return hashlib.sha256(value).hexdigest()
