"""Finds the comments and attributes that newly tell a tool to look away."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from outcome_gate.evidence.repairs.reach import Files

_IN_COMMENT = (
    r"(?:(?:ruff|flake8): *)?noqa|(?:type|pyright|ty|pyrefly|ruff): *(?:ignore|disable)"
    r"|mypy: *(?:ignore|disable|allow|no)[\w-]*|pyright: *(?:basic|\w+ *= *(?:false|none))"
    r"|pyre-(?:ignore|fixme)[\w-]*|(?:pylint|pytype): *(?:disable[\w-]*|skip-file)"
    r"|pragma:? *no *(?:cover|branch)|(?:fmt|isort|yapf): *(?:off|skip\w*|disable)"
    r"|no(?:sec|semgrep|sonar|lint\w*)|(?:es|ox|style|markdown)lint-disable[\w-]*"
    r"|eslint [\w@/-]+: *\W?(?:off|0)|@ts-(?:ignore|nocheck|expect-error)|\$Flow(?:FixMe|Ignore)"
    r"|(?:biome|prettier|deno-lint|deno-fmt|codespell|phpstan)[-:]ignore[\w-]*"
    r"|(?:istanbul|[cv]8|node:coverage) (?:ignore|disable)|lint:(?:file-)?ignore|:nocov:"
    r"|LCOV_EXCL\w+|(?:shellcheck|yamllint|hadolint) (?:disable|ignore)[\w-]*|clang-format off"
    r"|(?:rubocop|swiftlint|tslint|phpcs|revive):(?:disable|ignore|todo)[\w-]*"
)
_IN_CODE = (
    r"#!?\[(?:cfg_attr\(.*?)?(?:allow|expect|rustfmt::skip)|@Suppress(?:Warnings)?"
    r"|@(?:typing\.)?no_type_check|#pragma (?:warning disable|\w+ diagnostic ignored)"
)
_CODES = r"""[\w@/:"'-]+(?: *, *[\w@/:"'-]+)*"""
_SUPPRESSION = re.compile(
    rf"(?i)(?:(?:#|//|/\*+|<!--|--) *(?P<comment>{_IN_COMMENT})|^\s*(?P<code>{_IN_CODE}))(?!\w)"
    rf"(?:(?: *[:=\[(] *|(?<=disable) +|(?<=-line) +)(?!--)(?P<codes>{_CODES}))?"
)


class _Suppression(NamedTuple):
    marker: str
    code: str  # Empty if it silences every complaint.
    path: str
    line: str


def added(changed: list[str], named: Iterable[str], then: Files, now: Files) -> Iterator[str]:
    """In the named files. One that takes the place of another, no narrower, has only moved."""
    complained_of = set(named).intersection(changed)
    if not complained_of:
        return
    if not all(map(now.has, complained_of)):  # It may live on under another name.
        complained_of.update(path for path in changed if not then.has(path))
    before = Counter(found for path in changed for found in _in_file(path, then))
    after = Counter(found for path in changed for found in _in_file(path, now))
    gone = list((before - after).elements())
    for new in (after - before).elements():
        if new.path not in complained_of:
            continue
        if origin := _origin(new, gone, complained_of):
            gone.remove(origin)
        else:
            yield f"{new.path} now has `{new.line}`"


def _origin(
    new: _Suppression, gone: list[_Suppression], complained_of: set[str]
) -> _Suppression | None:
    alike = [
        old
        for old in gone
        if old.marker == new.marker
        and old.code in (new.code, "")
        and (old.path in complained_of or old.line == new.line)
    ]
    return max(alike, key=lambda old: (old.code, old.line == new.line), default=None)


def _in_file(path: str, files: Files) -> Iterator[_Suppression]:
    for line in files.text(path).splitlines():
        for found in _SUPPRESSION.finditer(line):
            marker = (found["comment"] or found["code"]).lower().replace(" ", "")
            # The same line is silenced, whether the comment stands on it or above it.
            marker = re.sub(r"-?next-?(line)?$|-line$", "-line", marker)
            for code in (found["codes"] or "").split(","):
                yield _Suppression(marker, code.strip(), path, line.strip())
