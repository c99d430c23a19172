"""The report as one page that needs nothing else. Text from receipts is escaped, or set as text by the script."""

from __future__ import annotations

import base64
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from html import escape
from importlib.resources import files
from itertools import islice
from string import Template
from typing import TextIO

from outcome_gate.review import outline
from outcome_gate.review.summary import Summary
from outcome_gate.rules import limits
from outcome_gate.rules.states import REPAIRABLE
from outcome_gate.rules.text import plural, printable

GROUPS = {
    "verified": "Verified",
    "failed": "Failed",
    "unknown": "Unknown",
    "open": "Waiting, unfinished or waived",
}
GROUP_OF = {
    "verified": "verified",
    "needs_human": "failed",
    "waiting": "open",
    "unfinished": "open",
    "waived": "open",
}
GROUP_OF |= dict.fromkeys(REPAIRABLE, "failed")
MOST_BARS = 48
STEP_HOURS = (1, 3, 6, 24, 7 * 24, 30 * 24, 365 * 24, 36500 * 24)


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def text(value: str) -> str:
    return escape(printable(value))


def write(summary: Summary, out: TextIO) -> None:
    figures, script = summary.figures(), asset("page.js")
    before, after = (
        Template(part).substitute(
            style=asset("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            headline="".join(
                f"<p>{name}<b>{value}</b></p>" for name, value in outline.headline(figures).items()
            ),
            remarks="".join(f"<li>{text(line)}</li>" for line in outline.remarks(figures)),
            chart=chart(summary),
            tables="".join(map(table, outline.tables(figures))),
        )
        for part in asset("page.html").split("$data")
    )
    out.write(before)
    out.writelines(piece.replace("<", "\\u003c") for piece in data(summary, figures["expected"]))
    out.write(after)


def table(found: outline.Table) -> str:
    note = f"<p>{text(found.note)}</p>" if found.note else ""
    head = "".join(f"<th>{title}</th>" for title in found.header)
    cells = (zip(found.header, row, strict=True) for row in found.rows)
    body = "".join(
        "<tr>" + "".join(f'<td data-title="{t}">{text(cell)}</td>' for t, cell in row) + "</tr>"
        for row in cells
    )
    return f"<h2>{found.title}</h2>{note}<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def chart(summary: Summary) -> str:
    hours: defaultdict[datetime, Counter[str]] = defaultdict(Counter)
    for run, count in summary.counts.items():
        try:
            hours[datetime.fromisoformat(run.hour).replace(tzinfo=None)][
                GROUP_OF.get(run.state, "unknown")
            ] += count
        except ValueError:
            continue  # The tables still count a run whose time cannot be read.
    if not hours:
        return ""
    span = next(
        timedelta(hours=step)
        for step in (*STEP_HOURS, 10**7)
        if (max(hours) - min(hours)) / MOST_BARS < timedelta(hours=step)
    )
    first = min(hours) if span.days == 0 else min(hours).replace(hour=0)
    bars = [Counter[str]() for _ in range((max(hours) - first) // span + 1)]
    for hour, groups in hours.items():
        bars[(hour - first) // span] += groups
    labels = [
        (first + span * at).isoformat(" ")[: 10 if span.days else 16] for at in range(len(bars))
    ]
    tallest = max(bar.total() for bar in bars)
    columns = "".join(column(label, bar, tallest) for label, bar in zip(labels, bars, strict=True))
    legend = "".join(
        f'<span><i class="{group}"></i>{name}</span>' for group, name in GROUPS.items()
    )
    unit = plural(span.days, "day") if span.days else plural(span.seconds // 3600, "hour")
    return (
        f'<h2>Outcomes over time</h2><p class="legend">{legend}</p><p class="axis">{tallest:,} runs</p>'
        f'<div class="chart">{columns}</div>'
        f'<p class="axis"><span>{labels[0]}</span><span>Each bar is {unit} (UTC)</span><span>{labels[-1]}</span></p>'
    )


def column(label: str, bar: Counter[str], tallest: int) -> str:
    said = f"{label}: " + (
        ", ".join(f"{bar[group]} {group}" for group in GROUPS if bar[group]) or "no runs"
    )
    parts = "".join(
        f'<i class="{g}" style="height:{100 * bar[g] / tallest:.2f}%"></i>'
        for g in GROUPS
        if bar[g]
    )
    return f'<div role="img" aria-label="{said}" title="{said}">{parts}</div>'


def data(summary: Summary, total: int) -> Iterator[str]:
    """The latest runs with their timelines, from a second pass. Steps that read alike are stored once."""
    chosen = (run_id for run_id, run in reversed(summary.runs.items()) if summary.selects(run))
    timelines = {run_id: bytearray() for run_id in islice(chosen, limits.PAGE_RUNS)}
    steps: dict[tuple[str | None, ...], int] = {}
    for receipt, _ in summary.logs:
        if (timeline := timelines.get(receipt.run_id or "")) is not None:
            artifacts = "; ".join(
                f"{artifact.artifact_id}: {artifact.state}" for artifact in receipt.artifacts
            )
            step = (
                receipt.kind,
                receipt.trigger,
                receipt.state,
                receipt.reason,
                receipt.decision,
                artifacts,
            )
            timeline += f",{json.dumps(receipt.observed_at[:19])},{steps.setdefault(step, len(steps))}".encode()
    yield json.dumps({"total": total, "groups": GROUP_OF, "steps": list(steps)})[:-1] + ',"runs":['
    for number, (run_id, timeline) in enumerate(timelines.items()):
        run = summary.runs[run_id]
        start = json.dumps([run_id, run.contract or "(unknown tag)", run.state])[:-1]
        yield f"{',' if number else ''}{start}{timeline.decode()}]"
    yield "]}"
