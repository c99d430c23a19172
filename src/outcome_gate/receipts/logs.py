"""Streams the receipts of several logs, each once. What cannot be read is counted, never dropped silently."""

from __future__ import annotations

import codecs
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, Literal

import msgspec

from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput

SHOWN_DAMAGE = 5


class Validator(msgspec.Struct, gc=False):
    name: str
    sha256: str | None = None


class Artifact(msgspec.Struct, gc=False):
    artifact_id: str
    state: str
    reason: str | None = None
    validator: str | None = None
    validators: list[Validator] = []
    sha256: str | None = None
    existence_only: bool = False
    deterministic: bool = True


class Receipt(msgspec.Struct, gc=False):
    """The fields that reviews use."""

    v: Literal[1]
    kind: Literal["start", "outcome", "progress", "decision"]
    observed_at: str
    run_id: str | None = None
    trigger: str = ""
    session_id: str | None = None
    task_id: str | None = None
    contract: str | None = None
    contract_sha256: str | None = None
    run_started_at: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    state: str | None = None
    reason: str | None = None
    decision: str | None = None
    attempt: int | None = None
    provisional: bool = False
    artifacts: list[Artifact] = []
    mac: str | None = None


def exactly(base: type, name: str, **nested: Any) -> Any:
    """The struct that also knows the rest of the published schema's fields, and refuses any other."""
    with open(
        os.path.join(os.path.dirname(__file__), "../schemas/receipt.schema.json"), "rb"
    ) as stream:
        schema = msgspec.json.decode(stream.read())
    for part in filter(None, name.split(".")):
        schema = schema["properties"][part]["items"]
    rest = [(key, Any, None) for key in schema["properties"] if key not in base.__annotations__]
    fields: list[Any] = [*((key, kind, []) for key, kind in nested.items()), *rest]
    return msgspec.defstruct(
        base.__name__, fields, bases=(base,), forbid_unknown_fields=True, gc=False
    )


def known_decoder() -> msgspec.json.Decoder[Receipt]:
    validators = list.__class_getitem__(exactly(Validator, "artifacts.validators"))
    artifacts = list.__class_getitem__(exactly(Artifact, "artifacts", validators=validators))
    return msgspec.json.Decoder(exactly(Receipt, "", artifacts=artifacts))


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """A long read shows a progress bar on a terminal."""
    if not os.path.isfile(path):
        raise BadInput(f"{path} is no file. Name a receipts.jsonl")
    if sys.stderr.isatty() and os.path.getsize(path) > limits.PROGRESS_BYTES:
        import io

        from rich.console import Console
        from rich.progress import open as with_progress

        with with_progress(
            path, "rb", description="Reading", transient=True, console=Console(stderr=True)
        ) as stream:
            yield io.BufferedReader(stream, limits.MIB)  # type: ignore[type-var]
    else:
        with open(path, "rb", limits.MIB) as stream:
            yield stream


def lines(stream: BinaryIO) -> Iterator[bytes]:
    return iter(partial(stream.readline, limits.RECEIPT_BYTES), b"")


class Logs:
    def __init__(self, paths: list[str], since: str = "", until: str = "") -> None:
        """A run belongs to the time at which it started."""
        self.paths, self.since, self.until = paths, since, until or "~"
        self.known, self.lenient = known_decoder(), msgspec.json.Decoder(Receipt)
        self.damaged, self.newer, self.places = 0, 0, list[str]()

    def __iter__(self) -> Iterator[tuple[Receipt, bytes]]:
        self.damaged, self.newer, self.places = 0, 0, []
        seen: set[int] | None = set() if len(self.paths) > 1 else None
        decode, since, until = self.known.decode, self.since, self.until
        for path in sorted(self.paths, key=self.first_time) if seen is not None else self.paths:
            with opened(path) as stream:
                for number, line in enumerate(lines(stream), 1):
                    try:
                        receipt: Receipt | None = decode(line)
                    except (ValueError, RecursionError):
                        receipt = self.unusual(line, f"{path}:{number}")
                    if (
                        receipt is None
                        or not since <= (receipt.run_started_at or receipt.observed_at) < until
                    ):
                        continue
                    if seen is not None:
                        if (mark := hash(receipt.mac or line)) in seen:
                            continue
                        seen.add(mark)
                    yield receipt, line

    def first_time(self, path: str) -> str:
        """An archive is read before the log that continues it."""
        with open(path, "rb") as stream:
            return (
                stream.read(4096)
                .partition(b'"observed_at":')[2][:24]
                .decode(errors="replace")
                .strip()
            )

    def unusual(self, line: bytes, place: str) -> Receipt | None:
        line = line.removeprefix(codecs.BOM_UTF8)
        for decoder in (self.known, self.lenient) if line.strip() else ():
            try:
                receipt = decoder.decode(line)
            except (ValueError, RecursionError):
                continue
            self.newer += decoder is self.lenient
            return receipt
        if line.strip():
            self.damaged += 1
            self.places += [place] if len(self.places) < SHOWN_DAMAGE else []
        return None

    def warnings(self) -> list[str]:
        damaged = f"Lines left out as damaged, or in a format that this release cannot read: {self.damaged:,}"
        newer = (
            f"Receipts with fields that this release does not know, and ignores: {self.newer:,}."
        )
        return [
            *([f"{damaged} ({', '.join(self.places)})."] if self.damaged else []),
            *([newer] if self.newer else []),
        ]
