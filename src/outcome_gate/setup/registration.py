"""The hook entries that `init` writes."""

from __future__ import annotations

import json
import os
import re
import shlex
import site
import sys
from enum import StrEnum, auto

from outcome_gate import ENTRY, hosts
from outcome_gate.hook.faults import ABSENT, BROKEN, could_not_start
from outcome_gate.rules import limits
from outcome_gate.rules.events import CLAIMS, Moment, Reply
from outcome_gate.rules.record import Json
from outcome_gate.workspace import project

_QUICK_SECONDS = 60
_PLUGIN_SECONDS = 3600  # A plugin cannot know a project's contracts.
_IF_IT_PASSED = '&& [ "$r" ] && { printf %s "$r"; exit 0; }'
_WAS_BLOCKED = """*'"stop_hook_active":true'*|*'"stop_hook_active": true'*"""


class Origin(StrEnum):
    """Where a hook is registered."""

    LOCAL = auto()  # In settings that stay on this machine.
    SHARED = auto()  # In settings that are committed.
    PLUGIN = auto()
    SDK = auto()

    @property
    def names_interpreter(self) -> bool:
        return self in (Origin.LOCAL, Origin.SDK)


def entries(host_name: str, origin: Origin, longest: int = limits.HOST_SECONDS) -> dict[str, Json]:
    """One entry for each event, in the host's own shape."""
    host = hosts.load(host_name)
    by_event = {}
    for name, moment in host.EVENTS.items():
        line = command(host_name, name, origin, longest)
        by_event[name] = host.entry(name, line, seconds_for(moment, longest))
    return by_event


def plugin_hooks() -> str:
    """The text of hooks/hooks.json."""
    by_event = entries("claude", Origin.PLUGIN, _PLUGIN_SECONDS)
    hooks = {name: [entry] for name, entry in by_event.items()}
    return json.dumps({"hooks": hooks}, indent=2) + "\n"


def commands(host_name: str, origin: Origin) -> dict[str, str]:
    return {name: command(host_name, name, origin) for name in hosts.load(host_name).EVENTS}


def command(host_name: str, name: str, origin: Origin, longest: int = limits.HOST_SECONDS) -> str:
    """The gate always prints JSON. If it printed nothing, the shell answers for it.

    That answer is inline, because a launcher's file can vanish with the installation.
    """
    host = hosts.load(host_name)
    moment = host.EVENTS[name]
    gate = (
        f"{_program(origin)} hook --host {host_name} --event {name} "
        f"--origin {origin} --timeout {seconds_for(moment, longest)}"
    )

    def quoted(reply: Reply) -> str:
        return shlex.quote(json.dumps(host.render(reply, name)))

    cause = BROKEN if origin.names_interpreter else ABSENT
    warning = quoted(Reply(notice=f"Nothing is verified: {cause}."))
    block = quoted(Reply(block=could_not_start(cause), halt=True))
    if moment is Moment.TASK_DONE:
        return (
            f"r=$({gate}) {_IF_IT_PASSED}; "
            f'[ "$r" ] || r={block}; '
            f'printf %s "$r"; exit {host.BLOCK_STATUS}'
        )
    if moment in CLAIMS:
        # Copilot CLI runs Claude Code's Stop hooks too, and heeds the JSON only after exit 0.
        return (
            f'p=$(cat); r=$(printf %s "$p" | {gate}) {_IF_IT_PASSED}; '
            f'[ "$r" ] || case $p in {_WAS_BLOCKED}) printf %s {warning}; exit 0;; '
            f"*) r={block};; esac; "
            f'printf %s "$r"; [ "$COPILOT_PROJECT_DIR" ] && exit 0; exit {host.BLOCK_STATUS}'
        )
    if moment is Moment.SETTINGS:
        return gate
    fallback = warning if moment is Moment.PROMPT else quoted(Reply())
    return f"{gate} || printf %s {fallback}"


def seconds_for(moment: Moment, longest: int) -> int:
    return longest if moment in CLAIMS else _QUICK_SECONDS


def seconds_in(line: str) -> int:
    """The host's timeout, as a registered command was told it."""
    found = re.search(r"--timeout (?P<seconds>\d+)", line)
    return int(found["seconds"]) if found else limits.HOST_SECONDS


def _program(origin: Origin) -> str:
    if origin is Origin.PLUGIN:
        return '"${CLAUDE_PLUGIN_ROOT}/hooks/launch"'
    if origin is Origin.SHARED:
        return "outcome-gate"
    # `-I` keeps the project's own files and PYTHONPATH from standing in for the gate.
    # It would also hide an installation in the user's site-packages.
    in_user_site = project.inside(__file__, site.getusersitepackages())
    isolation = "-EP" if in_user_site else "-I"
    return shlex.join([_interpreter(), isolation, "-c", ENTRY])


def _interpreter() -> str:
    """install.sh's `current` link outlives an upgrade, but a framework Python resolves it."""
    programs, name = os.path.split(sys.executable)
    environment = os.path.dirname(programs)
    link = os.path.join(os.path.dirname(environment), "current")
    is_current = os.path.islink(link) and os.path.realpath(link) == os.path.realpath(environment)
    return os.path.join(link, os.path.basename(programs), name) if is_current else sys.executable
