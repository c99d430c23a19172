"""Checks a log's chain, its keyed digests and its head."""

from __future__ import annotations

import codecs
import hmac
import os
import re
from typing import NamedTuple, TypedDict

import msgspec

from outcome_gate.receipts import log, logs
from outcome_gate.system import keys, store

_SEAL = re.compile(rb',"key_id":"(?P<key_id>[0-9a-f]{8})","prev":(?:null|"(?P<prev>[0-9a-f]{64})")')
_SEAL_WITHIN_BYTES = 200  # Of the end of a line's body.
_RECEIPT_START = b'{"v":'
_SHOWN_TORN_LINES = 20


class AuditResult(TypedDict):
    """As `audit --json` prints it."""

    log: str
    ok: bool
    line: int | None  # Of the first problem.
    problem: str | None
    torn_lines: list[int]
    receipts: int
    notes: list[str]


class _Problem(NamedTuple):
    line: int
    text: str


class Audit:
    def __init__(self, path: str) -> None:
        self._path = path
        # The head is read first: it may lag a log that is being written, but never leads it.
        self._head_link = store.recall(log.head_file(path)).get("link")
        self._has_seen_head = False
        self._key = keys.stored_key() or b""
        self._key_id = keys.key_id(self._key).encode() if self._key else None
        self._line_number = 0
        self._last_link: str | None = None
        self._with_our_key = 0
        self._with_other_key = 0
        self._torn_lines: list[int] = []
        self._passed_over: int | None = None  # The first torn line since the last whole one.

    def result(self) -> AuditResult:
        problem = self._first_bad_line() or self._cut_end()
        return {
            "log": self._path,
            "ok": not problem,
            "line": problem.line if problem else None,
            "problem": problem.text if problem else None,
            "torn_lines": self._torn_lines,
            "receipts": self._with_our_key + self._with_other_key,
            "notes": [] if problem else self._notes(),
        }

    def _notes(self) -> list[str]:
        notes = [
            f"line {number} was torn by a crash, and the chain passes over it"
            for number in self._torn_lines[:_SHOWN_TORN_LINES]
        ]
        if self._with_other_key:
            notes.append(
                f"the key for {self._with_other_key:,} receipts is not on this machine, "
                "so only their chain was checked"
            )
        if self._line_number and not self._head_link:
            notes.append(
                "this machine has no record of the log's last line, "
                "so a cut at its end would not show"
            )
        return notes

    def _first_bad_line(self) -> _Problem | None:
        was_removed = self._head_link and not os.path.lexists(self._path)
        if was_removed:
            return None
        with logs.opened(self._path) as stream:
            for raw_line in logs.lines(stream):
                self._line_number += 1
                line = raw_line.rstrip(b"\r\n").removeprefix(codecs.BOM_UTF8)
                if problem := self._check(line):
                    return problem
        return None

    def _cut_end(self) -> _Problem | None:
        if self._has_seen_head or not self._head_link:
            return None
        line = self._passed_over or self._line_number + 1
        if self._line_number == 0:
            return _Problem(line, "the log was cut: it was emptied or removed")
        return _Problem(line, "the log was cut: its last receipts are gone or were edited")

    def _check(self, line: bytes) -> _Problem | None:
        body = log.body_of(line)
        seal = _SEAL.search(body[-_SEAL_WITHIN_BYTES:])
        if not seal or not log.is_whole(line):
            return self._check_fragment(line)
        has_our_key = seal["key_id"] == self._key_id
        if has_our_key:
            mac = keys.keyed(self._key, body).encode()
            if not hmac.compare_digest(mac, log.mac_of(line)):
                return self._here("it was edited: its mac does not match")
        elif self._with_our_key:
            return self._here(
                "it has another key: it was forged, or a second machine writes to this log"
            )
        prev = seal["prev"].decode() if seal["prev"] else None
        if prev != self._last_link and not self._continues_archive(line):
            return self._broken_chain()
        self._accept(line, has_our_key)
        return None

    def _continues_archive(self, line: bytes) -> bool:
        """Only such a first receipt may chain to a line that is not in this log."""
        return self._last_link is None and b'"decision":"archive"' in line

    def _broken_chain(self) -> _Problem:
        if self._passed_over:
            text = "it was edited: the chain shows that it was once whole"
            return _Problem(self._passed_over, text)
        no_mac_vouches_for_last = self._last_link and not self._with_our_key
        if no_mac_vouches_for_last:
            text = "the next line does not follow it: it was edited, or lines were dropped or moved"
            return _Problem(self._line_number - 1, text)
        text = "it does not follow the line before: lines were dropped, swapped or replayed"
        return self._here(text)

    def _accept(self, line: bytes, has_our_key: bool) -> None:
        if has_our_key:
            self._with_our_key += 1
        else:
            self._with_other_key += 1
        self._last_link = log.link(line)
        self._passed_over = None
        if self._last_link == self._head_link:
            self._has_seen_head = True

    def _check_fragment(self, line: bytes) -> _Problem | None:
        if not line:
            return None
        if not _is_torn(line):
            return self._here("it was edited or added: it is no sealed receipt")
        self._torn_lines.append(self._line_number)
        self._passed_over = self._passed_over or self._line_number
        return None

    def _here(self, text: str) -> _Problem:
        return _Problem(self._line_number, text)


def _is_torn(line: bytes) -> bool:
    """A crash leaves the start of a receipt, perhaps padded with NULs, and never valid JSON."""
    try:
        msgspec.json.decode(line)
    except (ValueError, RecursionError):
        start = line.rstrip(b"\0")[: len(_RECEIPT_START)]
        return _RECEIPT_START.startswith(start)
    return False
