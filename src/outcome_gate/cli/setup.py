"""`init`, `uninstall` and `doctor`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from outcome_gate import hosts
from outcome_gate.cli import FAILED, FINE
from outcome_gate.cli.common import here
from outcome_gate.cli.output import say, say_json
from outcome_gate.contracts import catalog
from outcome_gate.rules.contract import Contract
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.text import clip, plural
from outcome_gate.runs import prune
from outcome_gate.setup import detect, install
from outcome_gate.workspace import copies

SHOWN_CONTRACTS = 8


def init(arguments: Namespace) -> int:
    root, origin, status = (
        install.root_for(arguments.project),
        "shared" if arguments.shared else "local",
        FINE,
    )
    changed = install.register(root, arguments.host, origin)
    guess = None if catalog.of_root(str(root)).contracts else detect.guess(root)
    if guess and accepted(guess, arguments.yes):
        if written := write_first(root, guess):
            changed += [
                written,
                *install.register(root, arguments.host, origin),
            ]  # A slow suite needs more time.
        status, guess = FINE if written else FAILED, None
    say(
        f"Changed in {root}: {', '.join(dict.fromkeys(changed))}"
        if changed
        else f"Nothing to change in {root}."
    )
    found = catalog.of_root(str(root))
    gated = [f"{name} ({trigger(contract)})" for name, contract in found.contracts.items()]
    more = f", and {len(gated) - SHOWN_CONTRACTS} more" if len(gated) > SHOWN_CONTRACTS else ""
    say(f"Gated: {', '.join(gated[:SHOWN_CONTRACTS]) or 'nothing yet'}{more}.")
    if not found.config.require_contract:
        say("Not gated: other work. A task with no contract completes, recorded as unverified;")
        say("  `require_contract: true` in .outcome-gate/config.yaml blocks it.")
    if caution := hosts.load(arguments.host).CAUTION:
        say(caution)
    if guess:
        say(f"Next: `outcome-gate init --yes` adds this contract: {offer(guess)}.")
    elif gated:
        say("Next: `outcome-gate doctor` proves that it blocks.")
    elif status == FAILED:
        say(
            "Next: make the suite run (is the project installed?), then run `outcome-gate init --yes` again."
        )
    else:
        say("Next: `outcome-gate new ID` writes a contract.")
    return status


def offer(guess: detect.Guess) -> str:
    command = guess.commands[0].partition(" -- ")[0].removeprefix(detect.NODE_REPORT)
    return f"when source or tests changed, `{command}` passes"


def accepted(guess: detect.Guess, already: bool) -> bool:
    if already or not (sys.stdin.isatty() and sys.stdout.isatty()):
        return already
    try:
        return input(
            f"First contract: {offer(guess)}.\nRun the suite once and add it? [Y/n] "
        ).strip().lower() in (
            "",
            "y",
            "yes",
        )
    except EOFError:
        return False


def write_first(root: Path, guess: detect.Guess) -> str | None:
    from outcome_gate.setup import first

    print("Running the suite once...", flush=True)
    try:
        file, failing = first.write(root, guess)
    except Unmet as error:
        say(f"No contract was written, because it could not pass today. {clip(str(error), 1500)}")
        return None
    if failing:
        say(f"Already failing, and listed under known_failures: {plural(len(failing), 'test')}.")
    if guess.kind == "command":
        say(
            "This runner writes no JUnit report, so only its exit status is checked: a lost test would not show."
        )
    return os.path.relpath(file, root)


def trigger(contract: Contract) -> str:
    words = {"changed": "when its files change", "prompt": "by prompt", "task": "by task"}
    ways = [words[key] for key, patterns in contract.when.to_json().items() if patterns]
    return (
        "broken: run `outcome-gate lint`" if contract.problem else " or ".join(ways) or "by its tag"
    )


def uninstall(arguments: Namespace) -> int:
    root = install.root_for(arguments.project)
    changed = install.unregister(root, [arguments.host] if arguments.host else list(hosts.NAMES))
    say(
        f"Removed the hooks from {', '.join(changed)}."
        if changed
        else f"No hooks are registered in {root}."
    )
    if not install.registered_hosts(root):
        prune.adopt_copies()
        copies.release_project(str(root))
    say(
        "Contracts and receipts stay. A session that is in mid-turn keeps the hooks until it exits."
    )
    return FINE


def doctor(arguments: Namespace) -> int:
    from outcome_gate.setup.doctor import examine

    place = here()
    names = (
        [arguments.host]
        if arguments.host
        else install.registered_hosts(Path(place.project)) or ["claude"]
    )
    results = list(dict.fromkeys(result for name in names for result in examine(place, name)))
    healthy = all(result.level != "problem" for result in results)
    if arguments.json:
        say_json({"ok": healthy, "results": [result._asdict() for result in results]})
    for result in [] if arguments.json else results:
        say(
            f"{result.level:<8} {result.text}" + (f"\n     fix: {result.fix}" if result.fix else "")
        )
    return FINE if healthy else FAILED
