"""One bounded HTTP read. Request headers never follow a redirect to another origin.

httpx2 speaks the protocol. Redirects are followed here, because it would pass custom headers on
to any origin and read the body of a redirect without a bound.
"""

from __future__ import annotations

import base64
import ipaddress
import os
import ssl
import urllib.request
from collections import defaultdict
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx2
import truststore

from outcome_gate import __version__
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system.isolation import time_limit

_MOST_REDIRECTS = 10
_PORTS = {"http": 80, "https": 443}
_DEFAULT_HEADERS = {
    "User-Agent": f"outcome-gate/{__version__}",
    "Cache-Control": "no-cache",
    # Compression would change the Content-Length and ETag that a contract may expect.
    "Accept-Encoding": "identity",
}


class Response(NamedTuple):
    url: str  # After redirects.
    status: int
    headers: httpx2.Headers
    body: bytes
    sent: dict[str, str]  # The caller's headers that this address was given, and its cookies.

    @property
    def media_type(self) -> str:
        content_type: str = self.headers.get("Content-Type", "")
        media_type, _, _ = content_type.partition(";")
        return media_type.strip().lower()


class Origin(NamedTuple):
    scheme: str
    host: str | None
    port: int | None


def origin(url: str) -> Origin:
    parts = urlsplit(url)
    return Origin(parts.scheme, parts.hostname, parts.port or _PORTS.get(parts.scheme))


def without_login(url: httpx2.URL) -> httpx2.URL:
    return url.copy_with(userinfo=b"")


def joined_cookies(older: str, newer: str) -> str:
    """One Cookie header from two. A newer cookie replaces an older one of its name."""
    received = newer.split("; ")
    replaced = {_cookie_name(cookie) for cookie in received}
    own = [cookie.strip() for cookie in older.split(";") if cookie.strip()]
    kept = [cookie for cookie in own if _cookie_name(cookie) not in replaced]
    return "; ".join(kept + received)


def get(url: str, headers: dict[str, str], follow: bool, deadline: float) -> Response:
    first = _parsed(url)
    address = without_login(first)
    declared = {name.lower(): value.strip() for name, value in headers.items()}
    sent = _login(first) | declared
    # Cookies know no ports, so a server on another port of the same host gets a jar of its own.
    jars: dict[int | None, httpx2.Cookies] = defaultdict(_empty_jar)
    try:
        with time_limit(limits.HTTP_SECONDS, deadline):
            for _ in range(_MOST_REDIRECTS + 1):
                answer = _ask(address, sent, jars[address.port], follow)
                if isinstance(answer, Response):
                    return answer
                if answer.origin != address.origin:
                    sent = {}
                address = answer
    except httpx2.LocalProtocolError:
        # Its message quotes the header's value.
        raise Unmet(Reason.UNREACHABLE, f"{address}: a header to send is not valid HTTP") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        cause = str(error) or type(error).__name__
        raise Unmet(Reason.UNREACHABLE, f"{address}: {cause}") from None
    raise Unmet(Reason.UNREACHABLE, f"{address}: over {_MOST_REDIRECTS} redirects")


def _parsed(url: str) -> httpx2.URL:
    try:
        return httpx2.URL(url)
    except (httpx2.InvalidURL, ValueError):
        # The parser's message may quote part of a password.
        raise Unmet(Reason.UNREACHABLE, "the address is no valid URL") from None


def _ask(
    url: httpx2.URL,
    sent: dict[str, str],
    jar: httpx2.Cookies,
    follow: bool,
) -> Response | httpx2.URL:
    """The response, or the address of a redirect to follow."""
    if url.scheme not in _PORTS:
        raise ValueError("only http and https are read")
    sent = _with_cookies(sent, jar, url)
    headers = httpx2.Headers(sent, encoding="utf-8")
    proxy = _proxy_for(url)
    if proxy and "Proxy-Authorization" in headers:
        # Inside a tunnel it would reach the server and not the proxy.
        proxy.headers["Proxy-Authorization"] = headers.pop("Proxy-Authorization")
    client = httpx2.Client(
        headers=_DEFAULT_HEADERS,
        transport=httpx2.HTTPTransport(verify=_certificates_for(url), proxy=proxy),
        timeout=None,  # The caller limits the whole read.
        trust_env=False,
    )
    with client, client.stream("GET", url, headers=headers) as reply:
        jar.extract_cookies(reply)
        if follow and reply.has_redirect_location:
            return without_login(url.join(reply.headers["Location"]))
        return Response(str(url), reply.status_code, reply.headers, _body(reply), sent)


def _body(reply: httpx2.Response) -> bytes:
    body = bytearray()
    for chunk in reply.iter_bytes():
        body += chunk
        if len(body) > limits.HTTP_BYTES:
            most = limits.HTTP_BYTES // limits.MIB
            raise Unmet(Reason.OVER_LIMIT, f"the response is over {most} MiB")
    return bytes(body)


def _login(url: httpx2.URL) -> dict[str, str]:
    if not url.userinfo:
        return {}
    encoded = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
    return {"authorization": f"Basic {encoded}"}


def _empty_jar() -> httpx2.Cookies:
    # As in a browser, a cookie that names no domain stays away from subdomains.
    policy = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
    return httpx2.Cookies(CookieJar(policy))


def _with_cookies(sent: dict[str, str], jar: httpx2.Cookies, url: httpx2.URL) -> dict[str, str]:
    """Add the cookies that redirects have set."""
    request = httpx2.Request("GET", url)
    jar.set_cookie_header(request)
    if "Cookie" not in request.headers:
        return sent
    return sent | {"cookie": joined_cookies(sent.get("cookie", ""), request.headers["Cookie"])}


def _cookie_name(cookie: str) -> str:
    name, _, _ = cookie.partition("=")
    return name


def _proxy_for(url: httpx2.URL) -> httpx2.Proxy | None:
    """Only the environment is asked: macOS's own proxy look-up can crash a forked process."""
    if _is_loopback(url.host):
        return None
    address = urllib.request.getproxies_environment().get(url.scheme)
    if not address:
        return None
    if urllib.request.proxy_bypass_environment(url.netloc.decode()):  # type: ignore[attr-defined]
        return None
    return httpx2.Proxy(address if "://" in address else f"http://{address}")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _certificates_for(url: httpx2.URL) -> ssl.SSLContext:
    if url.scheme == "http":
        # None are needed, and loading them takes longer than a local read.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        # OpenSSL reads both of these, and the keychain neither.
        return ssl.create_default_context()
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
