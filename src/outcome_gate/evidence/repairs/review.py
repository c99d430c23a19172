"""Reads the files as they were at a block and as they are now, and words each doubt."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from outcome_gate.evidence import edits
from outcome_gate.evidence.context import CheckContext
from outcome_gate.evidence.repairs import narrowing, reach, settings, suppressions
from outcome_gate.rules import limits
from outcome_gate.rules.blocks import Block
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import clip
from outcome_gate.workspace import git, tree
from outcome_gate.workspace.originals import Originals

if TYPE_CHECKING:
    from outcome_gate.rules.specs import Command, CommonKeys

_EXPECTED = {
    Reason.CHECK_NARROWED: "the same check as before",
    Reason.SUPPRESSION_ADDED: "no new suppression where the check complained",
}
_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
_PATH = r"[\w@+./-]+"
_SHOWN_CHARACTERS = 300


def files_named(output: str, context: CheckContext) -> list[str]:
    """A tool that ran in a subfolder names a file by the end of its path."""
    text = re.sub(_COLOUR, "", output).replace(f"{context.tree}/", " ")
    words = {word.rstrip(".").removeprefix("./") for word in set(re.findall(_PATH, text))}
    try:
        files = _files_in(context.tree)
    except (Unmet, OSError):  # The command's own failure is what the agent must hear of.
        return []
    endings = words - files

    def is_named(path: str) -> bool:
        if not re.fullmatch(_PATH, path):
            return any(ending in text for ending in _endings(path)[:-1] or [path])
        return path in words or not endings.isdisjoint(_endings(path))

    return sorted(filter(is_named, files))


def doubts(command: Command, spec: CommonKeys, context: CheckContext) -> Iterator[Fact]:
    """For a check that passes now. Each can be approved, for as long as its edit stands."""
    blocks = context.blocks_of(spec)
    if "dir" in spec:
        text = command if isinstance(command, str) else shlex.join(command)
        command = f"cd {shlex.quote(spec['dir'])} && {text}"
    complained_of = {name for block in blocks for name in block.failed}
    narrowed: list[str] = []
    suppressed: list[str] = []
    for block in blocks:
        with edits.since(context.tree, block.snapshot) as originals:
            then, now = _versions(block, originals)
            changed = list(originals.changes)
            if changed and block is blocks[0]:
                narrowed += _narrowed(command, changed, complained_of, then, now)
            suppressed += suppressions.added(changed, block.failed, then, now)
    yield from _facts(Reason.CHECK_NARROWED, narrowed)
    yield from _facts(Reason.SUPPRESSION_ADDED, suppressed)


def _narrowed(
    command: Command, changed: list[str], named: set[str], then: reach.Files, now: reach.Files
) -> Iterator[str]:
    steps_then = reach.steps(command, then)
    yield from narrowing.of_steps(steps_then, reach.steps(command, now), now)
    yield from settings.loosened_in(changed, steps_then, then, now)
    yield from settings.hidden_from_tools(changed, named, then, now)


def _facts(reason: Reason, found: list[str]) -> Iterator[Fact]:
    distinct = list(dict.fromkeys(found))
    for seen in distinct[: limits.DOUBTS]:
        shown = clip(seen, _SHOWN_CHARACTERS)
        yield Fact("repair", reason, _EXPECTED[reason], shown).approvable(seen)
    if rest := distinct[limits.DOUBTS :]:
        yield Fact("repair", reason, _EXPECTED[reason], f"{len(rest):,} others").approvable(rest)


def _versions(block: Block, originals: Originals) -> tuple[reach.Files, reach.Files]:
    root = originals.root

    def text_then(path: str) -> str:
        if not originals.is_unknown(path):
            return originals.text_then(path)
        # No copy was kept of the uncommitted version, and the committed one is the nearest.
        head = block.snapshot.head
        return (git.ask(root, "cat-file", "blob", f"{head}:./{path}") or "") if head else ""

    def existed(path: str) -> bool:
        return bool(originals.file_of(path)) or originals.is_unknown(path)

    def exists(path: str) -> bool:
        return os.path.lexists(f"{root}/{path}")

    return reach.Files(cache(text_then), existed), reach.Files(cache(originals.text_now), exists)


def _files_in(root: str) -> set[str]:
    if not tree.repository_top(root):
        return set(tree.walk(root))
    tracked = git.entries(root, "ls-files", "--recurse-submodules")
    untracked = git.entries(root, "ls-files", "--others", "--exclude-standard")
    return {path for path in [*tracked, *untracked] if not tree.is_by_product(path)}


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[first:]) for first in range(len(parts))]
