"""Finds contracts that can be read, but cannot fail or can never bind."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import git, project, tree
from ..evidence import content, schema
from ..model import Catalog, Contract, Spec
from . import keywords
from .source import Source, listed
from .yamltext import Where

ALWAYS_PASSES = r"\|\|\s*(true|:|exit 0|echo\b[^;&|]*)\s*;?\s*$"
SCRIPT = r"(?:^|[;&|]\s*)(?:(?:bash|sh|python3?|node)\s+)?([\w.-]*[./][\w./-]+)"
REGULAR_EXPRESSION = r"^\^|\$$|\.[*+]|\\[bdsw]|\w\|\w"


class Remark(NamedTuple):
    level: str  # "error" or "advice"
    text: str


Found = Iterator[tuple[Where, str, str]]


def remarks(catalog: Catalog, root: str) -> list[Remark]:
    found = [Remark("error", problem)] if (problem := catalog["config"]["problem"]) else []
    for contract in catalog["contracts"].values():
        if contract["problem"]:
            found.append(Remark("error", contract["problem"]))
            continue
        source = Source(contract["path"], root)
        checks = [
            of_when(contract, source.load().get("when", {}), root),
            *map(of_artifact, contract["artifacts"]),
            of_scripts(contract, root),
        ]
        found += [Remark(level, f"{source.at(where)}: {text}") for check in checks for where, level, text in check]
    return found


def of_artifact(spec: Spec) -> Found:
    where, kind = ("artifacts", spec["id"], spec["kind"]), spec["kind"]
    script = spec[kind] if isinstance(spec[kind], str) else listed(spec[kind])[-1]
    if kind in ("command", "tests") and (escape := re.search(ALWAYS_PASSES, script)):
        level = "error" if kind == "command" and "contains" not in spec else "advice"
        yield where, level, f"`{escape[0].strip()}` makes every exit status a pass. Remove it"
    if kind == "command" and "contains" not in spec and re.fullmatch(r"(true|:|exit 0|echo [^;&|]*)\s*", script):
        yield where, "advice", "this command always exits 0. Run the real check"
    if kind == "file" and not content.checks_content(spec):
        yield where, "advice", "any content would pass. Add `identity`, `contains` or `validator`"
    for validator in spec["validator"]:
        for path in validator.get("schemas", {}).values():
            for place, _ in keywords.unknown(schema.load(path)):
                yield (
                    (*where[:2], "validator"),
                    "advice",
                    f"{place} in {os.path.basename(path)} is no keyword, and is ignored",
                )


def of_scripts(contract: Contract, root: str) -> Found:
    for spec in (spec for spec in contract["artifacts"] if spec["kind"] == "command"):
        for script in re.findall(SCRIPT, " ".join(listed(spec["command"]))):
            path = os.path.normpath(script)
            guarded = f"{root}/{path}" in contract["pins"] or tree.selects(contract["protect"], path)
            if not guarded and not os.path.isabs(path) and os.path.isfile(f"{root}/{path}"):
                yield ("artifacts", spec["id"]), "advice", f"the agent could edit {path}. List it under `protect`"


def of_when(contract: Contract, when: dict[str, Any], root: str) -> Found:
    for key in ("task", "prompt"):
        for pattern in (pattern for pattern in listed(when.get(key)) if re.search(REGULAR_EXPRESSION, pattern)):
            yield ("when", key), "advice", f"{pattern!r} is plain text, no regular expression. Only `*` is special"
    where, lines = ("when", "changed"), [line.strip() for line in listed(when.get("changed"))]
    if lines and not any(selects for _, selects in contract["when"]["changed"]):
        yield where, "error", "`changed` selects no path, so it can never match. Add one without `!` or `#`"
    for line in (line for line in lines if not line.startswith(("!", "#"))):
        if line.startswith(("../", "~/", f"{root}/")) or re.search(r"\{\w+,", line):
            yield where, "error", f"{line} can never match. Write a path from the project's root, with no braces"
        elif tree.is_by_product(f"{line}/") or is_ignored(root, line):
            yield where, "error", f"{line} is ignored by git, so it can never match. Name the sources instead"
        elif "*" not in line and "/" in line and not os.path.lexists(f"{root}/{line}") and not is_anywhere(root, line):
            yield where, "advice", f"there is no {line} yet. Check its spelling"


def is_ignored(root: str, line: str) -> bool:
    sample = line.lstrip("/").replace("*", "x") + ("x" if line.endswith("/") else "")
    if not project.git_top(root) or git.run(root, "check-ignore", "-q", sample, GIT_LITERAL_PATHSPECS="0").status:
        return False
    return not is_anywhere(root, line)


def is_anywhere(root: str, line: str) -> bool:
    return bool(project.git_top(root) and git.ask(root, "ls-files", "--cached", "--ignored", f"--exclude={line}"))
