"""What the runners of compiled languages share."""

from __future__ import annotations

import os
import re
from pathlib import Path

from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners.base import Launch

ARGUMENTS = r"""(?P<arguments>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\\n|[^;&|\n)'"])*)"""
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*\""""
_MESSAGE_CHARACTERS = 20_000


def ends_with(call: str, command: str) -> bool:
    """Whether this is its only call of the runner, and the shell has nothing to do after it."""
    found = re.search(call, command)
    if not found or command[found.end() :].strip():
        return False
    return not re.search(r"[#<>`]", re.sub(_QUOTED, "", found["arguments"]))


def is_at_own_path(launch: Launch) -> bool:
    """Whether a copy is shown where the project is, so that what was built there still fits."""
    return launch.seen_at != launch.folder


def text_of(file: str | Path) -> str:
    try:
        return Path(file).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def is_stale(built: float, source: os.stat_result) -> bool:
    """Build tools go by modification times, which `mv` and `cp -p` carry over from other code."""
    return source.st_mtime <= built < source.st_ctime


def add_failure(report: Report, test: str, message: str, trace: str) -> None:
    report.failed[test] += 1
    report.messages.setdefault(test, message.strip()[:_MESSAGE_CHARACTERS])
    report.traces.setdefault(test, trace[:_MESSAGE_CHARACTERS])


def add_skip(report: Report, test: str, message: str) -> None:
    report.skipped[test] += 1
    report.messages.setdefault(test, message.strip()[:_MESSAGE_CHARACTERS])


def add_unloaded(report: Report, name: str, message: str, trace: str) -> None:
    if name not in report.failed:
        add_failure(report, name, message, trace)
        report.unloaded_files.append(name)


def add_failed_build(report: Report, errors: dict[str, str], launch: Launch) -> None:
    """No test can run until it builds, so to know of the failure is no excuse for it."""
    for file, message in errors.items():
        add_unloaded(report, file, message, message)
    wants_any_result = "*" in launch.tolerated
    report.was_cut_short |= not wants_any_result
