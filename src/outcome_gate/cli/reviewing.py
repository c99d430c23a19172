"""`report`, `audit` and `export`."""

import gc
import os
import sys
import time
from argparse import Namespace
from typing import TYPE_CHECKING, TextIO

from outcome_gate.cli.chosen_logs import logs_of, name_of, warn_of_damage, written_logs
from outcome_gate.cli.common import projects_here
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json, say_on_stderr, say_table
from outcome_gate.receipts.audit import Audit, AuditResult
from outcome_gate.review import auditing, figures, markdown, outline, plain, table
from outcome_gate.review.figures import Figures, Setting
from outcome_gate.review.items import Items
from outcome_gate.review.summary import Summary
from outcome_gate.rules import hashing
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.text import plural
from outcome_gate.rules.times import timestamp
from outcome_gate.runs import jobs, works
from outcome_gate.system import store

if TYPE_CHECKING:
    from outcome_gate.rules.jobs import Overdue

_STDOUT = "-"
_FOR_EXCEL = "utf-8-sig"  # It needs the mark to read UTF-8.
_PAGE_NAME_DIGITS = 16


def report(arguments: Namespace) -> ExitStatus:
    gc.disable()  # A long log makes many values and no cycles.
    made = _Report(arguments)
    if arguments.html:
        with _open_output(arguments.html) as stream:
            made.write_page(stream, arguments.titles)
    if arguments.markdown:
        with _open_output(arguments.markdown) as stream:
            stream.write(markdown.text(made.figures(arguments.titles)))
    if arguments.json:
        say_json(made.figures(arguments.titles))
    elif _STDOUT not in (arguments.html, arguments.markdown):
        _show_report(made.figures(with_titles=True))
    if arguments.open:
        is_stdout_taken = arguments.json or _STDOUT in (arguments.html, arguments.markdown)
        tell = say_on_stderr if is_stdout_taken else say
        tell(_open_in_browser(made.write_private_page()))
    return ExitStatus.FINE


class _Report:
    def __init__(self, arguments: Namespace) -> None:
        logs = logs_of(arguments)
        self._paths = arguments.logs or written_logs()
        # One log repeats no receipt if its chain is whole, which the audit will tell.
        is_single = len(self._paths) == 1
        with auditing.meanwhile(self._paths) as audit_result:
            self._summary = Summary(logs, arguments.contract, may_repeat=not is_single)
            audited = audit_result()
        if is_single and not audited.has_whole_chains:
            self._summary = Summary(logs, arguments.contract)
        self._items = Items(self._summary, names_logs=bool(arguments.logs))
        now = timestamp(time.time())
        setting = Setting(name_of(arguments.logs), now, audited.failures, _overdue(arguments))
        self._figures = figures.of(self._summary, setting, self._items)

    def figures(self, with_titles: bool) -> Figures:
        return figures.with_titles(self._figures, self._items) if with_titles else self._figures

    def write_page(self, stream: TextIO, with_titles: bool) -> None:
        from outcome_gate.review import page, page_data  # Other reports are spared loading them.

        data = page_data.PageData(self._summary, self._items, with_titles)
        page.write(self.figures(with_titles), data, stream)

    def write_private_page(self) -> str:
        """The next page of the same logs replaces it."""
        name = hashing.digest(sorted(map(os.path.realpath, self._paths)))[:_PAGE_NAME_DIGITS]
        path = store.path(works.PAGES, f"{name}.html")
        store.make_folder(os.path.dirname(path))
        with open(path, "w", encoding="utf-8", opener=_open_private) as stream:
            self.write_page(stream, with_titles=True)
        return path


def _overdue(arguments: Namespace) -> "list[Overdue]":
    """Only a project knows its contracts. A log that is named does not."""
    places = [] if arguments.logs else projects_here()
    found = [late for place in places for late in jobs.overdue(place.project)]
    return [late for late in found if arguments.contract in (None, late["contract"])]


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _open_in_browser(path: str) -> str:
    import webbrowser  # Only this flag needs them.
    from pathlib import Path

    sys.stdout.flush()
    if webbrowser.open(Path(path).as_uri()):
        return f"\nOpened {path}"
    return f"\nNo browser opened. The page is {path}"


def audit(arguments: Namespace) -> ExitStatus:
    paths = arguments.logs or written_logs()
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


def _show_report(shown: Figures) -> None:
    say(plain.text(shown))
    for section in outline.tables(shown):
        say(f"\n{section.title}")
        say_table(section.header, section.rows)


def _show_audit(result: AuditResult) -> None:
    name = os.path.relpath(result["log"])
    if result["ok"]:
        say(f"{name}: intact, {plural(result['receipts'], 'receipt')}")
    else:
        say(f"{name}: line {result['line']}: {result['problem']}")
    for note in result["notes"]:
        say(f"  note: {note}")
