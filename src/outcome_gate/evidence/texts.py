"""`contains`, `absent` and `matches`."""

from __future__ import annotations

import re

from outcome_gate.evidence.context import PLACEHOLDER
from outcome_gate.formats import endings
from outcome_gate.rules import classify
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import TextKeys


def facts(spec: TextKeys, context: CheckContext, text: str) -> Iterator[Fact]:
    """The text must be plain, as `classify.plain` makes it."""
    for needle in context.fill(spec.get("contains", [])):
        yield classify.occurs("contains", needle, text, Reason.TEXT_ABSENT)
    for needle in context.fill(spec.get("absent", [])):
        yield classify.lacks(needle, text)
    for pattern in spec.get("matches", []):
        filled = re.sub(PLACEHOLDER, lambda found: re.escape(context.fill(found.group())), pattern)
        holds = bool(re.search(classify.plain(filled), text, re.MULTILINE))
        expected = f"a match for the pattern {context.fill(pattern)}"
        yield Fact.of("matches", holds, Reason.NO_MATCH, expected, "found" if holds else "none")


def refuse_unreadable(spec: TextKeys, ending: str) -> None:
    """No text is found in packed bytes, whatever they hold."""
    if "absent" in spec and ending.lower() in endings.BINARY:
        problem = f"`absent` cannot see the text inside a {ending} file"
        raise Unmet(Reason.BAD_CONTRACT, f"{problem}. Use a program as `validator`")
