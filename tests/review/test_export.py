"""`export` as CSV and over OTLP."""

import csv
import json

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from support import sample_log
from support.harness import GOOD


@pytest.mark.quick
def test_csv_cells_stay_text(report):
    report.session = '=HYPERLINK("x"), é'
    report.prompt()
    report.log.write_text(
        json.dumps({**report.last, "run_id": "123456789e12", "contract": "1-2", "task_id": "7"})
    )
    report.cli("export", "--csv", "out.csv")
    with (report.root / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        (row,) = csv.DictReader(stream)
    assert [row[key] for key in ("session_id", "run_id", "contract", "task_id", "kind")] == [
        f"'{report.session}",
        "'123456789e12",
        "'1-2",
        "7",
        "start",
    ]


def collector(serve, status=200, answer=b"", content_type="application/x-protobuf"):
    events = []

    def receive(request):
        message = ExportLogsServiceRequest.FromString(
            request.rfile.read(int(request.headers["Content-Length"]))
        )
        events.extend(
            event
            for logs in message.resource_logs
            for scope in logs.scope_logs
            for event in scope.log_records
        )
        return status, {"Content-Type": content_type}, answer

    return serve({"/v1/logs": receive}).url, events


def test_each_outcome_is_one_event_in_the_hosts_trace(report, serve):
    url, events = collector(serve)
    report.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = url
    report.prompt()
    report.complete(env={"TRACEPARENT": f"00-{'a' * 32}-{'b' * 16}-01"})
    report.write("out/report.json", GOOD)
    report.complete()
    report.complete("[contract:absent]", "2")
    report.cli("export")
    assert events == []
    assert report.cli("export", "--otlp", url).stdout == "Sent 3 events.\n"
    assert {event.event_name for event in events} == {"gen_ai.evaluation.result"}
    assert [(event.trace_id.hex(), event.span_id.hex()) for event in events[:2]] == [
        ("a" * 32, "b" * 16),
        ("", ""),
    ]
    failed, passed, unknown = (
        {item.key: item.value for item in event.attributes} for event in events
    )
    assert failed["gen_ai.evaluation.name"].string_value == "report"
    assert failed["gen_ai.evaluation.score.label"].string_value == "missing"
    assert passed["gen_ai.evaluation.score.value"].double_value == 1
    assert unknown["error.type"].string_value == "unknown_contract"


def test_a_long_log_loses_no_event_and_a_refusal_is_an_error(project, serve):
    sample_log.write(project.log, 3000)
    url, events = collector(serve)
    project.cli("export", "--otlp", url)
    assert len(events) == project.log.read_text().count('"kind":"outcome"')
    refused = project.cli("export", "--otlp", collector(serve, 400)[0])
    assert refused.returncode == 3
    assert "took 0 events" in refused.stderr


def partial_success(rejected):
    details = {"rejected_log_records": rejected, "error_message": "too old"}
    return ExportLogsServiceResponse(partial_success=details).SerializeToString()


JSON_REJECTION = b'{"partialSuccess": {"rejectedLogRecords": "1"}}'


@pytest.mark.parametrize(
    ("answer", "status", "message"),
    [
        ((200, partial_success(1)), 3, "rejected 1 of 2 events: too old"),
        ((200, JSON_REJECTION, "application/json"), 3, "rejected 1 of 2 events"),
        ((302, b""), 3, "took 0 events"),
        ((200, partial_success(0)), 0, "Sent 2 events"),
        ((202, b"OK", "text/plain"), 0, "Sent 2 events"),
    ],
    ids=["partial", "json", "redirect", "warning", "plain"],
)
def test_only_events_that_the_collector_kept_count_as_sent(report, serve, answer, status, message):
    report.complete()
    report.complete()
    done = report.cli("export", "--otlp", collector(serve, *answer)[0])
    assert done.returncode == status
    assert message in done.stdout + done.stderr


def test_the_sdks_credential_provider_is_used(report, serve):
    points = "[opentelemetry_otlp_credential_provider]\nown = own:session"
    report.write("own-1.dist-info/METADATA", "Name: own\nVersion: 1")
    report.write("own-1.dist-info/entry_points.txt", points)
    report.write(
        "own.py",
        """
        import requests
        def session():
            made = requests.Session()
            made.headers["Authorization"] = "provided"
            return made
        """,
    )
    report.complete()
    site = serve({"/v1/logs": (200, {}, b"")})
    env = {"PYTHONPATH": ".", "OTEL_PYTHON_EXPORTER_OTLP_HTTP_CREDENTIAL_PROVIDER": "own"}
    report.cli("export", "--otlp", site.url, env=env)
    assert site.seen[0][1]["Authorization"] == "provided"
