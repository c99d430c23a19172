"""`receipts`: a list, one run's story, or the log as it grows."""

from __future__ import annotations

import codecs
import os
import re
import sys
import time
from argparse import Namespace
from collections import deque
from collections.abc import Iterator

from outcome_gate.cli import FINE
from outcome_gate.cli.common import here, inside_agent
from outcome_gate.cli.output import say, say_json
from outcome_gate.cli.reviewing import logs_of, warn
from outcome_gate.receipts import log
from outcome_gate.receipts.logs import Logs, Receipt
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.runs import run_store as runs

LATEST = 50
SECONDS_BETWEEN_LOOKS = 0.2


def receipts(arguments: Namespace) -> int:
    if arguments.archive:
        return archive(arguments.archive)
    if (
        len(arguments.logs) == 1
        and re.fullmatch("[0-9a-f]+", arguments.logs[0])
        and not os.path.exists(arguments.logs[0])
    ):
        arguments.run = arguments.logs.pop()
    logs = logs_of(arguments)
    followed = (arguments.logs or [log.path_of(here().project)]) if arguments.follow else []
    tails = [Tail(path, logs) for path in followed]
    found = ((receipt, line) for receipt, line in logs if selected(receipt, arguments))
    if arguments.run and not arguments.follow:
        tell_story(list(found), arguments)
    else:
        limit = (0 if arguments.json else LATEST) if arguments.limit is None else arguments.limit
        shown = deque[bytes](
            maxlen=1000
        )  # A receipt written during the first read is in the tail as well.
        for receipt, line in deque(found, limit) if limit > 0 else found:
            shown.append(line)
            show(receipt, line, arguments.json)
        while tails:
            sys.stdout.flush()
            time.sleep(SECONDS_BETWEEN_LOOKS)
            for receipt, line in (entry for tail in tails for entry in tail.new()):
                if selected(receipt, arguments) and line not in shown:
                    show(receipt, line, arguments.json)
    warn(logs)
    return FINE


def selected(receipt: Receipt, wanted: Namespace) -> bool:
    return (
        (not wanted.run or (receipt.run_id or "").startswith(wanted.run))
        and wanted.contract in (None, receipt.contract)
        and wanted.state in (None, receipt.state)
        and wanted.kind in (None, receipt.kind)
        and wanted.session in (None, receipt.session_id)
    )


def show(receipt: Receipt, line: bytes, as_json: bool) -> None:
    if as_json:
        print(line.removeprefix(codecs.BOM_UTF8).decode(errors="replace").strip())
        return
    what = (
        f"{receipt.trigger} {receipt.decision}"
        if receipt.kind == "outcome"
        else receipt.decision or receipt.kind
    )
    cells = f"{receipt.observed_at}  {receipt.run_id or '-':<12}  {receipt.contract or '-':<18} {what:<20}"
    say(f"{cells} {receipt.state or '':<17}{receipt.reason or ''}".replace("\n", " ").rstrip())


def tell_story(found: list[tuple[Receipt, bytes]], arguments: Namespace) -> None:
    ids = {receipt.run_id or "" for receipt, _ in found}
    if len(ids) != 1:
        problem = "several runs start with" if ids else "the log has no such receipt of a run"
        raise BadInput(f"{problem} {arguments.run!r}. `outcome-gate receipts` lists the latest")
    feedback = runs.kept_feedback(ids.pop())
    if arguments.json:
        import json

        say_json(
            {
                "receipts": [json.loads(line) for _, line in found],
                "feedback": [m.to_json() for m in feedback],
            }
        )
        return
    told = {message.mac: message.text for message in feedback}
    for receipt, line in found:
        show(receipt, line, as_json=False)
        details = "\n".join(
            f"{a.artifact_id}: {a.state} {a.reason or ''}".strip() for a in receipt.artifacts
        )
        for text in told.get(receipt.mac, details).splitlines():
            say(f"    {text}")
    if not told and any(receipt.decision == "block" for receipt, _ in found):
        say("The feedback for this run is not kept on this machine.")


class Tail:
    """Follows a log by its name, so that it survives an archive."""

    def __init__(self, path: str, logs: Logs) -> None:
        self.path, self.logs = path, logs
        self.inode, self.offset = self.identity()

    def identity(self) -> tuple[int, int]:
        status = os.stat(self.path) if os.path.exists(self.path) else None
        return (status.st_ino, status.st_size) if status else (0, 0)

    def new(self) -> Iterator[tuple[Receipt, bytes]]:
        inode, size = self.identity()
        if inode != self.inode or size < self.offset:
            self.inode, self.offset = inode, 0
        if size > self.offset:
            with open(self.path, "rb") as stream:
                stream.seek(self.offset)
                while (line := stream.readline(limits.RECEIPT_BYTES)).endswith(b"\n") or len(
                    line
                ) == limits.RECEIPT_BYTES:
                    self.offset += len(line)
                    if receipt := self.logs.unusual(line, self.path):
                        yield receipt, line
                    elif line.strip():
                        print("A damaged line was left out.", file=sys.stderr)


def archive(target: str) -> int:
    from outcome_gate.receipts.archive import archive

    if inside_agent():
        raise BadInput("an agent cannot archive the log. Run this in your own terminal")
    archive(here().project, target)
    say(f"Moved the receipts to {target}. Name that file to `report` or `audit` to include them.")
    return FINE
