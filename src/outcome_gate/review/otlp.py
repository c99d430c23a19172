"""Sends each outcome as a `gen_ai.evaluation.result` event. Only `export` imports this."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any

from .. import __version__
from ..errors import BadInput, GateError, extra_missing
from .logs import Receipt

try:
    from opentelemetry import trace
    from opentelemetry.context import Context
    from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
    from opentelemetry.sdk.logs import LoggerProvider
    from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, LogRecordExportResult, SimpleLogRecordProcessor
    from opentelemetry.sdk.resources import Resource
except ImportError:
    raise extra_missing("otel") from None

BATCH = 1000
NO_VERDICT = ("unverified", "uncertain", "waiting")


def send(receipts: Iterable[Receipt], endpoint: str) -> int:
    """The SDK's batching drops events when its queue is full, so each batch is sent and confirmed here."""
    if not re.match(r"https?://", endpoint):
        raise BadInput("--otlp takes the collector's OTLP/HTTP address, such as http://localhost:4318")
    logging.getLogger("opentelemetry").setLevel(logging.ERROR)
    exporter = OTLPLogExporter(endpoint=endpoint.rstrip("/").removesuffix("/v1/logs") + "/v1/logs")
    provider, made = LoggerProvider(Resource.create({"service.name": "outcome-gate"})), InMemoryLogRecordExporter()
    provider.add_log_record_processor(SimpleLogRecordProcessor(made))
    logger, sent = provider.get_logger("outcome-gate", __version__), 0
    outcomes = (receipt for receipt in receipts if receipt.kind == "outcome")
    while batch := list(islice(outcomes, BATCH)):
        for receipt in batch:
            logger.emit(event_name="gen_ai.evaluation.result", **event(receipt))
        records = made.get_finished_logs()
        if len(records) != len(batch) or exporter.export(records) != LogRecordExportResult.SUCCESS:
            raise GateError(f"the collector took {sent:,} events and no more. Check its address and OTEL_* settings")
        made.clear()
        sent += len(batch)
    return sent


def event(receipt: Receipt) -> dict[str, Any]:
    attributes = {
        "gen_ai.evaluation.name": receipt.contract or receipt.reason or "outcome",
        "gen_ai.evaluation.score.label": receipt.state,
        "gen_ai.evaluation.score.value": None if receipt.state in NO_VERDICT else float(receipt.state == "verified"),
        "gen_ai.evaluation.explanation": receipt.reason,
        "gen_ai.conversation.id": receipt.session_id,
        "error.type": receipt.reason
        if receipt.state == "unverified" and receipt.reason not in ("no_contract", "waived")
        else None,
        "log.record.uid": receipt.mac,
        "outcome_gate.run_id": receipt.run_id,
        "outcome_gate.trigger": receipt.trigger,
        "outcome_gate.decision": receipt.decision,
        "outcome_gate.attempt": receipt.attempt,
        "outcome_gate.provisional": receipt.provisional or None,
    }
    found: dict[str, Any] = {"context": Context(), "attributes": {k: v for k, v in attributes.items() if v is not None}}
    with suppress(ValueError):
        found["timestamp"] = max(0, int(datetime.fromisoformat(receipt.observed_at).timestamp())) * 10**9
    if re.fullmatch("[0-9a-f]{32} [0-9a-f]{16}", ids := f"{receipt.trace_id} {receipt.span_id}"):
        parent = trace.SpanContext(int(ids[:32], 16), int(ids[33:], 16), is_remote=True)
        found["context"] = trace.set_span_in_context(trace.NonRecordingSpan(parent))
    return found
