"""Tells which values are secret, and which parts of an address or a header give access."""

from __future__ import annotations

import os
import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import unquote

from outcome_gate.evidence.context import CREDENTIALS

_SECRET_VARIABLE = r"(?i)(^|_)(API_?KEY|KEY|TOKEN|SECRET|CREDENTIALS?)($|_)|PASSW(OR)?D($|_)|_PWD$"
_SECRET_FIELD = r"(?i)pass|pwd|secret|token|credential|signature|(key|auth|sig|code|jwt)$"
_HOST_FIELD = r"(?i)host|server|source|endpoint"
_URL = r"(?s)[A-Za-z][\w+.:-]*://(?P<after_scheme>.*)"
# A password may hold an `@` or a `/` that was not encoded, so both readings count.
_LOGINS = (r"(?P<login>[^/?#]*)@", r"(?s)(?P<login>[^/?#:@]*:(?!\d+[/?]).*)@")
_QUERY_FIELD = r"[?&;#]([\w.-]+)=([^&;#]*)"
_QUOTED = r"""'(?:\\.|[^'\\])*'|"[^"]*"|\{[^}]*\}"""
_DSN_FIELD = rf"(?<![^\s;])([\w.-]+) *= *({_QUOTED}|[^\s;]*)"
_HEADER = r"(?i)(?:[\w-]+: *)?(?P<scheme>bearer|basic|token) +(?P<token>\S+)"
_SHORTEST_GUESS = 8  # A value that only its name marks as secret might be "1" or "true".
_LONGEST_WORD = 8
_SHORTEST_TOKEN = 4


class Secrets:
    """What to mask, by how much of it must be seen. Host names and field names are in none."""

    def __init__(self) -> None:
        self.tokens: set[str] = set()  # Any piece.
        self.wholes: set[str] = set()  # All of it: an address or a path, whose pieces are common.
        self.words: set[str] = set()  # All of it, standing alone: `test` is also in `pytest`.


def among(declared: Iterable[str], environment: Mapping[str, str]) -> Secrets:
    found = Secrets()
    for name, value in environment.items():
        is_named_secret = name in CREDENTIALS or re.search(_SECRET_VARIABLE, name)
        if is_named_secret and len(value) >= _SHORTEST_GUESS:
            _add_secret(found, value)
        elif "://" in value:
            _add_undeclared_address(found, value)
    for value in declared:
        _add_secret(found, value)
    return found


def _add_secret(found: Secrets, value: str) -> None:
    found.wholes.add(value)
    value = value.strip()
    fields = re.findall(_DSN_FIELD, value)
    if url := re.fullmatch(_URL, value):
        _add_url(found, url["after_scheme"])
    elif header := re.fullmatch(_HEADER, value):
        _add_header(found, header["scheme"], header["token"])
    elif len(fields) > 1 and _has_secret_field(fields):
        _add_fields(found, fields)
    elif not _is_path(value):
        found.tokens.add(value)


def _add_undeclared_address(found: Secrets, value: str) -> None:
    """A local database's login is often the project's name, or `test`, which must stay legible."""
    url = re.fullmatch(_URL, value.strip())
    if not url:
        return
    after_scheme = url["after_scheme"]
    logins = _logins(after_scheme)
    has_password = any(":" in login for login in logins)
    if not has_password and not _has_secret_field(re.findall(_QUERY_FIELD, after_scheme)):
        return
    parts = Secrets()
    _add_url(parts, after_scheme)
    found.tokens |= parts.tokens
    users = {login.partition(":")[0] for login in logins}
    found.words |= {word for word in parts.words - users if len(word) > _SHORTEST_TOKEN}


def _has_secret_field(fields: list[tuple[str, str]]) -> bool:
    return any(re.search(_SECRET_FIELD, name) for name, _ in fields)


def _logins(after_scheme: str) -> set[str]:
    readings = (re.match(pattern, after_scheme) for pattern in _LOGINS)
    return {reading["login"] for reading in readings if reading}


def _add_url(found: Secrets, after_scheme: str) -> None:
    logins = _logins(after_scheme)
    for login in logins:
        _add_login(found, login)
    _add_fields(found, re.findall(_QUERY_FIELD, after_scheme))
    after_login = after_scheme.removeprefix(max(logins, key=len, default=""))
    _host, *steps = re.split(r"[/?#&;]", after_login)
    # A webhook's key is a step of its path.
    found.tokens.update(step for step in steps if _looks_random(step) and not re.search("=.", step))


def _add_login(found: Secrets, login: str) -> None:
    user, _, password = login.partition(":")
    _add_part(found, password)
    if password and not _looks_random(user):
        found.words.add(user)
    else:
        _add_part(found, user)
    basic = os.fsencode(unquote(f"{user}:{password}"))
    found.tokens.add(b2a_base64(basic, newline=False).decode())


def _add_header(found: Secrets, scheme: str, token: str) -> None:
    found.tokens.add(token)
    if scheme.lower() == "basic":
        with suppress(ValueError):
            _add_login(found, a2b_base64(token).decode())


def _add_fields(found: Secrets, fields: list[tuple[str, str]]) -> None:
    for name, value in fields:
        if re.fullmatch(_QUOTED, value):
            value = re.sub(r"\\(['\\])", r"\1", value[1:-1])
        may_be_key = _looks_random(value) and not re.search(_HOST_FIELD, name)
        if may_be_key or re.search(_SECRET_FIELD, name):
            _add_part(found, value)


def _add_part(found: Secrets, part: str) -> None:
    is_word = part.isalpha() and part.islower() and len(part) <= _LONGEST_WORD
    if is_word or len(part) < _SHORTEST_TOKEN:
        found.words.add(part)
    else:
        found.tokens.add(part)


def _looks_random(text: str) -> bool:
    """Names such as `shop_production` and `report.json` do not."""
    stretches = re.findall(rf"[A-Za-z0-9%+]{{{_SHORTEST_GUESS},}}", text)
    return any(not re.fullmatch(r"[A-Za-z][a-z]{,14}", stretch) for stretch in stretches)


def _is_path(value: str) -> bool:
    """A key file's path shares its folders with every traceback."""
    top = re.match(r"/[^/]+/", value)
    return bool(top and os.path.isdir(top.group()))
