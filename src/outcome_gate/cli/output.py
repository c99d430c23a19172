"""How the commands print."""

import json
import sys
from collections.abc import Iterable, Sequence

from outcome_gate.rules.text import printable

_PIPE_WIDTH = 10_000  # A pipe has no width to wrap to.


def say(text: str) -> None:
    print(printable(text))


def say_json(value: object) -> None:
    print(json.dumps(value))


def say_on_stderr(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Rich is slow to import, and most commands draw no table.
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        cells = [Text(printable(str(cell))) for cell in row]  # As Text, a cell is never markup.
        table.add_row(*cells)
    console = Console()
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    with console.capture() as capture:
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))
