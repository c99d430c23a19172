"""Finds a named validator's file, and every file that it judges by."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin

from outcome_gate.contracts import helpers, keywords
from outcome_gate.contracts.source import suggestion
from outcome_gate.formats import schema
from outcome_gate.rules import classify, limits
from outcome_gate.rules.errors import BadInput, Unmet, explain
from outcome_gate.rules.record import Json
from outcome_gate.system import digests
from outcome_gate.system.isolation import isolated, reap
from outcome_gate.workspace import project

SCHEMA_ENDINGS = (".json", ".yaml", ".yml")
INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node", ".mjs": "node", ".cjs": "node"}
DATA_KEYWORDS = ("const", "enum", "default", "examples")


def find(folder: str, name: str, root: str) -> str:
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    files = [file for file in names if not os.path.isdir(f"{folder}/{file}")]
    matches = (
        [name] if name in files else [file for file in files if os.path.splitext(file)[0] == name]
    )
    if len(matches) > 1:
        raise BadInput(f"{name!r} could be {' or '.join(matches)}. Write the whole file name")
    if not matches:
        hint = suggestion(
            name, (os.path.splitext(file)[0] for file in files if not file.startswith("."))
        )
        raise BadInput(f"no file in {os.path.relpath(folder, root)}/ is named {name!r}. {hint}")
    return f"{folder}/{matches[0]}"


def resolve(folder: str, name: str, root: str, read: list[str]) -> Json:
    """Each file that is consulted is added to `read`, even when it turns out to be wrong."""
    path = find(folder, name, root)
    read.append(path)
    try:
        if path.lower().endswith(SCHEMA_ENDINGS):
            how: Json = {"schemas": schema_files(path, root, read)}
            refuse_uncompilable(
                tuple(how["schemas"].items()), tuple(map(digests.of_file, how["schemas"].values()))
            )
        else:
            how = {"argv": [*interpreter(path), path]}
            read += helpers.pinned_with(path, folder)
    except (OSError, ValueError, Unmet) as error:
        cause = str(error).splitlines()[0] if isinstance(error, ValueError) else explain(error)
        raise BadInput(
            f"{os.path.relpath(read[-1], root)} is no usable validator: {cause[:300]}"
        ) from None
    return {"name": name, "path": path, "sha256": digests.of_file(path), **how}


@cache
def refuse_uncompilable(files: tuple[tuple[str, str], ...], _digests: object) -> None:
    """In a child process, since a schema can stall or crash native code."""

    def attempt() -> Iterator[str]:
        try:
            schema.compiled(files)
        except Exception as error:
            at = "/".join(map(str, getattr(error, "instance_path", [])))
            yield f"at /{at}: {error}" if at else str(error)

    errors, fault = isolated(attempt, time.monotonic() + limits.COMPILE_SECONDS)
    reap()
    if errors or fault:
        raise ValueError(errors[0] if errors else f"it cannot be compiled: {fault}")


def interpreter(path: str) -> list[str]:
    """Reading the `#!` line here lets a script run that lost its executable bit in a copy."""
    with digests.open_regular(path) as stream:
        start = stream.read(65536)
    line = start.decode("utf-8-sig", "replace").partition("\n")[0]
    known = INTERPRETERS.get(os.path.splitext(path)[1])
    argv = shlex.split(line[2:]) if line.startswith("#!") else [known] if known else []
    if b"\r\n" in start and any(
        os.path.basename(word) in ("sh", "bash", "zsh", "dash") for word in argv
    ):
        raise ValueError("a shell misreads CRLF line endings. Save it with LF")
    if not start.strip():
        raise ValueError("it is empty, so it would accept anything")
    return argv


def schema_files(path: str, root: str, read: list[str]) -> dict[str, str]:
    """The schema's file and those that it refers to, by the address that each is asked for."""
    files, declared = {schema.address(path): path}, set()
    queue = list(files)
    for address in queue:
        read.append(file := files[address])
        keywords.refuse_misspelt(document := schema.load(file))
        if file == path and not keywords.asserts(document):
            raise ValueError(
                "it has no keyword that checks anything. Add `type`, `required` or the like"
            )
        for keyword, target, text in references(document, address):
            if keyword == "$id":
                declared.add(target)
            elif (
                target not in files
                and target not in declared
                and "//json-schema.org/" not in target
            ):
                files[target] = sibling(file, text, target, root)
                queue.append(target)
            if keyword == "$ref" and (target in files or text.startswith("#")):
                alone = (
                    file == path
                    and document.keys() & keywords.ASSERTS == {"$ref"}
                    and document["$ref"] == text
                )
                keywords.refuse_hollow_target(
                    text, document if text.startswith("#") else schema.load(files[target]), alone
                )
    return files


def schemas_in(files: dict[str, str]) -> Iterator[Any]:
    """Each file's schema, and those that a `$ref` points at, as under OpenAPI's `components`."""
    documents = {address: schema.load(path) for address, path in files.items()}
    for address, document in documents.items():
        yield document
        for _, target, text in references(document, address):
            yield classify.pointed_at(documents.get(target), unquote(urldefrag(text).fragment))


def sibling(file: str, text: str, target: str, root: str) -> str:
    # An absolute address is a sibling's `$id` at best. It is never fetched.
    relative = unquote(os.path.basename(target) if "://" in text else urldefrag(text).url)
    path = os.path.normpath(os.path.join(os.path.dirname(file), relative))
    if not project.inside(os.path.realpath(path), root) or not os.path.isfile(path):
        raise ValueError(
            f"its $ref {text!r} is no file in the project, and nothing is fetched. Copy it in"
        )
    if "://" in text and not text.startswith("file:") and schema.load(path).get("$id") != target:
        raise ValueError(f"its $ref {text!r} is never fetched. Refer to a file in the project")
    return path


def references(document: Any, base: str) -> list[tuple[str, str, str]]:
    """Each `$id`, then each `$ref`, with its absolute address and its own text."""

    def visit(node: Any, base: str) -> Iterator[tuple[str, str, str]]:
        if isinstance(node, list):
            for item in node:
                yield from visit(item, base)
        elif isinstance(node, dict):
            for keyword in ("$id", "$ref", "$dynamicRef"):
                if isinstance(text := node.get(keyword), str):
                    target = urldefrag(urljoin(base, text)).url
                    base = target if keyword == "$id" else base
                    yield keyword, target, text
            for keyword, value in node.items():
                if keyword in keywords.MAPS and isinstance(value, dict):
                    yield from visit(list(value.values()), base)
                elif keyword not in DATA_KEYWORDS:
                    yield from visit(value, base)

    return sorted(visit(document, base), key=lambda found: found[0] != "$id")
