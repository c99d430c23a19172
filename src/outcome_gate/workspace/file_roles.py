"""Tells code, docs and the files that shape a suite, by their paths."""

import re

_TEST_FILE = (
    r"(?i:(^|[/_.-])(tests?|specs?|testing|e2e)([/_.-]|$))"
    r"|(Tests?|IT|Spec)\.\w+$"
    r"|\.rs$"  # Rust keeps tests beside the code.
    r"|(^|/)(\.gitignore|conftest\.py|noxfile\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg"
    r"|tox\.ini|package\.json|[^/]*\.(config|workspace)\.\w+|\.mocharc[^/]*|Makefile|justfile"
    r"|Cargo\.toml|pom\.xml|build\.gradle[^/]*)$"
)
_MANIFEST = r"(^|/)(go\.(mod|work)|CMakeLists\.txt)$"
_CODE = (
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|scala|rb|php|cs|swift|exs?|c|cc|cpp|h|hpp|sh)$"
)
_DOCS = (
    r"\.(md|rst|adoc)$|^docs?/.*\.(txt|png|svg)$|^\.(claude|outcome-gate)/"
    r"|(^|/)(README|CHANGE(S|LOG)|NEWS|HISTORY|LICEN[CS]E|AUTHORS)(\.txt)?$"
)


def shapes_suite(path: str, command: str) -> bool:
    """Whether a change to this file may change which tests there are."""
    return path in command or (bool(re.search(_TEST_FILE, path)) and not path.endswith(".pyc"))


def may_drop_tests(path: str) -> bool:
    """Whether a change to this part of the code may keep tests from being built."""
    return shapes_suite(path, "") or bool(re.search(_MANIFEST, path))


def is_code(path: str) -> bool:
    return bool(re.search(_CODE, path))


def is_docs(path: str) -> bool:
    return bool(re.search(_DOCS, path))
