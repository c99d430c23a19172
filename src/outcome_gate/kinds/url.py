"""An HTTP response."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import quote, urljoin, urlsplit

from .. import classify
from ..errors import BadInput, Unmet
from ..evidence import content, http
from ..evidence.scene import PLACEHOLDER, Scene
from ..model import Fact, Spec

# Only a request can carry these, so under `headers` they are sent and not expected.
SENT = r"(?i)accept(-language)?|cookie|host|user-agent|.*(authorization|key|token|secret|bypass|client-id)"
ENDINGS = {"application/x-ndjson": ".jsonl", "application/yaml": ".yaml", "text/yaml": ".yaml", "text/html": ".html"}


def prepare(spec: Spec) -> Spec:
    if not re.match(r"(?i)https?://|\$\{", spec["url"]):
        raise BadInput("`url` must start with http:// or https://")
    if spec["status"] < 300 and not content.checks_content(spec) and "browser" not in spec:
        keys = "`identity`, `contains`, `sha256`, `validator` or `browser`"
        raise BadInput(f"an old deploy also answers {spec['status']}. Check the content with {keys}")
    sent = {name: value for name, value in spec.get("headers", {}).items() if re.fullmatch(SENT, name)}
    expected = {name: value for name, value in spec.get("headers", {}).items() if name not in sent}
    browser = {key: value if isinstance(value, list) else [value] for key, value in spec.get("browser", {}).items()}
    return {**spec, "headers": expected, "request_headers": sent | spec.get("request_headers", {}), "browser": browser}


def promise(spec: Spec) -> str:
    shows = "".join(f"; the page shows {item}" for items in spec["browser"].values() for item in items)
    return f"{re.sub('//[^/]*@', '//', spec['url'])} answers {spec['status']}{shows}"


def address(template: str, scene: Scene) -> str:
    """A placeholder in the path or query is one component. Earlier, it may be a host or a whole address."""

    def filled(found: re.Match[str]) -> str:
        before, after = template[: found.start()].split("://")[-1], template[found.end() :].split("/")[0]
        is_part = bool(re.search("[/?]", before)) or "@" in after
        return quote(scene.fill(found[0]), safe="") if is_part else str(scene.fill(found[0]))

    return re.sub(PLACEHOLDER, filled, template)


def observe(spec: Spec, scene: Scene) -> Iterator[Fact]:
    url, sent = address(spec["url"], scene), scene.fill(spec["request_headers"])
    scene.secrets.update(value.split()[-1] for value in sent.values() if len(value) >= 16)
    response = http.get(url, sent, spec["status"] not in http.REDIRECTS, scene.deadline)
    scene.record["http_status"] = response.status
    yield (answered := status(spec["status"], response.status, url))
    if answered["reason"]:
        return
    if not response.body and content.checks_content(spec):
        raise Unmet("empty", "the response is empty", f"content at {url}")
    ending = ENDINGS.get(response.headers.get_content_type()) or os.path.splitext(urlsplit(response.url).path)[1]
    body = content.in_memory(spec, scene, response.body, ending if re.fullmatch(r"\.\w{1,9}", ending) else "")
    if charset := response.headers.get_content_charset():
        with suppress(LookupError):
            body.decoded = classify.plain(response.body.decode(charset, "replace"))
    if "canonical" in spec:
        wanted, found = address(spec["canonical"], scene), canonical(response, body)
        same = http.without_login(urljoin(url, wanted))[0].rstrip("/") == http.without_login(found)[0].rstrip("/")
        yield classify.check("canonical", same, "identity_mismatch", wanted, found)
    yield from body.identity()
    yield from body.digest()
    for name, wanted in scene.fill(spec["headers"]).items():
        values = [value.strip() for value in response.headers.get_all(name, [])]
        holds = any(wanted in (value, *re.split(r"\s*[;,]\s*", value)) for value in values)
        yield classify.check(f"header {name}", holds, "header_mismatch", wanted, ", ".join(values) or "absent")
    yield from body.acceptance()
    if spec["browser"]:
        from ..evidence.browser import rendered

        yield from rendered(spec, scene, response)


def status(wanted: int, found: int, url: str) -> Fact:
    """A server that fails or refuses has not shown what it serves."""
    reason = "not_found" if found in (404, 410) else "unreachable" if found >= 400 else "status_mismatch"
    return classify.check("status", found == wanted, reason, f"{wanted} from {url}", str(found))


def canonical(response: http.Response, body: content.Content) -> str:
    """The address that the page gives as its own, else the one that the redirects ended at."""
    declared = re.findall(r"""<([^<>]*)>[^,<]*rel=["']?canonical""", ", ".join(response.headers.get_all("Link", [])))

    class Links(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            if tag == "link" and "canonical" in (dict(attrs).get("rel") or "").lower().split():
                declared.append(dict(attrs).get("href") or "")

    if "html" in response.headers.get_content_type():
        Links().feed(body.text().partition("</head>")[0])
    return urljoin(response.url, declared[0].strip()) if declared else response.url
