"""Streams the receipts of several logs, each once. What cannot be read is counted."""

from __future__ import annotations

import codecs
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import BinaryIO, NamedTuple

from outcome_gate.receipts import decoding
from outcome_gate.receipts.decoding import Receipt
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput

Entry = tuple[Receipt, bytes]  # A receipt, and the line that it was read from.

_BATCH_BYTES = 32 * 1024
_SHOWN_DAMAGE = 5
_TIME_LENGTH = len('"2000-01-01T00:00:00.000')
_FIRST_TIME_WITHIN_BYTES = 4096


class Period(NamedTuple):
    """An empty bound is none. Times are compared as text."""

    since: str = ""
    until: str = ""

    def holds(self, time: str) -> bool:
        return self.since <= time and (not self.until or time < self.until)


class Logs:
    def __init__(self, paths: list[str], period: Period) -> None:
        self.period = period
        self.damaged_lines = 0
        self.with_unknown_fields = 0
        self._damaged_places: list[str] = []
        self._paths = paths
        self._usual = decoding.strict_decoder(known_words=True)
        self._strict = decoding.strict_decoder()
        self._lenient = decoding.lenient_decoder()

    def __iter__(self) -> Iterator[Entry]:
        """Those of the period. A run belongs to the time at which it started."""
        holds = self.period.holds
        for _, entries in self.each_in_full():
            for receipt, line in entries:
                if holds(receipt.run_started_at or receipt.observed_at):
                    yield receipt, line

    def each_in_full(self, may_repeat: bool = True) -> Iterator[tuple[str, Iterator[Entry]]]:
        """Each log's path and receipts, whatever the period. Every pass counts the damage anew."""
        self.damaged_lines = 0
        self.with_unknown_fields = 0
        self._damaged_places = []
        seen: set[int] = set()
        # An archive is read before the log that continues it.
        for path in sorted(self._paths, key=_first_time):
            entries = self._read(path)
            yield path, _unseen(entries, seen) if may_repeat else entries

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

    def _read(self, path: str) -> Iterator[Entry]:
        return chain.from_iterable(self._batches(path))

    def _batches(self, path: str) -> Iterator[Iterable[Entry]]:
        """A batch with nothing unusual is decoded with no step in Python for each line."""
        first_number = 1
        with opened(path) as stream:
            while batch := _next_batch(stream):
                try:
                    yield zip(list(map(self._usual.decode, batch)), batch, strict=True)
                except (ValueError, RecursionError):
                    yield self._with_care(batch, path, first_number)
                first_number += len(batch)

    def _with_care(self, batch: list[bytes], path: str, first_number: int) -> Iterator[Entry]:
        for number, line in enumerate(batch, first_number):
            if receipt := self.decode_with_care(line, f"{path}:{number}"):
                yield receipt, line


@contextmanager
def opened(path: str, quietly: bool = False) -> Iterator[BinaryIO]:
    """A long read shows a progress bar on a terminal."""
    if not os.path.isfile(path):
        raise BadInput(f"{path} is no file. Name a receipts.jsonl")
    if not quietly and sys.stderr.isatty() and os.path.getsize(path) > limits.PROGRESS_BYTES:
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


def _next_batch(stream: BinaryIO) -> list[bytes]:
    start = stream.read(_BATCH_BYTES)
    return io.BytesIO(start + stream.readline(limits.RECEIPT_BYTES)).readlines()


def _unseen(entries: Iterator[Entry], seen: set[int]) -> Iterator[Entry]:
    for receipt, line in entries:
        mark = hash(receipt.mac or line)
        if mark not in seen:
            seen.add(mark)
            yield receipt, line


def _first_time(path: str) -> str:
    with opened(path, quietly=True) as stream:
        start = stream.read(_FIRST_TIME_WITHIN_BYTES)
    _, _, after_key = start.partition(b'"observed_at":')
    return after_key[:_TIME_LENGTH].decode(errors="replace").strip()
