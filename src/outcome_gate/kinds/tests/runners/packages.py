"""Finds the suites of JavaScript packages, for `init`."""

from __future__ import annotations

import json
import os
import re
import shlex
from fnmatch import fnmatchcase
from functools import cached_property

from outcome_gate.evidence.repairs.scripts import Step
from outcome_gate.kinds.tests.runners import npm
from outcome_gate.kinds.tests.runners.base import Project, Suite, outwards, table
from outcome_gate.rules.record import Json

STACK = "javascript"
_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_EXECUTORS = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bun run"}
_TEST_SCRIPTS = ("test", "test:unit", "test-unit", "unit", "tests", "test:run", "test:ci")
_TYPE_SCRIPTS = ("typecheck", "type-check", "tsc", "check-types")
_NO_TESTS = r"no test specified|^\s*(echo\b[^&;|]*)?$"
_WATCHES = r"--watch\b(?!=false)|\btsc\b[^&;|]* -w\b"
_FANS_OUT = (
    r"\b(npm|pnpm)\b[^&;|]* (-r|--recursive|--filter|-F|-ws?|--workspaces?|--prefix|-C|--dir)\b"
    r"|\byarn (workspaces?|--cwd)\b|\b(turbo|lerna|nx|wsrun)\b|\bbun\b[^&;|]* --filter\b"
)
_PICKS_FILES = (
    r"""\b(roots?|rootDir|dir|test(Match|Regex)|\w+IgnorePatterns|(in|ex)clude)["']?\s*:"""
)
_PLAIN_CALL = r"(jest|vitest)( (run|--(run|ci|coverage|passWithNoTests|silent|verbose)))*"
_PROJECTS = r"""\b(?:projects|workspace)["']?\s*:\s*\[([^\]]*)"""


class Package:
    def __init__(self, project: Project, folder: str) -> None:
        self.project = project
        self.folder = folder
        self._manifest = _manifest(project, folder)
        self.scripts = {name: str(text) for name, text in self._table("scripts").items()}

    def suite(self, stack: str, commands: list[str]) -> Suite:
        name = self._manifest.get("name")
        names = (name,) if isinstance(name, str) and name else ()
        builds = tuple(self.commands(script)[0] for script in self.build_scripts)
        return Suite(self.folder, stack, commands, names=names, builds=builds)

    def commands(self, script: str) -> list[str]:
        """npm can run the script where the project's own manager is not installed."""
        managers = dict.fromkeys([self._manager, "npm"])
        return [
            f"{manager} test"
            if script == "test" and manager != "bun"
            else f"{manager} run {script}"
            for manager in managers
        ]

    def executing(self, program: str) -> list[str]:
        return [f"{_EXECUTORS[each]} {program}" for each in dict.fromkeys([self._manager, "npm"])]

    def runner_of(self, script: str) -> str | None:
        return npm.runner_among(self._own_steps(script))

    @cached_property
    def test_script(self) -> str | None:
        """Playwright's tests are a suite of their own."""
        for script in _TEST_SCRIPTS:
            runner = self.runner_of(script)
            is_blank = re.search(_NO_TESTS, self.scripts.get(script, ""))
            if not is_blank and runner != "playwright" and (runner or not self._fans_out(script)):
                return script
        return None

    @cached_property
    def runner(self) -> str | None:
        """That of its test script, or with none, one that it depends on."""
        if self.test_script:
            return self.runner_of(self.test_script)
        has_tests = any(re.search(rf"{npm.TEST_FILES}|^test/", path) for path in self._own_files)
        if not has_tests or self.outer:
            return None
        return self.installed_runner

    @property
    def installed_runner(self) -> str | None:
        return npm.installed_runner(self.project.text(self.folder, "package.json"))

    @cached_property
    def build_scripts(self) -> list[str]:
        usable = [
            name
            for name in (*_TYPE_SCRIPTS, "build")
            if name in self.scripts
            and not self._fans_out(name)
            and not re.search(_WATCHES, self._text_of(name))
        ]
        return [name for name in usable if name in (usable[0], "build")]

    @cached_property
    def outer(self) -> Package | None:
        """The nearest package around it that has tests."""
        folders = [
            folder for folder in outwards(self.folder)[1:] if _is_package(self.project, folder)
        ]
        around = (Package(self.project, folder) for folder in folders)
        return next((each for each in around if each.runner or each.test_script), None)

    @cached_property
    def is_covered(self) -> bool:
        """Whether the suite of the package around it stands for it."""
        if not self.outer:
            return False
        if not self.test_script:
            return True
        steps = self._own_steps(self.test_script)
        is_plain = len(steps) == 1 and bool(re.fullmatch(_PLAIN_CALL, steps[0].text))
        is_plain &= self.runner == self.outer.runner
        return is_plain and self.outer.runs_all_in(self)

    def runs_all_in(self, inner: Package) -> bool:
        """In doubt it does not: tests that run twice cost less than tests that never run."""
        if self.runner not in ("jest", "vitest"):
            return False
        call = npm.CALLS[self.runner]
        steps = [step for step in self._own_steps(self.test_script or "") if npm.calls(call, step)]
        has_no_filter = rf"(.* )?({call})( run)?( --(?!project|config|root|dir|test|sel)\S+)*"
        if not all(re.fullmatch(has_no_filter, step.text) for step in steps):
            return False
        listed = "".join(re.findall(_PROJECTS, self._settings)) + self._named(
            r"vitest\.workspace\."
        )
        if not listed:
            return not inner._settings and not re.search(_PICKS_FILES, self._settings)
        patterns = re.findall(r"""["'](?:<rootDir>/|\./)?([^"']+?)/?["']""", listed)
        path = os.path.relpath(inner.folder, self.folder or ".")
        paths = [path, *(f"{path}/{file}" for file in inner._own_files if "/" not in file)]
        has_exceptions = any(pattern.startswith("!") for pattern in patterns)
        return not has_exceptions and any(_fits(p, each) for p in paths for each in patterns)

    @cached_property
    def _settings(self) -> str:
        in_manifest = json.dumps(self._table("jest")) if self._table("jest") else ""
        return in_manifest + self._named(r"(jest|vite|vitest)\.config\.")

    def _named(self, start: str) -> str:
        files = filter(re.compile(start).match, self._own_files)
        return "".join(self.project.text(self.folder, file) for file in files)

    @cached_property
    def _own_files(self) -> list[str]:
        files = self.project.files_in(self.folder)
        inner = tuple(f.removesuffix("package.json") for f in files if f.endswith("/package.json"))
        return [file for file in files if not file.startswith(inner)]

    @cached_property
    def _manager(self) -> str:
        for folder in outwards(self.folder):
            named, _, _ = str(_manifest(self.project, folder).get("packageManager")).partition("@")
            locked = (name for lock, name in _LOCKS.items() if self.project.has(folder, lock))
            if manager := named if named in _EXECUTORS else next(locked, None):
                return manager
        return "npm"

    def _steps(self, script: str) -> list[Step]:
        folder = os.path.join(self.project.root, self.folder)
        return npm.steps(f"npm run {script}", folder) if script in self.scripts else []

    def _own_steps(self, script: str) -> list[Step]:
        return [step for step in self._steps(script) if not self._is_of_another(step)]

    def _is_of_another(self, step: Step) -> bool:
        folder = os.path.normpath(os.path.join(self.folder, step.folder))
        return step.folder not in ("", ".") and _is_package(self.project, folder)

    def _fans_out(self, script: str) -> bool:
        names_others = bool(re.search(_FANS_OUT, self._text_of(script)))
        return names_others or any(map(self._is_of_another, self._steps(script)))

    def _text_of(self, script: str) -> str:
        """With the scripts that it names."""
        text = self.scripts[script]
        return " ; ".join([text, *(self.scripts.get(word, "") for word in text.split()[1:])])

    def _table(self, key: str) -> Json:
        return table(self._manifest, key)


def every(project: Project) -> list[Package]:
    return [Package(project, folder) for folder in project.folders_with("package.json")]


def suites_of(runner: str, program: str, project: Project) -> list[Suite]:
    """`program` is for a package that has no test script."""
    packages = every(project)
    suites = []
    for package in packages:
        if package.runner == runner and not package.is_covered:
            script = package.test_script
            commands = package.commands(script) if script else package.executing(program)
            suites.append(_with_inner_builds(package.suite(STACK, commands), packages))
    return suites


def without_known_runner(project: Project) -> list[Suite]:
    """Those with another runner, or with only a build."""
    suites = []
    for package in every(project):
        if package.runner or package.is_covered:
            continue
        scripts = filter(None, [package.test_script, *package.build_scripts])
        if script := next(scripts, None):
            suite = package.suite(STACK, package.commands(script))
            if package.test_script and package.installed_runner:
                suites.append(suite)  # Its script may start that runner through another tool.
            others = tuple(build for build in suite.builds if build not in suite.commands)
            suites.append(suite._replace(kind="command", builds=others))
    return suites


def _with_inner_builds(suite: Suite, packages: list[Package]) -> Suite:
    """A package that it covers is no part of its own, or a change there would not run the suite."""
    inner = [each for each in packages if each.outer and each.outer.folder == suite.folder]
    builds = []
    for package in inner:
        if package.is_covered and package.build_scripts:
            path = os.path.relpath(package.folder, suite.folder or ".")
            builds.append(f"npm run {package.build_scripts[0]} --prefix {shlex.quote(path)}")
    return suite._replace(builds=(*suite.builds, *builds))


def _fits(path: str, pattern: str) -> bool:
    is_as_deep = "**" in pattern or path.count("/") == pattern.count("/")
    return is_as_deep and fnmatchcase(path, pattern)


def _is_package(project: Project, folder: str) -> bool:
    return os.path.join(folder, "package.json") in project.files


def _manifest(project: Project, folder: str) -> Json:
    try:
        manifest = json.loads(project.text(folder, "package.json"))
    except ValueError:
        return {}
    return manifest if isinstance(manifest, dict) else {}
