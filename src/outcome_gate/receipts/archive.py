"""Moves a log away, and starts the next with a receipt that continues its chain."""

from __future__ import annotations

import os
import shutil

from outcome_gate.receipts import compose as receipts
from outcome_gate.receipts import log
from outcome_gate.rules.errors import BadInput
from outcome_gate.system import disk, keys, store


def archive(root: str, target: str) -> None:
    path = log.path_of(root)
    if os.path.lexists(target):
        raise BadInput(f"{target} exists. Name a new file")
    with open(log.open_locked(path), "rb") as old:
        prev = log.last_link(old.fileno(), os.path.getsize(path), log.head_file(path))
        with open(target, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as copy:
            shutil.copyfileobj(old, copy)
        disk.sync(target)
        disk.sync(os.path.dirname(os.path.abspath(target)))
        if head := store.recall(log.head_file(path)):
            store.write(log.head_file(target), head)
        line = log.seal(
            receipts.bare("decision", "receipts") | {"decision": "archive"}, prev, keys.key()
        )
        draft = f"{path}.next"
        store.remove(draft)
        with open(log.open_locked(draft), "wb") as new:
            new.write(line + b"\n")
            new.flush()
            disk.flush(new.fileno())
            store.remove(
                log.head_file(path)
            )  # After a crash here, no head is better than a wrong one.
            os.replace(draft, os.path.realpath(path))
            log.note_head(path, 0, line)
