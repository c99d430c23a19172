"""The checks on an artifact's bytes that several kinds share."""

from __future__ import annotations

import os
import time

from outcome_gate.formats import documents
from outcome_gate.rules import classify, hashing
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.limits import MIB
from outcome_gate.rules.states import Reason
from outcome_gate.system import keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.record import Json
    from outcome_gate.rules.specs import Spec


def needs_bytes(spec: Spec) -> bool:
    return (
        "identity" in spec or "contains" in spec or any("schemas" in v for v in spec["validator"])
    )


def checks_content(spec: Spec) -> bool:
    return bool("identity" in spec or "contains" in spec or "sha256" in spec or spec["validator"])


def record_digest(spec: Spec, context: CheckContext, sha256: str) -> None:
    """The plain digest of short or guessable content would give that content away."""
    if spec["sensitive"]:
        context.details["hmac_sha256"] = keys.keyed(keys.key(), sha256.encode())
    else:
        context.details["sha256"] = sha256


def in_memory(spec: Spec, context: CheckContext, data: bytes, ending: str) -> Content:
    context.read.body = data
    record_digest(spec, context, sha256 := hashing.digest(data))
    return Content(spec, context, data, sha256, ending)


class Content:
    def __init__(
        self, spec: Spec, context: CheckContext, data: bytes, sha256: str, ending: str
    ) -> None:
        self.spec, self.context, self.data, self.sha256, self.ending = (
            spec,
            context,
            data,
            sha256,
            ending,
        )
        self.parsed: tuple[Any, bool] | None = None
        self.decoded: str | None = None

    def document(self) -> tuple[Any, bool]:
        # The context holds the latest, since freeing a large one is slow and the process is about to end.
        self.context.latest = self.parsed = self.parsed or documents.parse(self.data, self.ending)
        return self.parsed

    def text(self) -> str:
        self.decoded = self.decoded or classify.plain(documents.text(self.data, "replace"))
        return self.decoded

    def identity(self) -> Iterator[Fact]:
        wanted = self.context.fill(self.spec.get("identity"))
        if isinstance(wanted, dict):
            try:
                document, _ = self.document()
            except Unmet:
                return  # `acceptance` reports it, after the states that come first.
            yield from (
                classify.identity(pointer, value, document) for pointer, value in wanted.items()
            )
        elif wanted is not None:
            yield classify.identity_text(wanted, self.text())

    def digest(self) -> Iterator[Fact]:
        if "sha256" in self.spec:
            wanted = self.context.fill(self.spec["sha256"]).lower().removeprefix("sha256:")
            hidden = self.spec["sensitive"] or "${env:" in self.spec["sha256"]
            if not hidden and len(wanted) == 64 and not wanted.strip("0123456789abcdef"):
                self.context.details["expected_sha256"] = wanted
            shown = "the pinned digest" if hidden else wanted
            yield Fact.of(
                "sha256", wanted == self.sha256, Reason.DIGEST_MISMATCH, shown, self.sha256
            )

    def acceptance(self, path: str | None = None) -> Iterator[Fact]:
        """`path` is the file that holds these bytes, if one does."""
        if isinstance(self.spec.get("identity"), dict):
            self.document()
        for needle in self.context.fill(self.spec.get("contains", [])):
            yield classify.occurs("contains", needle, self.text(), Reason.TEXT_ABSENT)
        for validator in self.spec["validator"]:
            entry, began = self.entry_for(validator), time.monotonic()
            try:
                found = (
                    self.by_schema(validator)
                    if "schemas" in validator
                    else self.by_program(validator, path)
                )
            except Unmet as error:
                found = Fact(
                    f"validator {validator['name']}", error.reason, error.expected, str(error)
                )
            entry["duration_ms"] += round((time.monotonic() - began) * 1000)
            yield found

    def entry_for(self, validator: Json) -> Json:
        self.context.details |= {"validator": validator["name"], "validator_exit_code": None}
        entries: list[Json] = self.context.details.setdefault("validators", [])
        if not any(entry["name"] == validator["name"] for entry in entries):
            entries.append(
                {"name": validator["name"], "sha256": validator["sha256"], "duration_ms": 0}
            )
        return next(entry for entry in entries if entry["name"] == validator["name"])

    def by_schema(self, validator: Json) -> Fact:
        from outcome_gate.formats import schema

        errors = schema.violations(validator["schemas"], *self.document(), few=len(self.data) < MIB)
        self.context.details["validator_exit_code"] = int(bool(errors))
        name, seen = f"validator {validator['name']}", "\n".join(errors) or "valid"
        return Fact.of(
            name, not errors, Reason.SCHEMA_VIOLATION, f"a match for {validator['path']}", seen
        )

    def by_program(self, validator: Json, path: str | None) -> Fact:
        if path is None:
            import tempfile

            with tempfile.NamedTemporaryFile(prefix="outcome-gate-", suffix=self.ending) as copy:
                copy.write(self.data)
                copy.flush()
                return self.by_program(validator, copy.name)
        finished = self.context.execute(
            [*validator["argv"], path], self.context.environment(self.spec)
        )
        self.context.details["validator_exit_code"] = finished.status
        condition = f"validator {validator['name']}"
        found = classify.exit_status(condition, finished.status, finished.text)
        if found.reason != "nonzero_exit":
            return found
        from outcome_gate.evidence import crashes

        return crashes.excused(
            found, finished.text, os.path.dirname(validator["path"]), self.context
        )
