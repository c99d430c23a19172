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
    matchers = {}
    for name, moment in claude.EVENTS.items():
        matcher = HookMatcher(
            matcher=claude.MATCHERS.get(name),
            hooks=[_Callback(name, timeout, env or {})],
            timeout=registration.seconds_for(moment, timeout),
        )
        matchers[name] = [matcher]
    return matchers


class _Callback:
    """Starts the same command as the settings do."""

    def __init__(self, event_name: str, timeout: int, env: Mapping[str, str]) -> None:
        self._event_name = event_name
        self._env = env
        self._command = registration.command("claude", event_name, registration.Origin.SDK, timeout)

    async def __call__(self, payload: Any, _tool_use_id: str | None, _context: Any) -> Any:
        try:
            return await self._ask(json.dumps(payload).encode())
        except Exception as error:  # The SDK lets a task complete if a callback raises.
            was_blocked = isinstance(payload, dict) and payload.get("stop_hook_active") is True
            reply = faults.reply_for(claude.EVENTS[self._event_name], explain(error), was_blocked)
            return claude.render(reply, self._event_name)

    async def _ask(self, payload: bytes) -> Any:
        gate = await asyncio.create_subprocess_shell(
            self._command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env={**os.environ, **self._env},
        )
        answer, _ = await gate.communicate(payload)
        return json.loads(answer)
