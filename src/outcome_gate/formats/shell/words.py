"""The pieces of a rewritten command, and how each is quoted for its place."""

import re
import shlex
from enum import Enum, auto
from typing import NamedTuple

from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason

HOLE = "\0"  # Stands for what an outer shell expands. No command can hold this character.


class Place(Enum):
    UNQUOTED = auto()
    DOUBLE_QUOTES = auto()
    HERE_DOCUMENT = auto()
    ARITHMETIC = auto()


class Reference(NamedTuple):
    placeholder: str  # As a contract writes it.
    variable: str  # As a shell reads it.
    value: str

    def placed(self, place: Place) -> str:
        # No quote helps in arithmetic, which runs the commands in a subscript.
        if place is Place.ARITHMETIC and not re.fullmatch(r"-?[0-9]+", self.value):
            cause = f"{self.placeholder} is in arithmetic, so it must be a whole number"
            raise Unmet(Reason.BAD_PARAMS, cause)
        return f'"{self.variable}"' if place is Place.UNQUOTED else self.variable


class Word:
    """A word as it is rewritten, and as a shell would read it if it were that shell's script."""

    def __init__(self) -> None:
        self.text = ""
        self.script = ""
        self.holes: list[str] = []  # The expansion behind each HOLE of the script.

    def add(self, text: str, script: str) -> None:
        self.text += text
        self.script += script
        self.holes += [HOLE] * script.count(HOLE)  # These are a still outer shell's to fill.

    def add_expansion(self, text: str) -> None:
        self.text += text
        self.script += HOLE
        self.holes.append(text)


class Script(NamedTuple):
    """A nested shell's script, with a HOLE for each thing that the outer shell expands."""

    text: str
    holes: list[str]

    def as_word(self) -> str:
        quoted = "'" + self.text.replace("'", "'\\''") + "'"
        spliced = [hole if hole == HOLE else f"'\"{hole}\"'" for hole in self.holes]
        return _filled(quoted, spliced)

    def as_here_document(self) -> str:
        return _filled(re.sub(r"([$`\\])", r"\\\1", self.text), self.holes)


def export(name: str, value: str) -> str:
    return f"export {name}={shlex.quote(value)}; "


def _filled(text: str, holes: list[str]) -> str:
    first, *pieces = text.split(HOLE)
    return first + "".join(hole + piece for hole, piece in zip(holes, pieces, strict=True))
