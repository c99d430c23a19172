"""Runs a suite's command and reads the report that it writes."""

from __future__ import annotations

import re
import shlex
import tempfile

from .. import process
from ..evidence.scene import put_first_for_python
from . import junit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..evidence.scene import Scene
    from ..model import Spec

PLACEHOLDER = "{junit}"


def text_of(spec: Spec) -> str:
    return spec["tests"] if isinstance(spec["tests"], str) else shlex.join(spec["tests"])


def is_pytest(spec: Spec) -> bool:
    return bool(re.search(r"\bpy\.?test\b", text_of(spec)))


def run(spec: Spec, scene: Scene, copy: str | None = None) -> tuple[process.Finished, junit.Report | None]:
    """`copy` is a rebuilt tree to run in, in place of the real one."""
    with tempfile.TemporaryDirectory(prefix="outcome-gate-", ignore_cleanup_errors=True) as folder:
        path, command = f"{folder}/junit.xml", spec["tests"]
        # A stop at the first failure would hide the tests after one that is allowed to fail.
        options = ["--maxfail=0"] if copy or spec["known_failures"] else []
        options += ["--continue-on-collection-errors"] if options else []
        options += [] if PLACEHOLDER in text_of(spec) else [f"--junitxml={path}"]
        plain = is_pytest(spec) and not re.search(r"[;&|\n#(<>`]|\s--\s|\bmake\b|\btox\b|sh -", text_of(spec).strip())
        if isinstance(command, str):
            command = re.sub(r"""(["'])\{junit\}\1|\{junit\}""", '"$OUTCOME_GATE_JUNIT"', command.strip())
            command += f" {shlex.join(options)}" if plain else ""
        else:
            command = [word.replace(PLACEHOLDER, path) for word in command] + (options if plain else [])
        argv, env = scene.command(command, spec)
        # Python would trust its bytecode after a same-size edit within the second.
        env |= {"OUTCOME_GATE_JUNIT": path, "PYTHONDONTWRITEBYTECODE": "1"}
        if not plain:  # Only as a last resort, because a pytest that the suite starts would inherit it.
            env["PYTEST_ADDOPTS"] = f"{env.get('PYTEST_ADDOPTS', '')} {shlex.join(options)}"
        if copy:  # An editable install points at the real tree, and must go on doing so.
            argv = [re.sub(re.escape(scene.tree) + r"(?![\w.-])", lambda _: copy, word) for word in argv]
            put_first_for_python(env, copy)
            env["UV_NO_SYNC"] = "1"
        finished = process.run(argv, copy or scene.tree, env, scene.deadline)
        return finished, junit.read(path, copy or scene.tree)
