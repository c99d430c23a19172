"""Streams the receipts of several logs, each once. What cannot be read is counted."""

from __future__ import annotations

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO

from outcome_gate.receipts import decoding
from outcome_gate.receipts.decoding import Receipt
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput

_SHOWN_DAMAGE = 5
_AFTER_EVERY_TIME = "~"  # Times are compared as text.
_TIME_LENGTH = len('"2000-01-01T00:00:00.000')
_FIRST_TIME_WITHIN_BYTES = 4096


class Logs:
    def __init__(self, paths: list[str], since: str = "", until: str = "") -> None:
        """A run belongs to the time at which it started."""
        self.damaged_lines = 0
        self.with_unknown_fields = 0
        self._damaged_places: list[str] = []
        self._paths = paths
        self._since = since
        self._until = until or _AFTER_EVERY_TIME
        self._strict = decoding.strict_decoder()
        self._lenient = decoding.lenient_decoder()

    def __iter__(self) -> Iterator[tuple[Receipt, bytes]]:
        """Each receipt with its line. Every pass counts the damage anew."""
        self.damaged_lines = 0
        self.with_unknown_fields = 0
        self._damaged_places = []
        if len(self._paths) == 1:
            return self._read(self._paths[0])
        return self._read_without_repeats()

    def decode_with_care(self, line: bytes, place: str) -> Receipt | None:
        """The slow way, for a line that may be blank, damaged or from a later release."""
        line = line.removeprefix(codecs.BOM_UTF8)
        if not line.strip():
            return None
        with suppress(ValueError, RecursionError):
            return self._strict.decode(line)
        with suppress(ValueError, RecursionError):
            receipt = self._lenient.decode(line)
            self.with_unknown_fields += 1
            return receipt
        self.damaged_lines += 1
        if len(self._damaged_places) < _SHOWN_DAMAGE:
            self._damaged_places.append(place)
        return None

    def warnings(self) -> list[str]:
        warnings = []
        if self.damaged_lines:
            warnings.append(
                "Lines left out as damaged, or in a format that this release cannot read: "
                f"{self.damaged_lines:,} ({', '.join(self._damaged_places)})."
            )
        if self.with_unknown_fields:
            warnings.append(
                "Receipts with fields that this release does not know, and ignores: "
                f"{self.with_unknown_fields:,}."
            )
        return warnings

    def _read_without_repeats(self) -> Iterator[tuple[Receipt, bytes]]:
        seen: set[int] = set()
        # An archive is read before the log that continues it.
        for path in sorted(self._paths, key=_first_time):
            for receipt, line in self._read(path):
                mark = hash(receipt.mac or line)
                if mark not in seen:
                    seen.add(mark)
                    yield receipt, line

    def _read(self, path: str) -> Iterator[tuple[Receipt, bytes]]:
        decode = self._strict.decode
        with opened(path) as stream:
            for number, line in enumerate(lines(stream), 1):
                try:
                    receipt: Receipt | None = decode(line)
                except (ValueError, RecursionError):
                    receipt = self.decode_with_care(line, f"{path}:{number}")
                if receipt is None:
                    continue
                started = receipt.run_started_at or receipt.observed_at
                if self._since <= started < self._until:
                    yield receipt, line


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """A long read shows a progress bar on a terminal."""
    if not os.path.isfile(path):
        raise BadInput(f"{path} is no file. Name a receipts.jsonl")
    if sys.stderr.isatty() and os.path.getsize(path) > limits.PROGRESS_BYTES:
        from rich import console, progress  # A short read is spared loading them.

        stderr = console.Console(stderr=True)
        bar = progress.open(path, "rb", description="Reading", transient=True, console=stderr)
        with bar as stream:
            yield io.BufferedReader(stream, limits.MIB)  # type: ignore[type-var]
    else:
        with open(path, "rb", limits.MIB) as stream:
            yield stream


def lines(stream: BinaryIO) -> Iterator[bytes]:
    return iter(partial(stream.readline, limits.RECEIPT_BYTES), b"")


def _first_time(path: str) -> str:
    with open(path, "rb") as stream:
        start = stream.read(_FIRST_TIME_WITHIN_BYTES)
    _, _, after_key = start.partition(b'"observed_at":')
    return after_key[:_TIME_LENGTH].decode(errors="replace").strip()
