"""Finds a project's suites, and the files on which each depends."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from outcome_gate.kinds.tests.runners import RUNNERS
from outcome_gate.kinds.tests.runners.base import Project, Suite, holds
from outcome_gate.rules.contract import USUAL_NAME, Config
from outcome_gate.rules.errors import Unmet
from outcome_gate.workspace import file_roles, git, project, tree

# A workspace may well have a package of such a name.
_NOT_ITS_OWN = (
    r"(?i)(^|/)(\.[^/]+|vendor|venv|site-packages|test_?data|_*fixtures?_*)/"
    r"|(?<!packages)(?<!apps)(?<!libs)(?<!services)(?<!crates)(^|/)"
    r"(third[_-]party|extern(al)?|docs?|examples?|samples?|templates?|benchmarks?|fuzz)/"
)
_TOP_LEVEL_DOCS = ("*.md", "*.rst", "docs/", "doc/", "LICENSE*")
_DOCS_ANYWHERE = ("README", "README.md", "README.rst", "README.txt", "CHANGELOG.md")
_SCRIPTS = ("*.js", "*.[cm]js", "*.jsx", "*.ts", "*.[cm]ts", "*.tsx")
_SOURCES = {
    "python": ("*.py",),
    "javascript": _SCRIPTS,
    "go": ("*.go",),
    "rust": ("*.rs",),
    "cmake": ("*.[ch]", "*.[ch]pp", "*.cc", "CMakeLists.txt"),
    "jvm": ("*.java", "*.kt"),
}
_OF_THE_HOSTS = ["/.claude/", "/.codex/", "/.gemini/", "/.github/hooks/"]
# They say what a part is made of, so they would name any other part that it uses.
_MANIFESTS = (
    r"(^|/)(package\.json|tsconfig[^/]*\.json|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt"
    r"|pytest\.ini|go\.(mod|work)|Cargo\.toml|CMakeLists\.txt|Makefile|pom\.xml|[^/]*\.gradle(\.kts)?"
    r"|[^/]*\.config\.\w+)$"
)
_END_TO_END = "playwright"
_BUILD_SCRIPT = r" (build|tsc|type-?check|check-types)$"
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
        around = [suite for suite in gated if holds(suite.folder, path) and not _only_builds(suite)]
        if runners and not any(suite.stack in able for suite in around):
            left.add(os.path.dirname(path) or ".")
    return sorted(left)


def _only_builds(suite: Suite) -> bool:
    return suite.kind == "command" and bool(re.search(_BUILD_SCRIPT, suite.commands[0]))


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
    unused = _unused_folders(suite, every, found)
    gates_own = [f"/{folder}/" for folder in (project.FOLDER, config.contracts, config.validators)]
    ignored = [
        *_docs(suite),
        *gates_own,
        *_OF_THE_HOSTS,
        *(f"/{_literal(each)}/" for each in unused),
    ]
    return ["*", *(f"!{pattern}" for pattern in ignored), *_own_sources(suite, unused, every)]


def _docs(suite: Suite) -> list[str]:
    folders = sorted({"", suite.folder})
    beside_code = [
        os.path.join("/", _literal(folder), name) for folder in folders for name in _TOP_LEVEL_DOCS
    ]
    return [*_DOCS_ANYWHERE, *beside_code]


def _unused_folders(suite: Suite, every: list[Suite], found: Project) -> list[str]:
    used = {each.folder for each in _used_by(suite, every, found)}
    others = {each.folder for each in every} - used
    return sorted(folder for folder in others if not any(holds(folder, each) for each in used))


def _own_sources(suite: Suite, unused: list[str], every: list[Suite]) -> list[str]:
    """Its code may lie in an inner part of another stack, as Python does beside a package.json."""
    of_same_stack = {each.folder for each in every if each.stack == suite.stack}
    inner = [folder for folder in unused if holds(suite.folder, folder)]
    mixed = [folder for folder in inner if folder not in of_same_stack]
    names = _SOURCES.get(suite.stack, ())
    return [f"/{_literal(folder)}/**/{name}" for folder in mixed for name in names]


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
    inner = [folder for folder in inner if holds(suite.folder, folder)]
    for path in filter(re.compile(_MANIFESTS).search, found.files):
        if holds(suite.folder, path) and not any(holds(folder, path) for folder in inner):
            yield found.text("", path)


def _is_named(suite: Suite, text: str) -> bool:
    folder = os.path.basename(suite.folder)
    by_name = [rf"(?<![\w/.-]){re.escape(name)}(?![\w-])" for name in suite.names]
    by_path = [rf"/{re.escape(folder)}(?![\w-])|(?<![\w-]){re.escape(folder)}/"] if folder else []
    return any(re.search(pattern, text) for pattern in [*by_name, *by_path])


def _literal(folder: str) -> str:
    return re.sub(r"[*?\[\\]", r"\\\g<0>", folder)
