"""The report as one page that needs nothing else.

Text from receipts and titles is escaped, or set as text by the script.
"""

from __future__ import annotations

import base64
import hashlib
from html import escape
from importlib.resources import files
from string import Template
from typing import TextIO

from outcome_gate.review import outline, plain
from outcome_gate.review.figures import Figures
from outcome_gate.review.page_data import PageData
from outcome_gate.rules.text import printable

_SCRIPTS = ("page_model.js", "page_chart.js", "page.js")


def write(figures: Figures, data: PageData, out: TextIO) -> None:
    parts = _template_parts(figures)
    before_data, after_data = _asset("page.html").split("$data")
    out.write(Template(before_data).substitute(parts))
    for piece in data.as_json():
        out.write(piece.replace("<", "\\u003c"))  # No text may close the script element.
    out.write(Template(after_data).substitute(parts))


def _template_parts(figures: Figures) -> dict[str, str]:
    script = "\n".join(map(_asset, _SCRIPTS))
    script_digest = hashlib.sha256(script.encode()).digest()
    return {
        "style": _asset("page.css"),
        "script": script,
        "script_hash": base64.b64encode(script_digest).decode(),
        "alarms": _paragraphs("alarm", outline.alarms(figures)),
        "scope": _escaped(outline.scope(figures)),
        "notes": _paragraphs("note", [*outline.outside(figures), *outline.cautions(figures)]),
        "plain": _escaped(plain.text(figures)),
    }


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _paragraphs(style: str, texts: list[str]) -> str:
    return "".join(f'<p class="{style}">{_escaped(text)}</p>' for text in texts)


def _escaped(text: str) -> str:
    return escape(printable(text))
