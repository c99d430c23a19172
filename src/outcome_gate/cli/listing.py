"""`receipts`: a list, one run's story, or the log as it grows."""

import codecs
import json
import os
import re
import sys
import time
from argparse import Namespace
from collections import deque
from collections.abc import Container, Iterable, Iterator

from outcome_gate.cli.chosen_logs import logs_of, own_logs, warn_of_damage
from outcome_gate.cli.common import here, inside_agent
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json, say_on_stderr
from outcome_gate.receipts.archive import archive
from outcome_gate.receipts.decoding import Receipt
from outcome_gate.receipts.logs import Entry, Logs, lines
from outcome_gate.review import causes, items
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.runs import run_store, works
from outcome_gate.runs.works import Work

_LATEST = 50
_REMEMBERED_LINES = 1000
_SECONDS_BETWEEN_LOOKS = 0.2


def receipts(arguments: Namespace) -> ExitStatus:
    if arguments.archive:
        _archive(arguments.archive)
        return ExitStatus.FINE
    if len(arguments.logs) == 1 and _is_run_id(arguments.logs[0]):
        arguments.run = arguments.logs.pop()
    logs = logs_of(arguments)
    if arguments.follow:
        _follow(logs, arguments)
    elif arguments.run:
        _tell_story(list(_selected(logs, arguments)), arguments)
    else:
        _show_latest(logs, arguments)
    warn_of_damage(logs)
    return ExitStatus.FINE


def _archive(target: str) -> None:
    if inside_agent():
        raise BadInput("an agent cannot archive the log. Run this in your own terminal")
    archive(here().project, target)
    say(f"Moved the receipts to {target}. Name that file to `report` or `audit` to include them.")


def _is_run_id(word: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]+", word)) and not os.path.exists(word)


def _selected(entries: Iterable[Entry], wanted: Namespace) -> Iterator[Entry]:
    for receipt, line in entries:
        if (
            (not wanted.run or (receipt.run_id or "").startswith(wanted.run))
            and wanted.contract in (None, receipt.contract)
            and wanted.state in (None, receipt.state)
            and wanted.kind in (None, receipt.kind)
            and wanted.session in (None, receipt.session_id)
        ):
            yield receipt, line


def _show_latest(logs: Logs, arguments: Namespace) -> Container[bytes]:
    """The last lines that it showed."""
    limit = arguments.limit
    if limit is None:
        limit = 0 if arguments.json else _LATEST
    entries: Iterable[Entry] = _selected(logs, arguments)
    if limit > 0:
        entries = deque(entries, maxlen=limit)
    known = _works(_AnyWork(), arguments)
    shown = deque[bytes](maxlen=_REMEMBERED_LINES)
    for receipt, line in entries:
        shown.append(line)
        _show(receipt, line, known, arguments.json)
    return shown


def _follow(logs: Logs, arguments: Namespace) -> None:
    paths = arguments.logs or own_logs()
    tails = [_Tail(path, logs) for path in paths]
    # A receipt that is written during this first read is in a tail as well.
    shown = _show_latest(logs, arguments)
    while True:
        sys.stdout.flush()
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        for tail in tails:
            for receipt, line in _selected(tail.new_entries(), arguments):
                if line not in shown:
                    known = _works({receipt.work_id or ""}, arguments)
                    _show(receipt, line, known, arguments.json)


def _works(wanted: Container[str], arguments: Namespace) -> dict[str, Work]:
    may_show_titles = arguments.titles or not arguments.json
    return works.load(wanted) if may_show_titles else {}


def _show(receipt: Receipt, line: bytes, known: dict[str, Work], as_json: bool) -> None:
    work = known.get(receipt.work_id or "")
    if not as_json:
        say(_in_one_line(receipt, work))
    elif work:
        say_json(json.loads(line) | {"work": items.about(work)})
    else:
        print(line.removeprefix(codecs.BOM_UTF8).decode(errors="replace").strip())


def _in_one_line(receipt: Receipt, work: Work | None) -> str:
    if receipt.kind == "outcome":
        what = f"{receipt.trigger} {receipt.decision}"
    else:
        what = receipt.decision or receipt.kind
    role = "guard" if receipt.role == "guard" else ""
    text = (
        f"{receipt.observed_at}  {receipt.run_id or '-':<12}  {receipt.contract or '-':<18} "
        f"{role:<5} {what:<20} {receipt.state or '':<17}{receipt.reason or '':<22} "
        f"{work.title if work else ''}"
    )
    return text.replace("\n", " ").rstrip()


def _tell_story(entries: list[Entry], arguments: Namespace) -> None:
    feedback = run_store.kept_feedback(_only_run(entries, arguments.run))
    known = _works({receipt.work_id or "" for receipt, _ in entries}, arguments)
    if arguments.json:
        whole_receipts = [json.loads(line) for _, line in entries]
        messages = [message.to_json() for message in feedback]
        titles = {"works": {key: items.about(work) for key, work in known.items()}}
        story = {"receipts": whole_receipts, "feedback": messages}
        say_json(story | titles if arguments.titles else story)
        return
    for work in known.values():
        say(f"Work: {work.title}")
        for label, text in items.details(items.about(work)).items():
            say(f"    {label}: {text}")
    told = {message.mac: message.text for message in feedback}
    for receipt, _ in entries:
        say(_in_one_line(receipt, known.get(receipt.work_id or "")))
        for text in told.get(receipt.mac, _artifact_states(receipt)).splitlines():
            say(f"    {text}")
    was_blocked = any(receipt.decision == "block" for receipt, _ in entries)
    if was_blocked and not told:
        say("The feedback for this run is not kept on this machine.")
    if not entries:
        say(f"No receipt of this run is listed here. The agent was last told:\n{feedback[-1].text}")


def _only_run(entries: list[Entry], wanted: str) -> str:
    """The feedback of a run outlasts an archive of its receipts."""
    run_ids = {receipt.run_id or "" for receipt, _ in entries}
    if not run_ids and run_store.kept_feedback(wanted):
        return wanted
    if len(run_ids) != 1:
        problem = "several runs start with" if run_ids else "the log has no such receipt of a run"
        raise BadInput(f"{problem} {wanted!r}. `outcome-gate receipts` lists the latest")
    return run_ids.pop()


def _artifact_states(receipt: Receipt) -> str:
    texts = (
        f"{each.artifact_id}: {causes.of_state(each.state)}. {causes.of_reason(each.reason)}"
        for each in receipt.artifacts
    )
    return "\n".join(map(str.strip, texts))


class _AnyWork:
    """A list is printed as it is read, before its pieces of work are known."""

    def __contains__(self, work_id: object) -> bool:
        return isinstance(work_id, str)


class _Tail:
    """Follows a log by its name, so that it survives an archive."""

    def __init__(self, path: str, logs: Logs) -> None:
        self._path = path
        self._logs = logs
        self._inode, self._offset = self._inode_and_size()

    def new_entries(self) -> Iterator[Entry]:
        for line in self._new_lines():
            if receipt := self._logs.decode_with_care(line, self._path):
                yield receipt, line
            elif line.strip():
                say_on_stderr("A damaged line was left out.")

    def _new_lines(self) -> Iterator[bytes]:
        inode, size = self._inode_and_size()
        was_replaced = inode != self._inode or size < self._offset
        if was_replaced:
            self._inode = inode
            self._offset = 0
        if size <= self._offset:
            return
        with open(self._path, "rb") as stream:
            stream.seek(self._offset)
            for line in lines(stream):
                is_being_written = not line.endswith(b"\n") and len(line) < limits.RECEIPT_BYTES
                if is_being_written:
                    return
                self._offset += len(line)
                yield line

    def _inode_and_size(self) -> tuple[int, int]:
        if not os.path.exists(self._path):
            return 0, 0
        status = os.stat(self._path)
        return status.st_ino, status.st_size
