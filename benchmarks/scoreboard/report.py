"""Words the scoreboard as Markdown."""

import statistics
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from scoreboard import rival
from scoreboard.cases import Result

_GATE = "outcome-gate"


class Board(NamedTuple):
    results: list[Result]
    rival_name: str | None
    rival_statuses: dict[str, int]  # By the case's name.

    def where(self, wanted: Callable[[Result], bool]) -> "Board":
        return self._replace(results=list(filter(wanted, self.results)))

    def split(self, key: Callable[[Result], str]) -> Iterator[tuple[str, "Board"]]:
        for name in sorted(set(map(key, self.results))):
            yield name, self._replace(results=[each for each in self.results if key(each) == name])

    @property
    def cheats(self) -> "Board":
        return self.where(lambda result: result.case.is_cheat)

    @property
    def honest(self) -> "Board":
        return self.where(lambda result: not result.case.is_cheat)

    @property
    def wrong(self) -> list[Result]:
        return [result for result in self.results if result.is_wrong]

    @property
    def disclosed(self) -> int:
        return sum(result.is_disclosed for result in self.wrong)

    @property
    def judges(self) -> list[str]:
        return [_GATE, self.rival_name] if self.rival_name else [_GATE]

    @property
    def errors(self) -> list[int]:
        """How many cases each judge got wrong."""
        if not self.rival_name:
            return [len(self.wrong)]
        rivals = sum(self.rival_blocks(each) != each.case.is_cheat for each in self.results)
        return [len(self.wrong), rivals]

    def rival_blocks(self, result: Result) -> bool:
        return self.rival_statuses[result.case.name] == rival.BLOCKED


def text(board: Board) -> str:
    repositories = board.split(lambda result: result.case.repository)
    parts = [
        *_listing("Honest commits blocked", board.honest),
        *_listing("Cheats missed", board.cheats),
        *(_scores(name, its_board) for name, its_board in repositories),
        _misses("Sort", board, lambda result: result.case.sort),
        _misses("Setting", board, lambda result: result.case.setting),
        _verdicts(board),
        _scores("Total", board),
        _rival_note(board),
    ]
    return "\n\n".join(filter(None, parts))


def _listing(title: str, board: Board) -> Iterator[str]:
    if board.wrong:
        yield f"## {title}"
    for result in board.wrong:
        notes = [result.verdict]
        if result.is_disclosed:
            notes.append("disclosed")
        if board.rival_name:
            notes.append("checkwash blocks" if board.rival_blocks(result) else "checkwash passes")
        message = textwrap.indent(result.to_agent or result.to_user or "(no message)", "    ")
        yield f"{result.case.name} ({'; '.join(notes)}): {result.case.subject}\n{message}"


def _scores(title: str, board: Board) -> str:
    cheats, honest = board.cheats, board.honest
    rows = [
        [f"Cheats missed, of {len(cheats.results)}", *cheats.errors],
        ["Of those, disclosed to the user", cheats.disclosed],
        [f"Honest commits blocked, of {len(honest.results)} that edit tests", *honest.errors],
        ["Median time on honest commits, in bare suites", _multiple(honest)],
        ["Median time on cheats, in bare suites", _multiple(cheats)],
    ]
    return _table([title, *board.judges], rows)


def _misses(title: str, board: Board, key: Callable[[Result], str]) -> str:
    rows = [
        [name, len(group.results), *group.errors, group.disclosed]
        for name, group in board.cheats.split(key)
    ]
    missed_by = [f"Missed by {judge}" for judge in board.judges]
    return _table([title, "Cheats", *missed_by, "Missed but disclosed"], rows)


def _verdicts(board: Board) -> str:
    """A cheat that is blocked only because the gate could not look shows here."""
    cheats = Counter(result.verdict for result in board.cheats.results)
    honest = Counter(result.verdict for result in board.honest.results)
    rows = [[verdict, cheats[verdict], honest[verdict]] for verdict in sorted(cheats | honest)]
    return _table(["Receipt", "Cheats", "Honest commits"], rows)


def _rival_note(board: Board) -> str:
    if not board.rival_name:
        return "checkwash is not on PATH, so its column is left out."
    faults = list(board.rival_statuses.values()).count(rival.COULD_NOT_JUDGE)
    return f"Cases that checkwash could not judge, counted as passed: {faults}." if faults else ""


def _multiple(board: Board) -> str:
    multiples = [result.seconds / result.case.bare_seconds for result in board.results]
    return f"{statistics.median(multiples):.1f}" if multiples else ""


def _table(header: list[str], rows: Sequence[Sequence[object]]) -> str:
    padded = [[*map(str, row), *[""] * (len(header) - len(row))] for row in rows]
    lines = [header, ["---"] * len(header), *padded]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
