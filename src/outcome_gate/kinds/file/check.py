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
    spec["file"] = _project_path(spec["file"])
    return spec


def promise(spec: FileSpec) -> str:
    count = f" (at least {spec['min_files']} files)" if spec["min_files"] > 1 else ""
    return f"{spec['file']}{count} {DEMANDS[spec['fresh']]}"


def observe(spec: FileSpec, context: CheckContext) -> Iterator[Fact]:
    path = members.declared(spec["file"], context.params)
    reader = FileReader(spec, context, path)
    must_parse = reader.must_parse(f"{context.tree}/{path}")
    context.details["existence_only"] = not content.checks_content(spec) and not must_parse
    if members.is_many(context.tree, path) or spec["min_files"] > 1:
        yield many.judged(reader)
    else:
        yield from reader.facts(path)
    if spec["fresh"] != "any":
        context.delivered = [path]


def _project_path(written: str) -> str:
    path = os.path.normpath(written)
    if path == ".." or path.startswith(("/", "~/", "../")):
        advice = "Write a path relative to the project's root"
        raise BadInput(f"{written} is outside the project. {advice}")
    if "\\" in path:
        raise BadInput(f"{written} has a backslash. Separate folders with `/`")
    if "${env:" in path:
        raise BadInput("a secret cannot be part of a path, which the baseline stores. Use a param")
    return path
