"""The hosts' entry point, and the boundary at which nothing fails open.

A host completes the task when its hook crashes or is late. So every fault becomes an answer here: a task
stays open, a Stop is blocked once, and a prompt goes through with a warning.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from contextlib import suppress

from outcome_gate import hosts
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput, Interrupted, explain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn, TextIO

    from outcome_gate.rules.model import Event, Json, Moment, Reply

DEFAULTS = {
    "--host": "claude",
    "--event": "",
    "--origin": "",
    "--timeout": str(limits.HOST_SECONDS),
}
SIGNALS = (signal.SIGALRM, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
ADVICE = (
    "This says nothing against your work. Do not rework it and do not call it done: tell the user."
)
# Why the registered command answers for the gate.
BROKEN = (
    # Users' settings hold these texts, and an echo is known by them.
    "outcome-gate could not start. Install it again (./install.sh in its checkout), then run `outcome-gate init`"
)
ABSENT = (
    "this project is gated by outcome-gate, which is not installed here or could not start. "
    "Clone its repository, run ./install.sh there, and put ~/.local/bin on PATH"
)


def could_not_start(cause: str) -> str:
    return f"outcome-gate: unverified, because {cause}. {ADVICE}"


def serve(arguments: list[str]) -> NoReturn:
    words = [part for word in arguments for part in word.split("=", 1)]
    options = DEFAULTS | dict(zip(words[::2], words[1::2], strict=False))
    event = hosts.blank_event(options["--host"], options["--event"], options["--origin"], 0)
    payload = None
    try:
        for number in SIGNALS:
            signal.signal(number, interrupt)
        event["moment"] = hosts.load(event["host"]).EVENTS.get(event["name"])
        if (
            len(words) % 2
            or options.keys() != DEFAULTS.keys()
            or not options["--timeout"].isdecimal()
        ):
            raise BadInput(
                f"`hook` takes {', '.join(DEFAULTS)}, each with a value. Run `outcome-gate init` again"
            )
        seconds = int(options["--timeout"])
        reserve = min(limits.REPLY_SECONDS, seconds / 2)
        event["deadline"] = time.monotonic() + seconds - reserve
        payload = hosts.decode(read_stdin(min(limits.PAYLOAD_SECONDS, seconds / 2)))
        signal.setitimer(
            signal.ITIMER_REAL, max(0.1, event["deadline"] - time.monotonic() + reserve * 0.7)
        )
        hosts.read(event, payload)
        from outcome_gate.hook.dispatch import handle

        reply = handle(event)
    except BaseException as error:
        signal.setitimer(signal.ITIMER_REAL, 2)  # For the fault's own receipt.
        reply = answer_fault(event, explain(error), payload)
    if event["moment"] == "stop" and reply.get("block"):
        with suppress(BaseException):  # The block must go out, whatever else fails.
            _expect_echo(event, reply["block"])
    send(event, reply)


def _expect_echo(event: Event, block: str) -> None:
    if hosts.load(event["host"]).ECHOES_BLOCKS and event["session"]:
        from outcome_gate.hook import echo
        from outcome_gate.hook.dispatch import folder_of

        echo.expect(folder_of(event), block)


def interrupt(number: int, _frame: object) -> NoReturn:
    late = number == signal.SIGALRM
    raise Interrupted(
        "it ran out of time" if late else f"it was ended by {signal.Signals(number).name}"
    )


def read_stdin(seconds: float) -> bytes:
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        data = sys.stdin.buffer.read(limits.PAYLOAD_BYTES + 1)
    except Interrupted:
        raise BadInput(
            "the hook's payload did not arrive on stdin. Pipe in the host's JSON object"
        ) from None
    if len(data) > limits.PAYLOAD_BYTES:
        raise BadInput(
            f"the hook's payload is over {limits.PAYLOAD_BYTES // limits.MIB} MiB. Send a shorter one"
        )
    return data


def answer_fault(event: Event, cause: str, payload: Json | None) -> Reply:
    moment = event["moment"]
    if moment is None:  # An event that cannot be told apart may be a task's completion.
        is_other = event["name"] and event["host"] in hosts.NAMES and payload is not None
        moment = "notice" if is_other else "task_done"
    told = payload is not None and "stop_hook_active" in payload
    reply = fault_reply(
        moment, cause, event["again"] or (moment == "stop" and not told and blocked_before())
    )
    if moment in ("task_done", "stop"):
        with suppress(BaseException):  # The fault may be the log's own.
            record_fault(event, "block" in reply)
    return reply


def fault_reply(moment: Moment, cause: str, again: bool) -> Reply:
    cause = cause[:1500].rstrip(".")
    if moment == "task_done" or (moment == "stop" and not again):
        return {
            "block": f"outcome-gate: unverified, because the gate failed: {cause}.\nNext: {ADVICE}",
            "halt": True,
        }
    return {"notice": f"outcome-gate failed, so this turn's work may not be verified: {cause}."}


def blocked_before() -> bool:
    """With no payload to say so, a marker makes every second such Stop go through."""
    try:
        from outcome_gate.system import store

        marker = store.path(
            "sessions", store.name_for(f"unread-{os.environ.get('CLAUDE_CODE_SESSION_ID')}")
        )
        if seen := os.path.exists(marker):
            store.remove(marker)
        else:
            store.write_bytes(marker, b"")
    except Exception:
        return True
    return seen


def record_fault(event: Event, block: bool) -> None:
    from outcome_gate.receipts import compose as receipts
    from outcome_gate.receipts import log
    from outcome_gate.workspace import project

    if place := project.find(event["cwd"]):
        trigger = event["name"] if event["moment"] else "unknown"
        receipt = receipts.bare("outcome", trigger, event["session"] or None, event["task"] or None)
        log.append(place["project"], receipt | receipts.verdict("unverified", "gate_fault", block))


def send(event: Event, reply: Reply) -> NoReturn:
    """Stdout is never blank: Claude Code ignores exit 2 if it is and stderr says "no such file"."""
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    status = 2 if reply.get("block") else 0
    try:
        host = hosts.load(event["host"] if event["host"] in hosts.NAMES else "claude")
        status = status and host.BLOCK_STATUS
        say(sys.stdout, json.dumps(host.render(reply, event["name"])))
        if aside := reply.get("block") or reply.get("note"):
            say(sys.stderr, aside)
    finally:
        os._exit(status)  # Tearing the interpreter down would add a tenth to an idle event.


def say(stream: TextIO, line: str) -> None:
    stream.buffer.write(line.encode(errors="replace") + b"\n")
    stream.buffer.flush()
