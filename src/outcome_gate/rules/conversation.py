"""What the gate remembers of one conversation between its events."""

from __future__ import annotations

from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.turn import Place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar


class ConversationState(Record):
    turn: int  # The number of the present one.
    home: Place | None  # The project of the turn's prompt.
    started: float | None  # None: no prompt was seen.
    ended: float | None
    switches: dict[str, list[str]]  # The host's settings that keep the gate on, or turn it off.
    branch: str | None
    prompts: dict[str, str]  # Recent prompt ids, with the registration that judges each.
    scheduled: list[str]  # The prompts that the agent has arranged to send itself.
    was_typed: bool  # A prompt began this turn.
    runs: list[str]  # This turn's, those carried over, and those that may resume.
    unfinished: list[str]  # The latest that were left so, which `[approve]` and `[waive]` mean.
    tasks: dict[str, list[str]]  # The runs that gate each.
    recovered: list[str]  # Runs whose tasks were forgotten with the state, and so gate every task.
    has_background_agent: bool = False  # At the last Stop.
    has_unjudged_work: bool = False  # Of an interrupted turn, which no Stop has checked since.
    unchecked_branches: list[str] | None = None  # They hold unverified work of the agent's.
    woken_since: int | None = None  # The last turn that a person began, if a schedule began this.
    open_tasks: tuple[str, ...] = ()  # They were made, and have not been called done.
    work: str | None = None  # The turn's id as a piece of work,
    title: str = ""  # and its prompt's first line.
    task_works: dict[str, str] | None = None  # Each task's id as a piece of work.
    has_tasks: bool = False  # In this turn, one was bound or completed.
    spans: dict[str, list[float]] | None = None  # From when to when each of those was worked on.
    knows_tags: bool = False  # The agent has been told of them.
    told_failures: tuple[str, ...] = ()  # The tokens of the inherited ones that have blocked.

    STORED_AS: ClassVar[dict[str, str]] = {"was_typed": "typed", "unfinished": "left"}

    @classmethod
    def blank(cls) -> ConversationState:
        return cls(
            turn=0,
            home=None,
            started=None,
            ended=None,
            switches={},
            branch=None,
            prompts={},
            scheduled=[],
            was_typed=True,
            runs=[],
            unfinished=[],
            tasks={},
            recovered=[],
        )

    @classmethod
    def from_json(cls, stored: Json) -> ConversationState:
        state = cls._with_stored_fields(stored)
        state.home = Place.from_json(stored["home"]) if stored["home"] else None
        for name in stored.keys() & {"open_tasks", "told_failures"}:
            setattr(state, name, tuple(stored[name]))
        return state

    def note_task(self, task: str, is_open: bool) -> None:
        others = tuple(each for each in self.open_tasks if each != task)
        self.open_tasks = (*others, task) if is_open else others

    @property
    def run_ids(self) -> set[str]:
        """Every run that it may still come back to."""
        of_tasks = [run_id for run_ids in self.tasks.values() for run_id in run_ids]
        return {*self.runs, *self.unfinished, *of_tasks}
