"""`report`, `audit` and `export`."""

from __future__ import annotations

import os
import re
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TextIO

from outcome_gate.cli import FAILED, FINE
from outcome_gate.cli.common import here
from outcome_gate.cli.output import say, say_json, say_table
from outcome_gate.receipts import log
from outcome_gate.receipts.logs import Logs
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.text import plural, printable
from outcome_gate.rules.times import timestamp

UNITS = {"s": 1, "m": 60, "h": 3600, "d": limits.DAY, "w": 7 * limits.DAY}


def moment(text: str | None) -> str:
    """A date or time with no zone is local."""
    try:
        if text and (ago := re.fullmatch(r"(\d{1,5}) ?([smhdw])", text)):
            return timestamp(time.time() - int(ago[1]) * UNITS[ago[2]])
        return timestamp(datetime.fromisoformat(text).timestamp()) if text else ""
    except (ValueError, OverflowError):
        raise BadInput(
            f"{text!r} is no time. Write 12h, 7d, 2027-01-02 or 2027-01-02T18:00"
        ) from None


def logs_of(arguments: Namespace) -> Logs:
    own = (
        []
        if arguments.logs
        else [path for path in [log.path_of(here().project)] if os.path.lexists(path)]
    )
    if absent := [path for path in arguments.logs if not os.path.isfile(path)]:
        raise BadInput(f"{absent[0]} is no file. Name a receipts.jsonl")
    return Logs(arguments.logs or own, moment(arguments.since), moment(arguments.until))


def warn(logs: Logs) -> None:
    for warning in logs.warnings():
        print(printable(warning), file=sys.stderr)


@contextmanager
def output(path: str, encoding: str = "utf-8") -> Iterator[TextIO]:
    if path.endswith(".jsonl"):
        raise BadInput(
            f"{path} would be overwritten. Name the output file after the flag, and logs before it"
        )
    target = sys.stdout.fileno() if path == "-" else path
    with open(
        target, "w", encoding="utf-8" if path == "-" else encoding, newline="", closefd=path != "-"
    ) as stream:
        yield stream


def report(arguments: Namespace) -> int:
    from outcome_gate.review import outline
    from outcome_gate.review.summary import Summary

    summary = Summary(logs_of(arguments), arguments.contract)
    figures = summary.figures()
    if arguments.html:
        from outcome_gate.review import page

        with output(arguments.html) as stream:
            page.write(summary, stream)
    if arguments.markdown:
        with output(arguments.markdown) as stream:
            stream.write(outline.markdown(figures))
    if arguments.json:
        say_json(figures)
    elif "-" not in (arguments.html, arguments.markdown):
        say(
            "   ".join(f"{name} {value}" for name, value in outline.headline(figures).items())
            + "\n"
        )
        say("\n".join(outline.remarks(figures)))
        for found in outline.tables(figures):
            say(f"\n{found.title}\n{found.note}".rstrip())
            say_table(found.header, found.rows)
    return FINE


def audit(arguments: Namespace) -> int:
    from outcome_gate.receipts.audit import Audit

    own = [] if arguments.logs else [log.path_of(here().project)]
    paths = arguments.logs or [
        path for path in own if os.path.lexists(path) or os.path.exists(log.head_file(path))
    ]
    results = [Audit(path).result() for path in paths]
    if arguments.json:
        say_json({"ok": all(result["ok"] for result in results), "logs": results})
    for result in [] if arguments.json else results:
        intact = f"intact, {plural(result['receipts'], 'receipt')}"
        say(
            f"{os.path.relpath(result['log'])}: "
            + (intact if result["ok"] else f"line {result['line']}: {result['problem']}")
        )
        for note in result["notes"]:
            say(f"  note: {note}")
    if not results and not arguments.json:
        say("No receipt has been written yet.")
    return FINE if all(result["ok"] for result in results) else FAILED


def export(arguments: Namespace) -> int:
    logs = logs_of(arguments)
    receipts = (receipt for receipt, _ in logs if arguments.contract in (None, receipt.contract))
    if arguments.otlp:
        from outcome_gate.review import otlp

        say(f"Sent {plural(otlp.send(receipts, arguments.otlp), 'event')}.")
    else:
        from outcome_gate.review import table

        with output(
            arguments.csv or "-", "utf-8-sig"
        ) as stream:  # Excel needs the mark to read UTF-8.
            table.write(receipts, stream)
    warn(logs)
    return FINE
