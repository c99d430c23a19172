"""Checks a log's chain, its keyed digests and its head."""

from __future__ import annotations

import codecs
import hashlib
import hmac
import os
import re
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import msgspec

from outcome_gate.receipts import log, logs
from outcome_gate.system import keys, store

_SEAL = re.compile(rb',"key_id":"(?P<key_id>[0-9a-f]{8})","prev":(?:null|"(?P<prev>[0-9a-f]{64})")')
_SEAL_WITHIN_BYTES = 200  # Of the end of a line's body.
_RECEIPT_START = b'{"v":'
_SHOWN_TORN_LINES = 20
# Places in a sealed line, counted from its end.
_MAC_END = -len(b'"}\n')
_MAC_START = _MAC_END - 64
_BODY_END = _MAC_START - len(b',"mac":"')


class AuditResult(TypedDict):
    """As `audit --json` prints it."""

    log: str
    ok: bool
    line: int | None  # Of the first problem.
    problem: str | None
    torn_lines: list[int]
    receipts: int
    notes: list[str]


class Failure(TypedDict):
    log: str
    line: int | None
    problem: str | None


class JointResult(NamedTuple):
    failures: list[Failure]
    has_whole_chains: bool  # Then no log holds a receipt twice.


class _Problem(NamedTuple):
    line: int
    text: str


def together(paths: list[str]) -> JointResult:
    """For a report, which counts each receipt once, and so can take copies that overlap.

    A log that this machine wrote must pass the audit as it is. Any other may be joined from parts.
    """
    results = [Audit(path, quietly=True).result() for path in paths]
    has_whole_chains = all(result["ok"] for result in results)
    failures = []
    for result in results:
        path = result["log"]
        if not result["ok"] and not log.read_head(path):
            others = [other for other in paths if other != path]
            result = _AuditOfCopy(path, others).result()
        if not result["ok"]:
            name = os.path.relpath(path)
            failures.append(Failure(log=name, line=result["line"], problem=result["problem"]))
    return JointResult(failures, has_whole_chains)


class Audit:
    def __init__(self, path: str, quietly: bool = False) -> None:
        self._path = path
        self._quietly = quietly
        # The head is read first: it may lag a log that is being written, but never leads it.
        self._head_link = store.recall(log.head_file(path)).get("link")
        self._has_seen_head = False
        self._key = keys.stored_key() or b""
        self._key_id = keys.key_id(self._key).encode() if self._key else None
        self._line_number = 0
        self._last_link: str | None = None
        self._last_key_id = b""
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
        with logs.opened(self._path, self._quietly) as stream:
            for raw_line in self._lines_to_check(logs.lines(stream)):
                self._line_number += 1
                if problem := self._check(_bare(raw_line)):
                    return problem
        return None

    def _lines_to_check(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        while line := self._accept_usual(lines):
            yield line

    def _accept_usual(self, lines: Iterator[bytes]) -> bytes | None:
        """Accepts lines that follow the last one under its key, and returns the first other.

        `_check` would accept the same lines, in twice the time.
        """
        if not self._last_link or self._passed_over:
            return next(lines, None)
        is_ours = self._last_key_id == self._key_id
        before_link = b',"key_id":"%b","prev":"' % self._last_key_id
        inner_start, outer_start = _hmac_starts(self._key)
        link = self._last_link
        count = 0
        unusual = None
        for line in lines:
            body = line[:_BODY_END]
            mac = line[_MAC_START:_MAC_END]
            if is_ours:
                inner = inner_start.copy()
                inner.update(body)
                outer = outer_start.copy()
                outer.update(inner.digest())
                mac = outer.hexdigest().encode()
            if not line.endswith(b'%b%b","mac":"%b"}\n' % (before_link, link.encode(), mac)):
                unusual = line
                break
            count += 1
            link = hashlib.sha256(line[:-1]).hexdigest()
            if link == self._head_link:
                self._has_seen_head = True
        self._last_link = link
        self._line_number += count
        self._count(count, is_ours)
        return unusual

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
        prev = seal["prev"].decode() if seal["prev"] else None
        starts_part = self._starts_part(prev, line)
        if has_our_key:
            mac = keys.keyed(self._key, body).encode()
            if not hmac.compare_digest(mac, log.mac_of(line)):
                return self._here("it was edited: its mac does not match")
        elif self._last_key_id == self._key_id and not starts_part:
            return self._here(
                "it has another key: it was forged, or a second machine writes to this log"
            )
        if prev != self._last_link and not starts_part:
            return self._broken_chain()
        self._accept(line, seal["key_id"])
        return None

    def _starts_part(self, prev: str | None, line: bytes) -> bool:
        """Only a first receipt that continues an archive may chain to a line that is not here."""
        return self._last_link is None and _continues_archive(line)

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

    def _count(self, receipts: int, has_our_key: bool) -> None:
        if has_our_key:
            self._with_our_key += receipts
        else:
            self._with_other_key += receipts

    def _accept(self, line: bytes, key_id: bytes) -> None:
        self._count(1, key_id == self._key_id)
        self._last_key_id = key_id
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


class _AuditOfCopy(Audit):
    """A part may start wherever a log does, or after any line above it or in the other logs."""

    def __init__(self, path: str, others: list[str]) -> None:
        super().__init__(path, quietly=True)
        self._known_links = {link for other in others for link in _links_in(other)}

    def _lines_to_check(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        return lines

    def _starts_part(self, prev: str | None, line: bytes) -> bool:
        if prev == self._last_link:
            return False
        return prev is None or prev in self._known_links or _continues_archive(line)

    def _accept(self, line: bytes, key_id: bytes) -> None:
        super()._accept(line, key_id)
        self._known_links.add(log.link(line))


def _links_in(path: str) -> Iterator[str]:
    if os.path.isfile(path):
        with logs.opened(path, quietly=True) as stream:
            yield from (log.link(_bare(line)) for line in logs.lines(stream))


def _bare(line: bytes) -> bytes:
    return line.rstrip(b"\r\n").removeprefix(codecs.BOM_UTF8)


def _continues_archive(line: bytes) -> bool:
    return b'"decision":"archive"' in line


def _hmac_starts(key: bytes) -> tuple[hashlib._Hash, hashlib._Hash]:
    """The two digests of RFC 2104 with the key fed in. Copying them is faster than `hmac`."""
    block = key.ljust(hashlib.sha256().block_size, b"\0")
    inner = hashlib.sha256(bytes(byte ^ 0x36 for byte in block))
    outer = hashlib.sha256(bytes(byte ^ 0x5C for byte in block))
    return inner, outer


def _is_torn(line: bytes) -> bool:
    """A crash leaves the start of a receipt, perhaps padded with NULs, and never valid JSON."""
    try:
        msgspec.json.decode(line)
    except (ValueError, RecursionError):
        start = line.rstrip(b"\0")[: len(_RECEIPT_START)]
        return _RECEIPT_START.startswith(start)
    return False
