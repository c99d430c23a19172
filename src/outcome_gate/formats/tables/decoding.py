"""A table's bytes as text."""

from __future__ import annotations

import io
from typing import BinaryIO

import chardet

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BLOCK_BYTES = 64 * 1024


def text_stream(stream: BinaryIO) -> io.TextIOWrapper:
    found = chardet.detect(_telling_block(stream), include_encodings=_ENCODINGS)
    stream.seek(0)
    return io.TextIOWrapper(stream, found["encoding"] or "utf-8", errors="replace", newline="")


def _telling_block(stream: BinaryIO) -> bytes:
    """Plain ASCII tells no encoding from another, however much of it comes first."""
    while block := stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES):
        if not block.isascii() or b"\0" in block:
            return block
    return b""
