"""The report's wording, once for the terminal, Markdown and the page."""

from __future__ import annotations

import re
from typing import NamedTuple

from outcome_gate.review.figures import Figures, RunsByState
from outcome_gate.rules.states import State
from outcome_gate.rules.text import plural, printable

_READ_FIRST = (
    "Before you decide, outcome-gate receipts --run RUN shows why. "
    "outcome-gate waive RUN drops a run."
)
_MARKUP = re.compile(
    r"[\\`*\[\]<>|&~$@#!]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # An underscore inside a word is harmless, and stays legible.
    r"|:(?=\S)|(?<=www)\."  # These would make a link or an emoji.
)


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def headline(figures: Figures) -> dict[str, str]:
    coverage = figures["coverage"]
    return {
        "Verified": _share(figures["verified"], figures["expected"]),
        "Coverage": _share(coverage["runs"], coverage["total"]),
    }


def remarks(figures: Figures) -> list[str]:
    if figures["expected"]:
        lines = [_false_completions(figures), _repairs(figures)]
    else:
        lines = ["No run is recorded, so nothing is known to have been delivered."]
    lines += _cautions(figures)
    lines.append("Turns with no task and no contract are not observed.")
    return [*lines, *figures["warnings"]]


def tables(figures: Figures) -> list[Table]:
    every_table = [
        _for_a_person(figures),
        _by_state("By contract", "Contract", figures["contracts"]),
        _by_state("By validator version", "Validator", figures["validators"]),
    ]
    return [table for table in every_table if table.rows]


def markdown(figures: Figures) -> str:
    shares = [f"**{name} {value}**" for name, value in headline(figures).items()]
    lines = ["## outcome-gate", "", " · ".join(shares), ""]
    lines += [f"- {_literal(remark)}" for remark in remarks(figures)]
    for table in tables(figures):
        lines += ["", f"### {table.title}", _literal(table.note), ""]
        lines.append(_markdown_row(table.header))
        lines.append(_markdown_row(["---"] * len(table.header)))
        for row in table.rows:
            lines.append(_markdown_row([_literal(cell) for cell in row]))
    return "\n".join(lines) + "\n"


def _share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    if not whole:
        return "0/0"
    return f"{part}/{whole} ({100 * part // whole}%)"


def _false_completions(figures: Figures) -> str:
    caught = figures["false_completions"]
    if not caught:
        return "False completions caught: 0."
    runs = plural(figures["runs_with_false_completions"], "run")
    return f"False completions caught: {caught:,}, in {runs}."


def _repairs(figures: Figures) -> str:
    first_time = figures["verified_first_time"]
    after_repair = figures["verified_after_repair"]
    return f"Verified first time: {first_time:,}. After repair: {after_repair:,}."


def _cautions(figures: Figures) -> list[str]:
    lines = []
    if count := figures["verified_by_existence_only"]:
        lines.append(f"Verified by a contract that checks only that a file exists: {count:,}.")
    if count := figures["tasks_without_contract"]:
        lines.append(f"Tasks completed with no contract, and so never checked: {count:,}.")
    if count := figures["gate_faults"]:
        lines.append(f"Times the gate failed, or its hooks were removed: {count:,}.")
    return lines


def _for_a_person(figures: Figures) -> Table:
    listed = figures["for_a_person"]
    total = figures["needs_person"]
    title = f"Needs a person: {total:,}"
    if total > len(listed):
        title += f" (the latest {len(listed)})"
    rows = []
    for run in listed:
        cells = (run["contract"], run["state"], run["reason"], run["command"])
        rows.append([cell or "" for cell in cells])
    return Table(title, ["Contract", "State", "Reason", "Run this"], rows, _READ_FIRST)


def _by_state(title: str, subject: str, groups: dict[str, RunsByState]) -> Table:
    rows = []
    for name, counts in groups.items():
        verified = _share(counts.get(State.VERIFIED, 0), sum(counts.values()))
        others = [
            f"{count:,} {state}" for state, count in counts.items() if state != State.VERIFIED
        ]
        rows.append([name, verified, ", ".join(others)])
    return Table(title, [subject, "Verified", "The other runs"], rows)


def _markdown_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _literal(text: str) -> str:
    """A character reference is never markup."""
    one_line = " ".join(printable(text).split())
    return _MARKUP.sub(lambda mark: f"&#{ord(mark.group())};", one_line)
