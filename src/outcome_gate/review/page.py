"""The report as one page that needs nothing else.

Text from receipts is escaped, or set as text by the script.
"""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import islice
from string import Template
from typing import TextIO

from outcome_gate.receipts.decoding import Receipt
from outcome_gate.review import chart, outline
from outcome_gate.review.figures import Figures
from outcome_gate.review.summary import Summary
from outcome_gate.review.table import artifact_states
from outcome_gate.rules import limits
from outcome_gate.rules.text import printable

_Step = tuple[str | None, ...]
_TO_THE_SECOND = len("2000-01-01T00:00:00")


def write(summary: Summary, out: TextIO) -> None:
    figures = summary.figures()
    parts = _template_parts(summary, figures)
    before_data, after_data = _asset("page.html").split("$data")
    out.write(Template(before_data).substitute(parts))
    for piece in _script_data(summary, figures["expected"]):
        out.write(piece.replace("<", "\\u003c"))  # No text may close the script element.
    out.write(Template(after_data).substitute(parts))


def _template_parts(summary: Summary, figures: Figures) -> dict[str, str]:
    script = _asset("page.js")
    script_digest = hashlib.sha256(script.encode()).digest()
    headline = outline.headline(figures)
    return {
        "style": _asset("page.css"),
        "script": script,
        "script_hash": base64.b64encode(script_digest).decode(),
        "headline": "".join(f"<p>{name}<b>{value}</b></p>" for name, value in headline.items()),
        "remarks": "".join(f"<li>{_escaped(line)}</li>" for line in outline.remarks(figures)),
        "chart": chart.html(summary),
        "tables": "".join(_table(table) for table in outline.tables(figures)),
    }


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _escaped(text: str) -> str:
    return escape(printable(text))


def _table(table: outline.Table) -> str:
    note = f"<p>{_escaped(table.note)}</p>" if table.note else ""
    head = "".join(f"<th>{title}</th>" for title in table.header)
    body = "".join(_row(table.header, row) for row in table.rows)
    return (
        f"<h2>{table.title}</h2>{note}"
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def _row(header: list[str], row: list[str]) -> str:
    cells = [
        f'<td data-title="{title}">{_escaped(cell)}</td>'
        for title, cell in zip(header, row, strict=True)
    ]
    return f"<tr>{''.join(cells)}</tr>"


def _script_data(summary: Summary, total: int) -> Iterator[str]:
    """One JSON object, in pieces. Each run is [id, contract, state, time, step, time, step...]."""
    timelines = _Timelines(summary)
    shared = {"total": total, "groups": chart.GROUP_OF, "steps": list(timelines.step_numbers)}
    yield json.dumps(shared).removesuffix("}") + ',"runs":['
    separator = ""
    for run_id, timeline in timelines.by_run.items():
        run = summary.runs[run_id]
        opening = json.dumps([run_id, run.contract_label, run.state]).removesuffix("]")
        yield f"{separator}{opening}{timeline.decode()}]"
        separator = ","
    yield "]}"


class _Timelines:
    """What happened in the latest runs, from a second pass over the logs.

    To save memory, a timeline is kept as JSON text, and steps that read alike are stored once.
    """

    def __init__(self, summary: Summary) -> None:
        newest_first = reversed(summary.runs.items())
        selected = (run_id for run_id, run in newest_first if summary.selects(run))
        self.by_run = {run_id: bytearray() for run_id in islice(selected, limits.PAGE_RUNS)}
        self.step_numbers: dict[_Step, int] = {}
        for receipt, _ in summary.logs:
            timeline = self.by_run.get(receipt.run_id or "")
            if timeline is not None:
                timeline += self._entry(receipt)

    def _entry(self, receipt: Receipt) -> bytes:
        # page.js reads the fields in this order.
        step = (
            receipt.kind,
            receipt.trigger,
            receipt.state,
            receipt.reason,
            receipt.decision,
            "; ".join(artifact_states(receipt)),
        )
        number = self.step_numbers.setdefault(step, len(self.step_numbers))
        time = json.dumps(receipt.observed_at[:_TO_THE_SECOND])
        return f",{time},{number}".encode()
