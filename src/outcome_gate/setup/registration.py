"""The hook entries that `init` writes."""

from __future__ import annotations

import json
import os
import re
import shlex
import site
import sys

from outcome_gate import hosts
from outcome_gate.hook.faults import ABSENT, BROKEN, could_not_start
from outcome_gate.rules import limits
from outcome_gate.rules.events import Moment, Reply
from outcome_gate.rules.record import Json
from outcome_gate.workspace import project

QUICK_SECONDS = 60
OWN_INTERPRETER = ("local", "sdk")
ENTRY = "from outcome_gate.__main__ import main; main()"  # `-m` would import runpy on every event.


def _interpreter() -> str:
    """install.sh's `current` link outlives an upgrade, but a framework Python resolves it."""
    programs, name = os.path.split(sys.executable)
    environment = os.path.dirname(programs)
    link = os.path.join(os.path.dirname(environment), "current")
    is_current = os.path.islink(link) and os.path.realpath(link) == os.path.realpath(environment)
    return os.path.join(link, os.path.basename(programs), name) if is_current else sys.executable


def program(origin: str) -> str:
    """`-I` keeps the project's own files and PYTHONPATH from standing in for the gate."""
    if origin in OWN_INTERPRETER:
        in_user_site = project.inside(
            __file__, site.getusersitepackages()
        )  # Which `-I` would hide.
        return shlex.join([_interpreter(), "-EP" if in_user_site else "-I", "-c", ENTRY])
    return '"${CLAUDE_PLUGIN_ROOT}/hooks/launch"' if origin == "plugin" else "outcome-gate"


def seconds_for(moment: Moment, longest: int) -> int:
    return longest if moment in ("task_done", "stop") else QUICK_SECONDS


def seconds_in(line: str) -> int:
    """The host's timeout, as a registered command was told it."""
    found = re.search(r"--timeout (\d+)", line)
    return int(found[1]) if found else limits.HOST_SECONDS


def command(host_name: str, name: str, origin: str, longest: int = limits.HOST_SECONDS) -> str:
    """The gate always prints JSON. If it printed nothing, the shell answers for it.

    That answer is inline, because a launcher's file can vanish with the installation.
    """
    host = hosts.load(host_name)
    moment, cause = host.EVENTS[name], BROKEN if origin in OWN_INTERPRETER else ABSENT
    options = f"--host {host_name} --event {name} --origin {origin} --timeout {seconds_for(moment, longest)}"
    gate = f"{program(origin)} hook {options}"

    def quoted(reply: Reply) -> str:
        return shlex.quote(json.dumps(host.render(reply, name)))

    warning = quoted(Reply(notice=f"Nothing is verified: {cause}."))
    block = quoted(Reply(block=could_not_start(cause), halt=True))
    passes = '&& [ "$r" ] && { printf %s "$r"; exit 0; }'
    if moment == "task_done":
        return (
            f'r=$({gate}) {passes}; [ "$r" ] || r={block}; printf %s "$r"; exit {host.BLOCK_STATUS}'
        )
    if (
        moment == "stop"
    ):  # Copilot CLI runs Claude Code's Stop hooks too, and heeds the JSON only after exit 0.
        again = """*'"stop_hook_active":true'*|*'"stop_hook_active": true'*"""
        return (
            f'p=$(cat); r=$(printf %s "$p" | {gate}) {passes}; '
            f'[ "$r" ] || case $p in {again}) printf %s {warning}; exit 0;; *) r={block};; esac; '
            f'printf %s "$r"; [ "$COPILOT_PROJECT_DIR" ] && exit 0; exit {host.BLOCK_STATUS}'
        )
    if moment == "settings":
        return gate
    return f"{gate} || printf %s {warning if moment == 'prompt' else quoted(Reply())}"


def entries(host_name: str, origin: str, longest: int = limits.HOST_SECONDS) -> dict[str, Json]:
    """One entry for each event, in the host's own shape."""
    host = hosts.load(host_name)
    return {
        name: host.entry(
            name, command(host_name, name, origin, longest), seconds_for(moment, longest)
        )
        for name, moment in host.EVENTS.items()
    }


def plugin_hooks() -> str:
    """The text of hooks/hooks.json. A plugin cannot know a project's contracts, so it allows an hour."""
    hooks = {name: [entry] for name, entry in entries("claude", "plugin", 3600).items()}
    return json.dumps({"hooks": hooks}, indent=2) + "\n"
