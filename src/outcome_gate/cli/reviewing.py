"""`report`, `audit` and `export`."""

import os
import sys
from argparse import Namespace
from typing import TextIO

from outcome_gate.cli.chosen_logs import logs_of, own_logs, warn_of_damage
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json, say_table
from outcome_gate.receipts import log
from outcome_gate.receipts.audit import Audit, AuditResult
from outcome_gate.review import outline, table
from outcome_gate.review.figures import Figures
from outcome_gate.review.summary import Summary
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.text import plural

_STDOUT = "-"
_FOR_EXCEL = "utf-8-sig"  # It needs the mark to read UTF-8.


def report(arguments: Namespace) -> ExitStatus:
    summary = Summary(logs_of(arguments), arguments.contract)
    figures = summary.figures()
    if arguments.html:
        from outcome_gate.review import page  # Other reports are spared loading it.

        with _open_output(arguments.html) as stream:
            page.write(summary, stream)
    if arguments.markdown:
        with _open_output(arguments.markdown) as stream:
            stream.write(outline.markdown(figures))
    if arguments.json:
        say_json(figures)
    elif _STDOUT not in (arguments.html, arguments.markdown):
        _show_report(figures)
    return ExitStatus.FINE


def audit(arguments: Namespace) -> ExitStatus:
    paths = arguments.logs or list(filter(_was_ever_written, own_logs()))
    results = [Audit(path).result() for path in paths]
    is_intact = all(result["ok"] for result in results)
    if arguments.json:
        say_json({"ok": is_intact, "logs": results})
    elif not results:
        say("No receipt has been written yet.")
    else:
        for result in results:
            _show_audit(result)
    return ExitStatus.FINE if is_intact else ExitStatus.FAILED


def export(arguments: Namespace) -> ExitStatus:
    logs = logs_of(arguments)
    receipts = (receipt for receipt, _ in logs if arguments.contract in (None, receipt.contract))
    if arguments.otlp:
        from outcome_gate.review import otlp  # It needs an extra.

        sent = otlp.send(receipts, arguments.otlp)
        say(f"Sent {plural(sent, 'event')}.")
    else:
        with _open_output(arguments.csv or _STDOUT, _FOR_EXCEL) as stream:
            table.write(receipts, stream)
    warn_of_damage(logs)
    return ExitStatus.FINE


def _open_output(path: str, file_encoding: str = "utf-8") -> TextIO:
    if path.endswith(".jsonl"):
        fix = "Name the output file after the flag, and logs before it"
        raise BadInput(f"{path} would be overwritten. {fix}")
    if path == _STDOUT:
        return open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False)
    return open(path, "w", encoding=file_encoding, newline="")


def _show_report(figures: Figures) -> None:
    shares = [f"{name} {value}" for name, value in outline.headline(figures).items()]
    say("   ".join(shares) + "\n")
    say("\n".join(outline.remarks(figures)))
    for section in outline.tables(figures):
        say(f"\n{section.title}\n{section.note}".rstrip())
        say_table(section.header, section.rows)


def _was_ever_written(path: str) -> bool:
    """A log that was removed has left its head behind."""
    return os.path.lexists(path) or os.path.exists(log.head_file(path))


def _show_audit(result: AuditResult) -> None:
    name = os.path.relpath(result["log"])
    if result["ok"]:
        say(f"{name}: intact, {plural(result['receipts'], 'receipt')}")
    else:
        say(f"{name}: line {result['line']}: {result['problem']}")
    for note in result["notes"]:
        say(f"  note: {note}")
