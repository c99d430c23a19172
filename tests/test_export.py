"""`export` as CSV and over OTLP."""

import csv
import json

import sample_log
from harness import GOOD
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest


def test_csv_cells_stay_text(report):
    report.session = '=HYPERLINK("x"), é'
    report.prompt()
    report.log.write_text(json.dumps({**report.last, "run_id": "123456789e12", "contract": "1-2", "task_id": "7"}))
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


def collector(serve, status=200):
    events = []

    def receive(request):
        message = ExportLogsServiceRequest.FromString(request.rfile.read(int(request.headers["Content-Length"])))
        events.extend(
            event for logs in message.resource_logs for scope in logs.scope_logs for event in scope.log_records
        )
        return status, {"Content-Type": "application/x-protobuf", "Content-Length": "0"}, b""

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
    assert [(event.trace_id.hex(), event.span_id.hex()) for event in events[:2]] == [("a" * 32, "b" * 16), ("", "")]
    failed, passed, unknown = ({item.key: item.value for item in event.attributes} for event in events)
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
