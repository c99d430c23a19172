"""`verify --base`: a whole branch as one turn."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from outcome_gate.cli.common import distant_deadline, params_of
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.outcomes import outcome_as_json
from outcome_gate.cli.output import say, say_json, say_on_stderr
from outcome_gate.formats import documents
from outcome_gate.review import annotations, branch
from outcome_gate.rules import limits
from outcome_gate.rules.binding import Request
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json
from outcome_gate.rules.text import printable
from outcome_gate.runs.branch import Judged, judge
from outcome_gate.workspace import bases, git
from outcome_gate.workspace.bases import Base

_STANDARD_STREAM = "-"
_PUSHED = "PRE_COMMIT_TO_REF"


def verify(arguments: Namespace) -> ExitStatus:
    if arguments.param and not arguments.contracts:
        raise BadInput("--param has no contract to go with. Add --contract ID")
    if arguments.failed or (arguments.json and arguments.markdown == _STANDARD_STREAM):
        raise BadInput("--base takes no --failed, and only one form of output on stdout")
    params = params_of(arguments.param)
    requests = [Request(name=name, params=params) for name in arguments.contracts]
    brief = _read_brief(arguments.brief) if arguments.brief else ""
    base = bases.find(".", arguments.base)
    if _is_push_of_other_commit(base):
        say("outcome-gate: nothing was checked: what is pushed is not what is checked out.")
        return ExitStatus.FINE
    _leave_callers_environment()
    judged = judge(base, bases.projects(base, "."), requests, brief, distant_deadline())
    _show(judged, base, arguments)
    state = branch.state_of(judged)
    return ExitStatus.of(state) if state else ExitStatus.FINE


def _read_brief(path: str) -> str:
    try:
        with sys.stdin.buffer if path == _STANDARD_STREAM else open(path, "rb") as stream:
            data = stream.read(limits.PAYLOAD_BYTES + 1)
    except OSError as error:
        raise BadInput(f"--brief {path}: {error.strerror}. Name a file of text") from None
    if len(data) > limits.PAYLOAD_BYTES:
        raise BadInput(f"{path} is over {limits.PAYLOAD_BYTES // limits.MIB} MiB. Shorten it")
    return documents.text(data, "replace")


def _is_push_of_other_commit(base: Base) -> bool:
    pushed = os.environ.get(_PUSHED, "HEAD")
    return bases.commit_of(base.top, pushed) != git.head(base.top)


def _leave_callers_environment() -> None:
    """The project's checks must not find the gate's own Python, or a git hook's repository."""
    for name in (*git.REDIRECTS, _PUSHED):
        os.environ.pop(name, None)
    # pre-commit activates the environment that it made for the gate, and names it so.
    is_made_by_pre_commit = os.path.basename(sys.prefix).startswith("py_env-")
    if is_made_by_pre_commit:
        os.environ.pop("VIRTUAL_ENV", None)
        os.environ["PATH"] = os.environ["PATH"].removeprefix(f"{sys.prefix}/bin{os.pathsep}")


def _show(judged: Judged, base: Base, arguments: Namespace) -> None:
    is_in_actions = os.environ.get("GITHUB_ACTIONS") == "true"
    is_stdout_taken = arguments.json or arguments.markdown == _STANDARD_STREAM
    tell = say_on_stderr if is_stdout_taken else say
    text = printable(branch.text(judged))
    tell(annotations.as_plain_log(text) if is_in_actions else text)
    for command in annotations.commands(judged.outcomes, base.top) if is_in_actions else []:
        tell(command)
    if arguments.json:
        say_json(_as_json(judged, base))
    if arguments.markdown == _STANDARD_STREAM:
        print(branch.markdown(judged, base.name), end="")
    elif arguments.markdown:
        Path(arguments.markdown).write_text(branch.markdown(judged, base.name), encoding="utf-8")


def _as_json(judged: Judged, base: Base) -> Json:
    return {
        "state": branch.state_of(judged),
        "merge_base": base.start,
        "runs": list(map(outcome_as_json, judged.outcomes)),
        "edited_checks": judged.edited_checks,
    }
