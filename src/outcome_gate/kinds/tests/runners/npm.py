"""What JavaScript's runners share at a check: how a command reaches them, and how they report.

Flags at the end of `npm test` reach only a script's last step. So `injected/js/preload.cjs` loads
into each Node process, gives any runner its flags there, and has every run write one report.
"""

from __future__ import annotations

import json
import os
import re
import shlex
from functools import partial
from pathlib import Path

from outcome_gate.evidence.repairs import reach
from outcome_gate.evidence.repairs.scripts import Step
from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners.base import Launch
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system.process import Finished

SCRIPT = r"\.[cm]?[jt]sx?$"
TEST_FILES = (
    rf"(^|/)(tests?|test-[^/]*|[^/]*[._-](test|spec)|setupTests|(jest|vitest)[.-]setup){SCRIPT}"
    r"|(^|/)__(tests|mocks|snapshots|fixtures)__/|\.snap$"
)
# How each runner is called. Of several in one command, the first here names it.
CALLS = {
    "playwright": r"playwright test",
    "vitest": r"vitest(\.mjs)?(?! (bench|list)\b)",
    "jest": r"jest(\.js)?|(react-scripts|craco|react-app-rewired) test",
    "mocha": r"_?mocha(\.js)?",
    "node": r"(node|tsx) (\S+ )*--test",
}
_PACKAGE_SCRIPT = r"\b(npm|pnpm|yarn|bun) (run|test|t)\b"
_INJECTED = Path(__file__).parent / "injected/js"
# They run the program that their later words name.
_WRAPPER = (
    r"(node|tsx|ts-node|c8|nyc|istanbul|dotenvx?|env-cmd|cross-env(-shell)?|xvfb-run|yarn|pnpm|bun"
    r"|concurrently|start-server-and-test) (\S+ )*?"
)
_QUIET_TOOLS = {
    "npm_config_yes": "false",  # npx would download a runner that is not installed.
    "npm_config_update_notifier": "false",
    "pnpm_config_verify_deps_before_run": "false",
    "COREPACK_ENABLE_AUTO_PIN": "0",  # It would write to package.json.
}
_LOW_COVERAGE = r"(?m)^.*[Cc]overage .*(does not meet|threshold .*not met).*"


def steps(command: str, folder: str) -> list[Step]:
    """All that the command runs, through any package scripts."""
    text = partial(_text, folder)
    files = reach.Files(text, has=lambda path: bool(text(path)))
    spelt_out = re.sub(r"\b(p?npm) t\b(?![\w:-])", r"\1 test", command)
    return [step for step in reach.steps(spelt_out, files) if step.is_shell]


def calls(call: str, step: Step) -> bool:
    """`call` is a regular expression for a runner's program and any words that must follow it."""
    return bool(re.match(rf"(\S*/)?({_WRAPPER}(\S*/)?)?(?:{call})( |$)", step.text))


def runner_among(reached: list[Step]) -> str | None:
    """A command that also runs pytest is pytest's."""
    if any(reach.program_of(step) == "pytest" for step in reached):
        return None
    for name, call in CALLS.items():
        if any(calls(call, step) for step in reached):
            return name
    return None


def installed_runner(manifest: str) -> str | None:
    """The runner that this text of a package.json depends on."""
    named = (
        name for name in ("vitest", "jest", "mocha") if re.search(rf'"{name}"\s*:\s*"', manifest)
    )
    return next(named, None)


def end_in(runner: str, command: str, folder: str) -> int | None:
    """Known failures stay out of the status, so it does not matter what follows the call."""
    reached = runner_among(steps(command, folder))
    if not reached and re.search(_PACKAGE_SCRIPT, command):  # Another tool may start it.
        reached = installed_runner(_text(folder, "package.json"))
    return len(command) if reached == runner else None


def prepare(launch: Launch) -> None:
    trial = None if _needs_whole_run(launch) else launch.trial
    request = {
        "folder": os.path.realpath(launch.seen_at),
        "scratch": launch.scratch,
        "reports": f"{launch.scratch}/reports",
        "tolerated": names.any_of(launch.tolerated),
        "files": trial.files if trial else None,
        "isSecondTry": bool(trial and trial.tests),
    }
    Path(launch.scratch, "reports").mkdir()
    request_file = Path(launch.scratch, "request.json")
    request_file.write_text(json.dumps(request), encoding="utf-8")
    injected = _INJECTED.resolve()
    preload = f"--require {json.dumps(f'{injected}/preload.cjs', ensure_ascii=False)}"
    env = launch.env
    env |= _QUIET_TOOLS
    env["OUTCOME_GATE_JS_REQUEST"] = str(request_file)
    env["OUTCOME_GATE_JS_PRELOAD"] = preload
    env["PATH"] = f"{injected}/bin:{env.get('PATH', os.defpath)}"
    if re.search(r"/node\s", launch.command):  # It does not look on PATH.
        env["NODE_OPTIONS"] = f"{preload} {env.get('NODE_OPTIONS', '')}"


def read(launch: Launch, finished: Finished) -> Report | None:
    files = sorted(Path(launch.scratch).glob("reports/*/report.json"))
    sizes = [file.stat().st_size for file in files]
    if sum(sizes) > limits.PARSED_BYTES:
        most = limits.PARSED_BYTES // limits.MIB
        raise Unmet(Reason.OVER_LIMIT, f"the test report is over {most} MiB")
    try:
        runs = [json.loads(text) for text in map(Path.read_bytes, files) if text]
    except ValueError as error:
        raise Unmet(Reason.BAD_REPORT, f"the test report is not JSON: {error}") from None
    if not runs:
        return None
    report = Report()
    report.file_count = len(runs)
    report.was_cut_short = not all(sizes) or any(run["wasCutShort"] for run in runs)
    for run in runs:
        for test, outcome, message, trace in run["tests"]:
            _add(report, _encodable(test), outcome, _encodable(message), _encodable(trace))
    low_coverage = re.search(_LOW_COVERAGE, finished.text)
    if low_coverage and any(run["isExcused"] for run in runs):  # The status no longer shows it.
        _add(report, "coverage threshold", "failed", low_coverage[0], "")
    launch.can_be_narrowed = any(run["canBeNarrowed"] for run in runs)
    launch.can_be_narrowed &= not _needs_whole_run(launch)
    launch.excuses_in_status = True
    return report


def file_and_title(test: str, option: str, groups: list[str]) -> str | None:
    """Arguments for one test. Runners match a pattern with titles that spaces have joined."""
    file, separator, _ = test.partition("::")
    if not separator:
        return None
    pattern = re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", " ".join(groups))
    return shlex.join([option, pattern, file])


def _needs_whole_run(launch: Launch) -> bool:
    """A narrowed second try stops after its first runner, and the failure may be a later one's."""
    if not launch.trial or not launch.trial.tests:
        return False
    reached = steps(launch.command, launch.folder)
    return sum(runner_among([step]) is not None for step in reached) > 1


def _text(folder: str, path: str) -> str:
    file = Path(folder, path)
    is_own = os.path.isfile(file) and "node_modules" not in Path(path).parts
    return file.read_text(encoding="utf-8-sig", errors="replace") if is_own else ""


def _add(report: Report, test: str, outcome: str, message: str, trace: str) -> None:
    if outcome == "passed":
        report.passed[test] += 1
    elif outcome == "skipped":
        report.skipped[test] += 1
    elif outcome == "empty":
        report.files_without_tests.append(test)
    else:
        report.failed[test] += 1
        report.messages.setdefault(test, message)
        report.traces.setdefault(test, trace)
        if outcome == "unloaded":
            report.unloaded_files.append(test)


def _encodable(text: str) -> str:
    """JavaScript's strings may hold half of a character."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
