"""`demo`: six runs claim "completed", and the registered hook judges each on real files."""

import json
import os
import tempfile
import time
from argparse import Namespace
from typing import NamedTuple

from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say, say_json, say_table
from outcome_gate.rules import hashing, limits
from outcome_gate.rules.errors import GateError
from outcome_gate.rules.events import Moment
from outcome_gate.rules.states import State
from outcome_gate.setup import registration
from outcome_gate.setup.registration import Origin
from outcome_gate.setup.rehearsal import Rehearsal


class _Case(NamedTuple):
    work: str
    contract: str
    from_yesterday: str | None = None
    written: str | None = None


class _Row(NamedTuple):
    """The fields are the keys of the JSON."""

    work: str
    claim: str
    state: State
    exit: int


_FILE = "out/report.json"
_REPORT = json.dumps({"kind": "monthly", "rows": [{"region": "north", "total": 1200}]})
_OTHER_REPORT = _REPORT.replace("1200", "1300")
_EMPTY_REPORT = json.dumps({"kind": "monthly", "rows": []})
_SCHEMA = {"required": ["rows"], "properties": {"rows": {"type": "array", "minItems": 1}}}
_CONTRACT = """\
artifacts:
  report:
    file: out/report.json
    identity: {/kind: monthly}
    validator: report-schema-v3
"""
_PINNED_CONTRACT = f"{_CONTRACT}    sha256: {hashing.digest(_REPORT.encode())}\n"
_CASES = (
    _Case("wrote a valid report", "monthly-report", written=_REPORT),
    _Case("wrote the pinned bytes", "pinned-report", written=_REPORT),
    _Case("wrote nothing", "monthly-report"),
    _Case("left yesterday's report", "monthly-report", from_yesterday=_REPORT),
    _Case("wrote other bytes than pinned", "pinned-report", written=_OTHER_REPORT),
    _Case("wrote a report with no rows", "monthly-report", written=_EMPTY_REPORT),
)


def demo(arguments: Namespace) -> ExitStatus:
    with tempfile.TemporaryDirectory(prefix="outcome-gate-demo-") as folder:
        rehearsal = Rehearsal(folder, "claude", registration.commands("claude", Origin.LOCAL))
        rehearsal.write("validators/report-schema-v3.json", json.dumps(_SCHEMA))
        rehearsal.write("contracts/monthly-report.yaml", _CONTRACT)
        rehearsal.write("contracts/pinned-report.yaml", _PINNED_CONTRACT)
        rows = [_play(rehearsal, case) for case in _CASES]
    states = [row.state for row in rows]
    verified = states.count(State.VERIFIED)
    causes = sorted(set(states) - {State.VERIFIED})
    if arguments.json:
        say_json(
            {
                "runs": [row._asdict() for row in rows],
                "accepted_by_status": len(rows),
                "verified": verified,
                "causes": causes,
            }
        )
    else:
        say_table(["The agent", "It claimed", "The contract found", "Hook exit"], rows)
        say(
            f"\nStatus alone accepts {len(rows)}. "
            f"The contract verifies {verified} and names {len(causes)} different causes."
        )
    return ExitStatus.FINE


def _play(rehearsal: Rehearsal, case: _Case) -> _Row:
    session = os.urandom(8).hex()
    earlier_outcomes = len(rehearsal.states())
    (rehearsal.root / _FILE).unlink(missing_ok=True)
    if case.from_yesterday:
        yesterday = time.time() - limits.DAY
        os.utime(rehearsal.write(_FILE, case.from_yesterday), (yesterday, yesterday))
    rehearsal.prompt(session, "Write the monthly report")
    if case.written:
        rehearsal.write(_FILE, case.written)
    answer = rehearsal.claim(Moment.TASK_DONE, session, f"Report [contract:{case.contract}]")
    states = rehearsal.states()[earlier_outcomes:]
    if not states or states[-1] is State.UNVERIFIED:
        said = answer.stdout.decode(errors="replace")
        raise GateError(f"the hook does not work. It said: {said}")
    return _Row(case.work, "completed", states[-1], answer.returncode)
