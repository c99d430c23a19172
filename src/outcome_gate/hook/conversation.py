"""One conversation, as an event finds it: its stored state and its turns."""

from __future__ import annotations

import os
import time
from contextlib import contextmanager

from outcome_gate import hosts
from outcome_gate.hook import writing
from outcome_gate.rules import binding, variables
from outcome_gate.rules.binding import Request
from outcome_gate.rules.conversation import ConversationState
from outcome_gate.rules.events import Event, Moment
from outcome_gate.rules.turn import Place, Turn
from outcome_gate.runs import conversation_store, holders, works
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.run import Binding

_KEPT_PROMPTS = 50
_BETWEEN_TURNS_TOO = (Moment.SETTINGS, Moment.RESUME)


@contextmanager
def held(event: Event, place: Place | None) -> Iterator[Conversation]:
    """Hold it only briefly, and never during a check: a host runs several hooks at once."""
    folder = store.conversation_folder(event.host, event.session)
    with store.locked(f"{folder}/lock"):
        conversation = Conversation(event, place, folder)
        before = None if conversation.is_new else store.encoded(conversation.state)
        yield conversation
        after = store.encoded(conversation.state)
        if after != before:
            store.write_bytes(conversation_store.state_file(folder), after)
    # Last, so that a log that cannot be written loses no binding.
    conversation.write_start_receipts()


def requests_from_environment() -> list[Request]:
    """Those that the host's environment makes for every prompt and task."""
    return binding.requested(os.environ.get(variables.CONTRACT, ""))


class Conversation:
    def __init__(self, event: Event, place: Place | None, folder: str) -> None:
        self.event = event
        self.place = place
        self.places = event.places
        self.folder = folder
        file = conversation_store.state_file(folder)
        self.is_new = not os.path.exists(file)
        self.was_rebuilt = False  # From the log, because its state was lost.
        if self.is_new:
            self.state = ConversationState.blank()
        else:
            self.state = store.load(file, ConversationState.from_json)
        self._turns: dict[str, Turn] = {}  # By project.
        self.new_runs: list[Binding] = []  # Or new to the event's task.
        self.changes: dict[str, list[str]] = {}  # The agent's in this turn, by tree, once known.

    @property
    def could_write(self) -> bool:
        """Only a registration that reports tools can show that none of them could write."""
        is_registered = self.event.origin and self.state.started
        reports_tools = is_registered and hosts.reports(self.event.host, Moment.TOOL)
        return not reports_tools or writing.is_noted(self.event)

    @property
    def knows_prompt(self) -> bool:
        return self.event.prompt_id in self.state.prompts

    @property
    def is_woken(self) -> bool:
        """Whether a schedule sent this prompt."""
        return binding.scheduled_mark(self.event.text) in self.state.scheduled

    @property
    def turn_work(self) -> str:
        """The turn's id as a piece of work."""
        self.state.work = self.state.work or works.new_id()
        return self.state.work

    @property
    def work(self) -> str:
        """The id of the event's task, or else of its turn."""
        task = self.event.task
        if not task:
            return self.turn_work
        self.state.task_works = {task: works.new_id()} | (self.state.task_works or {})
        return self.state.task_works[task]

    @property
    def title(self) -> str:
        from outcome_gate.runs import titles  # A tool's hook is spared it.

        return titles.of(self.event.text) if self.event.task else self.state.title

    def take_event(self) -> bool:
        """Of two registrations, as plugin and settings, the first to see a prompt judges it."""
        prompts = self.state.prompts
        origin = self.event.origin
        owner = prompts.get(self.event.prompt_id, origin)
        if self.event.prompt_id and self.event.moment not in _BETWEEN_TURNS_TOO:
            prompts[self.event.prompt_id] = owner
            self.state.prompts = dict(list(prompts.items())[-_KEPT_PROMPTS:])
        is_by_hand = not owner or not origin
        return is_by_hand or owner == origin

    def place_of(self, project: str) -> Place | None:
        return next((place for place in self.places if place.project == project), None)

    def next_turn(self) -> None:
        is_woken = self.is_woken
        last_persons_turn = self.state.woken_since or self.state.turn
        self.state.woken_since = last_persons_turn if is_woken else None
        self.state.turn += 1
        self.state.home = self.place
        self.state.started = time.time()
        self.state.ended = None
        self.state.recovered = []
        self.state.was_typed = self.event.moment is Moment.PROMPT and not is_woken
        self._turns = {}

    def pinned_turns(self) -> list[Turn]:
        """Of the event's projects and, since `cd` must not evade them, of the prompt's.

        A project in which no prompt was seen is pinned now.
        """
        if not self.state.started:
            self.state.home = self.state.home or self.place
        places = {place.project: place for place in (*self.places, self.state.home) if place}
        return [self._turn_at(place) for place in places.values()]

    def home_turn(self) -> Turn | None:
        return self.stored_turn(self.state.home) if self.state.home else None

    def keep_turn(self, turn: Turn) -> None:
        self._turns[turn.place.project] = turn
        store.write(conversation_store.turn_file(self.folder, turn.place), turn)
        if turn.place == self.state.home:
            holders.hold_for_turn(self.folder, turn)
        elif turn.place != self.place:
            holders.hold_for_turn(self.folder, turn, is_sibling=True)

    def write_start_receipts(self) -> None:
        if not self.new_runs:
            return
        from outcome_gate.receipts import compose, log  # An idle event is spared them.

        task = self.event.task or None
        for new in self.new_runs:
            turn = self.state.work if task else None
            log.append(
                new.run.project, compose.start(self.event.name, new.run, new.contract, task, turn)
            )
        if not task and self.state.work:
            works.note(
                self.new_runs[0].run.project, works.Work(id=self.state.work, title=self.title)
            )

    def _turn_at(self, place: Place) -> Turn:
        if turn := self._turns.get(place.project) or self.stored_turn(place):
            self._turns[place.project] = turn
            return turn
        from outcome_gate.runs import turns  # An event after a prompt is spared it.

        turn = turns.begin_late(
            place, requests_from_environment(), self.state.turn, self.state.started
        )
        self.keep_turn(turn)
        return turn

    def stored_turn(self, place: Place) -> Turn | None:
        file = conversation_store.turn_file(self.folder, place)
        must_be_there = self.state.started and place == self.state.home
        if not must_be_there and not os.path.exists(file):
            return None
        turn = store.load(file, Turn.from_json)
        return turn if turn.number == self.state.turn else None
