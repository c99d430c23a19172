"""The `outcome-gate` command. The hook runs on every turn, so it skips the argument parser."""

import gc
import os
import sys

_PROMPT_EVENTS = {"UserPromptSubmit", "BeforeAgent"}
_WARNS = 1
_BLOCKS = 2


def main() -> None:
    # Hosts and contracts name files in UTF-8, whatever the locale.
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    words = sys.argv[1:]
    wants_help = "-h" in words or "--help" in words
    if words[:1] == ["hook"] and not wants_help:
        _serve_hook(words[1:])
    else:
        from outcome_gate import cli  # The hook is spared loading it.

        sys.exit(cli.run(words))


def _serve_hook(options: list[str]) -> None:
    # The process is short-lived, and collecting costs a third of the time on a large report.
    gc.disable()
    try:
        from outcome_gate.hook.serve import serve  # A broken installation fails here.
    except Exception as error:
        # With stdout blank, the registered command answers for the gate.
        print(f"outcome-gate cannot start: {error!r}. Install it again", file=sys.stderr)
        is_prompt = any(option in _PROMPT_EVENTS for option in options)
        sys.exit(_WARNS if is_prompt else _BLOCKS)
    serve(options)


if __name__ == "__main__":
    main()
