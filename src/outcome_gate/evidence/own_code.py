"""Has a check run the code of the checkout under test, or else end with the cause."""

from __future__ import annotations

import json
import os
import re
import tempfile
from contextlib import suppress
from functools import cache

from outcome_gate.evidence import editables, node_links, overlay, pythonpath
from outcome_gate.evidence.checkouts import Checkouts
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system import digests, process
from outcome_gate.workspace import file_roles, project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import CommonKeys, Validator

_EXPECTED = "a check of this checkout's own code"
_INSTALL = "Install the project's dependencies in this checkout"
_FOLDER_VARIABLES = ("PATH", "NODE_PATH", "CLAUDE_PROJECT_DIR")
_PYTHON = r"""[^\s"'=;&|(]*\b(?:python[\d.]*|py\.?test)(?=[\s"']|$)"""
_DROPS_PYTHONPATH = r"python[\d.]*[\"']?(?:\s+-\w+)*\s+-[a-zA-Z]*[IE]|\bPYTHONPATH\b|\benv\s+-i"
_OTHER_RUNTIMES = r"\b(?:bunx?|deno)\b"  # They ignore NODE_OPTIONS.
_VARIABLE = r"\$\{?(?P<name>\w+)\}?"
_PATH_CHARACTERS = r"""[^\s"':;&|()<>]*"""
_PARENT_FOLDER = rb"""\.\./|/\.\.|["']\.\.["']|\.parent\.parent|\.parents\[|dirname.*dirname"""
_VALIDATOR_BYTES = 1024 * 1024


def redirect(env: dict[str, str], spec: CommonKeys, context: CheckContext) -> None:
    """An environment may name any checkout: the main one, or the last to install into it."""
    checkouts = checkouts_of(context.tree)
    is_worktree = context.tree != context.run.project
    python = process.which("python3", env)
    if not is_worktree and not (python and _foreign_installs(python, checkouts)):
        return
    moves = dict.fromkeys([checkouts.top, *checkouts.others], checkouts.top)
    # A validator's helpers are pinned where it is.
    folders = {os.path.dirname(validator["path"]) for validator in spec["validator"]}
    moves |= {folder: folder for folder in folders - {context.run.project}}
    pythonpath.redirect(env, moves)
    for name in env.keys() & _FOLDER_VARIABLES:
        entries = env[name].split(os.pathsep)
        env[name] = os.pathsep.join(_twin_or_same(entry, checkouts) for entry in entries)


def execute(argv: list[str], env: dict[str, str], context: CheckContext) -> process.Finished:
    """For an environment that `redirect` has changed. Raises Unmet if other code was run."""
    checkouts = checkouts_of(context.tree)
    text = " ".join(argv)
    _refuse_named_code(text, env, context)
    scratch = tempfile.TemporaryDirectory(prefix="outcome-gate-", ignore_cleanup_errors=True)
    with scratch as folder:
        watched = env | {pythonpath.NOTES: f"{folder}/notes"}
        overlay.put_on_path(watched, checkouts, folder)
        if node_links.to_other_checkouts(checkouts, context.tree):
            _watch_node(watched)
        finished = process.run(argv, context.tree, watched, context.deadline)
        notes = set(os.fsdecode(_start_of(f"{folder}/notes", -1)).splitlines())
    if loaded := sorted(notes - {"python", "node"}):
        raise _other_code(f"Python ran {loaded[0]}", _INSTALL)
    if "python" not in notes and re.search(_DROPS_PYTHONPATH, text):
        _refuse_editable_installs(text, env, context)
    ran_javascript = "node" in notes or re.search(_OTHER_RUNTIMES, text)
    if ran_javascript and (link := node_links.first_in_use_that_differs(checkouts, context.tree)):
        raise _other_code(f"{link} leads to {os.path.realpath(link)}", _INSTALL)
    return finished


def validator_argv(validator: Validator, context: CheckContext) -> list[str]:
    """One that finds the project from its own place must run from this checkout's equal copy."""
    checkouts = checkouts_of(context.tree)
    path = validator["path"]
    if not checkouts.owner_of_code(path):
        return validator["argv"]
    if not re.search(_PARENT_FOLDER, _start_of(path, _VALIDATOR_BYTES)):
        return validator["argv"]
    twin = checkouts.twin(path)
    is_equal = twin is not None and digests.of_file(twin) == validator["sha256"]
    if twin and is_equal and not checkouts.differs_at(os.path.dirname(path)):
        return [*validator["argv"][:-1], twin]
    fix = "Have it start from the working folder, or give this checkout the same validators"
    raise _other_code(f"{path} looks above its own folder", fix)


@cache
def checkouts_of(tree: str) -> Checkouts:
    return Checkouts(project.git_top(tree) or tree)


def _twin_or_same(path: str, checkouts: Checkouts) -> str:
    return (os.path.isabs(path) and checkouts.twin(path)) or path


def _refuse_named_code(text: str, env: dict[str, str], context: CheckContext) -> None:
    """As in `cd /the/main/checkout && make test`."""
    checkouts = checkouts_of(context.tree)
    moves = pythonpath.moves(env)
    pinned = [folder for folder in moves if moves[folder] != checkouts.top]
    expanded = re.sub(_VARIABLE, lambda found: env.get(found["name"], ""), text)
    starts = "|".join(map(re.escape, [*checkouts.others, "/"]))
    for path in re.findall(rf"(?<![\w./])(?:{starts}){_PATH_CHARACTERS}", expanded):
        is_pinned = any(project.inside(path, folder) for folder in pinned)
        is_code = file_roles.is_code(path) or os.access(path, os.X_OK)
        if is_code and not is_pinned and not _is_here(path, expanded, checkouts):
            raise _other_code(f"the command names {path}", "Use a path from the project's root")


def _is_here(path: str, text: str, checkouts: Checkouts) -> bool:
    """The path of a worktree inside the main checkout may have been cut at a space."""
    is_start_of_top = checkouts.top.startswith(f"{path} ") and checkouts.top in text
    return is_start_of_top or not checkouts.twin(path)


def _refuse_editable_installs(text: str, env: dict[str, str], context: CheckContext) -> None:
    """The command's Python ran without the redirection."""
    checkouts = checkouts_of(context.tree)
    for word in re.findall(_PYTHON, text):
        program = process.which(word, env) or process.which("python3", env) or word
        installs = _foreign_installs(os.path.join(context.tree, program), checkouts)
        if differing := next(filter(checkouts.differs_at, installs), None):
            raise _other_code(f"Python ran without PYTHONPATH and imports {differing}", _INSTALL)


def _foreign_installs(program: str, checkouts: Checkouts) -> list[str]:
    prefixes = [editables.prefix_of(program)]
    if not os.path.exists(f"{prefixes[0]}/pyvenv.cfg"):
        prefixes.append(os.path.expanduser("~/.local"))
    return [path for prefix in prefixes for path in editables.in_other_checkouts(prefix, checkouts)]


def _watch_node(env: dict[str, str]) -> None:
    script = json.dumps(f"{pythonpath.INJECTED}/note_node.cjs", ensure_ascii=False)
    env["NODE_OPTIONS"] = f"--require {script} {env.get('NODE_OPTIONS', '')}".strip()


def _start_of(file: str, size: int) -> bytes:
    with suppress(OSError), digests.open_regular(file) as stream:
        return stream.read(size)
    return b""


def _other_code(cause: str, fix: str) -> Unmet:
    return Unmet(Reason.OTHER_CHECKOUTS_CODE, f"{cause}, in another checkout. {fix}", _EXPECTED)
