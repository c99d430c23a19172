"""Any other runner, by the JUnit XML that it writes: to `{junit}`, or to files of its own."""

from __future__ import annotations

import glob
import itertools
import json
import os
import re
from pathlib import Path

from outcome_gate.kinds.tests import junit
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners import jvm
from outcome_gate.kinds.tests.runners.base import Launch, Project, Suite, holds
from outcome_gate.rules.times import clock_slack
from outcome_gate.system.process import Finished

PLACEHOLDER = "{junit}"
TEST_FILES = r"(^|/)src/\w*[tT]est/|(Tests?|IT|Spec)\.(java|kt|scala|cs)$|_(test|spec)\.rb$"
SETTINGS = r"(^|/)(pom\.xml|build\.gradle(\.kts)?|(GNU)?[Mm]akefile|justfile)$"
_EARLIER = "earlier-reports.json"
_ANY_PLACEHOLDER = r"""(["'])\{junit\}\1|\{junit\}"""
_OUTPUT_PLACEHOLDER = r"""(?:[=>]|\s--[\w-]+\s)\s*["']*\{junit\}(?!/)"""


def find(project: Project) -> list[Suite]:
    suites = []
    for folder in _outermost(project.folders_with("pom.xml")):
        program = "./mvnw" if project.has(folder, "mvnw") else "mvn"
        command = f"{program} -B -q --fail-at-end test"
        suites.append(
            Suite(folder, "jvm", [command], reports="**/target/surefire-reports/TEST-*.xml")
        )
    for folder in _outermost(project.folders_with("build.gradle", "build.gradle.kts", "gradlew")):
        program = "./gradlew" if project.has(folder, "gradlew") else "gradle"
        # Without `cleanTest`, an up-to-date task writes no report.
        command = f"{program} --no-daemon --no-build-cache --continue cleanTest test"
        suites.append(Suite(folder, "jvm", [command], reports="**/build/test-results/test/*.xml"))
    return suites


def end_in(command: str, folder: str) -> int | None:
    at = command.find(PLACEHOLDER)
    return at + len(PLACEHOLDER) if at >= 0 else None


def prepare(launch: Launch) -> None:
    """Each `{junit}` becomes a variable with a path in it."""
    text = launch.command
    # Two runners each get a file of their own. `mkdir {junit}; cp a.xml {junit}` means one place.
    are_outputs = len(re.findall(_OUTPUT_PLACEHOLDER, text)) == text.count(PLACEHOLDER)
    numbers = itertools.count() if are_outputs else itertools.repeat(0)

    def next_variable(_: re.Match[str]) -> str:
        number = next(numbers)
        name = f"OUTCOME_GATE_JUNIT_{number}"
        if name not in launch.env:
            launch.env[name] = f"{launch.scratch}/junit-{number}.xml"
            launch.outputs.append(launch.env[name])
        return f'"${name}"'

    launch.command = re.sub(_ANY_PLACEHOLDER, next_variable, text)
    earlier = {file: _version(file) for file in _matching(launch, launch.reports)}
    Path(launch.scratch, _EARLIER).write_text(json.dumps(earlier), encoding="utf-8")
    jvm.go_on_after_failures(launch)


def read(launch: Launch, finished: Finished) -> Report | None:
    report = junit.read(files(launch), launch.seen_at)
    if report and launch.reports:
        jvm.fit_to_sources(report, launch.folder)
    return report


def rerun(test: str, folder: str) -> str | None:
    return jvm.rerun(test, folder)


def files(launch: Launch) -> list[str]:
    """Those at `{junit}`, and those that the contract names and this very run has written."""
    given = [file for path in launch.outputs for file in junit.files_at(path)]
    return given + written_since_launch(launch, launch.reports)


def written_since_launch(launch: Launch, patterns: list[str]) -> list[str]:
    """A file's time alone would let in one from just before, or from a clock that runs ahead."""
    earlier = json.loads(Path(launch.scratch, _EARLIER).read_text(encoding="utf-8"))
    changed = [file for file in _matching(launch, patterns) if _version(file) != earlier.get(file)]
    return [file for file in changed if _is_from(launch, os.stat(file).st_mtime_ns)]


def _matching(launch: Launch, patterns: list[str]) -> list[str]:
    matches = {
        os.path.join(launch.folder, match)
        for pattern in patterns
        for match in glob.iglob(pattern, root_dir=launch.folder, recursive=True)
    }
    return sorted({file for match in matches for file in junit.files_at(match)})


def _version(file: str) -> list[int]:
    status = os.stat(file)
    return [status.st_mtime_ns, status.st_size]


def _is_from(launch: Launch, written_ns: int) -> bool:
    return written_ns / 1e9 >= launch.began - clock_slack(written_ns)


def _outermost(folders: list[str]) -> list[str]:
    """A build's modules lie below it."""
    outer: list[str] = []
    for folder in folders:
        if not any(holds(each, folder) for each in outer):
            outer.append(folder)
    return outer
