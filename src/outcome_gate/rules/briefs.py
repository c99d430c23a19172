"""Which checks a branch's brief asks for. It is Markdown, such as the body of a pull request."""

import re

from outcome_gate.rules import binding

_CODE = r"(?P<code>```.*?```|`[^`\n]*`)"  # No comment starts there.
_COMMENT = r"<!--(?:(?!<!--).)*?-->"  # No reader of the pull request sees it.
_LINK_TEXT = r"\[[^\[\]\n]*\]\(https?:"


def names_in(brief: str, top: str) -> list[str]:
    text = re.sub(f"(?s){_CODE}|{_COMMENT}|{_LINK_TEXT}", lambda found: found["code"] or " ", brief)
    checks = [tag for tag in binding.checks_in(text, top) if not tag.promises_nothing]
    return [each.name for each in binding.tagged(text)] + [tag.name for tag in checks]
