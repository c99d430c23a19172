"""One conversation, as an event finds it: its turns, and the runs that it binds."""

from __future__ import annotations

import os
import time
from contextlib import contextmanager

from outcome_gate.hook import writing
from outcome_gate.rules import binding, variables
from outcome_gate.rules.binding import Request
from outcome_gate.rules.contract import Contract, Params
from outcome_gate.rules.conversation import ConversationState
from outcome_gate.rules.events import Event, Moment
from outcome_gate.rules.run import Binding, Happened, Run, Status
from outcome_gate.rules.turn import Place, Turn
from outcome_gate.runs import conversation_store, holders, run_store, starting, turns
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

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


def standing_requests() -> list[Request]:
    """Those that the host's environment makes for every prompt and task."""
    return binding.requested(os.environ.get(variables.CONTRACT, ""))


class Conversation:
    def __init__(self, event: Event, place: Place | None, folder: str) -> None:
        self.event = event
        self.place = place
        self.folder = folder
        file = conversation_store.state_file(folder)
        self.is_new = not os.path.exists(file)
        self.was_rebuilt = False  # From the log, because its state was lost.
        if self.is_new:
            self.state = ConversationState.blank()
        else:
            self.state = store.load(file, ConversationState.from_json)
        self._turns: dict[str, Turn] = {}  # By project.
        self._new_runs: list[Binding] = []

    @property
    def could_write(self) -> bool:
        """Only a registration that reports tools can show that none of them could write."""
        reports_tools = self.event.host == "claude" and self.event.origin and self.state.started
        return not reports_tools or writing.is_noted(self.event)

    @property
    def knows_prompt(self) -> bool:
        return self.event.prompt_id in self.state.prompts

    def claim(self) -> bool:
        """Of two registrations, as plugin and settings, the first to see a prompt judges it."""
        prompts = self.state.prompts
        origin = self.event.origin
        judge = prompts.get(self.event.prompt_id, origin)
        if self.event.prompt_id and self.event.moment not in _BETWEEN_TURNS_TOO:
            prompts[self.event.prompt_id] = judge
            self.state.prompts = dict(list(prompts.items())[-_KEPT_PROMPTS:])
        is_by_hand = not judge or not origin
        return is_by_hand or judge == origin

    def next_turn(self) -> None:
        self.state.turn += 1
        self.state.home = self.place
        self.state.started = time.time()
        self.state.ended = None
        self.state.recovered = []
        self.state.was_typed = self.event.moment is Moment.PROMPT
        self._turns = {}

    def turns(self) -> list[Turn]:
        """The pins of the event's project and, since `cd` must not evade them, of the prompt's."""
        if not self.state.started:
            self.state.home = self.state.home or self.place
        places = {place.project: place for place in (self.place, self.state.home) if place}
        return [self._turn_at(place) for place in places.values()]

    def home_turn(self) -> Turn | None:
        return self._stored_turn(self.state.home) if self.state.home else None

    def keep_turn(self, turn: Turn) -> None:
        self._turns[turn.place.project] = turn
        store.write(conversation_store.turn_file(self.folder, turn.place), turn)
        if turn.place == self.state.home:
            holders.hold_for_turn(self.folder, turn)

    def recent_runs(self) -> list[Run]:
        return [run_store.load(run_id) for run_id in self.state.runs]

    def bind_named(self, name: str, params: Params | None) -> list[Run]:
        """With `params` None, as from a task, the user's own bindings of it supply them."""
        candidates = self.turns()
        if not candidates:
            return []
        having_it = (turn for turn in candidates if binding.named(turn.contracts, name).path)
        turn = next(having_it, candidates[0])
        return self.bind(turn, binding.named(turn.contracts, name), params)

    def bind(
        self, turn: Turn, contract: Contract, params: Params | None, by_chance: bool = False
    ) -> list[Run]:
        """The runs of this contract that can go on, or else a new one."""
        known = [*run_store.wrapping(), *self.recent_runs()]
        alike = [run for run in known if _serves(run, turn.place, contract, params)]
        current = [run for run in alike if run.is_active or run.turn == self.state.turn]
        dormant = [run for run in alike if run.status is Status.DORMANT]
        if current or dormant:
            return [self.bind_again(run.id, by_chance) for run in current or dormant]
        run = starting.new_run(turn, contract, params or {}, self.event.session)
        run.is_chance_match = by_chance
        self.adopt(run, turn, contract)
        self._new_runs.append(Binding(run=run, contract=contract))
        return [run]

    def adopt(self, run: Run, turn: Turn, contract: Contract) -> None:
        starting.create(run, turn, contract)
        self.state.runs.append(run.id)

    def bind_again(self, run_id: str, by_chance: bool = False) -> Run:
        with run_store.editing(run_id) as run:
            if not run.is_wrapped:
                bound_on_purpose = not run.is_chance_match and run.turn >= self.state.turn
                run.is_chance_match = by_chance and not bound_on_purpose
                run.undergo(Happened.BOUND_AGAIN)
                self._bring_into_turn(run)
        return run

    def carry_over(self, run_id: str) -> Run:
        """Make an earlier run one of this turn's, and leave its status as it is."""
        with run_store.editing(run_id) as run:
            if not run.is_wrapped:
                self._bring_into_turn(run)
        return run

    def write_start_receipts(self) -> None:
        if not self._new_runs:
            return
        from outcome_gate.receipts import compose, log  # An idle event is spared them.

        for new in self._new_runs:
            receipt = compose.start(self.event.name, new.run, new.contract, self.event.task or None)
            log.append(new.run.project, receipt)

    def _bring_into_turn(self, run: Run) -> None:
        """The last prompt pins it anew, and gives it its attempts afresh."""
        if run.pinned_turn < self.state.turn:
            its_turns = [turn for turn in self.turns() if turn.place.project == run.project]
            # An edit that already made the run uncertain needs approval first.
            if its_turns and self.state.started and not run.has_changed_pin:
                starting.repin(run, its_turns[0])
            run.pinned_turn = self.state.turn
            run.tallies = {}
            run.progressed = max(run.progressed, self.state.started or 0)  # Waiting was no stall.
        run.turn = self.state.turn
        if run.id not in self.state.runs:
            self.state.runs.append(run.id)

    def _turn_at(self, place: Place) -> Turn:
        if turn := self._turns.get(place.project) or self._stored_turn(place):
            self._turns[place.project] = turn
            return turn
        turn = turns.begin_late(place, standing_requests(), self.state.turn, self.state.started)
        self.keep_turn(turn)
        return turn

    def _stored_turn(self, place: Place) -> Turn | None:
        file = conversation_store.turn_file(self.folder, place)
        must_be_there = self.state.started and place == self.state.home
        if not must_be_there and not os.path.exists(file):
            return None
        turn = store.load(file, Turn.from_json)
        return turn if turn.number == self.state.turn else None


def _serves(run: Run, place: Place, contract: Contract, params: Params | None) -> bool:
    if run.contract != contract.id or run.project != place.project:
        return False
    takes_any_params = params is None or (run.is_wrapped and not params)
    return takes_any_params or run.params == contract.with_defaults(params or {})
