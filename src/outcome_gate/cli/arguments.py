"""Every command and flag."""

from argparse import ArgumentParser

from .. import __version__, hosts


def with_contract(command: ArgumentParser) -> ArgumentParser:
    command.add_argument("contract", metavar="ID")
    command.add_argument("--param", action="append", default=[], metavar="NAME=VALUE")
    return command


def parser() -> ArgumentParser:
    top = ArgumentParser(prog="outcome-gate", description='Checks an agent\'s "done" against a contract.')
    top.add_argument("--version", action="version", version=f"outcome-gate {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str, json: bool = False) -> ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(handler=handler)
        if json:
            added.add_argument("--json", action="store_true", help="print JSON")
        return added

    init = command("init", "setup.init", "register the hooks in this project")
    init.add_argument("project", nargs="?", help="the project's root (default: this repository's top)")
    init.add_argument("--host", choices=hosts.NAMES, default="claude")
    init.add_argument("--shared", action="store_true", help="write a setting with no personal path, to commit")
    uninstall = command("uninstall", "setup.uninstall", "remove the hooks; keep contracts and receipts")
    uninstall.add_argument("project", nargs="?")
    uninstall.add_argument("--host", choices=hosts.NAMES, help="default: every host")
    command("demo", "demo.demo", 'put six claims of "completed" through the real hook', json=True)
    command("lint", "authoring.lint", "check the contracts", json=True)
    with_contract(command("check", "checking.check", "dry run: no receipt, no attempt used", json=True))

    for name, summary in {
        "approve": "accept what a run's last check left to a person",
        "waive": "drop a run, unverified",
    }.items():
        command(name, f"deciding.{name}", summary).add_argument("run", metavar="RUN")

    hook = command("hook", "", "the hosts' entry point: reads an event's JSON on stdin")
    hook.add_argument("--host", choices=hosts.NAMES)
    hook.add_argument("--event", help="the event's name, so that even an unreadable payload gets the right answer")
    hook.add_argument("--origin", help="the registration that starts it; set by init")
    hook.add_argument("--timeout", metavar="SECONDS", help="the host's timeout; set by init")
    return top
