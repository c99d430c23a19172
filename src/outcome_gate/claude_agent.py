"""The gate as hooks for the Claude Agent SDK's options."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Mapping
from typing import Any

from outcome_gate.hook import faults
from outcome_gate.hosts import claude, switches
from outcome_gate.rules import limits
from outcome_gate.rules.errors import explain
from outcome_gate.setup import registration
from outcome_gate.system.extras import extra_missing

try:
    from claude_agent_sdk import HookMatcher
except ImportError as error:
    raise ImportError(extra_missing("claude")) from error

ENV = {switches.TASK_TOOLS: "1"}
"""Pass this as the options' `env`, or only the end of a turn is gated."""


def hooks(
    timeout: int = limits.HOST_SECONDS, env: Mapping[str, str] | None = None
) -> dict[Any, list[HookMatcher]]:
    """`timeout` must outlast the longest contract's. `env` adds to the gate's environment."""
    found = {}
    for name, moment in claude.EVENTS.items():
        seconds, callback = (
            registration.seconds_for(moment, timeout),
            Callback(name, timeout, env or {}),
        )
        found[name] = [
            HookMatcher(matcher=claude.MATCHERS.get(name), hooks=[callback], timeout=seconds)
        ]
    return found


class Callback:
    """Starts the same command as the settings do. The SDK lets a task complete if a callback raises."""

    def __init__(self, name: str, timeout: int, env: Mapping[str, str]) -> None:
        self.name, self.env = name, env
        self.command = registration.command("claude", name, "sdk", timeout)

    async def __call__(self, payload: Any, _tool_use_id: str | None, _context: Any) -> Any:
        try:
            return await self.ask(json.dumps(payload).encode())
        except Exception as error:
            again = isinstance(payload, dict) and payload.get("stop_hook_active") is True
            return claude.render(
                faults.reply_for(claude.EVENTS[self.name], explain(error), again), self.name
            )

    async def ask(self, payload: bytes) -> Any:
        pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        env = {**os.environ, **self.env}
        gate = await asyncio.create_subprocess_shell(
            self.command, stdin=pipe, stdout=pipe, stderr=nowhere, env=env
        )
        return json.loads((await gate.communicate(payload))[0])
