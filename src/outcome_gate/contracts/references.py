"""Follows the `$ref`s of a schema to the project's files. Nothing is ever fetched."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote, urldefrag, urljoin

from outcome_gate.contracts import keywords
from outcome_gate.formats import schema
from outcome_gate.rules import classify
from outcome_gate.workspace import project

_DATA_KEYWORDS = ("const", "enum", "default", "examples")
_BUILT_IN = "//json-schema.org/"  # The schema library has these.


class _Link(NamedTuple):
    keyword: str
    address: str  # Absolute, with no fragment.
    text: str  # As it was written.


def schema_files(path: str, root: str, consulted: list[str]) -> dict[str, str]:
    """The schema's file and those that it refers to, by the address that each is asked for."""
    search = _Search(path, root)
    for address in search.queue:  # It grows.
        consulted.append(search.files[address])
        search.read(address)
    return search.files


def schemas_in(files: dict[str, str]) -> Iterator[Any]:
    """Each file's schema, and those that a `$ref` points at, as under OpenAPI's `components`."""
    documents = {address: schema.load(path) for address, path in files.items()}
    for address, document in documents.items():
        yield document
        for link in _links(document, address):
            pointer = unquote(urldefrag(link.text).fragment)
            yield classify.pointed_at(documents.get(link.address), pointer)


class _Search:
    def __init__(self, path: str, root: str) -> None:
        self._first_file = path
        self._root = root
        self._ids: set[str] = set()
        self.files = {schema.address(path): path}
        self.queue = list(self.files)

    def read(self, address: str) -> None:
        file = self.files[address]
        document = schema.load(file)
        keywords.refuse_misspelt(document)
        if file == self._first_file and not keywords.checks_something(document):
            problem = "it has no keyword that checks anything"
            raise ValueError(f"{problem}. Add `type`, `required` or the like")
        for link in _links(document, address):
            if link.keyword == "$id":
                self._ids.add(link.address)
            elif not self._knows(link.address):
                self.files[link.address] = _file_for(link, file, self._root)
                self.queue.append(link.address)
            if link.keyword == "$ref":
                self._refuse_empty_target(link, file, document)

    def _knows(self, address: str) -> bool:
        return address in self.files or address in self._ids or _BUILT_IN in address

    def _refuse_empty_target(self, link: _Link, file: str, document: Any) -> None:
        if link.text.startswith("#"):
            target_document = document
        elif link.address in self.files:
            target_document = schema.load(self.files[link.address])
        else:
            return
        is_only_check = file == self._first_file and keywords.only_refers_to(document, link.text)
        keywords.refuse_empty_target(link.text, target_document, is_only_check)


def _file_for(link: _Link, referring_file: str, root: str) -> str:
    # An absolute address is a sibling's `$id` at best.
    is_absolute = "://" in link.text
    relative = os.path.basename(link.address) if is_absolute else urldefrag(link.text).url
    path = os.path.normpath(os.path.join(os.path.dirname(referring_file), unquote(relative)))
    if not project.inside(os.path.realpath(path), root) or not os.path.isfile(path):
        problem = f"its $ref {link.text!r} is no file in the project, and nothing is fetched"
        raise ValueError(f"{problem}. Copy it in")
    is_remote = is_absolute and not link.text.startswith("file:")
    if is_remote and schema.load(path).get("$id") != link.address:
        raise ValueError(f"its $ref {link.text!r} is never fetched. Refer to a file in the project")
    return path


def _links(document: Any, base: str) -> list[_Link]:
    """Each `$id` comes first, since a `$ref` may mean one that stands further down."""
    return sorted(_links_under(document, base), key=lambda link: link.keyword != "$id")


def _links_under(node: Any, base: str) -> Iterator[_Link]:
    if isinstance(node, dict):
        for keyword in ("$id", "$ref", "$dynamicRef"):
            text = node.get(keyword)
            if not isinstance(text, str):
                continue
            address = urldefrag(urljoin(base, text)).url
            yield _Link(keyword, address, text)
            if keyword == "$id":
                base = address
    for child in _children(node):
        yield from _links_under(child, base)


def _children(node: Any) -> Iterator[Any]:
    """The values in which a link may stand."""
    if isinstance(node, list):
        yield from node
    elif isinstance(node, dict):
        for keyword, value in node.items():
            if keyword in keywords.MAPS and isinstance(value, dict):
                yield from value.values()
            elif keyword not in _DATA_KEYWORDS:
                yield value
