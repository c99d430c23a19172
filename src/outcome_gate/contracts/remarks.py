"""What one of lint's rules found."""

from typing import Literal, NamedTuple

from outcome_gate.formats.yamltext import Where

Level = Literal["error", "advice"]


class Found(NamedTuple):
    where: Where
    level: Level
    text: str
