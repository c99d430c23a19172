"""One conversation's stored state. Hold it only briefly: a host runs several hooks at once."""

from __future__ import annotations

import json
import os
import time
from contextlib import contextmanager

from outcome_gate.rules import binding
from outcome_gate.runs import holders, turns
from outcome_gate.runs import run_store as runs
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.binding import Request
    from outcome_gate.rules.model import Contract, Event, Json, Params, Place, Run, Session, Turn

KEPT_PROMPTS = 50


class Conversation:
    def __init__(self, event: Event, place: Place | None, folder: str) -> None:
        self.event, self.place, self.folder = event, place, folder
        self.is_new = not os.path.exists(f"{folder}/session.json")
        self.state: Session = blank() if self.is_new else store.read(f"{folder}/session.json")
        self.starts: list[tuple[str, Json]] = []  # Receipts to append, by project.
        self.loaded: dict[str, Turn] = {}

    @property
    def wrote(self) -> bool:
        """Only a registration that reports tools can show that none of them could write."""
        watched = self.event["origin"] and self.state["started"] and self.event["host"] == "claude"
        return not watched or os.path.exists(f"{self.folder}/wrote")

    @property
    def is_unannounced(self) -> bool:
        """Whether this event is of a turn that had no prompt event, as after a `!` command."""
        prompt_id = self.event["prompt_id"]
        return bool(prompt_id and prompt_id not in self.state["prompts"] and self.state["ended"])

    def claim(self) -> bool:
        """With two registrations, such as the plugin and the settings, the first to see a prompt judges it."""
        prompts, prompt_id, origin = (
            self.state["prompts"],
            self.event["prompt_id"],
            self.event["origin"],
        )
        judge = prompts.get(prompt_id, origin)
        if prompt_id and self.event["moment"] not in (
            "settings",
            "resume",
        ):  # These come between turns, too.
            self.state["prompts"] = dict(
                list({**prompts, prompt_id: judge}.items())[-KEPT_PROMPTS:]
            )
        return not (judge and origin) or judge == origin

    def next_turn(self) -> None:
        state = self.state
        state["turn"] += 1
        state["home"], state["started"], state["ended"], state["recovered"] = (
            self.place,
            time.time(),
            None,
            [],
        )
        state["typed"], self.loaded = self.event["moment"] == "prompt", {}

    def turn_file(self, place: Place) -> str:
        return f"{self.folder}/{store.name_for(place['project'])}.turn"

    def stored_turn(self, place: Place) -> Turn | None:
        file = self.turn_file(place)
        recorded = self.state["started"] and place == self.state["home"]
        turn: Turn | None = store.read(file) if recorded or os.path.exists(file) else None
        return turn if turn and turn["number"] == self.state["turn"] else None

    def keep_turn(self, turn: Turn) -> None:
        self.loaded[turn["place"]["project"]] = turn
        store.write(self.turn_file(turn["place"]), turn)
        if turn["place"] == self.state["home"]:
            self.hold_copies(turn)

    def hold_copies(self, turn: Turn) -> None:
        contracts = turn["contracts"].values()
        holder = holders.of_conversation(self.folder)
        holders.hold(holder, turn["place"]["project"], turn["baseline"], contracts, contracts)

    def turns(self) -> list[Turn]:
        """The pins of the event's project and, since `cd` must not evade them, those of the prompt's."""
        if not self.state["started"]:
            self.state["home"] = self.state["home"] or self.place
        places = {place["project"]: place for place in (self.place, self.state["home"]) if place}
        for root, place in places.items():
            if root not in self.loaded and (turn := self.stored_turn(place)):
                self.loaded[root] = turn
            elif root not in self.loaded:
                self.keep_turn(
                    turns.begin_late(
                        place, self.standing_requests(), self.state["turn"], self.state["started"]
                    )
                )
        return [self.loaded[root] for root in places]

    def standing_requests(self) -> list[Request]:
        return binding.requested(os.environ.get("OUTCOME_GATE_CONTRACT", ""))

    def recent(self) -> list[Run]:
        return [runs.load(run_id) for run_id in self.state["runs"]]

    def bind_named(self, name: str, params: Params | None) -> list[Run]:
        """With `params` None, as from a task, the user's own bindings of that contract supply them."""
        found = self.turns()
        turn = (
            next((t for t in found if binding.named(t["contracts"], name)["path"]), found[0])
            if found
            else None
        )
        return self.bind(turn, binding.named(turn["contracts"], name), params) if turn else []

    def bind(
        self, turn: Turn, contract: Contract, params: Params | None, by_chance: bool = False
    ) -> list[Run]:
        number = self.state["turn"]
        wanted = None if params is None else binding.with_defaults(contract, params)
        matching = [
            run
            for run in [*runs.joined(), *self.recent()]
            if (run["contract"], run["project"]) == (contract["id"], turn["place"]["project"])
            and (wanted is None or wanted == run["params"] or (run["wrapped"] and not params))
        ]
        current = [run for run in matching if run["status"] == "active" or run["turn"] == number]
        dormant = [run for run in matching if run["status"] == "dormant"]
        if found := current or dormant:
            return [self.resume(run["id"], by_chance) for run in found]
        run = runs.new(turn, contract, params or {}, self.event["session"])
        run["by_chance"] = by_chance
        self.adopt(run, turn, contract)
        from outcome_gate.receipts import compose as receipts

        start = receipts.of_run(
            "start", self.event["name"], run, contract, self.event["task"] or None
        )
        self.starts.append((run["project"], start))
        return [run]

    def adopt(self, run: Run, turn: Turn, contract: Contract) -> None:
        runs.create(run, turn, contract)
        self.state["runs"].append(run["id"])

    def resume(self, run_id: str, by_chance: bool | None = None) -> Run:
        """Bring a run into this turn: the last prompt re-pins it and gives it its attempts afresh."""
        number = self.state["turn"]
        with runs.editing(run_id) as run:
            if run["wrapped"]:
                return run
            if run["pinned_turn"] < number:
                turn = next(
                    (t for t in self.turns() if t["place"]["project"] == run["project"]), None
                )
                if turn and self.state["started"] and not run["disputed"]:
                    runs.repin(run, turn)
                run["pinned_turn"], run["tallies"] = number, {}
                run["progressed"] = max(
                    run["progressed"], self.state["started"] or 0
                )  # Waiting was no stall.
            if by_chance is not None:
                run["by_chance"] = by_chance and (run["by_chance"] or run["turn"] < number)
                run["status"] = "active" if run["status"] == "dormant" else run["status"]
            run["turn"] = number
        if run_id not in self.state["runs"]:
            self.state["runs"].append(run_id)
        return run


def blank() -> Session:
    return {
        "turn": 0,
        "home": None,
        "started": None,
        "ended": None,
        "switches": {},
        "branch": None,
        "prompts": {},
        "scheduled": [],
        "typed": True,
        "runs": [],
        "left": [],
        "tasks": {},
        "recovered": [],
    }


@contextmanager
def held(event: Event, place: Place | None, folder: str) -> Iterator[Conversation]:
    with store.locked(f"{folder}/lock"):
        conversation = Conversation(event, place, folder)
        before = "" if conversation.is_new else json.dumps(conversation.state)
        yield conversation
        if json.dumps(conversation.state) != before:
            store.write(f"{folder}/session.json", conversation.state)
    # Last, so that a log that cannot be written loses no binding.
    for root, receipt in conversation.starts:
        from outcome_gate.receipts import log

        log.append(root, receipt)
