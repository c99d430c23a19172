"""Checks a log's chain, its keyed digests and its head."""

from __future__ import annotations

import codecs
import hmac
import os
import re

import msgspec

from outcome_gate.receipts import log, logs
from outcome_gate.rules.model import Json
from outcome_gate.system import keys, store

SEAL = re.compile(rb',"key_id":"([0-9a-f]{8})","prev":(?:null|"([0-9a-f]{64})")')
SEAL_LENGTH = 200
START = b'{"v":'


class Audit:
    def __init__(self, path: str) -> None:
        # The head is read first: it may lag a log that is being written, but never leads it.
        self.path, self.head = path, store.recall(log.head_file(path)).get("link")
        self.key = keys.stored_key()
        self.key_id = keys.key_id(self.key).encode() if self.key else None
        self.last: str | None = None
        self.lines = self.keyed = self.unkeyed = 0
        self.torn: list[int] = []
        self.passed_over: int | None = None  # The first torn line since the last whole one.
        self.head_seen = False

    def result(self) -> Json:
        line, problem = self.first_problem() or (None, None)
        notes = [
            f"line {number} was torn by a crash, and the chain passes over it"
            for number in self.torn[:20]
        ]
        if self.unkeyed:
            notes.append(
                f"the key for {self.unkeyed:,} receipts is not on this machine, so only their chain was checked"
            )
        if not self.head and self.lines:
            notes.append(
                "this machine has no record of the log's last line, so a cut at its end would not show"
            )
        found = {
            "log": self.path,
            "ok": not problem,
            "line": line,
            "problem": problem,
            "torn_lines": self.torn,
        }
        return {**found, "receipts": self.keyed + self.unkeyed, "notes": [] if problem else notes}

    def first_problem(self) -> tuple[int, str] | None:
        if os.path.lexists(self.path) or not self.head:
            with logs.opened(self.path) as stream:
                for self.lines, line in enumerate(logs.lines(stream), 1):
                    if problem := self.problem_in(
                        line.rstrip(b"\r\n").removeprefix(codecs.BOM_UTF8)
                    ):
                        return problem
        if self.head and not self.head_seen:
            what = (
                "its last receipts are gone or were edited"
                if self.lines
                else "it was emptied or removed"
            )
            return self.passed_over or self.lines + 1, f"the log was cut: {what}"
        return None

    def problem_in(self, line: bytes) -> tuple[int, str] | None:
        body = line[: -log.MAC_LENGTH]
        if not log.is_whole(line) or not (seal := SEAL.search(body[-SEAL_LENGTH:])):
            return self.problem_in_fragment(line) if line else None
        if seal[1] == self.key_id and self.key:
            if not hmac.compare_digest(keys.keyed(self.key, body).encode(), log.mac_of(line)):
                return self.lines, "it was edited: its mac does not match"
        elif self.keyed:
            return (
                self.lines,
                "it has another key: it was forged, or a second machine writes to this log",
            )
        prev = seal[2].decode() if seal[2] else None
        if prev != self.last and not (self.last is None and b'"decision":"archive"' in line):
            if self.passed_over:
                return self.passed_over, "it was edited: the chain shows that it was once whole"
            if self.last and not self.keyed:
                return (
                    self.lines - 1,
                    "the next line does not follow it: it was edited, or lines were dropped or moved",
                )
            return (
                self.lines,
                "it does not follow the line before: lines were dropped, swapped or replayed",
            )
        self.keyed += seal[1] == self.key_id
        self.unkeyed += seal[1] != self.key_id
        self.last, self.passed_over = log.link(line), None
        self.head_seen |= self.last == self.head
        return None

    def problem_in_fragment(self, line: bytes) -> tuple[int, str] | None:
        """A crash leaves the start of a receipt, perhaps padded with NULs, and never one that can be read."""
        try:
            msgspec.json.decode(line)
        except (ValueError, RecursionError):
            if START.startswith(line.rstrip(b"\0")[: len(START)]):
                self.torn.append(self.lines)
                self.passed_over = self.passed_over or self.lines
                return None
        return self.lines, "it was edited or added: it is no sealed receipt"
