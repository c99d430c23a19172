"""The report's lists as plain text, for a terminal."""

from __future__ import annotations

from outcome_gate.review import outline
from outcome_gate.review.figures import Figures
from outcome_gate.review.items import Item
from outcome_gate.rules.text import clip

_FEEDBACK_CHARACTERS = 700


def text(figures: Figures) -> str:
    blocks = outline.alarms(figures)
    shares = "   ".join(outline.headline(figures))
    blocks.append("\n".join([shares, outline.scope(figures), *outline.outside(figures)]))
    urgent = outline.for_a_person(figures)
    blocks += [urgent.title, *map(_in_full, urgent.items)]
    for section in outline.other_work(figures):
        blocks += [section.title, "\n".join(map(_as_needed, section.items))]
    blocks.append("\n".join(outline.remarks(figures)))
    return "\n\n".join(blocks)


def _as_needed(item: Item) -> str:
    """The text of a disclosure is in the feedback."""
    return _in_full(item) if item["has_disclosures"] else _in_brief(item)


def _in_brief(item: Item) -> str:
    lines = [f"- {outline.name(item)}", f"{outline.standing(item)}. {item['cause']}".rstrip()]
    details = [f"{label}: {text}" for label, text in outline.details(item).items()]
    if details:
        lines.append("; ".join(details))
    return "\n    ".join(lines)


def _in_full(item: Item) -> str:
    lines = [_in_brief(item)]
    if "feedback" in item:
        lines.append("The agent was last told:")
        told = clip(item["feedback"], _FEEDBACK_CHARACTERS)
        lines += [f"  {line}" for line in told.splitlines()]
    lines.append(f"Run this: {item['command']}")
    return "\n    ".join(lines)
