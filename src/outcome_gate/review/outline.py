"""The report's wording, once for the terminal, Markdown and the page."""

from __future__ import annotations

import re
from typing import NamedTuple

from outcome_gate.rules.model import Json
from outcome_gate.rules.text import plural, printable

FIRST_READ = "Before you decide, outcome-gate receipts --run RUN shows why. outcome-gate waive RUN drops a run."


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{part}/{whole} ({100 * part // whole}%)" if whole else "0/0"


def headline(figures: Json) -> dict[str, str]:
    return {
        "Verified": share(figures["verified"], figures["expected"]),
        "Coverage": share(figures["coverage"]["runs"], figures["coverage"]["total"]),
    }


def remarks(figures: Json) -> list[str]:
    caught, runs = (
        figures["false_completions"],
        plural(figures["runs_with_false_completions"], "run"),
    )
    lines = [
        f"False completions caught: {caught:,}" + (f", in {runs}." if caught else "."),
        f"Verified first time: {figures['verified_first_time']:,}. After repair: {figures['verified_after_repair']:,}.",
    ]
    lines = (
        lines
        if figures["expected"]
        else ["No run is recorded, so nothing is known to have been delivered."]
    )
    cautions = {
        "verified_by_existence_only": "Verified by a contract that checks only that a file exists",
        "tasks_without_contract": "Tasks completed with no contract, and so never checked",
        "gate_faults": "Times the gate failed, or its hooks were removed",
    }
    lines += [f"{text}: {figures[key]:,}." for key, text in cautions.items() if figures[key]]
    return [*lines, "Turns with no task and no contract are not observed.", *figures["warnings"]]


def tables(figures: Json) -> list[Table]:
    listed, people = figures["for_a_person"], figures["needs_person"]
    keys = ("contract", "state", "reason", "command")
    title = f"Needs a person: {people:,}" + (
        f" (the latest {len(listed)})" if people > len(listed) else ""
    )
    found = [
        Table(
            title,
            ["Contract", "State", "Reason", "Run this"],
            [[run[key] or "" for key in keys] for run in listed],
            FIRST_READ,
        ),
        Table(
            "By contract",
            ["Contract", "Verified", "The other runs"],
            by_state(figures["contracts"]),
        ),
        Table(
            "By validator version",
            ["Validator", "Verified", "The other runs"],
            by_state(figures["validators"]),
        ),
    ]
    return [table for table in found if table.rows]


def by_state(groups: dict[str, dict[str, int]]) -> list[list[str]]:
    return [
        [name, share(states.get("verified", 0), sum(states.values())), ", ".join(others(states))]
        for name, states in groups.items()
    ]


def others(states: dict[str, int]) -> list[str]:
    return [f"{count:,} {state}" for state, count in states.items() if state != "verified"]


def markdown(figures: Json) -> str:
    lines = [
        "## outcome-gate",
        "",
        " · ".join(f"**{name} {value}**" for name, value in headline(figures).items()),
        "",
    ]
    lines += [f"- {literal(line)}" for line in remarks(figures)]
    for table in tables(figures):
        rows = [
            table.header,
            ["---"] * len(table.header),
            *([literal(cell) for cell in row] for row in table.rows),
        ]
        lines += [
            "",
            f"### {table.title}",
            literal(table.note),
            "",
            *(f"| {' | '.join(row)} |" for row in rows),
        ]
    return "\n".join(lines) + "\n"


def literal(text: str) -> str:
    """A character reference is never markup. An underscore inside a word is harmless, and stays legible."""
    marks = r"[\\`*\[\]<>|&~$@#!]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\."
    return re.sub(marks, lambda found: f"&#{ord(found[0])};", " ".join(printable(text).split()))
