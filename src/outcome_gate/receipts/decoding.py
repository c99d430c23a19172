"""A receipt as it is read back. Its words stay plain text, since a later release may add some."""

from __future__ import annotations

from pathlib import Path
from types import GenericAlias
from typing import Any, Literal

import msgspec

from outcome_gate.rules.record import Json

_SCHEMA = Path(__file__).parent.parent / "schemas/receipt.schema.json"


class Validator(msgspec.Struct, gc=False):
    name: str
    sha256: str | None = None


class Artifact(msgspec.Struct, gc=False):
    artifact_id: str
    state: str
    reason: str | None = None
    validator: str | None = None
    validators: tuple[Validator, ...] = ()
    sha256: str | None = None
    existence_only: bool = False
    deterministic: bool = True
    disclosed: dict[str, int] | None = None


class Receipt(msgspec.Struct, gc=False, kw_only=True):
    """The fields that reviews use. They decode fastest in about the order of a line."""

    v: Literal[1]
    kind: Literal["start", "outcome", "progress", "decision"]
    run_id: str | None = None
    trigger: str = ""
    session_id: str | None = None
    task_id: str | None = None
    contract: str | None = None
    observed_at: str
    work_id: str | None = None
    turn_id: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    contract_sha256: str | None = None
    run_started_at: str | None = None
    role: str | None = None
    credited: bool = False
    chosen_by: str | None = None
    state: str | None = None
    reason: str | None = None
    decision: str | None = None
    attempt: int | None = None
    artifacts: tuple[Artifact, ...] = ()
    provisional: bool = False
    work_failed: bool = False
    mac: str | None = None


def lenient_decoder() -> msgspec.json.Decoder[Receipt]:
    return msgspec.json.Decoder(Receipt)


def strict_decoder(known_words: bool = False) -> msgspec.json.Decoder[Receipt]:
    """It refuses a field that the published schema does not have.

    With `known_words` it also refuses a word that the schema lacks. That is faster, since all
    receipts then share one copy of each word.
    """
    receipt_schema = msgspec.json.decode(_SCHEMA.read_bytes())
    artifact_schema = receipt_schema["properties"]["artifacts"]["items"]
    validator_schema = artifact_schema["properties"]["validators"]["items"]
    words = receipt_schema["$defs"] if known_words else None
    validator = _strict(Validator, validator_schema, words)
    artifact = _strict(Artifact, artifact_schema, words, validators=validator)
    return msgspec.json.Decoder(_strict(Receipt, receipt_schema, words, artifacts=artifact))


def _strict(base: type, schema: Json, words: Json | None, **item_types: type) -> Any:
    """A subclass that also knows the rest of the schema's fields, and refuses any other."""
    lists: list[Any] = [
        (key, GenericAlias(tuple, (item, ...)), ()) for key, item in item_types.items()
    ]
    unused = [(key, Any, None) for key in schema["properties"] if key not in base.__annotations__]
    choices = []
    for key, field in schema["properties"].items():
        allowed = words and words.get(key, field).get("enum")
        if allowed and base.__annotations__.get(key) == "str | None":
            choices.append((key, _one_of(*allowed, None), None))
    return msgspec.defstruct(
        base.__name__,
        [*lists, *unused, *choices],
        bases=(base,),
        forbid_unknown_fields=True,
        gc=False,
        kw_only=issubclass(base, Receipt),
    )


def _one_of(*values: str | None) -> object:
    return Literal[values]
