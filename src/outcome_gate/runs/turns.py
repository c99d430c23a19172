"""Pins a turn when work starts: the contracts, and a baseline for any that may bind later."""

from __future__ import annotations

from outcome_gate.contracts import catalog
from outcome_gate.rules import binding
from outcome_gate.rules.binding import Request
from outcome_gate.rules.turn import Place, Turn
from outcome_gate.runs import baseline, prune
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
    return turn


def keep_baseline(turn: Turn, interrupted: Turn) -> None:
    """The work of an interrupted turn still counts, so its baseline wins over the new one."""
    kept = interrupted.baseline.copy()
    kept.files = turn.baseline.files | kept.files
    kept.snapshot = kept.snapshot or turn.baseline.snapshot
    turn.baseline = kept


def edited_pins(before: Turn, now: Turn) -> list[str]:
    pins_now = _all_pins(now)
    edited = []
    for path, was in _all_pins(before).items():
        # A file that only left the pins, as a validator that no contract names, was not edited.
        digest = pins_now[path] if path in pins_now else digests.of_file(path)
        if digest != was:
            edited.append(path)
    return edited


def _all_pins(turn: Turn) -> dict[str, str | None]:
    pins: dict[str, str | None] = {}
    for contract in turn.contracts.values():
        pins |= contract.pins
    return pins
