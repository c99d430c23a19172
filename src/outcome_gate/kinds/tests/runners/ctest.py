"""ctest. It runs whatever was built last, so the project is always built first."""

from __future__ import annotations

import itertools
import os
import re
import shlex
from collections.abc import Iterator

from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners import cmake, compiled, ctest_report
from outcome_gate.kinds.tests.runners.base import Launch, Project, Suite, end_of, holds
from outcome_gate.system.process import Finished

TEST_FILES = r"(^|/)(tests?([_-][^/]*)?|[^/]*([_.-](unit)?tests?|Tests?))\.(c|cc|cpp|cxx)$"
SETTINGS = r"(^|/)CTest(Config|Custom)\.cmake$"
_CALL = r"(?P<call>(?<![\w.-])ctest)(?![\w./-])"
_WHOLE_CALL = _CALL + compiled.ARGUMENTS
_KEYWORDS = r"(?P<keywords>(?:\s*(?:do|then|else|if|\{)\s)*+)"
_COMMAND_AROUND_CALL = rf"{_KEYWORDS}(?P<before>[^;&|\n(]*?){_WHOLE_CALL}"
_BUILDS = r"\bcmake\s+--build\b|\b(g?make|ninja)\b|--build-and-test"
_HAS_TESTS = r"(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\b)"
_TESTS_OPTION = r"""(?im)^\s*option\s*\(\s*(\w*TEST(?:S|ING)?)\s+"[^"]*"\s*(?:OFF\s*)?\)"""
_OWN_REPORT = r"\s(--output-junit[ =]\S+|--stop-on-failure)"


def find(project: Project) -> list[Suite]:
    suites: list[Suite] = []
    for folder in project.folders_with("CMakeLists.txt"):
        is_covered = any(holds(each.folder, folder) for each in suites)
        name = re.search(r"(?im)^\s*project\s*\(\s*([\w.-]*)", project.text(folder, cmake.LISTS))
        if name and not is_covered and _has_tests(project, folder):
            commands = list(dict.fromkeys(_commands(project, folder)))
            suites.append(Suite(folder, "cmake", commands, names=(name[1],) if name[1] else ()))
    return suites


def end_in(command: str, folder: str) -> int | None:
    return end_of(_CALL, command)


def prepare(launch: Launch) -> None:
    build = cmake.build_folder(launch.command, launch.folder)
    launch.can_be_narrowed = compiled.ends_with(_WHOLE_CALL, launch.command)
    is_built = bool(re.search(_BUILDS, launch.command))
    numbers = itertools.count()

    def with_flags(call: re.Match[str]) -> str:
        arguments = re.sub(_OWN_REPORT, "", call["arguments"])
        flags = f'--output-junit "$OUTCOME_GATE_CTEST"/{next(numbers)}.xml'
        if launch.trial and launch.trial.tests and launch.can_be_narrowed:
            flags += f" -R {_pattern(launch.trial.tests)}"
        tested = cmake.tested_folder_for_shell(arguments, launch.folder)
        # Not with `&&`, since the shell would then go on to a later line.
        building = "" if is_built else f" {{ cmake --build {tested} || exit; }} && "
        return f"{call['keywords']}{building}{call['before']}ctest {flags}{arguments}"

    launch.command = re.sub(_COMMAND_AROUND_CALL, with_flags, launch.command)
    launch.env["OUTCOME_GATE_CTEST"] = f"{launch.scratch}/reports"
    os.mkdir(launch.env["OUTCOME_GATE_CTEST"])
    launch.env.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count() or 1))
    cmake.place_build(launch, build)


def read(launch: Launch, finished: Finished) -> Report | None:
    report = ctest_report.read(launch.env["OUTCOME_GATE_CTEST"], cmake.built_in(launch), launch)
    if report or not finished.status:
        return report
    errors = ctest_report.compile_errors(finished.text, launch)
    if not errors:
        return None
    report = Report()
    compiled.add_failed_build(report, errors, launch)
    return report


def rerun(test: str, folder: str) -> str | None:
    return f"-R {_pattern([test])}" if "::" in test else None


def _pattern(tests: list[str]) -> str:
    own_names = (test.split("::", 1)[-1] for test in tests)
    literal = (re.sub(r"[][\\^$.|?*+()]", r"\\\g<0>", name) for name in own_names)
    return shlex.quote("|".join(f"^{name}$" for name in literal))


def _has_tests(project: Project, folder: str) -> bool:
    scripts = [path for path in project.files_in(folder) if path.endswith((cmake.LISTS, ".cmake"))]
    return any(re.search(_HAS_TESTS, project.text(folder, path)) for path in scripts)


def _commands(project: Project, folder: str) -> Iterator[str]:
    """Each configures too, since a fresh checkout has no build folder."""
    source = os.path.join(project.root, folder)
    existing = cmake.configured_folders(source)
    for build in existing[:1]:
        yield _command([], build)
    for preset, build in list(cmake.preset_folders(source).items())[:1]:
        yield _command(["--preset", preset], build)
    fresh = "build-tests" if project.has(folder, "build") else "build"
    yield _command([], fresh)
    options = re.findall(_TESTS_OPTION, project.text(folder, cmake.LISTS))
    yield _command([f"-D{option}=ON" for option in options], fresh)


def _command(options: list[str], build: str) -> str:
    steps = [
        ["cmake", "-S", ".", "-B", build, *options],
        ["cmake", "--build", build],
        ["ctest", "--test-dir", build],
    ]
    return " && ".join(map(shlex.join, steps))
