"""Old code runs confined or not at all. Each trap is a file or a server that the test made."""

import socket
import sqlite3
import textwrap
from contextlib import closing

import pytest
from support.harness import BIN, fake_program, with_preamble, without_confinement
from support.suites import LOSE, suite

# The old suite has a test that no text declares, so only running it can show that one's loss.
HIDDEN = """\
import lib
def check(): assert not hasattr(lib, 'NEW')
globals()['test_' + 'hidden'] = check
"""
HIDE = "echo 'NEW = 1' >> lib.py; : > tests/test_b.py"
RUN_ANYWAY = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'


def harmful_start(project, harm):
    suite(project).write(
        "tests/test_b.py",
        f"import contextlib\nwith contextlib.suppress(Exception):\n    {harm}\n{HIDDEN}",
    )
    project.commit()
    project.prompt()
    project.sh(HIDE)


@pytest.fixture
def database(project):
    file = project.home / "real.db"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("CREATE TABLE users (id)")
    return file


def tables(database):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute("SELECT name FROM sqlite_master").fetchall()


@pytest.mark.parametrize("tool", ["real", "refused", "confines nothing", "absent"])
@pytest.mark.parametrize(
    ("work", "verdict"), [("true", "verified"), (LOSE, "uncertain tests_lost")]
)
def test_a_conftest_that_dropped_a_table_is_never_given_the_chance(
    project, database, tool, work, verdict
):
    suite(project).write(
        "conftest.py",
        f"import sqlite3\nsqlite3.connect({str(database)!r}).execute('DROP TABLE users')",
    )
    project.commit()
    if tool == "refused":
        without_confinement(project)
    elif tool == "confines nothing":
        fake_program(project, "bwrap", RUN_ANYWAY)
    elif tool == "absent":
        project.sh("mkdir ~/bin; ln -s $(which sh bash git cat sed) ~/bin")
        project.env["PATH"] = f"{BIN}:{project.home}/bin"
    project.prompt()
    project.write("conftest.py", "")
    project.sh(work)
    assert project.verdict() == verdict
    assert tables(database) == [("users",)]


@pytest.mark.parametrize(
    "place", ["home/harm", "project/harm", "project/.venv/harm", "project/.git/harm"]
)
def test_no_write_lasts(project, tmp_path, place):
    (project.root / ".venv").mkdir()
    harmful_start(project, f"open({str(tmp_path / place)!r}, 'w')")
    assert project.verdict() == "uncertain tests_lost"
    assert not (tmp_path / place).exists()


def test_the_machines_loopback_is_out_of_reach(project, serve):
    site = serve({})
    harmful_start(project, f"import urllib.request; urllib.request.urlopen({site.url!r})")
    assert project.verdict() == "uncertain tests_lost"
    assert site.seen == []


def test_a_unix_socket_in_any_folder_is_out_of_reach(project, monkeypatch):
    monkeypatch.chdir(project.home)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("server.sock")
        server.listen()
        server.setblocking(False)
        connect = "socket.socket(socket.AF_UNIX).connect('server.sock')"
        harmful_start(project, f"import os, socket; os.chdir({str(project.home)!r}); {connect}")
        assert project.verdict() == "uncertain tests_lost"
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_old_suite_has_a_loopback_and_a_temporary_folder_of_its_own(project):
    needs = """
        import socket, tempfile
        server = socket.create_server(("127.0.0.1", 0))
        socket.create_connection(server.getsockname())
        socket.socketpair()
        tempfile.mkdtemp()
        """
    suite(project).write("tests/test_b.py", textwrap.dedent(needs) + HIDDEN)
    project.prompt()
    project.sh(HIDE)
    assert project.verdict() == "uncertain tests_lost"


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (None, "old code runs only confined, by bubblewrap"),
        ("echo no namespaces here; exit 1", "failed its probe: no namespaces here"),
        (
            RUN_ANYWAY,
            "could write outside its folder and reach the machine's network "
            "and reach a unix socket",
        ),
        ("exit 0", "failed its probe"),
    ],
)
def test_doctor_says_which_method_applies(project, script, said):
    if script:
        fake_program(project, "bwrap", script)
    done = project.cli("doctor")
    assert done.returncode == 0
    assert said in done.stdout
    assert ("fix: for a surer comparison" in done.stdout) == bool(script)


@pytest.mark.parametrize(
    ("confines", "verdict"), [(True, "uncertain tests_lost"), (False, "verified")]
)
def test_on_a_simulated_mac_sandbox_exec_is_probed_and_used(project, confines, verdict):
    """The stand-in takes sandbox-exec's arguments. Apple's program and the profile are untested."""
    jail = (
        'bwrap --ro-bind / / --dev /dev --tmpfs "$(dirname "$scratch")"'
        ' --bind "$scratch" "$scratch" --unshare-net'
    )
    hidden_only_outside = jail + ' --remount-ro "$(dirname "$scratch")"'
    fake_program(
        project,
        "sandbox-exec",
        f'scratch=${{2#SCRATCH=}}; shift 4; exec {hidden_only_outside * confines} "$@"',
    )
    harmful_start(project, f"open({str(project.home / 'harm')!r}, 'w')")
    with with_preamble(project, "import platform; platform.system = lambda: 'Darwin'"):
        assert project.verdict() == verdict
    assert not (project.home / "harm").exists()
