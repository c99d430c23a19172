"""Runs an OpenAI Agents SDK agent under a contract.

A guardrail can only end a run and is skipped after a handoff, so this wraps the runner instead.
"""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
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

_HISTORY_OPTIONS = ("session", "conversation_id")
_CHAIN_OPTIONS = ("previous_response_id", "auto_previous_response_id")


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
    request = [_user_message(input)] if isinstance(input, str) else input
    items = [*request, _user_message(started.briefing)]
    config: RunConfig = options.get("run_config") or RunConfig()
    with _one_trace(config):
        while True:
            try:
                answer = await Runner.run(agent, items, **options)
            except Exception:
                with suppress(GateError):
                    await _verify(started, config, failed=True)
                raise
            is_paused = bool(answer.interruptions)  # For a tool's approval, so it has not finished.
            result = await _verify(started, config, failed=is_paused)
            if is_paused or not result.repairable:
                break
            if _chains_responses(options):
                options["previous_response_id"] = answer.last_response_id
            agent = answer.last_agent
            items = [*_history_to_resend(answer, options), _user_message(result.feedback)]
    if result:
        return Delivered(result, answer)
    refusal = NotDelivered(result)
    refusal.agent_result = answer
    raise refusal


def run_sync(
    agent: Agent[Any], input: str | list[TResponseInputItem], *, contract: str, **options: Any
) -> Delivered:
    return asyncio.run(run(agent, input, contract=contract, **options))


def _one_trace(config: RunConfig) -> AbstractContextManager[object]:
    """Every attempt goes in the caller's trace, or else in a new one."""
    if get_current_trace():
        return nullcontext()
    return trace(
        config.workflow_name,
        config.trace_id,
        config.group_id,
        config.trace_metadata,
        disabled=config.tracing_disabled,
    )


def _chains_responses(options: Mapping[str, Any]) -> bool:
    return any(options.get(name) for name in _CHAIN_OPTIONS)


def _history_to_resend(answer: RunResult, options: Mapping[str, Any]) -> list[TResponseInputItem]:
    is_kept_elsewhere = any(options.get(name) is not None for name in _HISTORY_OPTIONS)
    if is_kept_elsewhere or _chains_responses(options):
        return []
    return answer.to_input_list()


def _user_message(text: str) -> TResponseInputItem:
    return {"role": "user", "content": text}


async def _verify(started: api.Run, config: RunConfig, failed: bool) -> api.Result:
    """The SDK never redacts a custom span, so it gets no feedback, path or content."""
    data: dict[str, Any] = {"contract": started.contract, "run_id": started.id}
    with custom_span("outcome_gate.verify", data, disabled=config.tracing_disabled):
        result = await api.verify_async(started, failed=failed)
        data |= {"state": result.state, "reason": result.reason}
    return result
