"""Runs an OpenAI Agents SDK agent under a contract.

A guardrail can only end a run and is skipped after a handoff, so this wraps the runner instead.
"""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from outcome_gate import api
from outcome_gate.rules.errors import GateError
from outcome_gate.system.extras import extra_missing

try:
    from agents import (
        Agent,
        RunConfig,
        Runner,
        RunResult,
        TResponseInputItem,
        custom_span,
        get_current_trace,
        trace,
    )
except ImportError as error:
    raise ImportError(extra_missing("openai")) from error

KEEPS_HISTORY = ("session", "conversation_id")
CHAINS = ("previous_response_id", "auto_previous_response_id")


@dataclass(frozen=True)
class Delivered:
    result: api.Result
    agent_result: RunResult


class NotDelivered(api.NotVerified):
    """The agent finished, and its outcome is not verified."""

    agent_result: RunResult


async def run(
    agent: Agent[Any],
    input: str | list[TResponseInputItem],
    *,
    contract: str,
    params: Mapping[str, object] | None = None,
    project: api.Folder = None,
    **options: Any,
) -> Delivered:
    """`options` go to `Runner.run`. Raises NotDelivered unless the outcome is verified."""
    started = await api.start_async(contract, params, project=project)
    items = [*([said(input)] if isinstance(input, str) else input), said(started.briefing)]
    config: RunConfig = options.get("run_config") or RunConfig()
    own_trace = (
        nullcontext()
        if get_current_trace()
        else trace(
            config.workflow_name,
            config.trace_id,
            config.group_id,
            config.trace_metadata,
            disabled=config.tracing_disabled,
        )
    )
    with own_trace:
        while True:
            try:
                answer = await Runner.run(agent, items, **options)
            except Exception:
                with suppress(GateError):
                    await judge(started, config, failed=True)
                raise
            # A run that paused for a tool's approval has not finished.
            result = await judge(started, config, failed=bool(answer.interruptions))
            if not result.repairable or answer.interruptions:
                break
            if chained := any(map(options.get, CHAINS)):
                options["previous_response_id"] = answer.last_response_id
            history = (
                []
                if chained or any(options.get(key) is not None for key in KEEPS_HISTORY)
                else answer.to_input_list()
            )
            agent, items = answer.last_agent, [*history, said(result.feedback)]
    if result:
        return Delivered(result, answer)
    refusal = NotDelivered(result)
    refusal.agent_result = answer
    raise refusal


def run_sync(
    agent: Agent[Any], input: str | list[TResponseInputItem], *, contract: str, **options: Any
) -> Delivered:
    return asyncio.run(run(agent, input, contract=contract, **options))


def said(text: str) -> TResponseInputItem:
    return {"role": "user", "content": text}


async def judge(started: api.Run, config: RunConfig, failed: bool) -> api.Result:
    """The SDK never redacts a custom span, so it gets no feedback, path or content."""
    data: dict[str, Any] = {"contract": started.contract, "run_id": started.id}
    with custom_span("outcome_gate.verify", data, disabled=config.tracing_disabled):
        result = await api.verify_async(started, failed=failed)
        data |= {"state": result.state, "reason": result.reason}
    return result
