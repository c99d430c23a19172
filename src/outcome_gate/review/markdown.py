"""The report as Markdown, in which no text from a receipt or a title is markup."""

from __future__ import annotations

import re

from outcome_gate.review import outline
from outcome_gate.review.figures import Figures
from outcome_gate.review.items import Item
from outcome_gate.review.outline import Section, Table
from outcome_gate.rules.text import printable

_PLAIN_NAME = r"[\w./: -]+"  # It needs no escape in a code span.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|&~$@#!]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # An underscore inside a word is harmless, and stays legible.
    r"|:(?=\S)|(?<=www)\."  # These would make a link or an emoji.
)


def text(figures: Figures) -> str:
    blocks = [f"> **{literal(alarm)}**" for alarm in outline.alarms(figures)]
    blocks.append("## outcome-gate")
    blocks.append(" · ".join(f"**{share}**" for share in outline.headline(figures)))
    blocks += map(literal, [outline.scope(figures), *outline.outside(figures)])
    blocks.append(_table(_as_table(outline.for_a_person(figures), with_steps=True)))
    for section in outline.other_work(figures):
        blocks.append(_table(_as_table(section, with_steps=False)))
    blocks.append("### Figures")
    blocks.append("\n".join(f"- {literal(remark)}" for remark in outline.remarks(figures)))
    blocks += map(_table, outline.tables(figures))
    return "\n\n".join(blocks) + "\n"


def _as_table(section: Section, with_steps: bool) -> Table:
    """A column that is empty throughout is left out."""
    rows = [_cells(item, with_steps) for item in section.items]
    header = [label for label in rows[0] if any(row[label] for row in rows)] if rows else []
    return Table(section.title, header, [[row[label] for label in header] for row in rows])


def _cells(item: Item, with_steps: bool) -> dict[str, str]:
    details = [f"{label}: {text}" for label, text in outline.details(item).items()]
    cells = {
        "Work": outline.name(item),
        "State": outline.standing(item),
        "Cause": item["cause"],
        "Details": ". ".join(details),
    }
    if with_steps:
        cells["The agent was last told"] = item.get("feedback", "")
        cells["Run this"] = item["command"] or ""
    return cells


def _table(table: Table) -> str:
    lines = [f"### {table.title}"]
    if table.rows:
        lines += ["", _row(table.header), _row(["---"] * len(table.header))]
        lines += [_row([literal(cell) for cell in row]) for row in table.rows]
    return "\n".join(lines)


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def literal(text: str) -> str:
    """A character reference is never markup."""
    one_line = " ".join(printable(text).split())
    return _MARKUP.sub(lambda mark: f"&#{ord(mark.group())};", one_line)


def code_span(name: str) -> str:
    return f"`{name}`" if re.fullmatch(_PLAIN_NAME, name) else list_item(name)


def list_item(line: str) -> str:
    """At an item's start, even a dash or a number could begin a list or a rule."""
    name, _, rest = line.strip().partition(" ")
    if re.fullmatch(_PLAIN_NAME, name) and "::" in name:
        return f"`{name.removesuffix(':')}` {literal(rest)}"
    return re.sub(r"^([-+=]|\d(?=\d*[.)]))", lambda mark: f"&#{ord(mark.group())};", literal(line))
