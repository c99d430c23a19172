"""Guesses how a project's tests are run."""

from __future__ import annotations

import json
import re
import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from outcome_gate.rules.record import Json

_PYTHON = ["*.py", "pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", "tests/"]
_JAVASCRIPT = [
    "*.js",
    "*.[cm]js",
    "*.jsx",
    "*.ts",
    "*.[cm]ts",
    "*.tsx",
    "*.vue",
    "*.svelte",
    "package.json",
    "test/",
    "tests/",
]
_ANYTHING = ["*", "!*.md", "!/docs/"]
# Node takes its flags only before the files, so `npm test --` cannot add them.
_NODE_REPORT = "NODE_OPTIONS='--test-reporter=junit --test-reporter-destination='{junit} "
_REPORT_FLAGS = {
    "vitest": "--run --reporter=junit --outputFile={junit}",
    "mocha": "--reporter=xunit --reporter-option=output={junit}",
}


class Guess(NamedTuple):
    kind: Literal["tests", "command"]  # `tests` where the runner can write a report.
    commands: list[str]  # The first that can start is used.
    changed: list[str]

    @property
    def plain_command(self) -> str:
        """As a person would type it, without what asks for the report."""
        command, _, _ = self.commands[0].partition(" -- ")
        return command.removeprefix(_NODE_REPORT)


def guess(root: Path) -> Guess | None:
    return _pytest(root) or _npm(root) or _go(root) or _cargo(root) or _make(root)


def _pytest(root: Path) -> Guess | None:
    settings = "".join(_text_of(root / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    patterns = ("pytest.ini", "conftest.py", "test_*.py", "test*/**/test*.py", "test*/**/*_test.py")
    uses_pytest = "pytest" in settings or any(any(root.glob(pattern)) for pattern in patterns)
    if not uses_pytest:
        return None
    managers = [name for name in ("uv", "poetry") if (root / f"{name}.lock").exists()]
    managed = [f"{manager} run pytest -q" for manager in managers]
    return Guess("tests", ["python3 -m pytest -q", *managed, "pytest -q"], _present(root, _PYTHON))


def _npm(root: Path) -> Guess | None:
    try:
        package = json.loads(_text_of(root / "package.json"))
        script = str(package["scripts"]["test"])
    except (ValueError, LookupError, TypeError):
        return None
    if "no test specified" in script:
        return None
    changed = _present(root, _JAVASCRIPT)
    if command := _npm_test_with_report(package, script):
        return Guess("tests", [command], changed)
    return Guess("command", ["npm test"], changed)


def _npm_test_with_report(package: Json, script: str) -> str | None:
    last_step = script.split("&&")[-1].strip()  # npm hands its flags only to this one.
    for runner, flags in _REPORT_FLAGS.items():
        if re.search(rf"\b{runner}\b", last_step):
            return f"npm test -- {flags}"
    if re.search(r"\bjest\b", last_step) and "jest-junit" in package.get("devDependencies", {}):
        return "JEST_JUNIT_OUTPUT_FILE={junit} npm test -- --reporters=jest-junit"
    called = [str(package["scripts"].get(name)) for name in re.findall(r"npm run (\S+)", script)]
    all_steps = " && ".join([script, *called])
    node_runs = re.findall(r"\bnode [^&|;]*--test(?![-\w])", all_steps)
    if len(node_runs) == 1 and "--test-reporter" not in all_steps:
        return f"{_NODE_REPORT}npm test"
    return None


def _go(root: Path) -> Guess | None:
    if not (root / "go.mod").exists():
        return None
    changed = ["*.go", "go.mod"]
    if shutil.which("gotestsum"):
        return Guess("tests", ["gotestsum --junitfile {junit}"], changed)
    return Guess("command", ["go test ./..."], changed)


def _cargo(root: Path) -> Guess | None:
    if not (root / "Cargo.toml").exists():
        return None
    return Guess("command", ["cargo test"], ["*.rs", "Cargo.toml"])


def _make(root: Path) -> Guess | None:
    rule = re.search(r"^(?P<target>test|check)\s*:", _text_of(root / "Makefile"), re.MULTILINE)
    if not rule:
        return None
    return Guess("command", [f"make {rule['target']}"], _ANYTHING)


def _text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def _present(root: Path, patterns: list[str]) -> list[str]:
    """Without the folders that the project lacks."""
    return [name for name in patterns if not name.endswith("/") or (root / name).is_dir()]
