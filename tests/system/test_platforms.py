"""conda-forge's newest Python, and what can be simulated of macOS."""

import json
import subprocess

import pytest
from support.harness import REPOSITORY, with_preamble
from support.processes import survivors
from support.suites import ADD, LOSE, suite

# Stands in for a file system that ignores case, in the one question that the gate asks of it.
IGNORING_CASE = """
import os
exists = os.path.lexists
os.path.lexists = lambda path: (
    exists(path) or exists(str(path).replace("/.OUTCOME-GATE", "/.outcome-gate"))
)
"""
FULL_FSYNC = """
import fcntl, os
fcntl.F_FULLFSYNC = 51
flushed = os.path.expanduser("~/flushed")
fcntl.fcntl = lambda fd, what: os.link(f"/proc/self/fd/{fd}", flushed, src_dir_fd=fd)
"""
NO_PROC = """
import os
isdir = os.path.isdir
os.path.isdir = lambda path: path != "/proc/self" and isdir(path)
"""


@pytest.mark.slow
def test_the_gate_runs_programs_under_condas_python(bare, conda):
    bare.sh(f"{conda}/bin/python -m venv ../conda")
    pip = [
        bare.root.parent / "conda/bin/python",
        "-m",
        "pip",
        "install",
        "-q",
        REPOSITORY,
        "pytest",
    ]
    assert subprocess.run(pip).returncode == 0
    bare.env["PATH"] = f"{bare.root.parent}/conda/bin:/usr/bin:/bin"
    bare.sh("outcome-gate init; outcome-gate doctor")
    bare.hooks = json.loads(bare.settings.read_text())["hooks"]
    suite(bare).prompt()
    bare.sh(ADD)
    assert bare.verdict() == "verified"
    bare.sh(LOSE)
    assert bare.verdict() == "uncertain tests_lost"


def test_doctor_fails_where_no_program_can_start(project):
    with with_preamble(project, "import os; os.posix_spawn = None"):
        project.settings.write_text(
            json.dumps(json.loads(project.settings.read_text()) | {"hooks": project.hooks})
        )
    done = project.cli("doctor")
    assert done.returncode == 1
    assert "program: unverified" in done.stdout


def test_a_daemon_is_ended_where_there_is_no_proc(project):
    project.artifact("{command: 'setsid sleep 300 >/dev/null 2>&1 & sleep 0.2'}")
    with with_preamble(project, NO_PROC):
        assert project.verdict(env={"HOOKED": str(project.root)}) == "verified"
    assert survivors(project) == []


@pytest.mark.quick
def test_a_receipt_is_flushed_past_the_drives_cache_where_that_takes_more(project):
    project.artifact("{command: true}")
    project.complete()
    with with_preamble(project, FULL_FSYNC):
        assert project.verdict() == "verified"
    assert (project.home / "flushed").samefile(project.log)


@pytest.mark.parametrize("committed", [True, False])
def test_finders_file_is_no_change(project, committed):
    project.artifact("{git: {}}", "when: {changed: '*'}\nprotect: src/")
    project.write("src/.DS_Store" if committed else "src/a", "1")
    project.commit()
    project.prompt("hello")
    project.write("src/.DS_Store", "2")
    assert not project.stop().blocked


@pytest.mark.parametrize(
    ("preamble", "verdict"), [(IGNORING_CASE, "uncertain pin_changed"), ("", "verified")]
)
def test_a_pattern_ignores_case_where_file_names_do(project, preamble, verdict):
    project.artifact("{command: true}", "protect: Tests/")
    project.write("tests/a.py", "1")
    project.prompt()
    project.write("tests/a.py", "2")
    with with_preamble(project, preamble):
        assert project.verdict() == verdict
