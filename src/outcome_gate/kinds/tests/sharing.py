"""Gates in one checkout take turns at a suite, and one that waited takes over the run's result.

They share no verdict: lost tests, known failures and approvals depend on each run's own start.
"""

from __future__ import annotations

import copy
import json
import re

from outcome_gate.evidence import reuse
from outcome_gate.evidence.context import CheckContext
from outcome_gate.evidence.masking import masked
from outcome_gate.evidence.suite_lock import SuiteLock
from outcome_gate.kinds.tests import suite
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.suite import SuiteRun
from outcome_gate.rules import hashing
from outcome_gate.rules.record import Json
from outcome_gate.system.process import Finished
from outcome_gate.workspace.inputs import Inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.specs import TestsSpec

# These tell one conversation, terminal or login from another. Any other variable must be equal.
_SESSIONS_OWN = (
    r"_|run_id|OUTCOME_GATE_CHECK|PWD|OLDPWD|SHLVL|TRACEPARENT|TRACESTATE|COLUMNS|LINES|STY|WINDOW"
    r"|WINDOWID|GPG_TTY|XDG_SESSION_ID|SECURITYSESSIONID|WT_SESSION|WSL_INTEROP|ANTHROPIC_BASE_URL"
    r"|TMPDIR|XDG_RUNTIME_DIR|(CLAUDE|CODEX|COPILOT|GEMINI|SSH|TMUX|ZELLIJ|TERM|ITERM"
    r"|KITTY|WEZTERM|ALACRITTY|KONSOLE|GNOME_TERMINAL|VSCODE|STARSHIP|ATUIN)(_.*)?"
)


def run(spec: TestsSpec, context: CheckContext) -> SuiteRun:
    on_arrival = context.inputs
    memo = context.memo if not spec["sensitive"] else None
    if memo and on_arrival and (kept := memo.take(_conditions(on_arrival, spec, context))):
        context.details["reused"] = True
        return _from_json(kept)
    with SuiteLock(spec["tests"], spec, context) as lock:
        while (left := lock.take_or_receive()) is not None:
            context.inputs = reuse.inputs_now(context)
            if taken_over := _take_over(left, on_arrival, spec, context):
                context.details["reused"] = True
                return taken_over
        if lock.has_waited:
            context.inputs = reuse.inputs_now(context)
        suite_run = suite.run(spec, context)
        is_wanted = suite_run.gave_verdict and (lock.is_awaited or memo)
        offer = _offer(suite_run, spec, context) if is_wanted else None
        if offer and memo:
            memo.keep(offer["conditions"], _as_json(_masked(suite_run, context)))
        if offer and lock.is_awaited:
            lock.release(json.dumps(offer).encode())
        return suite_run


def _offer(suite_run: SuiteRun, spec: TestsSpec, context: CheckContext) -> Json | None:
    """None if the tree was edited while the suite ran."""
    after = reuse.inputs_now(context)
    if not context.inputs or not after or not after.is_whole:
        return None
    edits = reuse.Edits(context.inputs, after, context.memory_file("outputs", spec))
    if not edits.leave_the_same_tree:
        return None
    return {
        "conditions": _conditions(after, spec, context),
        "new_files": sorted(edits.new_files),
        "run": _as_json(suite_run),
    }


def _masked(suite_run: SuiteRun, context: CheckContext) -> SuiteRun:
    safe = suite_run.copy()
    output = masked(suite_run.finished.text, context.secrets).encode()
    safe.finished = Finished(suite_run.finished.status, output, b"")
    safe.report = masked_report(suite_run.report, context) if suite_run.report else None
    return safe


def masked_report(report: Report, context: CheckContext) -> Report:
    safe = copy.copy(report)
    safe.messages = {test: masked(text, context.secrets) for test, text in report.messages.items()}
    safe.traces = {test: masked(text, context.secrets) for test, text in report.traces.items()}
    return safe


def _take_over(
    left: bytes, on_arrival: Inputs | None, spec: TestsSpec, context: CheckContext
) -> SuiteRun | None:
    if not on_arrival or not context.inputs:
        return None
    try:
        offer = json.loads(left)
    except ValueError:  # The holder left nothing, or died while it wrote.
        return None
    # A file that appeared in mid-run, before this gate came, may be this agent's untested work.
    may_miss_work = not on_arrival.paths.isdisjoint(offer["new_files"])
    if may_miss_work or offer["conditions"] != _conditions(context.inputs, spec, context):
        return None
    return _from_json(offer["run"])


def _conditions(inputs: Inputs, spec: TestsSpec, context: CheckContext) -> str:
    """A digest of all that a run's result rests on."""
    argv, env = context.command(spec["tests"], spec)
    named = str([spec["tests"], spec.get("env")])
    variables = {
        name: value
        for name, value in env.items()
        if not re.fullmatch(_SESSIONS_OWN, name) or re.search(rf"\b{re.escape(name)}\b", named)
    }
    folder = suite.folder_of(spec, context.tree)
    return hashing.digest([inputs.digest(), folder, argv, variables, spec["known_failures"]])


def _as_json(suite_run: SuiteRun) -> Json:
    report = suite_run.report
    return {
        "status": suite_run.finished.status,
        "output": suite_run.finished.text,
        "report": vars(report) if report else None,
        "seconds": suite_run.seconds,
        "status_excuses_known_failures": suite_run.status_excuses_known_failures,
        "can_be_narrowed": suite_run.can_be_narrowed,
        "tolerated": suite_run.tolerated,
    }


def _from_json(stored: Json) -> SuiteRun:
    return SuiteRun(
        finished=Finished(stored["status"], stored["output"].encode(), b""),
        report=Report.from_json(stored["report"]) if stored["report"] else None,
        seconds=stored["seconds"],
        status_excuses_known_failures=stored["status_excuses_known_failures"],
        can_be_narrowed=stored["can_be_narrowed"],
        tolerated=stored["tolerated"],
    )
