"""Finds a project's suites, and the files on which each depends."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from outcome_gate.kinds.tests.runners import RUNNERS
from outcome_gate.kinds.tests.runners.base import Project, Suite
from outcome_gate.rules.contract import USUAL_NAME, Config
from outcome_gate.rules.errors import Unmet
from outcome_gate.workspace import file_roles, git, project, tree

_NOT_ITS_OWN = (
    r"(?i)(^|/)(\.[^/]+|vendor|third[_-]party|extern(al)?|venv|site-packages|docs?|examples?|samples?"
    r"|templates?|test_?data|_*fixtures?_*|benchmarks?|fuzz)/"
)
_DOCS = ["/*.md", "/*.rst", "README*", "CHANGELOG*", "LICENSE*", "docs/", "/doc/"]
_OF_THE_HOSTS = ["/.claude/", "/.codex/", "/.gemini/", "/.github/hooks/"]
# They say what a part is made of, so they would name any other part that it uses.
_MANIFESTS = (
    r"(^|/)(package\.json|tsconfig[^/]*\.json|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt"
    r"|pytest\.ini|go\.(mod|work)|Cargo\.toml|CMakeLists\.txt|Makefile|pom\.xml|[^/]*\.gradle(\.kts)?"
    r"|[^/]*\.config\.\w+)$"
)
_END_TO_END = "playwright"
_MAKE_TARGET = r"(?m)^(test|check)\s*:"
_MAKE_BUILD = r"(?m)^(build|typecheck|type-check|mypy)\s*:"


class Part(NamedTuple):
    """One check for `init` to write."""

    name: str  # Of its contract.
    candidates: list[Suite]  # For one folder and stack. The first that can start is used.
    changed: list[str]

    @property
    def folder(self) -> str:
        return self.candidates[0].folder


def survey(root: Path) -> Project:
    try:
        files = _files_in(str(root))
    except Unmet:  # `init` says what git finds wrong when it comes to run the suite.
        files = list(tree.walk(str(root)))
    inner_projects = tuple(
        path.removesuffix(project.CONFIG) for path in files if path.endswith(f"/{project.CONFIG}")
    )
    own = [path for path in files if not re.search(_NOT_ITS_OWN, path)]
    return Project(str(root), sorted(path for path in own if not path.startswith(inner_projects)))


def parts(found: Project, config: Config) -> list[Part]:
    grouped: dict[tuple[str, str], list[Suite]] = {}
    for suite in [each for runner in RUNNERS.values() for each in runner.find(found)]:
        grouped.setdefault((suite.folder, suite.stack), []).append(suite)
    groups = sorted(grouped.values(), key=lambda group: group[0].folder) or _by_make(found)
    groups = [[_with_make_builds(suite, found) for suite in group] for group in groups]
    firsts = [group[0] for group in groups]
    return [
        Part(_name(group[0], firsts), group, _changed(group[0], firsts, found, config))
        for group in groups
    ]


def tests_beside(found: Project, gated: list[Suite]) -> list[str]:
    """The folders that have test files which none of these suites would run."""
    stacks = {runner: {suite.stack for suite in runner.find(found)} for runner in RUNNERS.values()}
    left = set()
    for path in filter(file_roles.is_code, found.files):
        runners = [runner for runner in stacks if re.search(runner.TEST_FILES, path)]
        able = {"make", *(stack for runner in runners for stack in stacks[runner])}
        around = [suite for suite in gated if path.startswith(os.path.join(suite.folder, ""))]
        if runners and not any(suite.stack in able for suite in around):
            left.add(os.path.dirname(path) or ".")
    return sorted(left)


def _files_in(root: str) -> list[str]:
    if not tree.repository_top(root):
        return list(tree.walk(root))
    listed = git.entries(root, "ls-files", "--cached", "--others", "--exclude-standard")
    return [path for path in listed if not tree.is_by_product(path)]


def _by_make(found: Project) -> list[list[Suite]]:
    target = re.search(_MAKE_TARGET, found.text("", "Makefile"))
    return [[Suite("", "make", [f"make {target[1]}"], kind="command")]] if target else []


def _with_make_builds(suite: Suite, found: Project) -> Suite:
    targets = re.findall(_MAKE_BUILD, found.text(suite.folder, "Makefile"))
    return suite._replace(builds=suite.builds or tuple(f"make {name}" for name in targets))


def _name(suite: Suite, every: list[Suite]) -> str:
    if len(every) == 1:
        return USUAL_NAME
    first_there = next(each for each in every if each.folder == suite.folder)
    words = [USUAL_NAME, suite.folder, "" if suite is first_there else suite.stack]
    return re.sub(r"[^\w.]+", "-", " ".join(filter(None, words)))[:100]


def _changed(suite: Suite, every: list[Suite], found: Project, config: Config) -> list[str]:
    """Any file, but for the docs, the gate's own, and other parts that this one does not use."""
    used = {each.folder for each in _used_by(suite, every, found)}
    others = {each.folder for each in every} - used
    unrelated = [folder for folder in others if not any(_holds(folder, each) for each in used)]
    own = [f"/{folder}/" for folder in (project.FOLDER, config.contracts, config.validators)]
    of_part = [f"/{_literal(suite.folder)}{name}" for name in _DOCS[:2]] if suite.folder else []
    of_others = [f"/{_literal(folder)}/" for folder in sorted(unrelated)]
    return ["*", *(f"!{each}" for each in [*_DOCS, *of_part, *own, *_OF_THE_HOSTS, *of_others])]


def _used_by(suite: Suite, every: list[Suite], found: Project) -> list[Suite]:
    """Itself, the parts that it names, and theirs in turn."""
    if suite.stack == _END_TO_END:
        return every
    used = [suite]
    for user in used:
        text = "\n".join(_manifests_of(user, every, found))
        used += [other for other in every if other not in used and _is_named(other, text)]
    return used


def _manifests_of(suite: Suite, every: list[Suite], found: Project) -> Iterator[str]:
    inner = [each.folder for each in every if each.folder != suite.folder]
    inner = [folder for folder in inner if _holds(suite.folder, folder)]
    for path in filter(re.compile(_MANIFESTS).search, found.files):
        if _holds(suite.folder, path) and not any(_holds(folder, path) for folder in inner):
            yield found.text("", path)


def _is_named(suite: Suite, text: str) -> bool:
    folder = os.path.basename(suite.folder)
    by_name = [rf"(?<![\w/.-]){re.escape(name)}(?![\w-])" for name in suite.names]
    by_path = [rf"/{re.escape(folder)}(?![\w-])|(?<![\w-]){re.escape(folder)}/"] if folder else []
    return any(re.search(pattern, text) for pattern in [*by_name, *by_path])


def _holds(folder: str, path: str) -> bool:
    return f"{path}/".startswith(os.path.join(folder, ""))


def _literal(folder: str) -> str:
    return re.sub(r"[*?\[\\]", r"\\\g<0>", folder)
