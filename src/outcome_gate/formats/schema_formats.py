"""The values of JSON Schema's `format`. The schema library passes any that it does not know."""

from __future__ import annotations

import re
from collections.abc import Callable

import jsonschema_rs

_NEWER_DRAFTS = 8  # The drafts after 7 are named by date, and agree on the formats.
_IN_EVERY_DRAFT = ("date", "date-time", "time", "email", "idn-email", "hostname", "ipv4", "ipv6")
_SINCE_DRAFT = {
    **dict.fromkeys((*_IN_EVERY_DRAFT, "uri", "regex"), 4),
    **dict.fromkeys(("uri-reference", "uri-template", "json-pointer"), 6),
    **dict.fromkeys(("idn-hostname", "iri", "iri-reference", "relative-json-pointer"), 7),
    **dict.fromkeys(("uuid", "duration"), _NEWER_DRAFTS),
}
_UUID_VERSIONS = {f"uuid{version}": version for version in range(1, 9)}  # As pydantic writes them.
_UUID = r"(?i)[0-9a-f]{8}-[0-9a-f]{4}-%d[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"

ENFORCED = (*_SINCE_DRAFT, *_UUID_VERSIONS)
_OF_OPENAPI = (
    *("float", "double", "decimal", "byte", "binary", "password", "base64url", "int", "uint"),
    *("int8", "int16", "int32", "int64", "int128"),
    *("uint8", "uint16", "uint32", "uint64", "uint128"),
)
_OF_PYDANTIC = (
    *("path", "file-path", "directory-path", "base64", "json-string", "name-email", "color"),
    *("multi-host-uri", "fraction", "zoneinfo", "time-delta", "ipvanyaddress"),
    *("ipv4network", "ipv6network", "ipvanynetwork"),
    *("ipv4interface", "ipv6interface", "ipvanyinterface"),
)


def is_annotation(name: str) -> bool:
    """Generators write these to describe a value, and `x-` marks an author's own."""
    return name in _OF_OPENAPI or name in _OF_PYDANTIC or name.startswith("x-")


def missing_checks(documents: object) -> dict[str, Callable[[str], bool]]:
    """Checks for the formats that these schemas use and the library would pass over."""
    # A search of the text is far quicker than a walk, and a check too many changes no result.
    text = repr(documents)
    used = set(re.findall(r"'format': '([\w-]+)'", text))
    drafts = re.findall(r"json-schema\.org/draft-0(\d)", text)
    oldest_draft = min(map(int, drafts), default=_NEWER_DRAFTS)
    checks: dict[str, Callable[[str], bool]] = {}
    for name in used:
        if name in _UUID_VERSIONS:
            checks[name] = _matcher(_UUID % _UUID_VERSIONS[name])
        elif _SINCE_DRAFT.get(name, 0) > oldest_draft:
            newest = jsonschema_rs.validator_for({"format": name}, validate_formats=True)
            checks[name] = newest.is_valid
    return checks


def _matcher(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(pattern)
    return lambda value: compiled.fullmatch(value) is not None
