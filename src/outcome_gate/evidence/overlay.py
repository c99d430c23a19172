"""A scratch virtual environment over the project's, whose Python always loads the redirection.

PYTHONPATH alone is lost under `python -I`, in a Makefile that sets it, and in a test that starts
`sys.executable` with an environment of its own.
"""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress

from outcome_gate.evidence import editables, pythonpath
from outcome_gate.evidence.checkouts import Checkouts
from outcome_gate.system import digests, process

_SCRIPT_BYTES = 4096  # A console script is a few lines.


def put_on_path(env: dict[str, str], checkouts: Checkouts, scratch: str) -> None:
    """Does nothing unless the first Python on PATH is a venv's that imports another checkout."""
    python = process.which("python3", env)
    if not python:
        return
    venv = editables.prefix_of(python)
    is_venv = os.path.isfile(f"{venv}/pyvenv.cfg")
    if not is_venv or not editables.in_other_checkouts(venv, checkouts):
        return
    overlay = f"{scratch}/venv"
    os.makedirs(f"{overlay}/bin")
    shutil.copyfile(f"{venv}/pyvenv.cfg", f"{overlay}/pyvenv.cfg")
    for name in os.listdir(f"{venv}/bin"):
        _add_program(name, venv, overlay)
    for name in set(os.listdir(venv)) - {"bin", "lib", "lib64", "pyvenv.cfg"}:
        os.symlink(f"{venv}/{name}", f"{overlay}/{name}")
    for site in editables.site_folders(venv):
        _add_site(site, overlay + site.removeprefix(venv), env)
    folders = env["PATH"].split(os.pathsep)
    at = [os.path.join(folder, "python3") for folder in folders].index(python)
    folders.insert(at, f"{overlay}/bin")
    env["PATH"] = os.pathsep.join(folders)


def _add_program(name: str, venv: str, overlay: str) -> None:
    """A console script names its Python, and gets the overlay's in its place."""
    original = f"{venv}/bin/{name}"
    added = f"{overlay}/bin/{name}"
    script = _short_script(original)
    folders = {os.fsencode(venv), os.fsencode(os.path.realpath(venv))}
    own_python = rb"(?:%b)(?=/bin/python)" % b"|".join(map(re.escape, folders))
    if not re.search(own_python, script):
        os.symlink(original, added)
        return
    with open(added, "wb") as stream:
        stream.write(re.sub(own_python, lambda _: os.fsencode(overlay), script))
    os.chmod(added, 0o700)


def _short_script(file: str) -> bytes:
    with suppress(OSError), digests.open_regular(file) as stream:
        start = stream.read(_SCRIPT_BYTES)
        if start.startswith(b"#!") and len(start) < _SCRIPT_BYTES:
            return start
    return b""


def _add_site(original: str, added: str, env: dict[str, str]) -> None:
    settings = {name: env.get(name, "") for name in (pythonpath.MOVES, pythonpath.NOTES)}
    lines = [
        f"import site; site.addsitedir({original!a})",
        f"import os; os.environ.update({settings!a})",
        f"import sys; sys.path.insert(0, {pythonpath.INJECTED!a})",
    ]
    os.makedirs(added)
    with open(f"{added}/outcome-gate.pth", "w", encoding="ascii") as stream:
        stream.write("\n".join(lines))
