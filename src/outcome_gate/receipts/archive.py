"""Moves a log away, and starts the next with a receipt that continues its chain."""

from __future__ import annotations

import os
import shutil
from typing import BinaryIO

from outcome_gate.receipts import compose, log
from outcome_gate.rules.errors import BadInput
from outcome_gate.system import disk, keys, store


def archive(root: str, target: str) -> None:
    path = log.path_of(root)
    if os.path.lexists(target):
        raise BadInput(f"{target} exists. Name a new file")
    with open(log.open_locked(path), "rb") as old:
        prev = log.last_link(old.fileno(), os.path.getsize(path), path)
        _copy(old, target)
        if head := log.read_head(path):
            head.save(target)
        _start_next_log(path, prev)


def _copy(old: BinaryIO, target: str) -> None:
    with open(target, "xb", opener=_open_private) as copy:
        shutil.copyfileobj(old, copy)
    disk.sync(target)
    disk.sync(os.path.dirname(os.path.abspath(target)))


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _start_next_log(path: str, prev: str | None) -> None:
    receipt = compose.archive()
    line = log.seal(receipt, prev, keys.key())
    draft = f"{path}.next"
    store.remove(draft)
    with open(log.open_locked(draft), "wb") as new:
        new.write(line + b"\n")
        new.flush()
        disk.flush(new.fileno())
        # After a crash here, no head is better than a wrong one.
        store.remove(log.head_file(path))
        os.replace(draft, os.path.realpath(path))
        log.note_head(path, 0, line)
