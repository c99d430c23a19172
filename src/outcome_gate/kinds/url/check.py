"""An HTTP response."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote, urljoin, urlsplit

from outcome_gate.evidence import content
from outcome_gate.evidence.context import PLACEHOLDER, CheckContext
from outcome_gate.formats import endings
from outcome_gate.rules.errors import BadInput, Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason

if TYPE_CHECKING:
    from outcome_gate.kinds.url.http import Response
    from outcome_gate.rules.specs import CheckedKeys, UrlSpec

# Only a request can carry these, so under `headers` they are sent and not expected.
_REQUEST_ONLY = (
    "accept",
    "accept-language",
    "api-key",
    "apikey",
    "authorization",
    "cf-access-client-id",
    "cf-access-client-secret",
    "cookie",
    "host",
    "ocp-apim-subscription-key",
    "private-token",
    "proxy-authorization",
    "user-agent",
    "x-api-key",
    "x-goog-api-key",
    "x-vercel-protection-bypass",
)
_CREDENTIAL_ENDINGS = ("authorization", "key", "token", "secret", "bypass", "client-id")
# Responses carry these, although they end like credentials.
_RESPONSE_ENDINGS = ("idempotency-key", "cache-key", "surrogate-key", "continuation-token")

_REDIRECTS = (301, 302, 303, 307, 308)
_GONE = (404, 410)
_FILE_ENDINGS = {
    "application/x-ndjson": ".jsonl",
    "application/yaml": ".yaml",
    "text/yaml": ".yaml",
    "application/jsonl": ".jsonl",
    "text/html": ".html",
    "application/pdf": ".pdf",
    "application/zip": ".zip",
    "application/gzip": ".gz",
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/vnd.apache.parquet": ".parquet",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}


def prepare(keys: CheckedKeys) -> UrlSpec:
    if not re.match(r"(?i)https?://|\$\{", keys["url"]):
        raise BadInput("`url` must start with http:// or https://")
    sent = dict(keys.get("request_headers", {}))
    already_sent = {name.lower() for name in sent}
    expected = {}
    for name, value in keys.get("headers", {}).items():
        if _is_for_request(name, value) and name.lower() not in already_sent:
            sent[name] = value
        else:
            expected[name] = value
    browser = {key: _as_list(value) for key, value in keys.get("browser", {}).items()}
    as_written: UrlSpec = keys
    spec: UrlSpec = {**as_written, "headers": expected, "request_headers": sent, "browser": browser}

    status = spec["status"]
    checks_page = content.checks_content(spec) or "browser" in keys
    if status < 300 and not checks_page:
        choices = "`identity`, `contains`, `columns`, `sha256`, `validator` or `browser`"
        raise BadInput(f"an old deploy also answers {status}. Check the content with {choices}")
    return spec


def promise(spec: UrlSpec) -> str:
    without_login = re.sub("//[^/]*@", "//", spec["url"])
    parts = [f"{without_login} answers {spec['status']}"]
    if spec["request_headers"]:
        parts.append(f"the request sends {', '.join(spec['request_headers'])}")
    parts += [f"the response has {name}: {value}" for name, value in spec["headers"].items()]
    for items in spec["browser"].values():
        parts += [f"the page shows {item}" for item in items]
    return "; ".join(parts)


def observe(spec: UrlSpec, context: CheckContext) -> Iterator[Fact]:
    # Reading a contract must not pay for the HTTP library.
    from outcome_gate.kinds.url import http, pages

    url = _address(spec["url"], context)
    sent = _request_headers(spec, context)
    follow = spec["status"] not in _REDIRECTS
    response = http.get(url, sent, follow, context.deadline)
    context.details["http_status"] = response.status
    yield _status(spec, response.status, url)
    if response.status != spec["status"]:
        return
    if not response.body and content.checks_content(spec):
        raise Unmet(Reason.EMPTY, "the response is empty", f"content at {url}")

    body = content.in_memory(spec, context, response.body, _file_ending(response))
    if text := pages.declared_text(response):
        body.use_text(text)
    if "canonical" in spec:
        wanted = _address(spec["canonical"], context)
        found = pages.canonical(response, body.text())
        is_same = pages.is_same_address(urljoin(url, wanted), found)
        yield Fact.of("canonical", is_same, Reason.IDENTITY_MISMATCH, wanted, found)
    yield from body.size(len(response.body))
    yield from body.identity()
    yield from body.digest()
    for name, wanted in context.fill(spec["headers"]).items():
        yield _header(spec, name, wanted, response)
    yield from body.acceptance()
    if spec["browser"]:
        from outcome_gate.kinds.url import browser  # Playwright is an extra.

        yield from browser.rendered(spec, context, response)


def _is_for_request(name: str, value: str) -> bool:
    name = name.lower()
    if name in _REQUEST_ONLY:
        return True
    if name.endswith(_RESPONSE_ENDINGS):
        return False
    return name.endswith(_CREDENTIAL_ENDINGS) and "${env:" in value


def _as_list(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]


def _request_headers(spec: UrlSpec, context: CheckContext) -> dict[str, str]:
    """A credential is masked even if the contract spells it out."""
    headers: dict[str, str] = context.fill(spec["request_headers"])
    for name, value in headers.items():
        if name.lower().endswith((*_CREDENTIAL_ENDINGS, "cookie")):
            context.secrets.add(value)
    return headers


def _address(template: str, context: CheckContext) -> str:
    """A placeholder in the path, query or login is one component. Another may be a whole URL."""

    def filled(found: re.Match[str]) -> str:
        before = template[: found.start()].split("://")[-1]
        after = template[found.end() :].split("/")[0]
        is_component = "/" in before or "?" in before or "@" in after
        value: str = context.fill(found.group())
        return quote(value, safe="") if is_component else value

    return re.sub(PLACEHOLDER, filled, template)


def _file_ending(response: Response) -> str:
    """Servers often give a table the type of a page."""
    _, of_path = os.path.splitext(urlsplit(response.url).path)
    if of_path.lower() in endings.ONLY_TABLES and response.media_type == "text/html":
        return of_path
    if response.media_type in _FILE_ENDINGS:
        return _FILE_ENDINGS[response.media_type]
    return of_path if re.fullmatch(r"\.\w{1,9}", of_path) else ""


def _status(spec: UrlSpec, found: int, url: str) -> Fact:
    if found in _GONE:
        reason = Reason.NOT_FOUND
    elif found >= 400:
        reason = Reason.UNREACHABLE  # A server that fails or refuses has not shown what it serves.
    else:
        reason = Reason.STATUS_MISMATCH
    wanted = spec["status"]
    fact = Fact.of("status", found == wanted, reason, f"{wanted} from {url}", str(found))
    was_refused = fact.reason is Reason.UNREACHABLE and found < 500
    if was_refused and spec["headers"]:
        return _noting_unsent(spec, fact, list(spec["headers"]))
    return fact


def _header(spec: UrlSpec, name: str, wanted: str, response: Response) -> Fact:
    condition = f"header {name}"
    values = [value.strip() for value in response.headers.get_list(name)]
    if not values:
        absent = Fact(condition, Reason.HEADER_MISMATCH, wanted, "absent")
        return _noting_unsent(spec, absent, [name])
    parts = [part for value in values for part in re.split(r"\s*[;,]\s*", value)]
    holds = wanted in values or wanted in parts
    return Fact.of(condition, holds, Reason.HEADER_MISMATCH, wanted, ", ".join(values))


def _noting_unsent(spec: UrlSpec, fact: Fact, names: list[str]) -> Fact:
    """The contract's author may have meant these expected headers to be sent."""
    sent = {name.lower() for name in spec["request_headers"]}
    unsent = ", ".join(name for name in names if name.lower() not in sent)
    if not unsent:
        return fact
    note = f"A header to send belongs under `request_headers`. Expected and not sent: {unsent}"
    if spec["sensitive"]:  # What was seen is withheld.
        return Fact(fact.condition, fact.reason, f"{fact.expected}. {note}", fact.seen)
    return fact.saying(f"{fact.seen}. {note}")
