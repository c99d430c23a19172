"""What the user is told about the work, though it holds nothing up."""

from __future__ import annotations

from outcome_gate.rules import limits
from outcome_gate.rules.record import Record
from outcome_gate.rules.text import first_few

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from outcome_gate.rules.receipt import Topic

_HEADINGS: dict[Topic, str] = {
    "changed_expectations": "Tests with a changed expectation",
    "adapted_tests": "Tests changed or removed with something that they used",
    "edited_tests": "Tests edited, whose old versions could not be run",
    "removed_tests": "Tests removed with no successor",
    "new_skips": "New skips",
    "empty_tests": "New tests that check nothing",
    "stubs": "New stubs",
    "flaky_tests": "Flaky tests, which failed and then passed on the same tree",
    "inherited_failures": "Tests that still fail, as they did before this work",
}
_SHOWN_NAMES = 10


class Disclosure(Record):
    topic: Topic
    count: int
    names: str  # The first few, in words,
    listed: Sequence[str] = ()  # and more of them.

    @classmethod
    def of(cls, topic: Topic, names: list[str]) -> Disclosure:
        few = first_few(names, _SHOWN_NAMES)
        return cls(topic=topic, count=len(names), names=few, listed=names[: limits.NOTED_NAMES])

    @property
    def heading(self) -> str:
        return _HEADINGS[self.topic]

    @property
    def sentence(self) -> str:
        return f"{self.heading} ({self.count:,}): {self.names}."
