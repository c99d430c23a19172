"""A file, or the files of a folder or glob."""

from __future__ import annotations

import os

from outcome_gate.evidence import content
from outcome_gate.kinds.file import many
from outcome_gate.kinds.file.ages import DEMANDS
from outcome_gate.kinds.file.reading import FileReader
from outcome_gate.rules.errors import BadInput
from outcome_gate.workspace import members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.facts import Fact
    from outcome_gate.rules.specs import CheckedKeys, FileSpec, Freshness


def prepare(keys: CheckedKeys) -> FileSpec:
    # Bytes that must match a pinned digest cannot also be new each time.
    default: Freshness = "written" if "sha256" in keys else "changed"
    spec: FileSpec = {"fresh": default} | keys
    spec["file"] = _settled_path(spec["file"], may_be_outside=spec.get("outside", False))
    if "${env:" in "".join(spec.get("adds", [])):
        raise BadInput("a secret cannot be part of `adds`, which the baseline stores. Use a param")
    return spec


def promise(spec: FileSpec) -> str:
    count = f" (at least {spec['min_files']} files)" if spec["min_files"] > 1 else ""
    return f"{spec['file']}{count} {DEMANDS[spec['fresh']]}"


def observe(spec: FileSpec, context: CheckContext) -> Iterator[Fact]:
    path = members.declared(spec, context.params)
    reader = FileReader(spec, context, path)
    _, ending = os.path.splitext(path)
    is_read = reader.must_parse(os.path.join(context.tree, path)) or content.is_table(spec, ending)
    context.details["existence_only"] = not content.checks_content(spec) and not is_read
    if members.is_many(context.tree, path) or spec["min_files"] > 1:
        yield many.judged(reader)
    else:
        yield from reader.facts(path)
    if spec["fresh"] != "any":
        context.delivered = [path]


def _settled_path(written: str, may_be_outside: bool) -> str:
    path = os.path.normpath(written)
    if members.is_outside(path) and not may_be_outside:
        advice = "Write a path relative to the project's root, or add `outside: true`"
        raise BadInput(f"{written} is outside the project. {advice}")
    if "\\" in path:
        raise BadInput(f"{written} has a backslash. Separate folders with `/`")
    if "${env:" in path:
        raise BadInput("a secret cannot be part of a path, which the baseline stores. Use a param")
    return path
