"""Receipts as CSV, one row each."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter
from typing import TextIO

from outcome_gate.receipts.logs import Receipt
from outcome_gate.rules.text import printable

COLUMNS = (
    *(
        "observed_at",
        "kind",
        "run_id",
        "contract",
        "state",
        "reason",
        "decision",
        "attempt",
        "trigger",
    ),
    *("session_id", "task_id", "run_started_at", "contract_sha256", "trace_id"),
)
# A spreadsheet would run a formula, and would round or reformat an id that looks like a number or a date.
MISREAD = re.compile(
    r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]|(?!(0|[1-9]\d{0,8})$)[\d.,/:eE-]*\d[\d.,/:eE-]*$"
)


@lru_cache(maxsize=4096)
def as_text(value: object) -> str:
    text = "" if value is None else printable(str(value))
    return f"'{text}" if MISREAD.match(text) else text


def write(receipts: Iterable[Receipt], out: TextIO) -> None:
    writer, cells = csv.writer(out, quoting=csv.QUOTE_ALL), attrgetter(*COLUMNS)
    writer.writerow([*COLUMNS, "artifacts"])
    for receipt in receipts:
        artifacts = " | ".join(
            f"{artifact.artifact_id}: {artifact.state}" for artifact in receipt.artifacts
        )
        writer.writerow(map(as_text, (*cells(receipt), artifacts)))
