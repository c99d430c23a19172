"""The page's bar chart of outcomes over time."""

from __future__ import annotations

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from outcome_gate.review.summary import NoVerdict, Summary
from outcome_gate.rules.states import REPAIRABLE, State
from outcome_gate.rules.text import plural


class Group(StrEnum):
    """States that share a colour. Each value is a class in page.css."""

    VERIFIED = "verified"
    FAILED = "failed"
    UNKNOWN = "unknown"
    OPEN = "open"


# Any other state is unknown.
GROUP_OF: dict[str, Group] = {
    State.VERIFIED: Group.VERIFIED,
    State.NEEDS_HUMAN: Group.FAILED,
    State.WAITING: Group.OPEN,
    NoVerdict.UNFINISHED: Group.OPEN,
    NoVerdict.WAIVED: Group.OPEN,
}
GROUP_OF.update(dict.fromkeys(REPAIRABLE, Group.FAILED))
_LEGEND = {
    Group.VERIFIED: "Verified",
    Group.FAILED: "Failed",
    Group.UNKNOWN: "Unknown",
    Group.OPEN: "Waiting, unfinished or waived",
}
_MOST_BARS = 48
# The last is wide enough for any two dates.
_BAR_HOURS = (1, 3, 6, 24, 7 * 24, 30 * 24, 365 * 24, 36500 * 24, 10**7)


class _Bar(NamedTuple):
    label: str
    runs: Counter[Group]


def html(summary: Summary) -> str:
    hours = _runs_by_hour(summary)
    if not hours:
        return ""
    width = _bar_width(max(hours) - min(hours))
    bars = _bars(hours, width)
    tallest = max(bar.runs.total() for bar in bars)
    columns = "".join(_column(bar, tallest) for bar in bars)
    legend = "".join(f'<span><i class="{group}"></i>{_LEGEND[group]}</span>' for group in Group)
    return (
        "<h2>Outcomes over time</h2>"
        f'<p class="legend">{legend}</p>'
        f'<p class="axis">{tallest:,} runs</p>'
        f'<div class="chart">{columns}</div>'
        f'<p class="axis"><span>{bars[0].label}</span>'
        f"<span>Each bar is {_in_words(width)} (UTC)</span>"
        f"<span>{bars[-1].label}</span></p>"
    )


def _runs_by_hour(summary: Summary) -> dict[datetime, Counter[Group]]:
    hours: defaultdict[datetime, Counter[Group]] = defaultdict(Counter)
    for run, count in summary.counts.items():
        try:
            hour = datetime.fromisoformat(run.hour).replace(tzinfo=None)
        except ValueError:
            continue  # The tables still count a run whose time cannot be read.
        group = GROUP_OF.get(run.state, Group.UNKNOWN)
        hours[hour][group] += count
    return hours


def _bar_width(period: timedelta) -> timedelta:
    widths = (timedelta(hours=hours) for hours in _BAR_HOURS)
    return next(width for width in widths if width > period / _MOST_BARS)


def _bars(hours: dict[datetime, Counter[Group]], width: timedelta) -> list[_Bar]:
    start = min(hours)
    if width.days:
        start = start.replace(hour=0)
    count = (max(hours) - start) // width + 1
    bars = [_Bar(_label(start + width * index, width), Counter()) for index in range(count)]
    for hour, runs in hours.items():
        bars[(hour - start) // width].runs.update(runs)
    return bars


def _label(start: datetime, width: timedelta) -> str:
    if width.days:
        return start.date().isoformat()
    return start.isoformat(" ", "minutes")


def _in_words(width: timedelta) -> str:
    if width.days:
        return plural(width.days, "day")
    return plural(width // timedelta(hours=1), "hour")


def _column(bar: _Bar, tallest: int) -> str:
    counts = []
    blocks = []
    for group in Group:
        if count := bar.runs[group]:
            counts.append(f"{count} {group}")
            blocks.append(f'<i class="{group}" style="height:{100 * count / tallest:.2f}%"></i>')
    title = f"{bar.label}: {', '.join(counts) or 'no runs'}"
    return f'<div role="img" aria-label="{title}" title="{title}">{"".join(blocks)}</div>'
