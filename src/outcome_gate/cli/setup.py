"""`init`, `uninstall` and `doctor`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from outcome_gate import hosts
from outcome_gate.cli.common import projects_here
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json
from outcome_gate.contracts import catalog
from outcome_gate.rules.contract import Catalog, Contract
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.text import clip, first_few, plural
from outcome_gate.runs import prune, works
from outcome_gate.setup import detect, install, layout
from outcome_gate.setup.detect import Guess
from outcome_gate.setup.diagnosis import Diagnosis, Level
from outcome_gate.setup.registration import Origin
from outcome_gate.workspace import copies, project

_SHOWN_CONTRACTS = 8
_SHOWN_CHARACTERS = 1500


def init(arguments: Namespace) -> ExitStatus:
    root = layout.root_for(arguments.project)
    origin = Origin.SHARED if arguments.shared else Origin.LOCAL
    changed = install.register(root, arguments.host, origin)
    needs_first = project.has_config(str(root)) and not catalog.of_root(str(root)).contracts
    offer = detect.guess(root) if needs_first else None
    suite_failed = False
    if offer and (arguments.yes or _user_accepts(offer)):
        if written := _write_first_contract(root, offer):
            changed.append(written)
            changed += install.register(root, arguments.host, origin)  # A slow suite needs time.
        suite_failed = not written
        offer = None
    if changed:
        say(f"Changed in {root}: {', '.join(dict.fromkeys(changed))}")
    else:
        say(f"Nothing to change in {root}.")
    found = catalog.of_root(str(root))
    _show_what_is_gated(found)
    if caution := hosts.load(arguments.host).CAUTION:
        say(caution)
    say(f"Next: {_next_step(found, offer, suite_failed)}.")
    return ExitStatus.FAILED if suite_failed else ExitStatus.FINE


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


def _in_words(offer: Guess) -> str:
    return f"when source or tests changed, `{offer.plain_command}` passes"


def _user_accepts(offer: Guess) -> bool:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    try:
        answer = input(
            f"First contract: {_in_words(offer)}.\nRun the suite once and add it? [Y/n] "
        )
    except EOFError:
        return False
    return answer.strip().lower() in ("", "y", "yes")


def _write_first_contract(root: Path, offer: Guess) -> str | None:
    from outcome_gate.setup import first  # It loads the checks.

    print("Running the suite once...", flush=True)
    try:
        file, failing = first.write(root, offer)
    except Unmet as error:
        cause = clip(str(error), _SHOWN_CHARACTERS)
        say(f"No contract was written, because it could not pass today. {cause}")
        return None
    if failing:
        say(f"Already failing, and listed under known_failures: {plural(len(failing), 'test')}.")
    if offer.kind == "command":
        say(
            "This runner writes no JUnit report, so only its exit status is checked: "
            "a lost test would not show."
        )
    return os.path.relpath(file, root)


def _show_what_is_gated(found: Catalog) -> None:
    gated = [f"{name} ({_how_it_binds(contract)})" for name, contract in found.contracts.items()]
    say(f"Gated: {first_few(gated, _SHOWN_CONTRACTS) or 'nothing yet'}.")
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


def _next_step(found: Catalog, offer: Guess | None, suite_failed: bool) -> str:
    if offer:
        return f"`outcome-gate init --yes` adds this contract: {_in_words(offer)}"
    if found.contracts:
        return "`outcome-gate doctor` proves that it blocks"
    if suite_failed:
        return (
            "make the suite run (is the project installed?), "
            "then run `outcome-gate init --yes` again"
        )
    return "`outcome-gate new ID` writes a contract"
