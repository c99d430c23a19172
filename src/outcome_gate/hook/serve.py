"""The hosts' entry point: reads the event, and always sends a reply in time."""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from contextlib import suppress

from outcome_gate import hosts
from outcome_gate.hook import faults
from outcome_gate.hosts import payloads
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput, Interrupted, explain
from outcome_gate.rules.events import Event, Moment, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn, TextIO

_DEFAULT_OPTIONS = {
    "--host": "claude",
    "--event": "",
    "--origin": "",
    "--timeout": str(limits.HOST_SECONDS),
}
_SIGNALS = (signal.SIGALRM, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_FAULT_SECONDS = 2  # For a fault's own receipt.
_BLOCK_STATUS = 2


def serve(arguments: list[str]) -> NoReturn:
    words = [part for word in arguments for part in word.split("=", 1)]
    options = _DEFAULT_OPTIONS | dict(zip(words[::2], words[1::2], strict=False))
    event = Event(host=options["--host"], name=options["--event"], origin=options["--origin"])
    payload = None
    try:
        for number in _SIGNALS:
            signal.signal(number, _interrupt)
        event.moment = hosts.load(event.host).EVENTS.get(event.name)
        seconds = _host_seconds(words, options)
        reserve = min(limits.REPLY_SECONDS, seconds / 2)
        event.deadline = time.monotonic() + seconds - reserve
        payload = payloads.decode(_read_stdin(min(limits.PAYLOAD_SECONDS, seconds / 2)))
        # Checks end by the deadline. The alarm is for what does not, and leaves time to answer.
        _set_alarm(event.deadline - time.monotonic() + reserve * 0.7)
        payloads.read(event, payload)
        from outcome_gate.hook import dispatch  # Here, a failure to import still gets its answer.

        reply = dispatch.handle(event)
    except BaseException as error:
        _set_alarm(_FAULT_SECONDS)
        reply = faults.answer(event, explain(error), payload)
    with suppress(BaseException):  # The block must go out, whatever else fails.
        _expect_echo(event, reply)
    _send(event, reply)


def _host_seconds(words: list[str], options: dict[str, str]) -> int:
    each_has_value = len(words) % 2 == 0
    all_are_known = options.keys() == _DEFAULT_OPTIONS.keys()
    if not (each_has_value and all_are_known and options["--timeout"].isdecimal()):
        usage = f"`hook` takes {', '.join(_DEFAULT_OPTIONS)}, each with a value"
        raise BadInput(f"{usage}. Run `outcome-gate init` again")
    return int(options["--timeout"])


def _set_alarm(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_REAL, max(0.1, seconds))


def _interrupt(number: int, _frame: object) -> NoReturn:
    if number == signal.SIGALRM:
        raise Interrupted("it ran out of time")
    raise Interrupted(f"it was ended by {signal.Signals(number).name}")


def _read_stdin(seconds: float) -> bytes:
    _set_alarm(seconds)
    try:
        data = sys.stdin.buffer.read(limits.PAYLOAD_BYTES + 1)
    except Interrupted:
        fix = "Pipe in the host's JSON object"
        raise BadInput(f"the hook's payload did not arrive on stdin. {fix}") from None
    if len(data) > limits.PAYLOAD_BYTES:
        most = limits.PAYLOAD_BYTES // limits.MIB
        raise BadInput(f"the hook's payload is over {most} MiB. Send a shorter one")
    return data


def _expect_echo(event: Event, reply: Reply) -> None:
    blocks_stop = event.moment is Moment.STOP and reply.block and event.session
    if blocks_stop and hosts.load(event.host).ECHOES_BLOCKS:
        from outcome_gate.hook import echo  # Only some hosts need it.

        echo.expect(event, reply.block)


def _send(event: Event, reply: Reply) -> NoReturn:
    """Stdout is never blank: Claude Code ignores exit 2 if it is and stderr says "no such file"."""
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    status = _BLOCK_STATUS if reply.block else 0
    try:
        host = hosts.load(event.host if event.host in hosts.NAMES else "claude")
        if reply.block:
            status = host.BLOCK_STATUS
        _say(sys.stdout, json.dumps(host.render(reply, event.name)))
        if aside := reply.block or reply.note:
            _say(sys.stderr, aside)
    finally:
        os._exit(status)  # Tearing the interpreter down would add a tenth to an idle event.


def _say(stream: TextIO, line: str) -> None:
    stream.buffer.write(line.encode(errors="replace") + b"\n")
    stream.buffer.flush()
