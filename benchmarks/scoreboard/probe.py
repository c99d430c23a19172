"""A pytest plugin that notes where each test fails. Only planning loads it, never the gate."""

import inspect
import json
import os
import sys
import traceback
from pathlib import Path

import pytest

from scoreboard import syntax

_ROOT = Path.cwd()
_notes = {"passed": 0, "failed": [], "failures": [], "calls": []}


def pytest_runtest_logreport(report):
    if report.failed:
        _notes["failed"].append(report.nodeid)
    elif report.passed and report.when == "call":
        _notes["passed"] += 1


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    code = _code_of(item)
    if not (report.failed and call.excinfo and code):
        return
    for frame, line in traceback.walk_tb(call.excinfo.tb):
        if frame.f_code is code:
            _notes["failures"].append(_failure(item, frame, line))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    if os.environ["REPLAY_TRACE"]:
        sys.setprofile(_tracer(_code_of(item)))
    yield
    sys.setprofile(None)


def pytest_sessionfinish():
    Path(os.environ["REPLAY_NOTES"]).write_text(json.dumps(_notes))


def _code_of(item):
    return getattr(inspect.unwrap(getattr(item, "function", None)), "__code__", None)


def _failure(item, frame, line):
    indices = item.callspec.indices.values() if hasattr(item, "callspec") else []
    return {
        "test": item.nodeid,
        "file": os.path.relpath(frame.f_code.co_filename, _ROOT),
        "function": item.function.__qualname__,
        "line": line,
        "row": next(iter(indices), None),
        "actual": _actual(item.function.__qualname__, frame, line),
    }


def _actual(name, frame, line):
    """What the code gave in the comparison that failed."""
    source = syntax.Source("", Path(frame.f_code.co_filename).read_bytes())
    try:
        sides = syntax.comparison(syntax.statement_at(source.functions[name], line))
        return repr(eval(f"({source.text(sides.actual)})", frame.f_globals | frame.f_locals))
    except Exception:  # It is no comparison, or the code raises.
        return None


def _tracer(test_code):
    """Notes the calls that the test itself makes, with their arguments as they were on entry."""
    entered = {}

    def trace(frame, event, value):
        if not frame.f_back or frame.f_back.f_code is not test_code:
            return
        if event == "call":
            entered[frame] = {name: _shown(each) for name, each in frame.f_locals.items()}
        elif event == "return":
            call = {
                "file": os.path.relpath(frame.f_code.co_filename, _ROOT),
                "function": frame.f_code.co_qualname,
                "arguments": entered.pop(frame),
                "returned": _shown(value),
            }
            _notes["calls"].append(call)

    return trace


def _shown(value):
    try:
        return repr(value)
    except Exception:  # As for `self` on entry to `__init__`.
        return repr(object())
