import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytest.register_assert_rewrite("support")

from support.harness import GOOD, NO_ROWS, OTHER_GOOD, REPOSITORY, Project, without_confinement  # noqa: E402


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(params=["confined", "by text"])
def confined_or_not(request, project):
    """Both ways in which the start's tests are found."""
    if request.param == "by text":
        without_confinement(project)


@pytest.fixture
def bare(tmp_path):
    """A folder in which `init` has not run."""
    return Project(tmp_path, init=False)


@pytest.fixture
def report(project):
    """A project with the monthly-report contract."""
    project.contract()
    return project


@pytest.fixture(scope="session")
def conda():
    """The folder in which `tests/run` put conda-forge's Python and git."""
    folder = REPOSITORY / ".venv/conda"
    if (folder / "bin/git").exists():
        return folder
    reason = "needs conda-forge's Python and git, which tests/run installs with a conda tool"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers))
        page = self.server.pages.get(self.path, (404, {}, b""))
        status, headers, body = page(self) if callable(page) else page
        self.send_response(status)
        for name, value in {"Content-Type": "text/html", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    """Starts loopback servers. `pages` maps a path to (status, headers, body)."""
    servers = []

    def start(pages, tls=None):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Page))
        server.pages, server.seen, server.url = pages, [], f"http://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def night(report):
    """Six runs, of which two are verified, and two tasks with no contract."""
    report.contract("artifacts:\n  notes: {file: notes}\n  ok: {approval: notes}", "notes")
    stories = {
        "first time": [GOOD],
        "after repair": [None, NO_ROWS, OTHER_GOOD],
        "given up": [NO_ROWS] * 4,
        "waived": [None],
        "unfinished": [],
    }
    report.ids = {}
    for report.session, attempts in stories.items():
        (report.root / "out/report.json").unlink(missing_ok=True)
        report.prompt()
        report.ids[report.session] = report.last["run_id"]
        for content in attempts:
            if content:
                report.write("out/report.json", content)
            report.complete()
        if report.session == "waived":
            report.prompt("[waive]")
        elif attempts:
            report.stop()
    report.session = "approval"
    report.prompt("[contract:notes]")
    report.ids["approval"] = report.last["run_id"]
    report.write("notes", "text")
    for task in "122":
        report.complete("no contract", task)
    report.stop()
    return report
