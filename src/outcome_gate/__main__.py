"""The `outcome-gate` command. The hook runs on every turn, so it skips the command-line machinery."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from .hook import serve

        serve(sys.argv[2:])
    else:
        from .cli import run

        sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
