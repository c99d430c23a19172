"""`lint` and `new`."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from outcome_gate.cli import FINE, USAGE
from outcome_gate.cli.common import here
from outcome_gate.cli.output import say, say_json
from outcome_gate.contracts import catalog
from outcome_gate.rules.text import plural
from outcome_gate.system import digests


def lint(arguments: Namespace) -> int:
    from outcome_gate.contracts.lint import remarks

    place = here()
    found = catalog.load(place, digests.Cache(place.tree))
    made = remarks(found, place.tree)
    errors, advice = (
        [remark.text for remark in made if remark.level == level] for level in ("error", "advice")
    )
    if arguments.json:
        say_json({"contracts": list(found.contracts), "errors": errors, "advice": advice})
    else:
        for remark in made:
            say(f"{remark.level}: {remark.text}")
        say(f"{plural(len(found.contracts), 'contract')}, {plural(len(errors), 'error')}")
    return USAGE if errors else FINE


def new(arguments: Namespace) -> int:
    from outcome_gate.setup import templates

    place = here()
    config = catalog.load(place, digests.Cache(place.tree)).config
    files = templates.new(
        Path(place.tree), config, arguments.contract, arguments.kind, arguments.example
    )
    say(f"Wrote {' and '.join(os.path.relpath(file) for file in files)}.")
    say(f"Edit it, then try it with `outcome-gate check {arguments.contract}`.")
    return FINE
