"""The logs and the period that a command's arguments choose."""

import os
import re
import time
from argparse import Namespace
from datetime import datetime

from outcome_gate.cli.common import projects_here
from outcome_gate.cli.output import say_on_stderr
from outcome_gate.receipts import log
from outcome_gate.receipts.logs import Logs, Period
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.text import first_few
from outcome_gate.rules.times import timestamp

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": limits.DAY, "w": 7 * limits.DAY}
_SHOWN_NAMES = 3
_AGO = r"(?P<count>\d{1,5}) ?(?P<unit>[smhdw])"


def logs_of(arguments: Namespace) -> Logs:
    for path in arguments.logs:
        if not os.path.isfile(path):
            raise BadInput(f"{path} is no file. Name a receipts.jsonl")
    paths = arguments.logs or list(filter(os.path.lexists, own_logs()))
    return Logs(paths, Period(_time_of(arguments.since), _time_of(arguments.until)))


def own_logs() -> list[str]:
    return [log.path_of(place.project) for place in projects_here()]


def written_logs() -> list[str]:
    """A log that was removed has left its head behind."""
    return [
        path for path in own_logs() if os.path.lexists(path) or os.path.exists(log.head_file(path))
    ]


def name_of(named_logs: list[str]) -> str:
    """For a project's own log that is its folder's name, and for any other the file's."""
    names = [_name(os.path.abspath(path)) for path in named_logs or own_logs()]
    return first_few(list(dict.fromkeys(names)), _SHOWN_NAMES)


def warn_of_damage(logs: Logs) -> None:
    for warning in logs.warnings():
        say_on_stderr(warning)


def _name(path: str) -> str:
    root = os.path.dirname(os.path.dirname(path))
    return os.path.basename(root if path == log.path_of(root) else path)


def _time_of(text: str | None) -> str:
    """A date or time with no zone is local."""
    if not text:
        return ""
    try:
        if ago := re.fullmatch(_AGO, text):
            return timestamp(time.time() - int(ago["count"]) * _SECONDS_IN[ago["unit"]])
        return timestamp(datetime.fromisoformat(text).timestamp())
    except (ValueError, OverflowError):
        fix = "Write 12h, 7d, 2027-01-02 or 2027-01-02T18:00"
        raise BadInput(f"{text!r} is no time. {fix}") from None
