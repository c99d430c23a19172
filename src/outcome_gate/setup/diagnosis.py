"""One line of what `doctor` reports."""

from enum import StrEnum, auto
from typing import NamedTuple


class Level(StrEnum):
    OK = auto()
    NOTE = auto()
    PROBLEM = auto()


class Diagnosis(NamedTuple):
    level: Level
    text: str
    fix: str = ""


def ok(text: str) -> Diagnosis:
    return Diagnosis(Level.OK, text)


def note(text: str, fix: str = "") -> Diagnosis:
    return Diagnosis(Level.NOTE, text, fix)


def problem(text: str, fix: str) -> Diagnosis:
    return Diagnosis(Level.PROBLEM, text, fix)
