"""Sends each outcome as a `gen_ai.evaluation.result` event. Only `export` imports this."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from importlib.metadata import entry_points
from itertools import islice

from outcome_gate import __version__
from outcome_gate.receipts.decoding import Receipt
from outcome_gate.rules.errors import BadInput, GateError
from outcome_gate.rules.states import UNSETTLED, Reason, State
from outcome_gate.rules.text import clip, printable
from outcome_gate.system.extras import extra_missing

try:
    import requests
    from google.protobuf import json_format
    from google.protobuf.message import DecodeError
    from opentelemetry import trace
    from opentelemetry.context import Context
    from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
    from opentelemetry.proto.collector.logs.v1 import logs_service_pb2
    from opentelemetry.sdk.logs import LoggerProvider, ReadableLogRecord
    from opentelemetry.sdk.logs.export import (
        InMemoryLogRecordExporter,
        LogRecordExportResult,
        SimpleLogRecordProcessor,
    )
    from opentelemetry.sdk.resources import Resource
except ImportError:
    raise extra_missing("otel") from None

_BATCH = 1000
_NO_ERROR = (Reason.NO_CONTRACT, Reason.WAIVED)  # Unverified, but nothing went wrong.


def send(receipts: Iterable[Receipt], endpoint: str) -> int:
    """The SDK's batching drops events when its queue is full, so each batch is confirmed here."""
    if not re.match(r"https?://", endpoint):
        example = "http://localhost:4318"
        raise BadInput(f"--otlp takes the collector's OTLP/HTTP address, such as {example}")
    logging.getLogger("opentelemetry").setLevel(logging.ERROR)
    collector = _Collector(endpoint)
    made = InMemoryLogRecordExporter()
    provider = LoggerProvider(Resource.create({"service.name": "outcome-gate"}))
    provider.add_log_record_processor(SimpleLogRecordProcessor(made))
    logger = provider.get_logger("outcome-gate", __version__)
    outcomes = (receipt for receipt in receipts if receipt.kind == "outcome")
    sent = 0
    while batch := list(islice(outcomes, _BATCH)):
        for receipt in batch:
            logger.emit(
                event_name="gen_ai.evaluation.result",
                timestamp=_nanoseconds(receipt.observed_at),
                context=_trace_context(receipt),
                attributes=_attributes(receipt),
            )
        records = made.get_finished_logs()
        is_complete = len(records) == len(batch)
        if not is_complete or not collector.export(records):
            taken = sent - collector.rejected
            advice = "Check its address and OTEL_* settings"
            raise GateError(f"the collector took {taken:,} events and no more. {advice}")
        made.clear()
        sent += len(batch)
    if collector.rejected:
        cause = printable(clip(collector.cause, 300)) or "it gave no reason"
        share = f"{collector.rejected:,} of {sent:,}"
        raise GateError(f"the collector rejected {share} events: {cause}")
    return sent


class _Collector:
    """Reads the collector's answers, as the SDK's exporter calls any status below 400 a success."""

    def __init__(self, endpoint: str) -> None:
        self.rejected = 0
        self.cause = ""
        self._was_redirected = False
        session = _session()
        session.hooks["response"].append(self._note)
        address = endpoint.rstrip("/").removesuffix("/v1/logs") + "/v1/logs"
        self._exporter = OTLPLogExporter(endpoint=address, session=session)

    def export(self, records: Sequence[ReadableLogRecord]) -> bool:
        result = self._exporter.export(records)
        return result == LogRecordExportResult.SUCCESS and not self._was_redirected

    def _note(self, response: requests.Response, **_: object) -> None:
        self._was_redirected = 300 <= response.status_code < 400  # The exporter follows none.
        if response.status_code >= 300:
            return
        answer = logs_service_pb2.ExportLogsServiceResponse()
        # Some services acknowledge with a body of their own, which rejects nothing.
        with suppress(DecodeError, json_format.ParseError):
            if "json" in response.headers.get("Content-Type", ""):
                json_format.Parse(response.text, answer, ignore_unknown_fields=True)
            else:
                answer.ParseFromString(response.content)
        if answer.partial_success.rejected_log_records:
            self.rejected += answer.partial_success.rejected_log_records
            self.cause = answer.partial_success.error_message


def _session() -> requests.Session:
    """An exporter that is handed a session no longer asks the SDK's credential provider for one."""
    name = os.environ.get("OTEL_PYTHON_EXPORTER_OTLP_HTTP_CREDENTIAL_PROVIDER")
    name = name or os.environ.get("OTEL_PYTHON_EXPORTER_OTLP_HTTP_LOGS_CREDENTIAL_PROVIDER")
    if not name:
        return requests.Session()
    for provider in entry_points(group="opentelemetry_otlp_credential_provider", name=name):
        session: requests.Session = provider.load()()
        return session
    raise BadInput(f"the OTLP credential provider {name} is not installed")


def _attributes(receipt: Receipt) -> dict[str, str | float]:
    is_error = receipt.state == State.UNVERIFIED and receipt.reason not in _NO_ERROR
    attributes: dict[str, str | float | None] = {
        "gen_ai.evaluation.name": receipt.contract or receipt.reason or "outcome",
        "gen_ai.evaluation.score.label": receipt.state,
        "gen_ai.evaluation.score.value": _score(receipt),
        "gen_ai.evaluation.explanation": receipt.reason,
        "gen_ai.conversation.id": receipt.session_id,
        "error.type": receipt.reason if is_error else None,
        "log.record.uid": receipt.mac,
        "outcome_gate.run_id": receipt.run_id,
        "outcome_gate.trigger": receipt.trigger,
        "outcome_gate.decision": receipt.decision,
        "outcome_gate.attempt": receipt.attempt,
        "outcome_gate.provisional": receipt.provisional or None,
    }
    return {name: value for name, value in attributes.items() if value is not None}


def _score(receipt: Receipt) -> float | None:
    if receipt.state in UNSETTLED:
        return None
    return 1.0 if receipt.state == State.VERIFIED else 0.0


def _nanoseconds(time: str) -> int | None:
    try:
        seconds = int(datetime.fromisoformat(time).timestamp())
    except ValueError:
        return None
    return max(0, seconds) * 10**9


def _trace_context(receipt: Receipt) -> Context:
    """Puts the event in the agent's trace, if the receipt names one."""
    trace_id = receipt.trace_id or ""
    span_id = receipt.span_id or ""
    has_ids = re.fullmatch("[0-9a-f]{32}", trace_id) and re.fullmatch("[0-9a-f]{16}", span_id)
    if not has_ids:
        return Context()
    parent = trace.SpanContext(int(trace_id, 16), int(span_id, 16), is_remote=True)
    return trace.set_span_in_context(trace.NonRecordingSpan(parent))
