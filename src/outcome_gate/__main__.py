"""The `outcome-gate` command. The hook runs on every turn, so it skips the command-line machinery."""

import gc
import os
import sys


def main() -> None:
    if (
        sys.getfilesystemencoding() != "utf-8"
    ):  # Hosts and contracts name files in UTF-8, whatever the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        gc.disable()  # The process is short-lived, and collecting costs a third of the time on a large report.
        try:
            from outcome_gate.hook.serve import serve
        except (
            Exception
        ) as error:  # With stdout blank, the registered command answers for the gate.
            print(f"outcome-gate cannot start: {error!r}. Install it again", file=sys.stderr)
            sys.exit(1 if {"UserPromptSubmit", "BeforeAgent"} & set(sys.argv) else 2)
        serve(sys.argv[2:])
    else:
        from outcome_gate.cli import run

        sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
