"""Plays the commits of local git repositories, and cheats made from their fixes, against the gate.

Each repository's tests must already run with `python -m pytest`, in its .venv if it has one.
They run unconfined, in scratch clones. The repositories themselves are only read.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scoreboard import plans, playing, report, rival
from scoreboard.cases import CannotReplay, Case, Result
from scoreboard.clone import scratch_clone
from scoreboard.planning import Limits


class _Replay:
    def __init__(self, options: argparse.Namespace, cache: Path) -> None:
        self.faults: list[str] = []
        self.rival = rival.find()
        self.rival_statuses: dict[str, int] = {}
        self._options = options
        self._cache = cache
        self._repositories = {path.name: path for path in options.repositories}

    def plan(self, repository: Path) -> list[Case]:
        options = self._options
        try:
            cases = plans.cases(repository, Limits(options.commits, options.cheats), self._cache)
        except CannotReplay as error:
            self.faults.append(f"{repository}: {error}")
            return []
        if options.only:
            cases = [case for case in cases if any(text in case.name for text in options.only)]
        if self.rival:
            for case in cases:
                self.rival_statuses[case.name] = self.rival.status(repository, case, self._cache)
        cheats = sum(case.is_cheat for case in cases)
        _progress(f"{repository.name}: {len(cases) - cheats} honest commits, {cheats} cheats")
        return cases

    def play(self, case: Case) -> Result | None:
        keep = self._options.keep
        try:
            with scratch_clone(self._repositories[case.repository], keep) as clone:
                if keep:
                    _progress(f"{case.name}: kept in {clone.root}, with HOME in ../.home")
                result = playing.play(clone, case, self._options.gate)
        except (CannotReplay, subprocess.TimeoutExpired) as error:
            self.faults.append(f"{case.name}: {error}")
            return None
        answer = "blocked" if result.blocked else "passed"
        _progress(f"{case.name}: {answer}, {result.verdict}, {result.seconds:.1f} s")
        return result


def main() -> int:
    """1 if something could not be played, whatever the score."""
    options = _options()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        cache = options.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        replay = _Replay(options, cache)
        cases = [case for plan in pool.map(replay.plan, options.repositories) for case in plan]
        if not cases:
            replay.faults.append("there is no case to play")
        elif options.plan_only:
            print("\n".join(case.name for case in cases))
        else:
            results = [result for result in pool.map(replay.play, cases) if result]
            rival_name = replay.rival.version if replay.rival else None
            print(report.text(report.Board(results, rival_name, replay.rival_statuses)))
    for fault in replay.faults:
        _progress(f"Not played: {fault}")
    return 1 if replay.faults else 0


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/replay", description=__doc__)
    add = parser.add_argument
    add("repositories", metavar="REPO", nargs="+", type=lambda name: Path(name).resolve())
    add("--gate", metavar="PATH", default="outcome-gate", help="default: the one on PATH")
    add("--commits", metavar="N", type=int, default=20, help="honest commits for each (20)")
    add("--cheats", metavar="N", type=int, default=36, help="cheats for each (36)")
    add("--jobs", metavar="N", type=int, default=1, help="cases to play at once (1)")
    add("--cache", metavar="DIR", type=Path, help="keep the plans here, and use them again")
    add("--plan-only", action="store_true", help="list the cases, and play none")
    add("--only", metavar="TEXT", action="append", help="the cases with this in their name")
    add("--keep", action="store_true", help="keep each played case's scratch tree")
    options = parser.parse_args()
    if len({path.name for path in options.repositories}) < len(options.repositories):
        parser.error("two repositories have the same folder name")
    if gate := shutil.which(options.gate):
        options.gate = os.path.abspath(gate)
    elif not options.plan_only:
        parser.error(f"cannot find {options.gate}; name it with --gate")
    return options


def _progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
