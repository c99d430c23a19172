"""The checks on an artifact's bytes that several kinds share."""

from __future__ import annotations

import io
import os
import time

from outcome_gate.evidence import programs
from outcome_gate.formats import documents, endings
from outcome_gate.rules import classify, hashing
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.limits import MIB
from outcome_gate.rules.states import Reason
from outcome_gate.system import digests, keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.evidence.tables.check import TableCheck
    from outcome_gate.rules.receipt import ValidatorDetails
    from outcome_gate.rules.specs import CommonKeys, ContentKeys, Validator

TEXT_KEYS = ("contains", "absent", "matches", "adds")
TABLE_KEYS = ("columns", "min_rows", "not_null", "unique")
_CONTENT_KEYS = ("identity", "sha256", "min_bytes", *TEXT_KEYS, *TABLE_KEYS)
_SHA256_LENGTH = 64


def checks_content(spec: CommonKeys) -> bool:
    return bool(spec["validator"]) or _has_any(spec, _CONTENT_KEYS)


def is_table(spec: ContentKeys, ending: str) -> bool:
    """Whether it is to be read as one."""
    must_be_read = _has_schema(spec) or spec.get("is_from_tag", False)
    return _has_any(spec, TABLE_KEYS) or (must_be_read and ending.lower() in endings.ONLY_TABLES)


def needs_bytes(spec: ContentKeys, ending: str) -> bool:
    """Whether they must be in memory. A digest and a table are streamed."""
    must_be_parsed = _has_schema(spec) and not is_table(spec, ending)
    return must_be_parsed or _has_any(spec, ("identity", *TEXT_KEYS))


def as_text(data: bytes, ending: str) -> str:
    """Only a table may be in cp1252, and one with some UTF-8 in it is not."""
    text = documents.text(data, "replace")
    has_no_unicode = "\ufffd" in text and text.replace("\ufffd", "").isascii()
    if not has_no_unicode or ending.lower() not in endings.DELIMITED:
        return classify.plain(text)
    from outcome_gate.formats.tables import decoding  # Its library is slow to load.

    return classify.plain(decoding.text_stream(io.BytesIO(data)).read())


def record_digest(spec: CommonKeys, context: CheckContext, sha256: str) -> None:
    """The plain digest of short or guessable content would give that content away."""
    if spec["sensitive"]:
        context.details["hmac_sha256"] = keys.keyed(keys.key(), sha256.encode())
    else:
        context.details["sha256"] = sha256


def in_memory(spec: ContentKeys, context: CheckContext, data: bytes, ending: str) -> Content:
    """For an artifact that is no file."""
    sha256 = hashing.digest(data)
    context.read.body = data
    record_digest(spec, context, sha256)
    return Content(spec, context, data, sha256, ending)


class Content:
    """An artifact's bytes. They are parsed and decoded only when a check needs that, and once."""

    def __init__(
        self, spec: ContentKeys, context: CheckContext, data: bytes, sha256: str, ending: str
    ) -> None:
        self.data = data
        self.sha256 = sha256
        self._spec = spec
        self._context = context
        self._ending = ending  # Of a file's name. It tells the format.
        self._is_parsed = False
        self._document: Any = None
        self._is_records = False
        self._text: str | None = None
        self._table: TableCheck | None = None

    def use_records(self, records: list[Any]) -> None:
        """The caller has them already. A schema then judges each record."""
        self._document = records
        self._is_records = True
        self._is_parsed = True

    def use_text(self, text: str) -> None:
        """The caller knows the encoding."""
        self._text = classify.plain(text)

    def text(self) -> str:
        if not self._text:
            self._text = as_text(self.data, self._ending)
        return self._text

    def size(self, size: int) -> Iterator[Fact]:
        if "min_bytes" in self._spec:
            least = self._spec["min_bytes"]
            expected = f"at least {least:,} bytes"
            yield Fact.of("min_bytes", size >= least, Reason.TOO_SMALL, expected, f"{size:,} bytes")

    def identity(self) -> Iterator[Fact]:
        wanted = self._context.fill(self._spec.get("identity"))
        if wanted is None:
            return
        if not isinstance(wanted, dict):
            yield classify.identity_text(wanted, self.text())
            return
        try:
            self.parse()
        except Unmet:
            return  # `acceptance` reports it, after the states that come first.
        for pointer, value in wanted.items():
            yield classify.identity(pointer, value, self._document)

    def digest(self) -> Iterator[Fact]:
        if "sha256" not in self._spec:
            return
        written = self._spec["sha256"]
        wanted = self._context.fill(written).lower().removeprefix("sha256:")
        is_secret = self._spec["sensitive"] or "${env:" in written
        if not is_secret and _is_sha256(wanted):
            self._context.details["expected_sha256"] = wanted
        expected = "the pinned digest" if is_secret else wanted
        holds = wanted == self.sha256
        yield Fact.of("sha256", holds, Reason.DIGEST_MISMATCH, expected, self.sha256)

    def acceptance(self, path: str | None = None) -> Iterator[Fact]:
        """`path` is the file that holds these bytes, if one does."""
        if isinstance(self._spec.get("identity"), dict):
            self.parse()  # This raises what `identity` passed over.
        if is_table(self._spec, self._ending) and not self._is_records:
            table_facts = self._as_table(path)
            yield from table_facts
            if any(fact.reason for fact in table_facts):
                return  # It may not have been read to its end.
        if _has_any(self._spec, TEXT_KEYS):
            from outcome_gate.evidence import texts  # A schema check is spared it.

            texts.refuse_unreadable(self._spec, self._ending)
            yield from texts.facts(self._spec, self._context, self.text())
        for validator in self._spec["validator"]:
            entry = self._note_start(validator)
            began = time.monotonic()
            fact = self._validated(validator, path)
            entry["duration_ms"] += round((time.monotonic() - began) * 1000)
            yield fact

    def parse(self) -> None:
        if not self._is_parsed:
            self._document, self._is_records = documents.parse(self.data, self._ending)
            self._is_parsed = True
        self._context.last_document = self._document

    def _as_table(self, path: str | None) -> list[Fact]:
        from outcome_gate.evidence.tables.check import TableCheck  # Other checks are spared it.

        self._table = TableCheck(self._spec, self._context)
        stream: BinaryIO = digests.open_regular(path) if path else io.BytesIO(self.data)
        with stream:
            return self._table.facts(stream, self._ending)

    def _note_start(self, validator: Validator) -> ValidatorDetails:
        """The validator's entry in the receipt. A folder's members share one."""
        details = self._context.details
        details["validator"] = validator["name"]
        details["validator_exit_code"] = None
        entries = details.setdefault("validators", [])
        for entry in entries:
            if entry["name"] == validator["name"]:
                return entry
        entries.append({"name": validator["name"], "sha256": validator["sha256"], "duration_ms": 0})
        return entries[-1]

    def _validated(self, validator: Validator, path: str | None) -> Fact:
        try:
            if "schemas" in validator:
                return self._by_schema(validator)
            if path is None:
                return self._by_program_on_copy(validator)
            return self._by_program(validator, path)
        except Unmet as error:
            return Fact(_condition(validator), error.reason, error.expected, str(error))

    def _by_schema(self, validator: Validator) -> Fact:
        errors = self._table.violations(validator) if self._table else self._violations(validator)
        self._context.details["validator_exit_code"] = 1 if errors else 0
        expected = f"a match for {validator['path']}"
        seen = errors or "valid"
        fact = Fact.of(_condition(validator), not errors, Reason.SCHEMA_VIOLATION, expected, seen)
        return fact.quoting_nothing() if self._table else fact

    def _violations(self, validator: Validator) -> str:
        from outcome_gate.formats import schema  # Its library is slow to load.

        self.parse()
        is_small = len(self.data) < MIB
        files = validator["schemas"]
        return "\n".join(schema.violations(files, self._document, self._is_records, few=is_small))

    def _by_program_on_copy(self, validator: Validator) -> Fact:
        import tempfile  # File checks are spared it.

        with tempfile.NamedTemporaryFile(prefix="outcome-gate-", suffix=self._ending) as copy:
            copy.write(self.data)
            copy.flush()
            return self._by_program(validator, copy.name)

    def _by_program(self, validator: Validator, path: str) -> Fact:
        context = self._context
        program = validator["argv"]
        if context.is_in_worktree:
            from outcome_gate.evidence import own_code  # Only a worktree needs it.

            program = own_code.validator_argv(validator, context)
        ran = programs.run([*program, path], context.environment(self._spec), context)
        fact = classify.exit_status(_condition(validator), ran.finished.status, ran.finished.text)
        return programs.excused(fact, ran, os.path.dirname(program[-1]), context)


def _has_any(spec: CommonKeys, keys: tuple[str, ...]) -> bool:
    return any(key in spec for key in keys)


def _has_schema(spec: CommonKeys) -> bool:
    return any("schemas" in validator for validator in spec["validator"])


def _condition(validator: Validator) -> str:
    return f"validator {validator['name']}"


def _is_sha256(text: str) -> bool:
    return len(text) == _SHA256_LENGTH and not text.strip("0123456789abcdef")
