"""Weighs what a program or an artifact's content showed against the contract."""

from __future__ import annotations

import json

from outcome_gate.rules import words
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import normalized

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ABSENT = object()  # What a JSON pointer gives where nothing is.
_NOT_UTF8 = "the content is not valid UTF-8. Save it as UTF-8"
_PENDING_STATUS = 75
_CANNOT_START_STATUSES = (126, 127)
_KILLED_STATUSES = range(129, 160)  # A shell reports 128 plus the signal.


def exit_status(condition: str, status: int, output: str) -> Fact:
    reason = _reason_for_status(status)
    seen = f"ended by signal {-status}" if status < 0 else f"exit status {status}"
    if reason:
        seen = f"{seen}\n{output}".strip()
    return Fact(condition, reason, "exit status 0", seen)


def identity(pointer: str, typed: Any, document: Any) -> Fact:
    value = pointed_at(document, pointer)
    seen = "nothing there" if value is ABSENT else shown(value)
    holds = same_value(typed, value)
    return Fact.of(f"identity {pointer}", holds, Reason.IDENTITY_MISMATCH, shown(typed), seen)


def identity_text(needle: str, text: str) -> Fact:
    found = occurs("identity", needle, text, Reason.IDENTITY_MISMATCH)
    if found.reason or words.occurs_whole(plain(needle), text):
        return found
    seen = "present only as a part of a longer word, number or version"
    return Fact("identity", Reason.IDENTITY_MISMATCH, found.expected, seen)


def occurs(condition: str, needle: str, text: str, otherwise: Reason) -> Fact:
    expected = f"the text {shown(needle)}"
    if plain(needle) in text:
        return Fact(condition, None, expected, "present")
    seen = f"absent, but {_NOT_UTF8}" if _may_be_misread(needle, text) else "absent"
    return Fact(condition, otherwise, expected, seen)


def lacks(needle: str, text: str) -> Fact:
    expected = f"no {shown(needle)}"
    at = text.find(plain(needle))
    if at >= 0:
        line = text.count("\n", 0, at) + 1
        fact = Fact("absent", Reason.TEXT_PRESENT, expected, f"it is in line {line}")
        return fact.quoting_nothing()
    if _may_be_misread(needle, text):
        return Fact("absent", Reason.UNPARSABLE, expected, _NOT_UTF8).quoting_nothing()
    return Fact("absent", None, expected, "absent")


def pointed_at(document: Any, pointer: str) -> Any:
    _, *parts = pointer.split("/")
    for part in parts:
        name = part.replace("~1", "/").replace("~0", "~")
        if isinstance(document, dict) and name in document:
            document = document[name]
        elif isinstance(document, list) and name.isdecimal() and int(name) < len(document):
            document = document[int(name)]
        else:
            return ABSENT
    return document


def same_value(typed: Any, value: Any) -> bool:
    """A contract keeps each scalar as typed, so `1.10` equals both "1.10" and the number 1.1."""
    if isinstance(typed, list):
        has_same_length = isinstance(value, list) and len(typed) == len(value)
        return has_same_length and all(map(same_value, typed, value))
    if isinstance(typed, dict):
        has_same_keys = isinstance(value, dict) and typed.keys() == value.keys()
        return has_same_keys and all(same_value(typed[key], value[key]) for key in typed)
    if typed is None or value is None:
        return typed is value
    return _same_scalar(typed, value)


def plain(text: str) -> str:
    """Line endings and the spelling of accents differ between editors, and not in meaning."""
    return normalized(text, "NFC").replace("\r\n", "\n")


def shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _may_be_misread(needle: str, text: str) -> bool:
    return "\ufffd" in text and not needle.isascii()


def _reason_for_status(status: int) -> Reason | None:
    if status == 0:
        return None
    if status in _CANNOT_START_STATUSES:
        return Reason.CANNOT_START
    if status < 0 or status in _KILLED_STATUSES:
        return Reason.KILLED
    return Reason.CHECK_PENDING if status == _PENDING_STATUS else Reason.NONZERO_EXIT


def _same_scalar(typed: str, value: object) -> bool:
    if isinstance(value, str):
        return plain(typed) == plain(value)
    if isinstance(value, bool):
        return typed.lower() == str(value).lower()
    try:
        number = json.loads(typed)
    except (ValueError, RecursionError):
        return False
    return type(number) in (int, float) and number == value
