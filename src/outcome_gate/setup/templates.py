"""`new`: a short, commented contract for each kind, and a schema from an example."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from outcome_gate.contracts.reader import NAME
from outcome_gate.formats import documents, endings
from outcome_gate.rules.contract import Config
from outcome_gate.rules.errors import BadInput, Unmet
from outcome_gate.rules.record import Json
from outcome_gate.workspace import project

_PACKAGED_SCHEMA = Path(__file__).parent.parent / "schemas/contract.schema.json"
_EDITOR_SCHEMA = f"{project.FOLDER}/contract.schema.json"
_HEAD = """\
# A [contract:{name}] tag in a prompt or a task binds this. To bind it without one:
# when:
#   prompt: write*report  # Also `task`, and `changed` for paths.
artifacts:
"""
_FILE = """\
  result:
    file: out/result.md  # A file, folder or glob. It must get new content during the run.
    contains: "# Summary"  # Also `matches`, `absent`, `identity`, `validator` and `columns`.
"""
BODIES = {
    "file": _FILE,
    "command": """\
  check:
    command: make check  # Must exit 0. Exit 75 means "still waiting".
""",
    "tests": """\
  suite:
    tests: pytest -q  # A runner that the gate does not know must write JUnit XML to {junit}.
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
    "approval": _FILE
    + "  sign-off:\n    approval: [result]  # Waits until a person approves those exact bytes.\n",
    "judge": _FILE
    + """\
  opinion:
    judge: result  # Asked only once that artifact is otherwise verified.
    rubric: {name}-rubric-v1
    model: sonnet
    run: [claude, -p, --tools, ""]
    # env: [ANTHROPIC_API_KEY]  # The host's key is passed only if it is named.
""",
}
_FROM_EXAMPLE = """\
  result:
    file: {path}  # It must get new content during the run.
"""
_SCHEMA_FROM_EXAMPLE = """\
    validator: {name}-schema-v1  # Made from the example: loosen what may vary, \
and tighten the rest.
"""
_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_RUBRIC = "The artifact passes if all of these hold:\n\n- It opens with its conclusion.\n"


def new(root: Path, config: Config, name: str, kind: str, example: str | None) -> list[Path]:
    if not NAME.fullmatch(name):
        raise BadInput(f"{name!r} cannot be an id. Use letters, digits, `-`, `_` and `.`")
    body = BODIES[kind].replace("{name}", name)
    folder = root / config.validators
    validators = {}
    if example:
        if kind != "file":
            raise BadInput("--from makes a `file` contract. Leave out --kind")
        path = json.dumps(_artifact_path(example, root), ensure_ascii=False)
        keys, schema = _checks_from(example)
        body = _FROM_EXAMPLE.format(path=path) + keys
        if schema:
            body += _SCHEMA_FROM_EXAMPLE.format(name=name)
            validators[folder / f"{name}-schema-v1.json"] = json.dumps(schema, indent=2) + "\n"
    elif kind == "judge":
        validators[folder / f"{name}-rubric-v1.md"] = _RUBRIC
    _refuse_existing(list(validators))
    contract = save(root, config, name, _HEAD.format(name=name) + body)
    for file, text in validators.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    return [contract, *validators]


def save(root: Path, config: Config, name: str, text: str) -> Path:
    """The first line lets an editor complete and check the file."""
    if not project.has_config(str(root)):  # New files here would stop the switch back.
        raise BadInput(f"this branch has no {project.CONFIG}. Write contracts on one that has it")
    file = root / config.contracts / f"{name}.yaml"
    _refuse_existing([file, file.with_suffix(".yml")])
    file.parent.mkdir(parents=True, exist_ok=True)
    schema = root / _EDITOR_SCHEMA
    schema.write_bytes(_PACKAGED_SCHEMA.read_bytes())
    first_line = f"# yaml-language-server: $schema={os.path.relpath(schema, file.parent)}\n"
    file.write_text(first_line + text, encoding="utf-8")
    return file


def _refuse_existing(files: list[Path]) -> None:
    for file in files:
        if os.path.lexists(file):
            raise BadInput(f"{file} exists. Choose another id; nothing was changed")


def _artifact_path(example: str, root: Path) -> str:
    real = os.path.realpath(example)
    if project.inside(real, str(root)):
        return os.path.relpath(real, root)
    return f"out/{os.path.basename(example)}"


def _checks_from(example: str) -> tuple[str, Json | None]:
    """More of the artifact's keys, and its schema."""
    _, ending = os.path.splitext(example.lower())
    try:
        if ending not in endings.ONLY_TABLES:
            return "", _schema_from(*documents.parse(Path(example).read_bytes(), ending))
        from outcome_gate.setup import example_table  # Only a table needs it.

        columns = example_table.columns_of(example)
    except (Unmet, OSError) as error:
        fix = "Name a good example of the artifact"
        raise BadInput(f"{example} cannot be read: {error}. {fix}") from None
    return example_table.keys(columns), example_table.schema(columns, _DRAFT)


def _schema_from(document: Any, is_records: bool) -> Json:
    from genson import SchemaBuilder  # Only `--from` needs it.

    builder = SchemaBuilder(_DRAFT)
    records = document if is_records else [document]
    for record in records:
        builder.add_object(record)
    schema: Json = builder.to_schema()
    _forbid_empty_list(schema)
    if not is_records:
        for key, part in schema.get("properties", {}).items():
            if document[key]:
                _forbid_empty_list(part)
    return schema


def _forbid_empty_list(schema: Json) -> None:
    """An empty list where the example has rows is the commonest false "done"."""
    if "items" in schema:
        schema["minItems"] = 1
