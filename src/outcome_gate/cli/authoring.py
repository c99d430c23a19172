"""`lint` and `new`."""

import os
from argparse import Namespace
from pathlib import Path

from outcome_gate.cli.common import here
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json
from outcome_gate.contracts import catalog
from outcome_gate.contracts.lint import remarks
from outcome_gate.contracts.remarks import Level
from outcome_gate.rules.text import plural
from outcome_gate.setup import templates
from outcome_gate.system import digests


def lint(arguments: Namespace) -> ExitStatus:
    place = here()
    found = catalog.load(place, digests.Cache(place.tree))
    all_remarks = remarks(found, place.tree)
    errors = [remark.text for remark in all_remarks if remark.level is Level.ERROR]
    advice = [remark.text for remark in all_remarks if remark.level is Level.ADVICE]
    if arguments.json:
        say_json({"contracts": list(found.contracts), "errors": errors, "advice": advice})
    else:
        for remark in all_remarks:
            say(f"{remark.level}: {remark.text}")
        say(f"{plural(len(found.contracts), 'contract')}, {plural(len(errors), 'error')}")
    return ExitStatus.USAGE if errors else ExitStatus.FINE


def new(arguments: Namespace) -> ExitStatus:
    place = here()
    config = catalog.load(place, digests.Cache(place.tree)).config
    root = Path(place.tree)
    files = templates.new(root, config, arguments.contract, arguments.kind, arguments.example)
    say(f"Wrote {' and '.join(os.path.relpath(file) for file in files)}.")
    say(f"Edit it, then try it with `outcome-gate check {arguments.contract}`.")
    return ExitStatus.FINE
