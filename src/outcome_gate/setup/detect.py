"""Guesses how a project's tests are run."""

from __future__ import annotations

import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

PYTHON = ["*.py", "pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", "tests/"]
JAVASCRIPT = [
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
ANYTHING = ["*", "!*.md", "!/docs/"]
# Node takes its flags only before the files, so `npm test --` cannot add them.
NODE_REPORT = "NODE_OPTIONS='--test-reporter=junit --test-reporter-destination='{junit} "
REPORT_FLAGS = {
    "vitest": "--run --reporter=junit --outputFile={junit}",
    "mocha": "--reporter=xunit --reporter-option=output={junit}",
}


class Guess(NamedTuple):
    kind: str  # `tests` where the runner can write a report, else `command`.
    commands: list[str]  # The first that can start is used.
    changed: list[str]


def text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def guess(root: Path) -> Guess | None:
    return pytest(root) or npm(root) or go(root) or cargo(root) or make(root)


def pytest(root: Path) -> Guess | None:
    settings = "".join(text_of(root / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    patterns = ("pytest.ini", "conftest.py", "test_*.py", "test*/**/test*.py", "test*/**/*_test.py")
    if "pytest" not in settings and not any(any(root.glob(pattern)) for pattern in patterns):
        return None
    managers = [
        f"{name} run pytest -q" for name in ("uv", "poetry") if (root / f"{name}.lock").exists()
    ]
    return Guess("tests", ["python3 -m pytest -q", *managers, "pytest -q"], present(root, PYTHON))


def npm(root: Path) -> Guess | None:
    try:
        package = json.loads(text_of(root / "package.json"))
        script = str(package["scripts"]["test"])
    except (ValueError, LookupError, TypeError):
        return None
    if "no test specified" in script:
        return None
    last, changed = script.split("&&")[-1].strip(), present(root, JAVASCRIPT)
    for runner, flags in REPORT_FLAGS.items():
        if re.search(rf"\b{runner}\b", last):
            return Guess("tests", [f"npm test -- {flags}"], changed)
    if re.search(r"\bjest\b", last) and "jest-junit" in package.get("devDependencies", {}):
        return Guess(
            "tests", ["JEST_JUNIT_OUTPUT_FILE={junit} npm test -- --reporters=jest-junit"], changed
        )
    called = " && ".join(
        [
            script,
            *(str(package["scripts"].get(name)) for name in re.findall(r"npm run (\S+)", script)),
        ]
    )
    if (
        len(re.findall(r"\bnode [^&|;]*--test(?![-\w])", called)) == 1
        and "--test-reporter" not in called
    ):
        return Guess("tests", [f"{NODE_REPORT}npm test"], changed)
    return Guess("command", ["npm test"], changed)


def go(root: Path) -> Guess | None:
    if not (root / "go.mod").exists():
        return None
    kind, command = (
        ("tests", "gotestsum --junitfile {junit}")
        if shutil.which("gotestsum")
        else ("command", "go test ./...")
    )
    return Guess(kind, [command], ["*.go", "go.mod"])


def cargo(root: Path) -> Guess | None:
    return (
        Guess("command", ["cargo test"], ["*.rs", "Cargo.toml"])
        if (root / "Cargo.toml").exists()
        else None
    )


def make(root: Path) -> Guess | None:
    target = re.search(r"^(test|check)\s*:", text_of(root / "Makefile"), re.MULTILINE)
    return Guess("command", [f"make {target[1]}"], ANYTHING) if target else None


def present(root: Path, patterns: list[str]) -> list[str]:
    return [
        pattern for pattern in patterns if not pattern.endswith("/") or (root / pattern).is_dir()
    ]
