"""`verify --base`: a whole branch as one turn."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from outcome_gate.cli import pre_push
from outcome_gate.cli.common import distant_deadline, params_of
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.outcomes import outcome_as_json
from outcome_gate.cli.output import say, say_on_stderr
from outcome_gate.formats import documents
from outcome_gate.review import annotations, branch
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json
from outcome_gate.rules.text import printable
from outcome_gate.runs.branch import Asked, BranchResult, judge
from outcome_gate.workspace import bases
from outcome_gate.workspace.bases import Base

_STANDARD_STREAM = "-"


def verify(arguments: Namespace) -> ExitStatus:
    if arguments.failed:
        raise BadInput("--failed goes with a run's id, and not with --base")
    if arguments.json and arguments.markdown == _STANDARD_STREAM:
        raise BadInput("--json takes stdout. Give --markdown a file")
    asked = Asked(
        contracts=arguments.contracts,
        params=params_of(arguments.param),
        brief=_read_brief(arguments.brief) if arguments.brief else "",
    )
    base = bases.find(".", arguments.base)
    if pre_push.is_push_of_other_commit(base):
        say("outcome-gate: nothing was checked: what is pushed is not what is checked out.")
        return ExitStatus.FINE
    pre_push.refuse_uncommitted_code(base)
    pre_push.leave_its_environment()
    judged = judge(base, bases.projects(base, "."), asked, distant_deadline())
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


def _show(judged: BranchResult, base: Base, arguments: Namespace) -> None:
    is_in_actions = os.environ.get("GITHUB_ACTIONS") == "true"
    is_stdout_taken = arguments.json or arguments.markdown == _STANDARD_STREAM
    tell = say_on_stderr if is_stdout_taken else say
    text = printable(branch.text(judged))
    if is_in_actions:
        commands = annotations.commands(judged.outcomes, base.top)
        text = "\n".join([annotations.as_plain_log(text), *commands])
    tell(text)
    if arguments.json:
        # With the mark spelt as an escape, the runner finds no command in it.
        print(json.dumps(_as_json(judged, base)).replace("##[", "#\\u0023["))
    if arguments.markdown == _STANDARD_STREAM:
        print(branch.markdown(judged, base), end="")
    elif arguments.markdown:
        Path(arguments.markdown).write_text(branch.markdown(judged, base), encoding="utf-8")


def _as_json(judged: BranchResult, base: Base) -> Json:
    return {
        "state": branch.state_of(judged),
        "merge_base": base.start,
        "runs": list(map(outcome_as_json, judged.outcomes)),
        "edited_checks": judged.edited_checks,
    }
