"""Whether a file's first bytes are plainly not what its ending names."""

from __future__ import annotations

import re

import filetype

from outcome_gate.formats import documents, endings

START_BYTES = 8192

_NOT_IN_TEXT = r"[\x00-\x08\x0e-\x1a\x1c-\x1f]"
_MARKUP = r"\s*<"


def what_else(start: bytes, ending: str) -> str | None:
    """In words. None if it may be what the ending names, as encrypted bytes may."""
    name = endings.SIGNED[ending]
    # Readers of PDF pass over white space before its mark.
    if name and filetype.get_type(ext=name).match(start.lstrip() if name == "pdf" else start):
        return None
    if name == "zip" and start.startswith(b"#!"):  # A program with its launcher in front.
        return None
    if not start.strip(b"\0"):
        return "zeros"
    text = documents.text(start, "replace")
    if not re.search(_NOT_IN_TEXT, text):
        return "HTML or XML" if re.match(_MARKUP, text) else "text"
    other = filetype.guess(start)
    # With no name to go by, the library may know this very format under another.
    is_surely_other = other and (name or other.mime.startswith(("image/", "application/pdf")))
    return f"a .{other.extension} file" if is_surely_other else None
