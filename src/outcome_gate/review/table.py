"""Receipts as CSV, one row each."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter
from typing import TextIO

from outcome_gate.receipts.decoding import Receipt
from outcome_gate.rules.text import printable

_COLUMNS = (
    "observed_at",
    "kind",
    "run_id",
    "contract",
    "state",
    "reason",
    "decision",
    "attempt",
    "trigger",
    "session_id",
    "task_id",
    "run_started_at",
    "contract_sha256",
    "trace_id",
)
# A spreadsheet would run a formula, and would round or reformat an id that looks like a number
# or a date. It leaves a small whole number as it is.
_FORMULA = r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]"
_SMALL_NUMBER = r"(0|[1-9]\d{0,8})$"
_NUMBER_OR_DATE = r"[\d.,/:eE-]*\d[\d.,/:eE-]*$"
_MISREAD = re.compile(f"{_FORMULA}|(?!{_SMALL_NUMBER}){_NUMBER_OR_DATE}")


def write(receipts: Iterable[Receipt], out: TextIO) -> None:
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow([*_COLUMNS, "artifacts", "role", "work_id"])
    values_of = attrgetter(*_COLUMNS)
    for receipt in receipts:
        artifacts = " | ".join(artifact_states(receipt))
        writer.writerow(map(_cell, (*values_of(receipt), artifacts, receipt.role, receipt.work_id)))


def artifact_states(receipt: Receipt) -> list[str]:
    return [f"{artifact.artifact_id}: {artifact.state}" for artifact in receipt.artifacts]


@lru_cache(maxsize=4096)
def _cell(value: object) -> str:
    if value is None:
        return ""
    text = printable(str(value))
    return f"'{text}" if _MISREAD.match(text) else text
