"""The command line, and the one boundary that turns an error into an exit status."""

import io
import os
import sys
from argparse import Namespace
from importlib import import_module

from outcome_gate.cli.arguments import parse
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say_on_stderr
from outcome_gate.rules.errors import BadInput, Interrupted, explain


def run(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = parse(argv)
    try:
        return _handle(arguments)
    except (KeyboardInterrupt, Interrupted):
        return ExitStatus.INTERRUPTED
    except BrokenPipeError:  # As in `outcome-gate receipts | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ExitStatus.BROKEN_PIPE
    except Exception as error:
        # Python's own status for a crash is 1, which means a failed outcome.
        say_on_stderr(f"outcome-gate: {explain(error)}")
        return ExitStatus.USAGE if isinstance(error, BadInput) else ExitStatus.UNKNOWN


def _handle(arguments: Namespace) -> int:
    """Only the module of the command that was asked for is imported."""
    module, function = arguments.handler.split(".")
    is_hook = not module
    if is_hook:
        raise BadInput("the hook takes its folder from the event. Leave out -C")
    if arguments.folder is not None:
        _enter(arguments.folder)
    handler = getattr(import_module(f"{__name__}.{module}"), function)
    status: int = handler(arguments)
    sys.stdout.flush()
    return status


def _enter(folder: str) -> None:
    try:
        os.chdir(os.path.expanduser(folder))  # A shell leaves the `~` of `-C~/app` as it is.
    except OSError as error:
        raise BadInput(f"-C {folder}: {error.strerror}. Name the project's folder") from None
    os.environ["PWD"] = os.getcwd()
