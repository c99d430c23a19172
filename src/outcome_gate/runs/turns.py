"""What is pinned when work starts: the contracts, and a baseline for any of them that may bind later."""

from __future__ import annotations

from outcome_gate.contracts import catalog
from outcome_gate.rules import binding
from outcome_gate.runs import baseline, prune
from outcome_gate.system import digests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from outcome_gate.rules.binding import Request
    from outcome_gate.rules.model import Place, Turn


def begin(
    place: Place, requests: Sequence[Request] = (), number: int = 0, only: bool = False
) -> Turn:
    """`only` spares the baseline of the contracts that were not requested."""
    prune.daily()
    cache = digests.Cache(place["tree"])
    found = catalog.load(place, cache)
    uses = [(binding.named(found["contracts"], name), params) for name, params in requests]
    uses += [] if only else [(contract, {}) for contract in found["contracts"].values()]
    start = baseline.take(
        place["tree"], ((c, binding.with_defaults(c, given)) for c, given in uses), cache
    )
    cache.save(keep_unused=only)
    return {
        **found,
        "number": number,
        "place": place,
        "baseline": start,
        "guard": start["snapshot"],
    }


def begin_late(
    place: Place, requests: Sequence[Request], number: int, started: float | None
) -> Turn:
    turn = begin(place, requests, number)
    return {
        **turn,
        "baseline": baseline.backdate(turn["baseline"], started or baseline.supplied_start()),
    }


def continued(turn: Turn, interrupted: Turn) -> Turn:
    """The work of an interrupted turn still counts, so its baseline wins over the new one."""
    old, new = interrupted["baseline"], turn["baseline"]
    files, snapshot = new["files"] | old["files"], old["snapshot"] or new["snapshot"]
    return {**turn, "baseline": {**old, "files": files, "snapshot": snapshot}}


def problems(turn: Turn) -> list[str]:
    found = [
        turn["config"]["problem"],
        turn["baseline"]["problem"],
        *(contract["problem"] for contract in turn["contracts"].values()),
    ]
    return [problem for problem in found if problem]


def edited_pins(before: Turn, now: Turn) -> list[str]:
    old, new = (
        {p: d for c in turn["contracts"].values() for p, d in c["pins"].items()}
        for turn in (before, now)
    )
    # A file that only left the pins, as a validator that no contract names any more, was not edited.
    return [
        path
        for path, was in old.items()
        if (new[path] if path in new else digests.of_file(path)) != was
    ]
