"""`init` and `uninstall`."""

from __future__ import annotations

from argparse import Namespace

from .. import digests, hosts
from ..contracts import catalog
from ..setup import install
from . import FINE
from .common import say


def init(arguments: Namespace) -> int:
    root = install.root_for(arguments.project)
    changed = install.register(root, arguments.host, "shared" if arguments.shared else "local")
    say(f"Changed in {root}: {', '.join(changed)}." if changed else f"Nothing to change in {root}.")
    found = catalog.of_root(str(root), digests.Cache(str(root)))
    say(f"Gated: {', '.join(found['contracts']) or 'nothing yet'}.")
    if not found["config"]["require_contract"]:
        say("Not gated: a task with no contract completes, recorded as unverified.")
        say("To block those, set `require_contract: true` in .outcome-gate/config.yaml.")
    return FINE


def uninstall(arguments: Namespace) -> int:
    root = install.root_for(arguments.project)
    changed = install.unregister(root, [arguments.host] if arguments.host else list(hosts.NAMES))
    say(f"Removed the hooks from {', '.join(changed)}." if changed else f"No hooks are registered in {root}.")
    say("Contracts and receipts stay. A session that is in mid-turn keeps the hooks until it exits.")
    return FINE
