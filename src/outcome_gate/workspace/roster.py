"""The lists of a repository's projects, by which an event at its top finds those in subfolders.

Each line is a host's name, a space and a project's path from the top.
"""

from __future__ import annotations

import os

from outcome_gate.rules.record import Record


class Entry(Record):
    host: str
    path: str


def read(file: str) -> list[Entry]:
    try:
        with open(file, "rb") as stream:
            lines = os.fsdecode(stream.read()).splitlines()
    except OSError:
        return []
    parts = (line.partition(" ") for line in lines)
    return [Entry(host=host, path=path) for host, _, path in parts if path]


def write(file: str, entries: list[Entry]) -> bool:
    """Whether anything changed. An empty list has no file."""
    entries = sorted(entries, key=_line_of)
    if entries == read(file):
        return False
    folder = os.path.dirname(file)
    if entries:
        os.makedirs(folder, exist_ok=True)
        with open(file, "wb") as stream:
            stream.writelines(map(_line_of, entries))
    else:
        os.unlink(file)
        if not os.listdir(folder):
            os.rmdir(folder)
    return True


def _line_of(entry: Entry) -> bytes:
    return os.fsencode(f"{entry.host} {entry.path}\n")
