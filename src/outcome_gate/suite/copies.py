"""Keeps the uncommitted files of a run's start, which git could not give back later."""

from __future__ import annotations

import os
from contextlib import suppress

from .. import digests, limits, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..model import Snapshot


def path_of(identity: str) -> str:
    return store.path("copies", identity)


def keep(tree: str, snapshot: Snapshot) -> None:
    files = {path: identity for path, identity in snapshot["files"].items() if identity and identity.isalnum()}
    new = [path for path, identity in files.items() if not os.path.exists(path_of(identity))]
    if not new:
        return
    from .names import shapes_suite

    room = limits.COPIED_BYTES
    for path in sorted(new, key=lambda path: not shapes_suite(path, "")):
        with suppress(OSError):
            size = os.path.getsize(f"{tree}/{path}")
            if size <= min(room, limits.COPIED_FILE_BYTES):
                room -= size
                with digests.open_regular(f"{tree}/{path}") as stream:
                    store.write_bytes(path_of(files[path]), stream.read(size))
