"""The command line: its arguments, and the one boundary that picks the exit status."""

from __future__ import annotations

import os
import sys
from importlib import import_module

from outcome_gate.cli.arguments import parser
from outcome_gate.rules.errors import BadInput, Interrupted, explain
from outcome_gate.rules.states import REPAIRABLE
from outcome_gate.rules.text import printable

FINE, FAILED, USAGE, UNKNOWN, WAITING, INTERRUPTED = 0, 1, 2, 3, 75, 130
STATUS = {
    "verified": FINE,
    "unverified": UNKNOWN,
    "uncertain": UNKNOWN,
    "waiting": WAITING,
    "needs_human": WAITING,
}
STATUS |= dict.fromkeys(REPAIRABLE, FAILED)


def run(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    end = argv.index("--") if argv[:1] == ["run"] and "--" in argv else len(argv)
    arguments = parser().parse_args(argv[:end])
    arguments.command = argv[end + 1 :]  # Exactly as typed: argparse would drop a second `--`.
    module, function = arguments.handler.split(".")
    try:
        status = int(getattr(import_module(f"{__name__}.{module}"), function)(arguments))
        sys.stdout.flush()
        return status
    except (KeyboardInterrupt, Interrupted):
        return INTERRUPTED
    except BrokenPipeError:  # As in `outcome-gate receipts | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (
        Exception
    ) as error:  # Python's own status for a crash is 1, which means a failed outcome.
        print(f"outcome-gate: {printable(explain(error))}", file=sys.stderr)
        return USAGE if isinstance(error, BadInput) else UNKNOWN
