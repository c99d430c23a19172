"""`init`, `uninstall` and `doctor`."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from outcome_gate import hosts
from outcome_gate.cli.common import projects_here
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json
from outcome_gate.contracts import catalog
from outcome_gate.rules.contract import Catalog, Contract
from outcome_gate.rules.text import first_few
from outcome_gate.runs import prune, works
from outcome_gate.setup import install, layout
from outcome_gate.setup.diagnosis import Diagnosis, Level
from outcome_gate.setup.registration import Origin
from outcome_gate.workspace import copies, project

if TYPE_CHECKING:
    from outcome_gate.cli.first_contracts import Offer

_SHOWN_CONTRACTS = 30


def init(arguments: Namespace) -> ExitStatus:
    root = layout.root_for(arguments.project)
    origin = Origin.SHARED if arguments.shared else Origin.LOCAL
    changed = install.register(root, arguments.host, origin)
    offer = _offer(root)
    is_taken = offer and offer.parts and (arguments.yes or offer.is_accepted())
    if offer and is_taken:
        changed += _take(offer, root, arguments.host, origin)
    if changed:
        say(f"Changed in {root}: {', '.join(dict.fromkeys(changed))}")
    else:
        say(f"Nothing to change in {root}.")
    found = catalog.of_root(str(root))
    _show_what_is_gated(found, offer)
    if caution := hosts.load(arguments.host).CAUTION:
        say(caution)
    say(f"Next: {_next_step(found, offer, bool(is_taken))}.")
    return ExitStatus.FAILED if offer and offer.has_failed else ExitStatus.FINE


def uninstall(arguments: Namespace) -> ExitStatus:
    root = _root_to_uninstall(arguments.project)
    host_names = [arguments.host] if arguments.host else hosts.NAMES
    was_registered = set(install.registered_hosts(root)).intersection(host_names)
    changed = install.unregister(root, host_names)
    if neighbours := install.served_beside(root, host_names):
        say(f"The hooks stay for {', '.join(neighbours)}.")
    if was_registered and neighbours:
        say(f"Unregistered {root}.")
    elif changed:
        say(f"Removed the hooks from {', '.join(changed)}.")
    else:
        say(f"No hooks are registered in {root}.")
    if not install.registered_hosts(root):
        prune.adopt_copies()
        copies.release_project(str(root))
        works.forget(str(root))
    say(
        "Contracts and receipts stay. A session that is in mid-turn keeps the hooks until it exits."
    )
    return ExitStatus.FINE


def doctor(arguments: Namespace) -> ExitStatus:
    diagnoses = _examine(arguments.host)
    is_healthy = all(diagnosis.level is not Level.PROBLEM for diagnosis in diagnoses)
    if arguments.json:
        say_json({"ok": is_healthy, "results": [diagnosis._asdict() for diagnosis in diagnoses]})
    else:
        for diagnosis in diagnoses:
            say(f"{diagnosis.level:<8} {diagnosis.text}")
            if diagnosis.fix:
                say(f"     fix: {diagnosis.fix}")
    return ExitStatus.FINE if is_healthy else ExitStatus.FAILED


def _root_to_uninstall(folder: str | None) -> Path:
    """At the top of a repository with one project, that project is meant."""
    root = layout.root_for(folder)
    below = [] if folder or project.is_project(str(root)) else project.find_all(str(root))
    is_meant = len(below) == 1 and project.inside(below[0].project, str(root))
    return Path(below[0].project) if is_meant else root


def _examine(only_host: str | None) -> list[Diagnosis]:
    from outcome_gate.setup.doctor import examine  # `init` is spared loading it.

    diagnoses: list[Diagnosis] = []
    for place in projects_here():
        registered = install.registered_hosts(Path(place.project)) or ["claude"]
        for host_name in [only_host] if only_host else registered:
            diagnoses += examine(place, host_name)
    return list(dict.fromkeys(diagnoses))  # Much is the same for every host.


def _offer(root: Path) -> Offer | None:
    """For the suites that no contract runs yet."""
    from outcome_gate.cli.first_contracts import Offer  # It loads the checks.

    return Offer(root, catalog.of_root(str(root))) if project.has_config(str(root)) else None


def _take(offer: Offer, root: Path, host: str, origin: Origin) -> list[str]:
    """Returns the files that it changed."""
    from outcome_gate.setup import first  # It loads the checks.

    offer.write()
    changed = [os.path.relpath(written.file, root) for written in offer.written]
    changed += install.register(root, host, origin)  # A slow suite needs time.
    first.remember(root, offer.written)
    return changed


def _show_what_is_gated(found: Catalog, offer: Offer | None) -> None:
    gated = [f"{name} ({_how_it_binds(contract)})" for name, contract in found.contracts.items()]
    say(f"Gated: {first_few(gated, _SHOWN_CONTRACTS) or 'nothing yet'}.")
    if offer:
        offer.show_what_is_left()
    if not found.config.require_contract:
        say("Not gated: other work. A task with no contract completes, recorded as unverified;")
        say("  `require_contract: true` in .outcome-gate/config.yaml blocks it.")


def _how_it_binds(contract: Contract) -> str:
    if contract.problem:
        return "broken: run `outcome-gate lint`"
    ways = []
    if contract.when.task:
        ways.append("by task")
    if contract.when.prompt:
        ways.append("by prompt")
    if contract.when.changed:
        ways.append("when its files change")
    return " or ".join(ways) or "by its tag"


def _next_step(found: Catalog, offer: Offer | None, is_taken: bool) -> str:
    if offer and offer.parts and not is_taken:
        return f"`outcome-gate init --yes` adds this: {offer.in_words}"
    if found.contracts:
        return "`outcome-gate doctor` proves that it blocks"
    if is_taken:
        return (
            "make the suite run (is the project installed?), "
            "then run `outcome-gate init --yes` again"
        )
    return "`outcome-gate new ID` writes a contract"
