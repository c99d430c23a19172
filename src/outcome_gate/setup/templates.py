"""`new`: a short, commented contract for each kind, and a schema from an example."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from outcome_gate.contracts.reader import NAME
from outcome_gate.formats import documents
from outcome_gate.rules.contract import Config
from outcome_gate.rules.errors import BadInput, Unmet
from outcome_gate.workspace import project

EDITOR_SCHEMA = f"{project.FOLDER}/contract.schema.json"
HEAD = """\
# A [contract:{name}] tag in a prompt or a task binds this. To bind it without one:
# when:
#   prompt: write*report  # Also `task`, and `changed` for paths.
artifacts:
"""
FILE = """\
  result:
    file: out/result.md  # A file, folder or glob. It must get new content during the run.
    contains: "# Summary"  # Also `identity`, `sha256` and `validator`.
"""
BODIES = {
    "file": FILE,
    "command": """\
  check:
    command: make check  # Must exit 0. Exit 75 means "still waiting".
""",
    "tests": """\
  suite:
    tests: pytest -q  # Another runner must write JUnit XML to {junit}.
    # must_pass: [tests/test_login.py::test_lockout]
""",
    "url": """\
  page:
    url: http://localhost:8000/
    identity: release 2  # Text that only the new build has. An old one also answers 200.
    # observe_for: 2m
""",
    "sql": """\
  rows:
    sql: SELECT count(*) FROM users WHERE email IS NULL
    database: app.db  # Or ${env:DATABASE_URL} for PostgreSQL.
    equals: 0  # Also `min_rows` and `validator`.
""",
    "git": """\
  commit:
    git:
      committed: true  # Nothing from the run is left uncommitted.
      pushed: true  # The remote is asked.
      # touches: [src/]
""",
    "approval": FILE
    + "  sign-off:\n    approval: [result]  # Waits until a person approves those exact bytes.\n",
    "judge": FILE
    + """\
  opinion:
    judge: result  # Asked only once that artifact is otherwise verified.
    rubric: {name}-rubric-v1
    model: sonnet
    run: [claude, -p, --tools, ""]
    # env: [ANTHROPIC_API_KEY]  # The host's key is passed only if it is named.
""",
}
FROM_EXAMPLE = """\
  result:
    file: {path}  # It must get new content during the run.
    validator: {name}-schema-v1  # Made from the example: loosen what may vary, and tighten the rest.
"""
RUBRIC = "The artifact passes if all of these hold:\n\n- It opens with its conclusion.\n"


def new(root: Path, config: Config, name: str, kind: str, example: str | None) -> list[Path]:
    if not NAME.fullmatch(name):
        raise BadInput(f"{name!r} cannot be an id. Use letters, digits, `-`, `_` and `.`")
    body, beside = BODIES[kind].replace("{name}", name), {}
    if example:
        if kind != "file":
            raise BadInput("--from makes a `file` contract. Leave out --kind")
        inside = project.inside(real := os.path.realpath(example), str(root))
        path = os.path.relpath(real, root) if inside else f"out/{os.path.basename(example)}"
        body = FROM_EXAMPLE.format(name=name, path=json.dumps(path, ensure_ascii=False))
        beside[f"{name}-schema-v1.json"] = json.dumps(schema_from(example), indent=2) + "\n"
    elif kind == "judge":
        beside[f"{name}-rubric-v1.md"] = RUBRIC
    files = {root / config.validators / file: text for file, text in beside.items()}
    refuse_existing(list(files))
    contract = save(root, config, name, HEAD.format(name=name) + body)
    for file, text in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    return [contract, *files]


def save(root: Path, config: Config, name: str, text: str) -> Path:
    """The first line lets an editor complete and check the file."""
    file = root / config.contracts / f"{name}.yaml"
    refuse_existing([file, file.with_suffix(".yml")])
    file.parent.mkdir(parents=True, exist_ok=True)
    (root / EDITOR_SCHEMA).write_bytes(
        (Path(__file__).parent.parent / "schemas/contract.schema.json").read_bytes()
    )
    pointer = (
        f"# yaml-language-server: $schema={os.path.relpath(root / EDITOR_SCHEMA, file.parent)}\n"
    )
    file.write_text(pointer + text, encoding="utf-8")
    return file


def refuse_existing(files: list[Path]) -> None:
    if taken := next(filter(os.path.lexists, files), None):
        raise BadInput(f"{taken} exists. Choose another id; nothing was changed")


def schema_from(example: str) -> dict[str, Any]:
    from genson import SchemaBuilder

    try:
        document, records = documents.parse(
            Path(example).read_bytes(), os.path.splitext(example)[1]
        )
    except (Unmet, OSError) as error:
        raise BadInput(
            f"{example} cannot be read: {error}. Name a good example of the artifact"
        ) from None
    builder = SchemaBuilder("https://json-schema.org/draft/2020-12/schema")
    for part in document if records else [document]:
        builder.add_object(part)
    schema: dict[str, Any] = builder.to_schema()
    # An empty list where the example has rows is the commonest false "done".
    filled = [
        value
        for key, value in schema.get("properties", {}).items()
        if not records and document[key]
    ]
    for part in (part for part in [schema, *filled] if "items" in part):
        part["minItems"] = 1
    return schema
