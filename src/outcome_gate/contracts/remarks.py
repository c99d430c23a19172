"""What one of lint's rules found."""

from enum import StrEnum, auto
from typing import NamedTuple

from outcome_gate.formats.yamltext import Where


class Level(StrEnum):
    ERROR = auto()
    ADVICE = auto()


class Found(NamedTuple):
    where: Where
    level: Level
    text: str
