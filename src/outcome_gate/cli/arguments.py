"""Every command and flag."""

from argparse import ArgumentParser, Namespace

from outcome_gate import __version__, hosts, kinds
from outcome_gate.rules.states import State


def parse(argv: list[str]) -> Namespace:
    _, from_command = _options().parse_known_args(argv[: argv.index("--")] if "--" in argv else [])
    wraps_a_command = from_command[:1] == ["run"]
    end = argv.index("--") if wraps_a_command else len(argv)
    arguments = _parser().parse_args(argv[:end])
    arguments.command = argv[end + 1 :]  # Exactly as typed: argparse would drop a second `--`.
    return arguments


def _options() -> ArgumentParser:
    """Those that stand before the command."""
    options = ArgumentParser(prog="outcome-gate", add_help=False)
    options.add_argument("-C", dest="folder", metavar="DIR", help="work as if started there")
    return options


class _Commands:
    def __init__(self, top: ArgumentParser) -> None:
        self._parsers = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(self, name: str, module: str, summary: str, json: bool = False) -> ArgumentParser:
        """The command is run by the function of its name in that module."""
        command = self._parsers.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        command.set_defaults(handler=f"{module}.{name}")
        if json:
            command.add_argument("--json", action="store_true", help="print JSON")
        return command


def _parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="outcome-gate",
        description='Checks an agent\'s "done" against a contract.',
        parents=[_options()],
    )
    top.add_argument("--version", action="version", version=f"outcome-gate {__version__}")
    commands = _Commands(top)
    _add_setup(commands)
    _add_authoring(commands)
    _add_deciding(commands)
    _add_running(commands)
    _add_watching(commands)
    _add_report(commands)
    _add_receipts(commands)
    _add_audit_and_export(commands)
    _add_hook(commands)
    return top


def _add_setup(commands: _Commands) -> None:
    init = commands.add("init", "setup", "register the hooks in this project")
    init.add_argument(
        "project", nargs="?", help="the project's root (default: this repository's top)"
    )
    init.add_argument("--host", choices=hosts.NAMES, default="claude")
    init.add_argument(
        "--shared", action="store_true", help="write a setting with no personal path, to commit"
    )
    init.add_argument(
        "-y", "--yes", action="store_true", help="accept the contracts that it offers"
    )

    summary = "prove that the gate blocks, and find what would switch it off"
    doctor = commands.add("doctor", "setup", summary, json=True)
    doctor.add_argument("--host", choices=hosts.NAMES, help="default: every registered host")

    uninstall = commands.add("uninstall", "setup", "remove the hooks; keep contracts and receipts")
    uninstall.add_argument("project", nargs="?")
    uninstall.add_argument("--host", choices=hosts.NAMES, help="default: every host")

    commands.add("demo", "demo", 'put six claims of "completed" through the real hook', json=True)


def _add_authoring(commands: _Commands) -> None:
    commands.add("lint", "authoring", "check the contracts", json=True)

    new = commands.add("new", "authoring", "write a contract to start from")
    new.add_argument("contract", metavar="ID")
    new.add_argument("--kind", choices=kinds.NAMES, default="file")
    new.add_argument(
        "--from",
        dest="example",
        metavar="FILE",
        help="a good example of a table or a JSON artifact",
    )

    check = commands.add("check", "checking", "dry run: no receipt, no attempt used", json=True)
    _take_contract(check)


def _add_deciding(commands: _Commands) -> None:
    approve = commands.add("approve", "deciding", "accept what a run's last check left to a person")
    approve.add_argument("run", metavar="RUN")

    waive = commands.add("waive", "deciding", "drop a run, unverified")
    waive.add_argument("run", metavar="RUN")


def _add_running(commands: _Commands) -> None:
    start = commands.add("start", "running", "record a baseline and print the run's id", json=True)
    _take_contract(start)

    _add_verify(commands)

    run = commands.add("run", "running", "start, run a command, then verify")
    _take_contract(run)
    _take_quiet(run, "when verified")
    run.usage = "%(prog)s ID [--quiet] [--param NAME=VALUE] -- COMMAND..."


def _add_verify(commands: _Commands) -> None:
    summary = "check a started run or a whole branch once, and write its receipts"
    verify = commands.add("verify", "running", summary, json=True)
    subject = verify.add_mutually_exclusive_group(required=True)
    subject.add_argument("run", metavar="RUN", nargs="?")
    subject.add_argument("--base", metavar="REF", help="judge all since the merge base with REF")
    verify.add_argument(
        "--failed", action="store_true", help="the work itself failed, so it cannot be verified"
    )
    with_base = verify.add_argument_group("with --base")
    with_base.add_argument(
        "--contract",
        dest="contracts",
        action="append",
        default=[],
        metavar="ID",
        help="bind it too",
    )
    with_base.add_argument("--param", action="append", default=[], metavar="NAME=VALUE")
    with_base.add_argument(
        "--brief", metavar="FILE", help="a text with tags, such as a pull request's body"
    )
    with_base.add_argument(
        "--markdown", metavar="FILE", nargs="?", const="-", help="write a review (default: stdout)"
    )


def _add_watching(commands: _Commands) -> None:
    summary = "open runs and overdue contracts; exits non-zero if one needs attention"
    status = commands.add("status", "watching", summary, json=True)
    status.add_argument("--all", action="store_true", help="in every project")
    _take_titles(status, "--json")
    _take_quiet(status, "when all is well")

    progress = commands.add("progress", "watching", "look for progress now", json=True)
    progress.add_argument("run", nargs="?", metavar="RUN", help="default: every active run")


def _add_report(commands: _Commands) -> None:
    summary = "what needs you, what was never checked, and what was delivered"
    report = commands.add("report", "reviewing", summary, json=True)
    _take_logs(report)
    _take_filters(report)
    _take_titles(report, "--html, --markdown and --json")
    report.add_argument(
        "--open", action="store_true", help="open a private page, with titles, in the browser"
    )
    report.add_argument("--html", metavar="FILE", help="write one self-contained page")
    report.add_argument(
        "--markdown", metavar="FILE", nargs="?", const="-", help="write Markdown (default: stdout)"
    )


def _add_receipts(commands: _Commands) -> None:
    summary = "list receipts, or tell one run's story"
    receipts = commands.add("receipts", "listing", summary, json=True)
    _take_logs(receipts)
    _take_filters(receipts)
    _take_titles(receipts, "--json")
    receipts.add_argument("--run", help="one run's story, with the feedback that the agent saw")
    receipts.add_argument("--state", choices=[state.value for state in State], metavar="STATE")
    receipts.add_argument("--kind", choices=("start", "outcome", "progress", "decision"))
    receipts.add_argument("--session", metavar="ID")
    receipts.add_argument(
        "-n", "--limit", type=int, help="the latest N; 0 for all (default: 50, or all with --json)"
    )
    receipts.add_argument("-f", "--follow", action="store_true", help="keep printing new receipts")
    receipts.add_argument(
        "--archive", metavar="FILE", help="move the log there and start a new one"
    )


def _add_audit_and_export(commands: _Commands) -> None:
    audit = commands.add("audit", "reviewing", "check that the log was not altered", json=True)
    _take_logs(audit)

    export = commands.add("export", "reviewing", "write CSV, or send OTLP")
    _take_logs(export)
    _take_filters(export)
    target = export.add_mutually_exclusive_group()
    target.add_argument("--csv", metavar="FILE", nargs="?", const="-", help="default: stdout")
    target.add_argument("--otlp", metavar="URL", help="an OTLP/HTTP collector")


def _add_hook(commands: _Commands) -> None:
    """Only for its help: `__main__` serves the hook without this parser."""
    hook = commands.add("hook", "", "the hosts' entry point: reads an event's JSON on stdin")
    hook.add_argument("--host", choices=hosts.NAMES)
    hook.add_argument(
        "--event", help="the event's name, so that even an unreadable payload gets the right answer"
    )
    hook.add_argument("--origin", help="the registration that starts it; set by init")
    hook.add_argument("--timeout", metavar="SECONDS", help="the host's timeout; set by init")


def _take_contract(command: ArgumentParser) -> None:
    command.add_argument("contract", metavar="ID")
    command.add_argument("--param", action="append", default=[], metavar="NAME=VALUE")


def _take_quiet(command: ArgumentParser, when: str) -> None:
    command.add_argument("-q", "--quiet", action="store_true", help=f"say nothing {when}")


def _take_logs(command: ArgumentParser) -> None:
    command.add_argument(
        "logs", nargs="*", metavar="LOG", help="receipt files (default: this project's)"
    )


def _take_titles(command: ArgumentParser, forms: str) -> None:
    summary = f"put the work's titles, files and other private text in {forms}"
    command.add_argument("--titles", action="store_true", help=summary)


def _take_filters(command: ArgumentParser) -> None:
    command.add_argument(
        "--since", metavar="TIME", help="runs started from then: 12h, 7d, 2027-01-02T18:00"
    )
    command.add_argument("--until", metavar="TIME", help="runs started before then")
    command.add_argument("--contract", metavar="ID")
