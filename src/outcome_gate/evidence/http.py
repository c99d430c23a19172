"""One bounded HTTP read. Request headers never follow a redirect to another origin."""

from __future__ import annotations

import base64
import gzip
import http.client
import urllib.request
import zlib
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from .. import __version__, limits
from ..errors import Unmet
from .isolation import time_limit

REDIRECTS = (301, 302, 303, 307, 308)
MOST_REDIRECTS = 10
PORTS = {"http": 80, "https": 443}
LOOPBACK = ("localhost", "127.0.0.1", "::1")
ALWAYS = {"User-Agent": f"outcome-gate/{__version__}", "Cache-Control": "no-cache"}


class Response(NamedTuple):
    url: str  # After redirects.
    status: int
    headers: http.client.HTTPMessage
    body: bytes
    sent: dict[str, str]  # The caller's headers that this address was given.


def origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or PORTS.get(parts.scheme)


def get(url: str, headers: dict[str, str], follow: bool, deadline: float) -> Response:
    try:
        url, login = without_login(url)
        sent = login | headers
        with time_limit(limits.HTTP_SECONDS, deadline):
            for _ in range(MOST_REDIRECTS + 1):
                response = ask(url, sent)
                if not (follow and response.status in REDIRECTS and "Location" in response.headers):
                    return response
                target, _ = without_login(urljoin(url, response.headers["Location"]))
                url, sent = target, sent if origin(target) == origin(url) else {}
    except (OSError, http.client.HTTPException, ValueError, EOFError, zlib.error) as error:
        raise Unmet("unreachable", f"{url}: {getattr(error, 'reason', None) or error!r}") from None
    raise Unmet("unreachable", f"{url}: over {MOST_REDIRECTS} redirects")


def without_login(url: str) -> tuple[str, dict[str, str]]:
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    basic = base64.b64encode(unquote(login if ":" in login else f"{login}:").encode()).decode()
    safe = "%/:=&?~+!$,;'@()*[]"
    plain = parts._replace(netloc=host, path=quote(parts.path, safe), query=quote(parts.query, safe))
    return plain.geturl(), {"Authorization": f"Basic {basic}"} if login else {}


def ask(url: str, sent: dict[str, str]) -> Response:
    scheme, host, _ = origin(url)
    if scheme not in PORTS:
        raise ValueError("only http and https are read")
    # With these handlers alone, an error status or a redirect is just a response.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler({} if host in LOOPBACK else None))
    opener.add_handler(urllib.request.HTTPHandler())
    if scheme == "https" or host not in LOOPBACK:  # Loading the certificates takes longer than a local read.
        opener.add_handler(urllib.request.HTTPSHandler())
    with opener.open(urllib.request.Request(url, headers=ALWAYS | sent)) as reply:
        stream = gzip.GzipFile(fileobj=reply) if reply.headers.get("Content-Encoding") == "gzip" else reply
        body = bytearray()
        while chunk := stream.read(limits.MIB):
            body += chunk
            if len(body) > limits.HTTP_BYTES:
                raise Unmet("over_limit", f"the response is over {limits.HTTP_BYTES // limits.MIB} MiB")
        if reply.length:
            raise http.client.IncompleteRead(b"", reply.length)
        return Response(url, reply.status, reply.headers, bytes(body), sent)
