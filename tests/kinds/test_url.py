"""The `url` kind, against loopback servers and Chromium."""

import gzip
import hashlib
import json
import shutil
import ssl
import time

import pytest
from support.harness import GOOD, NO_ROWS, with_preamble

NEW = (200, {}, b"release 2")
LINK = b'<head><link href="https://example.com/a" rel="canonical"></head>release 2'
GZIPPED = gzip.compress(b"release 2")
DIGEST = hashlib.sha256(b"release 2").hexdigest()
SHOWN = (
    b"release 2"
    b"<script>setTimeout(() => document.body.innerHTML = '<main>Wel' + 'come</main>', 200)</script>"
)


@pytest.mark.parametrize(
    ("keys", "page", "verdict"),
    [
        ("", NEW, "verified"),
        ("", (200, {}, b"release 1"), "wrong_artifact identity_mismatch"),
        ("", (404, {}, b"release 2"), "missing not_found"),
        ("", (200, {}, b""), "missing empty"),
        ("", (503, {}, b"release 2"), "unverified unreachable"),
        ("", (401, {}, b""), "unverified unreachable"),
        ("", (200, {"Content-Length": "99"}, b"release 2"), "unverified unreachable"),
        ("", (302, {"Location": "/new"}, b""), "verified"),
        ("", (302, {"Location": "/"}, b""), "unverified unreachable"),
        ("", (302, {"Location": "file:///no/such/file"}, b""), "unverified unreachable"),
        ("", (200, {"Content-Encoding": "gzip"}, gzip.compress(b"release 2")), "verified"),
        (
            "",
            (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2**20)) * 70),
            "unverified over_limit",
        ),
        (
            "contains: café",
            (200, {"Content-Type": "text/html; charset=latin-1"}, b"release 2 caf\xe9"),
            "verified",
        ),
        ("", (200, {"Content-Encoding": "gzip"}, GZIPPED[:-8]), "unverified unreachable"),
        ("", (302, {"Location": "http://[no address"}, b""), "unverified unreachable"),
        ("status: 302", (302, {"Location": "/absent"}, b"release 2"), "verified"),
        ("status: 201", NEW, "validator_failed status_mismatch"),
        ("canonical: 'https://example.com/a/'", (200, {}, LINK), "verified"),
        ("canonical: 'https://example.com/b'", (200, {}, LINK), "wrong_artifact identity_mismatch"),
        ("canonical: /", (302, {"Location": "/new"}, b""), "wrong_artifact identity_mismatch"),
        (
            "headers: {x-build: 2, content-type: text/html}",
            (200, {"X-Build": "2"}, b"release 2"),
            "verified",
        ),
        (
            "headers: {X-Build: 2}",
            (200, {"X-Build": "12"}, b"release 2"),
            "validator_failed header_mismatch",
        ),
        (f"sha256: {DIGEST}", NEW, "verified"),
        (f"sha256: {DIGEST}", (200, {}, b"release 2 "), "hash_mismatch digest_mismatch"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_state(project, serve, keys, page, verdict):
    project.artifact(
        f"{{url: '{serve({'/': page, '/new': NEW}).url}/', identity: release 2, {keys}}}"
    )
    assert project.verdict() == verdict


@pytest.mark.quick
def test_validators_get_the_body(project, serve):
    site = serve({"/": (200, {}, NO_ROWS.encode())})
    project.write("validators/monthly.sh", 'grep -q monthly "$1"')
    project.artifact(
        f"{{url: '{site.url}', identity: {{/kind: monthly}}, validator: [monthly, rows]}}"
    )
    assert project.verdict() == "validator_failed schema_violation"
    site.pages["/"] = (200, {}, GOOD.encode())
    assert project.verdict() == "verified"


def test_a_url_needs_a_check_of_its_content(project):
    project.artifact("{url: 'http://localhost/'}")
    assert "an old deploy also answers 200" in project.cli("lint").stdout


@pytest.mark.quick
def test_a_server_that_is_down_is_unverified(project, serve):
    site = serve({})
    site.shutdown()
    site.server_close()
    project.artifact(f"{{url: '{site.url}', contains: x}}")
    assert project.verdict() == "unverified unreachable"


def test_a_trickling_server_is_cut_off(project, serve):
    drip = (time.sleep(0.1) or b"x" for _ in range(300))
    project.artifact(f"{{url: '{serve({'/': (200, {}, drip)}).url}', contains: x}}", "timeout: 1")
    assert project.verdict() == "unverified timed_out"


@pytest.mark.parametrize("login", ["", "user:${env:PASS}@"])
def test_no_credential_follows_a_redirect_to_another_origin(project, serve, login):
    other = serve({"/": NEW})
    site = serve(
        {"/": (302, {"Location": "/next"}, b""), "/next": (302, {"Location": other.url}, b"")}
    )
    headers = "headers: {X-Api-Key: '${env:PASS}'}, request_headers: {X-Tenant: a}"
    project.artifact(
        f"{{url: '{site.url.replace('//', '//' + login)}', contains: release, {headers}}}"
    )
    assert project.verdict(env={"PASS": "a/b@c"}) == "verified"
    assert [(sent["X-Api-Key"], "Authorization" in sent) for _, sent in site.seen] == [
        ("a/b@c", bool(login))
    ] * 2
    assert not any(name in other.seen[0][1] for name in ("X-Api-Key", "X-Tenant", "Authorization"))


def test_a_param_stays_one_component(project, serve):
    site = serve({"/find?q=a%26b%20%C3%A9": NEW})
    project.artifact("{url: '${site}/find?q=${q}', contains: release}", "params: [site, q]")
    project.prompt(f'[contract:report site={site.url} q="a&b é"]')
    assert project.verdict() == "verified"


def test_observe_for_returns_once_the_evidence_is_there(project, serve):
    site = serve({"/": lambda _: NEW if len(site.seen) > 2 else (404, {}, b"")})
    project.artifact(f"{{url: '{site.url}', contains: release, observe_for: 8m}}")
    assert project.verdict() == "verified"
    assert len(site.seen) == 3


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (SHOWN, "verified"),
        (b"release 2 <main hidden>Welcome</main>", "validator_failed not_rendered"),
    ],
    ids=["shown", "hidden"],
)
def test_the_deploy_example_asserts_on_the_rendered_page(project, serve, body, verdict):
    contract = project.example("deploy")
    contract.write_text(contract.read_text().replace("2m", "1s"))
    project.prompt(f"[contract:report version=2 site={serve({'/': (200, {}, body)}).url}]")
    assert project.verdict() == verdict


def test_the_browser_sends_no_credential_to_another_origin(project, serve):
    other = serve(
        {"/a.js": (200, {"Content-Type": "text/javascript"}, b"document.write('loaded')")}
    )
    page = f"<body><script src=/hop></script><script src={other.url}/a.js></script>".encode()
    site = serve({"/": (200, {}, page), "/hop": (302, {"Location": f"{other.url}/a.js"}, b"")})
    project.artifact(
        f"{{url: '{site.url}', headers: {{Authorization: secret}}, "
        "browser: {text: loadedloaded}}"
    )
    assert project.verdict() == "verified"
    assert {sent.get("Authorization") for path, sent in site.seen if path != "/favicon.ico"} == {
        "secret"
    }
    assert {sent.get("Authorization") for _, sent in other.seen} == {None}


def test_a_browser_that_cannot_start_is_unverified(project, serve):
    project.artifact(f"{{url: '{serve({'/': NEW}).url}', browser: {{text: release}}}}")
    assert (
        project.verdict(env={"OUTCOME_GATE_BROWSER": "/bin/false"}) == "unverified browser_failed"
    )


def test_the_browser_is_found_among_the_applications(project, serve):
    program = project.home / "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    program.parent.mkdir(parents=True)
    start = f'PATH="{project.env["PATH"]}" exec {shutil.which("chromium")} "$@"'
    program.write_text(f"#!/bin/sh\n: > ~/started\n{start}\n")
    program.chmod(0o755)
    keys = "browser: {text: release}, env: {PATH: /no/such/folder}"
    project.artifact(f"{{url: '{serve({'/': NEW}).url}', {keys}}}")
    assert project.verdict() == "verified"
    assert (project.home / "started").exists()


@pytest.mark.parametrize(
    ("name", "value", "is_sent"),
    [
        ("Authorization", "abc", True),
        ("x-api-key", "abc", True),
        ("Accept", "text/html", True),
        ("Accept-Language", "é", True),
        ("X-Shop-Token", "Bearer ${env:PASS}", True),
        ("X-Shop-Token", "abc", False),
        ("Idempotency-Key", "abc", False),
        ("Idempotency-Key", "${env:PASS}", False),
        ("X-Build", "${env:PASS}", False),
    ],
)
def test_a_header_is_either_sent_or_expected(project, serve, name, value, is_sent):
    site = serve({"/": NEW})
    project.env["PASS"] = "abc"
    project.artifact(f"{{url: '{site.url}', contains: release, headers: {{{name}: '{value}'}}}}")
    briefing = project.prompt().context
    assert (f"the request sends {name}" in briefing) == is_sent
    assert (f"the response has {name}" in briefing) != is_sent
    if not is_sent:
        assert project.verdict() == "validator_failed header_mismatch"
        assert "belongs under `request_headers`" in project.reply.reason
        site.pages["/"] = (200, {name: "abc"}, b"release 2")
    assert project.verdict() == "verified"
    assert len(site.seen[0][1].get_all(name, [])) == int(is_sent)


def test_a_header_under_both_keys_is_sent_and_expected(project, serve):
    site = serve({"/": NEW})
    keys = "headers: {X-Api-Key: a}, request_headers: {x-api-key: a}"
    project.artifact(f"{{url: '{site.url}', contains: release, {keys}}}")
    assert project.verdict() == "validator_failed header_mismatch"
    site.pages["/"] = lambda request: (200, {"X-Api-Key": request.headers["X-Api-Key"]}, b"release")
    assert project.verdict() == "verified"


@pytest.mark.parametrize("sensitive", ["false", "true"])
def test_a_refusal_says_which_headers_were_not_sent(project, serve, sensitive):
    site = serve({"/": (403, {}, b"")})
    keys = f"headers: {{X-Shop-Token: abc}}, sensitive: {sensitive}"
    project.artifact(f"{{url: '{site.url}', contains: release, {keys}}}")
    assert project.verdict() == "unverified unreachable"
    assert "`request_headers`. Expected and not sent: X-Shop-Token" in project.reply.reason


def test_a_header_that_cannot_be_sent_is_not_quoted(project, serve):
    keys = "contains: release, headers: {Authorization: '${env:PASS}'}"
    project.artifact(f"{{url: '{serve({'/': NEW}).url}', {keys}}}")
    assert project.verdict(env={"PASS": "hunter2\né"}) == "unverified unreachable"
    assert "hunter2" not in project.reply.reason


def test_early_hints_are_not_the_answer(project, serve):
    def hinted(request):
        request.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n")
        return NEW

    site = serve({"/": hinted})
    project.artifact(f"{{url: '{site.url}', contains: release}}")
    assert project.verdict() == "verified"
    assert site.seen[0][1]["Accept"] == "*/*"


@pytest.mark.parametrize("check", ["contains: release", "browser: {text: release}"])
def test_a_cookie_set_by_a_redirect_joins_the_contracts(project, serve, check):
    def inside(request):
        return NEW if request.headers["Cookie"] == "own=1; visit=new" else (403, {}, b"")

    site = serve({"/": (302, {"Location": "/in", "Set-Cookie": "visit=new"}, b""), "/in": inside})
    project.artifact(f"{{url: '{site.url}', {check}, headers: {{Cookie: 'visit=old; own=1'}}}}")
    assert project.verdict() == "verified"


def test_the_browser_has_the_cookies_of_both_the_redirect_and_the_page(project, serve):
    def script(request):
        code = f"document.write('{request.headers['Cookie']}')"
        return 200, {"Content-Type": "text/javascript"}, code.encode()

    redirect = (302, {"Location": "/in", "Set-Cookie": "a=1"}, b"")
    page = (200, {"Set-Cookie": "b=2"}, b"<body><script src=/script></script>")
    site = serve({"/": redirect, "/in": page, "/script": script})
    project.artifact(f"{{url: 'http://localhost:{site.server_port}', browser: {{text: a=1; b=2}}}}")
    assert project.verdict() == "verified"


def test_no_cookie_reaches_another_port_and_netrc_is_not_read(project, serve):
    other = serve({"/": NEW})
    site = serve({"/": (302, {"Location": other.url, "Set-Cookie": "visit=new"}, b"")})
    (project.home / ".netrc").write_text("default login user password hunter2")
    (project.home / ".netrc").chmod(0o600)
    project.artifact(f"{{url: '{site.url}', contains: release, headers: {{Cookie: own=1}}}}")
    assert project.verdict() == "verified"
    assert "Authorization" not in site.seen[0][1]
    assert "Cookie" not in other.seen[0][1]


@pytest.mark.parametrize(
    ("content_type", "start", "encoding"),
    [
        ("text/html", "<meta charset=koi8-r>", "koi8-r"),
        ("text/html", '<meta http-equiv=Content-Type content="text/html;charset=cp866">', "cp866"),
        ("application/rss+xml", '<?xml version="1.0" encoding="koi8-r"?>', "koi8-r"),
        ("text/html; charset=utf-8", "<meta charset=koi8-r>", "utf-8"),
        ("text/html; charset=koi8-r", "", "utf-8-sig"),
        ("text/html", "<meta charset=koi8-r>", "utf-16"),
        ("text/html; charset=hex", "", "utf-8"),
        ("text/plain", "<meta charset=koi8-r>", "utf-8"),
    ],
)
def test_a_page_is_decoded_as_a_browser_does(project, serve, content_type, start, encoding):
    site = serve({"/": (200, {"Content-Type": content_type}, f"{start}выпуск".encode(encoding))})
    project.artifact(f"{{url: '{site.url}', contains: выпуск}}")
    assert project.verdict() == "verified"


# Every name leads to this machine, and asking the system for proxies ends the check, as on macOS.
NO_SYSTEM_PROXIES = """
import os, socket, urllib.request
urllib.request.getproxies = urllib.request.proxy_bypass = lambda *_: os._exit(1)
resolve = socket.getaddrinfo
socket.getaddrinfo = lambda host, *more, **named: resolve("127.0.0.1", *more, **named)
"""


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_proxied"),
    [
        ("shop.test", "", True),
        ("shop.test", "other.test,.shop.test", False),
        ("127.0.0.1", "", False),
        ("shop.localhost", "", False),
    ],
)
def test_only_the_environment_names_a_proxy(project, serve, host, no_proxy, is_proxied):
    site = serve({"/": NEW})
    url = f"http://{host}:{site.server_port}/"
    proxy = serve({url: NEW})
    project.artifact(f"{{url: '{url}', contains: release}}")
    with with_preamble(project, NO_SYSTEM_PROXIES):
        assert project.verdict(env={"http_proxy": proxy.url, "NO_PROXY": no_proxy}) == "verified"
    assert (bool(proxy.seen), bool(site.seen)) == (is_proxied, not is_proxied)


def test_a_tunnel_gets_only_the_proxys_credential(project, serve):
    proxy = serve({})
    keys = "contains: release, headers: {Proxy-Authorization: a, Authorization: b}"
    project.artifact(f"{{url: 'https://shop.test/', {keys}}}")
    with with_preamble(project, NO_SYSTEM_PROXIES):
        assert project.verdict(env={"HTTPS_PROXY": proxy.url}) == "unverified unreachable"
    ((target, sent),) = proxy.seen
    assert target == "shop.test:443"
    assert (sent["Proxy-Authorization"], sent["Authorization"]) == ("a", None)


KEYCHAIN = """
import ssl, truststore
truststore.SSLContext = lambda _: ssl.create_default_context(cafile={})
"""


@pytest.mark.parametrize("trusted_by", ["SSL_CERT_FILE", "SSL_CERT_DIR", "keychain", None])
def test_a_companys_certificate(project, serve, trusted_by):
    folder = project.home / "certificates"
    folder.mkdir()
    certificate, key = folder / "company.pem", project.home / "key.pem"
    project.sh(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=company "
        f"-addext subjectAltName=IP:127.0.0.1 -keyout {key} -out {certificate}; "
        f"openssl rehash {folder}"
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    project.artifact(f"{{url: '{serve({'/': NEW}, tls).url}', contains: release}}")
    if trusted_by is None:
        assert project.verdict() == "unverified unreachable"
        assert "CERTIFICATE_VERIFY_FAILED" in project.reply.reason
    elif trusted_by == "keychain":
        with with_preamble(project, KEYCHAIN.format(json.dumps(str(certificate)))):
            assert project.verdict() == "verified"
    else:
        place = certificate if trusted_by == "SSL_CERT_FILE" else folder
        assert project.verdict(env={trusted_by: str(place)}) == "verified"


def test_only_the_check_of_a_url_loads_the_http_library(project):
    project.artifact("{url: 'http://localhost/', contains: release}")
    imports = project.cli("lint", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "outcome_gate.kinds.url" in imports
    assert "httpx2" not in imports
