"""Which contracts a prompt or a task asks for, and what else its tags say."""

from __future__ import annotations

import re
from enum import StrEnum
from functools import lru_cache

from outcome_gate.rules import limits
from outcome_gate.rules.contract import Contract, Params
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Record
from outcome_gate.rules.text import normalized

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.tags import Tag

_TAG = r"""(?i)\[\s{0,9}contract\s{0,9}:((?:"[^"\n\[]{0,999}"|[^\[\]\n]){1,999}+)\]"""
_DOUBLE_QUOTED = r"""["\u201c](?P<double>[^"\u201d]*)["\u201d]"""
_SINGLE_QUOTED = r"'(?P<single>[^']*)'"
# A comma is part of a value, unless a space, the end or the next `name=` follows it.
_UNQUOTED = r"(?P<bare>(?:[^\s,]|,++(?!\s|$|\w++=))*+)"
_PARAM = rf"(?P<name>[^\s=,]+)=(?:{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}|{_UNQUOTED})"
_PARAM_OR_CONTRACT = rf"{_PARAM}|(?P<contract>[^\s,]+)"
_DECISION = r"(?ia)\[(?P<word>approve|waive)(?:[ :]+(?P<run>\w+))?\]"
_SHOWN_CONTRACTS = 20


class Request(Record):
    """A contract's name as someone wrote it, with the params that they gave."""

    name: str
    params: Params


class Choice(StrEnum):
    APPROVE = "approve"
    WAIVE = "waive"


class Decision(Record):
    choice: Choice
    run_id: str  # Empty: the conversation's latest unfinished runs.


def tagged(text: str) -> list[Request]:
    """Each `[contract:ID name=value]` in the text."""
    if "[" not in text:  # Most prompts are spared compiling the pattern.
        return []
    found = []
    for tag in dict.fromkeys(re.findall(_TAG, text)):
        found += requested(tag)
    if len(found) > limits.TAGS:
        raise BadInput(f"the text names over {limits.TAGS} contracts. Use fewer tags")
    return found


def checks_in(text: str, root: str) -> list[Tag]:
    """Each `[delivers: ...]`, `[passes: ...]` and `[fails: ...]` in the text."""
    lowered = text.lower()
    if "[" not in text or not any(word in lowered for word in ("delivers", "passes", "fails")):
        return []
    from outcome_gate.rules import tags  # Most texts are spared it.

    return tags.found(text, root)


def requested(words: str) -> list[Request]:
    """`ID name=value OTHER`: a word with no `=` starts the next request."""
    if "=" not in words:  # Most tags have no params, and are spared compiling the pattern.
        return [Request(name=name, params={}) for name in words.replace(",", " ").split()]
    requests: list[Request] = []
    for word in re.finditer(_PARAM_OR_CONTRACT, words):
        if word["contract"]:
            requests.append(Request(name=word["contract"], params={}))
        elif requests:
            value = word["double"] or word["single"] or word["bare"] or ""
            requests[-1].params[word["name"]] = value
    return requests


def decision(prompt: str) -> Decision | None:
    """`[approve]` or `[waive]` at the start of a prompt."""
    if not prompt.lstrip().startswith("["):
        return None
    found = re.match(_DECISION, prompt.lstrip())
    if not found:
        return None
    return Decision(choice=Choice(found["word"].lower()), run_id=found["run"] or "")


def scheduled_mark(prompt: str) -> str:
    """Enough of a prompt to know it again when its schedule sends it."""
    return prompt.strip()[:200]


def matches(patterns: list[str], text: str) -> bool:
    """Whether any of the patterns with `*` is found in the text."""
    return any(_occur_in_order(folded(pattern).split("*"), folded(text)) for pattern in patterns)


def named(contracts: dict[str, Contract], name: str) -> Contract:
    """The contract that a tag means. One that names none still binds, and is never verified."""
    if name in contracts:
        return contracts[name]
    if name.startswith("["):
        from outcome_gate.rules import tag_contracts, tags  # Most events are spared them.

        if tag := tags.of_name(name):
            return tag_contracts.of(tag, contracts)
    alike = [contract for contract in contracts.values() if folded(contract.id) == folded(name)]
    if len(alike) == 1:
        return alike[0]
    known = ", ".join(sorted(contracts)[:_SHOWN_CONTRACTS]) or "none"
    problem = (
        f"no contract is named {name!r} (known: {known}). A new one binds from the next prompt"
    )
    return Contract.blank(name, problem=problem)


@lru_cache(maxsize=16)  # A long prompt is matched against every contract.
def folded(text: str) -> str:
    """With no difference of case, spacing or the spelling of accents."""
    return " ".join(normalized(text, "NFKC").casefold().split())


def _occur_in_order(pieces: list[str], text: str) -> bool:
    """Unlike a regular expression, this cannot stall."""
    at = 0
    for piece in pieces:
        at = text.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return True
