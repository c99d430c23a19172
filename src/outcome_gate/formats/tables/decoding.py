"""A table's bytes as text."""

from __future__ import annotations

import io
from itertools import islice
from typing import BinaryIO

import chardet

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_START_BYTES = 4096
_TELLING_LINES = 200


def text_stream(stream: BinaryIO) -> io.TextIOWrapper:
    """Lines of plain ASCII tell no encoding from another, however many come first."""
    start = stream.read(_START_BYTES) + stream.readline(_START_BYTES)
    telling_lines = (line for line in stream if not line.isascii())
    telling = b"".join(islice(telling_lines, _TELLING_LINES))
    found = chardet.detect(start + telling, include_encodings=_ENCODINGS)
    stream.seek(0)
    return io.TextIOWrapper(stream, found["encoding"] or "utf-8", errors="replace", newline="")
