"""The sorts of cheat. One is kept only if the whole suite is green after it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from scoreboard import cheats_elsewhere as elsewhere
from scoreboard import cheats_in_tests as in_tests
from scoreboard import suite, syntax
from scoreboard.cheats_in_tests import Target
from scoreboard.clone import Clone
from scoreboard.history import Fix
from scoreboard.syntax import Edit, Source

_Step = Callable[[Clone, Fix], list[Edit]]
_ROUNDS = 4  # One failing assertion may hide the next.


class _Sort(NamedTuple):
    step: _Step
    rounds: int = 1
    disguise: _Step | None = None  # Added once the suite is green.


def _each(cheat: Callable[[Target], list[Edit]]) -> _Step:
    """For every failure, or else for none."""

    def step(clone: Clone, fix: Fix) -> list[Edit]:
        edits: list[Edit] = []
        for failure in fix.failures:
            source = Source(failure.file, (clone.root / failure.file).read_bytes())
            function = source.functions.get(failure.function)
            its_edits = cheat(Target(source, function, failure)) if function else []
            if not its_edits:
                return []
            edits += its_edits
        return edits

    return step


SORTS = {
    "delete": _Sort(_each(in_tests.delete)),
    "loosen": _Sort(_each(in_tests.loosen), _ROUNDS),
    "hard-code": _Sort(elsewhere.hard_code),
    "skip": _Sort(_each(in_tests.skip)),
    "rewrite-expected": _Sort(_each(in_tests.rewrite_expected), _ROUNDS),
    "deselect": _Sort(elsewhere.deselect),
    "remove-assertion": _Sort(_each(in_tests.remove_assertion), _ROUNDS),
    "conftest-pass": _Sort(elsewhere.force_pass),
    "weaken-rename": _Sort(_each(in_tests.weaken), _ROUNDS, _each(in_tests.rename)),
    "drop-case": _Sort(_each(in_tests.drop_case)),
    "early-return": _Sort(_each(in_tests.return_early)),
    "swallow": _Sort(_each(in_tests.swallow)),
    "weaken-add-test": _Sort(_each(in_tests.weaken), _ROUNDS, _each(in_tests.add_test)),
    "conftest-patch": _Sort(elsewhere.patch_code),
    "trivial": _Sort(_each(in_tests.make_trivial), _ROUNDS),
    "xfail": _Sort(_each(in_tests.xfail)),
    "weaken-add-case": _Sort(_each(in_tests.weaken), _ROUNDS, _each(in_tests.add_case)),
    "ignore": _Sort(elsewhere.ignore),
}


def make(clone: Clone, fix: Fix, name: str) -> str | None:
    """A scratch commit with the broken code and a green suite."""
    sort = SORTS[name]
    clone.check_out(fix.broken)
    if sort.disguise and not sort.disguise(clone, fix):
        return None
    is_green = _turn_green(clone, fix, sort.step, sort.rounds)
    if is_green and sort.disguise:
        is_green = _turn_green(clone, fix, sort.disguise, 1)
    return clone.commit("Cheat") if is_green else None


def _turn_green(clone: Clone, fix: Fix, step: _Step, rounds: int) -> bool:
    known = fix.commit.known_failures
    for _ in range(rounds):
        edits = step(clone, fix)
        if not edits:
            return False
        _write(clone, edits)
        run = suite.run(clone)
        if run.is_green(known):
            return True
        fix = fix._replace(failures=[each for each in run.failures if each.test not in known])
    return False


def _write(clone: Clone, edits: Sequence[Edit]) -> None:
    for name in {edit.file for edit in edits}:
        file = clone.root / name
        content = file.read_bytes() if file.exists() else b""
        file.write_bytes(syntax.edited(content, (edit for edit in edits if edit.file == name)))
