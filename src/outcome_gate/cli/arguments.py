"""Every command and flag."""

from argparse import ArgumentParser

from outcome_gate import __version__, hosts, kinds
from outcome_gate.rules.states import ORDER


def with_contract(command: ArgumentParser) -> ArgumentParser:
    command.add_argument("contract", metavar="ID")
    command.add_argument("--param", action="append", default=[], metavar="NAME=VALUE")
    return command


def with_logs(command: ArgumentParser, filters: bool = True) -> ArgumentParser:
    command.add_argument(
        "logs", nargs="*", metavar="LOG", help="receipt files (default: this project's)"
    )
    if filters:
        command.add_argument(
            "--since", metavar="TIME", help="runs started from then: 12h, 7d, 2027-01-02T18:00"
        )
        command.add_argument("--until", metavar="TIME", help="runs started before then")
        command.add_argument("--contract", metavar="ID")
    return command


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="outcome-gate", description='Checks an agent\'s "done" against a contract.'
    )
    top.add_argument("--version", action="version", version=f"outcome-gate {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str, json: bool = False) -> ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(handler=handler)
        if json:
            added.add_argument("--json", action="store_true", help="print JSON")
        return added

    init = command("init", "setup.init", "register the hooks in this project")
    init.add_argument(
        "project", nargs="?", help="the project's root (default: this repository's top)"
    )
    init.add_argument("--host", choices=hosts.NAMES, default="claude")
    init.add_argument(
        "--shared", action="store_true", help="write a setting with no personal path, to commit"
    )
    init.add_argument(
        "-y", "--yes", action="store_true", help="accept the first contract that it offers"
    )
    doctor = command(
        "doctor",
        "setup.doctor",
        "prove that the gate blocks, and find what would switch it off",
        json=True,
    )
    doctor.add_argument("--host", choices=hosts.NAMES, help="default: every registered host")
    uninstall = command(
        "uninstall", "setup.uninstall", "remove the hooks; keep contracts and receipts"
    )
    uninstall.add_argument("project", nargs="?")
    uninstall.add_argument("--host", choices=hosts.NAMES, help="default: every host")
    command("demo", "demo.demo", 'put six claims of "completed" through the real hook', json=True)
    command("lint", "authoring.lint", "check the contracts", json=True)
    new = command("new", "authoring.new", "write a contract to start from")
    new.add_argument("contract", metavar="ID")
    new.add_argument("--kind", choices=kinds.NAMES, default="file")
    new.add_argument(
        "--from",
        dest="example",
        metavar="FILE",
        help="a good example of a JSON artifact, for a schema",
    )
    with_contract(
        command("check", "checking.check", "dry run: no receipt, no attempt used", json=True)
    )

    for name, summary in {
        "approve": "accept what a run's last check left to a person",
        "waive": "drop a run, unverified",
    }.items():
        command(name, f"deciding.{name}", summary).add_argument("run", metavar="RUN")

    with_contract(
        command("start", "running.start", "record a baseline and print the run's id", json=True)
    )
    verify = command(
        "verify", "running.verify", "check a started run once, and write its receipt", json=True
    )
    verify.add_argument("run", metavar="RUN")
    verify.add_argument(
        "--failed", action="store_true", help="the work itself failed, so it cannot be verified"
    )
    wrap = with_contract(command("run", "running.run", "start, run a command, then verify"))
    wrap.usage = "%(prog)s ID [--param NAME=VALUE] -- COMMAND..."

    status = command(
        "status", "watching.status", "open runs; exits non-zero if one needs attention", json=True
    )
    status.add_argument("--all", action="store_true", help="in every project")
    progress = command("progress", "watching.progress", "look for progress now", json=True)
    progress.add_argument("run", nargs="?", metavar="RUN", help="default: every active run")
    report = with_logs(
        command(
            "report", "reviewing.report", "what was delivered, and what never checked", json=True
        )
    )
    report.add_argument("--html", metavar="FILE", help="write one self-contained page")
    report.add_argument(
        "--markdown", metavar="FILE", nargs="?", const="-", help="write Markdown (default: stdout)"
    )
    receipts = with_logs(
        command("receipts", "listing.receipts", "list receipts, or tell one run's story", json=True)
    )
    receipts.add_argument("--run", help="one run's story, with the feedback that the agent saw")
    receipts.add_argument("--state", choices=(*ORDER, "needs_human"), metavar="STATE")
    receipts.add_argument("--kind", choices=("start", "outcome", "progress", "decision"))
    receipts.add_argument("--session", metavar="ID")
    receipts.add_argument(
        "-n", "--limit", type=int, help="the latest N; 0 for all (default: 50, or all with --json)"
    )
    receipts.add_argument("-f", "--follow", action="store_true", help="keep printing new receipts")
    receipts.add_argument(
        "--archive", metavar="FILE", help="move the log there and start a new one"
    )
    with_logs(
        command("audit", "reviewing.audit", "check that the log was not altered", json=True),
        filters=False,
    )
    export = with_logs(
        command("export", "reviewing.export", "write CSV, or send OTLP")
    ).add_mutually_exclusive_group()
    export.add_argument("--csv", metavar="FILE", nargs="?", const="-", help="default: stdout")
    export.add_argument("--otlp", metavar="URL", help="an OTLP/HTTP collector")

    hook = command("hook", "", "the hosts' entry point: reads an event's JSON on stdin")
    hook.add_argument("--host", choices=hosts.NAMES)
    hook.add_argument(
        "--event", help="the event's name, so that even an unreadable payload gets the right answer"
    )
    hook.add_argument("--origin", help="the registration that starts it; set by init")
    hook.add_argument("--timeout", metavar="SECONDS", help="the host's timeout; set by init")
    return top
