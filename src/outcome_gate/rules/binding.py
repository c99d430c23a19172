"""Which contracts a prompt or a task asks for. Pure."""

from __future__ import annotations

import re
from functools import lru_cache

from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Contract, Params

    Request = tuple[str, Params]

TAG = r"""(?i)\[\s{0,9}contract\s{0,9}:((?:"[^"\n\[]{0,999}"|[^\[\]\n]){1,999}+)\]"""
# A comma is part of a value, unless a space, the end or the next `name=` follows it.
_UNQUOTED = r"(?:[^\s,]|,++(?!\s|$|\w++=))*+"
PARAM = rf"""([^\s=,]+)=(?:["\u201c]([^"\u201d]*)["\u201d]|'([^']*)'|({_UNQUOTED}))|([^\s,]+)"""


def tagged(text: str) -> list[Request]:
    """Each `[contract:ID name=value]` in the text."""
    tags = dict.fromkeys(re.findall(TAG, text)) if "[" in text else {}
    if len(found := [request for words in tags for request in requested(words)]) > limits.TAGS:
        raise BadInput(f"the text names over {limits.TAGS} contracts. Use fewer tags")
    return found


def requested(words: str) -> list[Request]:
    """`ID name=value OTHER`: a word with no `=` starts the next request."""
    requests: list[Request] = []
    for name, *values, contract in re.findall(PARAM, words) if words else []:
        if contract:
            requests.append((contract, {}))
        elif requests:
            requests[-1][1][name] = "".join(values)
    return requests


def matches(patterns: list[str], text: str) -> bool:
    """Whether a pattern with `*` is found in the text. Unlike a regular expression, this cannot stall."""
    text = folded(text) if patterns else ""
    for pattern in patterns:
        at = 0
        for piece in folded(pattern).split("*"):
            if (at := text.find(piece, at)) < 0:
                break
            at += len(piece)
        else:
            return True
    return False


@lru_cache(maxsize=16)  # A long prompt is matched against every contract.
def folded(text: str) -> str:
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
    return " ".join(text.casefold().split())


def named(contracts: dict[str, Contract], name: str) -> Contract:
    """The contract that a tag means. One that names none still binds, and can never be verified."""
    alike = [contract for contract in contracts.values() if folded(contract["id"]) == folded(name)]
    if name in contracts or len(alike) == 1:
        return contracts.get(name) or alike[0]
    known = ", ".join(sorted(contracts)[:20]) or "none"
    return unusable(
        name,
        "",
        f"no contract is named {name!r} (known: {known}). A new one binds from the next prompt",
    )


def unusable(name: str, path: str, problem: str | None) -> Contract:
    return {
        "id": name,
        "path": path,
        "problem": problem,
        "promise": "",
        "when": {"task": [], "prompt": [], "changed": []},
        "protect": [],
        "repair_attempts": 3,
        "timeout": limits.VERIFY_SECONDS,
        "params": {},
        "artifacts": [],
        "pins": {},
    }


def with_defaults(contract: Contract, given: Params) -> Params:
    return {name: value for name, value in contract["params"].items() if value is not None} | given


def params_problem(contract: Contract, params: Params) -> str | None:
    if unknown := sorted(params.keys() - contract["params"].keys()):
        takes = ", ".join(contract["params"]) or "none"
        return f"{contract['id']} has no param {unknown[0]!r} (it takes: {takes})"
    if absent := [
        name
        for name, default in contract["params"].items()
        if default is None and not params.get(name)
    ]:
        tag = f"[contract:{contract['id']} {absent[0]}=VALUE]"
        return f"{contract['id']} needs the param {absent[0]!r}. The user sets it with {tag} or --param"
    return None


def decision(prompt: str) -> tuple[str, str] | None:
    """`[approve]` or `[waive]` at the start of a prompt, and the run that it names, if any."""
    found = prompt.lstrip()[:1] == "[" and re.match(
        r"(?i)\s*\[(approve|waive)(?:[ :]+(\w+))?\]", prompt
    )
    return (found[1].lower(), found[2] or "") if found else None


def declares_wait(message: str) -> bool:
    if "[waiting" not in message.lower():
        return False
    from outcome_gate.rules import waits

    return waits.is_declared(message)
