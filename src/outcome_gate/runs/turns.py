"""Pins a turn when work starts: the contracts, and a baseline for any that may bind later."""

from __future__ import annotations

from outcome_gate.contracts import catalog
from outcome_gate.rules import binding
from outcome_gate.rules.binding import Request
from outcome_gate.rules.record import Record
from outcome_gate.rules.turn import Place, Turn
from outcome_gate.runs import baseline, pins, prune
from outcome_gate.system import digests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def begin(
    place: Place, requests: Sequence[Request] = (), number: int = 0, only_requested: bool = False
) -> Turn:
    prune.daily()
    cache = digests.Cache(place.tree)
    found = catalog.load(place, cache)
    uses = []
    for request in requests:
        contract = binding.named(found.contracts, request.name)
        uses.append((contract, contract.with_defaults(request.params)))
    if not only_requested:
        uses += [(contract, contract.with_defaults({})) for contract in found.contracts.values()]
    start = baseline.take(place.tree, uses, cache)
    cache.save(keep_unused=only_requested)
    return Turn(
        number=number,
        place=place,
        config=found.config,
        contracts=found.contracts,
        baseline=start,
        protected=start.snapshot,
        pinned_at=start.position,
    )


def begin_late(
    place: Place, requests: Sequence[Request], number: int, started: float | None
) -> Turn:
    """For a project in which the gate saw no prompt."""
    from outcome_gate.runs import late_baseline  # Most events are spared it.

    turn = begin(place, requests, number)
    turn.baseline = late_baseline.backdated(
        turn.baseline, started or late_baseline.supplied_start()
    )
    turn.pinned_at = None  # The agent may have been at work before.
    return turn


def keep_baseline(turn: Turn, interrupted: Turn, is_on_same_branch: bool) -> None:
    """The work of an interrupted turn still counts, so its baseline wins over the new one."""
    old = interrupted.baseline
    new = turn.baseline
    # A switch of branch writes files, and those would look like fresh deliveries.
    kept = old.copy() if is_on_same_branch else new.copy()
    kept.files = new.files | kept.files
    kept.gain_counts(new)
    can_follow = is_on_same_branch or old.position
    source = old if old.snapshot and can_follow else new
    kept.snapshot = source.snapshot
    kept.position = source.position
    turn.baseline = kept


class Edits(Record):
    """The files that have changed since they were pinned."""

    by_others: list[str]
    by_agent: list[str]  # Or perhaps by it.


def keep_pins(turn: Turn, earlier: Turn, conversation_folder: str) -> Edits:
    """Only the edits of others are pinned."""
    edits = Edits(by_others=[], by_agent=[])
    pins_now = _all_pins(turn)
    for name, old in earlier.contracts.items():
        edited = _edited(old.pins, pins_now)
        new = binding.named(turn.contracts, name)
        if edited and pins.may_replace(old, new, earlier.pinned_at, conversation_folder):
            edits.by_others += edited
        elif edited:
            edits.by_agent += edited
            turn.contracts = turn.contracts | {name: old}
            turn.config = earlier.config
    has_same_contracts = turn.contracts.keys() == earlier.contracts.keys()
    if has_same_contracts and not edits.by_others:
        turn.pins_from_turn = earlier.pins_from_turn or earlier.number
    turn.protected = earlier.protected or turn.protected
    turn.pinned_at = earlier.pinned_at
    return edits


def edited_pins(before: Turn, now: Turn) -> list[str]:
    return _edited(_all_pins(before), _all_pins(now))


def _edited(before: dict[str, str | None], now: dict[str, str | None]) -> list[str]:
    edited = []
    for path, was in before.items():
        # A file that only left the pins, as a validator that no contract names, was not edited.
        digest = now[path] if path in now else digests.of_file(path)
        if digest != was:
            edited.append(path)
    return edited


def _all_pins(turn: Turn) -> dict[str, str | None]:
    every: dict[str, str | None] = {}
    for contract in turn.contracts.values():
        every |= contract.pins
    return every
