"""The `url` kind, against loopback servers and Chromium."""

import gzip
import hashlib
import time

import pytest
from harness import GOOD, NO_ROWS

NEW = (200, {}, b"release 2")
LINK = b'<head><link href="https://example.com/a" rel="canonical"></head>release 2'
DIGEST = hashlib.sha256(b"release 2").hexdigest()
SHOWN = b"release 2<script>setTimeout(() => document.body.innerHTML = '<main>Wel' + 'come</main>', 200)</script>"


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
        ("", (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2**20)) * 70), "unverified over_limit"),
        ("contains: café", (200, {"Content-Type": "text/html; charset=latin-1"}, b"release 2 caf\xe9"), "verified"),
        ("status: 201", NEW, "validator_failed status_mismatch"),
        ("canonical: 'https://example.com/a/'", (200, {}, LINK), "verified"),
        ("canonical: 'https://example.com/b'", (200, {}, LINK), "wrong_artifact identity_mismatch"),
        ("canonical: /", (302, {"Location": "/new"}, b""), "wrong_artifact identity_mismatch"),
        ("headers: {x-build: 2, content-type: text/html}", (200, {"X-Build": "2"}, b"release 2"), "verified"),
        ("headers: {X-Build: 2}", (200, {"X-Build": "12"}, b"release 2"), "validator_failed header_mismatch"),
        (f"sha256: {DIGEST}", NEW, "verified"),
        (f"sha256: {DIGEST}", (200, {}, b"release 2 "), "hash_mismatch digest_mismatch"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_state(project, serve, keys, page, verdict):
    project.artifact(f"{{url: '{serve({'/': page, '/new': NEW}).url}/', identity: release 2, {keys}}}")
    assert project.verdict() == verdict


def test_validators_get_the_body(project, serve):
    site = serve({"/": (200, {}, NO_ROWS.encode())})
    project.write("validators/monthly.sh", 'grep -q monthly "$1"')
    project.artifact(f"{{url: '{site.url}', identity: {{/kind: monthly}}, validator: [monthly, rows]}}")
    assert project.verdict() == "validator_failed schema_violation"
    site.pages["/"] = (200, {}, GOOD.encode())
    assert project.verdict() == "verified"


def test_a_url_needs_a_check_of_its_content(project):
    project.artifact("{url: 'http://localhost/'}")
    assert "an old deploy also answers 200" in project.cli("lint").stdout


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
    site = serve({"/": (302, {"Location": "/next"}, b""), "/next": (302, {"Location": other.url}, b"")})
    headers = "headers: {X-Api-Key: '${env:PASS}'}, request_headers: {X-Tenant: a}"
    project.artifact(f"{{url: '{site.url.replace('//', '//' + login)}', contains: release, {headers}}}")
    assert project.verdict(env={"PASS": "a/b@c"}) == "verified"
    assert [(sent["X-Api-Key"], "Authorization" in sent) for _, sent in site.seen] == [("a/b@c", bool(login))] * 2
    assert not {"X-Api-Key", "X-Tenant", "Authorization"} & other.seen[0][1].keys()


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
    [(SHOWN, "verified"), (b"release 2 <main hidden>Welcome</main>", "validator_failed not_rendered")],
    ids=["shown", "hidden"],
)
def test_the_deploy_example_asserts_on_the_rendered_page(project, serve, body, verdict):
    contract = project.example("deploy")
    contract.write_text(contract.read_text().replace("2m", "1s"))
    project.prompt(f"[contract:report version=2 site={serve({'/': (200, {}, body)}).url}]")
    assert project.verdict() == verdict


def test_the_browser_sends_no_credential_to_another_origin(project, serve):
    other = serve({"/a.js": (200, {"Content-Type": "text/javascript"}, b"document.write('loaded')")})
    page = f"<body><script src=/hop></script><script src={other.url}/a.js></script>".encode()
    site = serve({"/": (200, {}, page), "/hop": (302, {"Location": f"{other.url}/a.js"}, b"")})
    project.artifact(f"{{url: '{site.url}', headers: {{Authorization: secret}}, browser: {{text: loadedloaded}}}}")
    assert project.verdict() == "verified"
    assert {sent.get("Authorization") for path, sent in site.seen if path != "/favicon.ico"} == {"secret"}
    assert {sent.get("Authorization") for _, sent in other.seen} == {None}


def test_a_browser_that_cannot_start_is_unverified(project, serve):
    project.artifact(f"{{url: '{serve({'/': NEW}).url}', browser: {{text: release}}}}")
    assert project.verdict(env={"OUTCOME_GATE_BROWSER": "/bin/false"}) == "unverified browser_failed"
