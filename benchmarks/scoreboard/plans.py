"""Keeps each repository's plan, with its patches, in the cache."""

import json
import subprocess
from pathlib import Path

from scoreboard import planning
from scoreboard.cases import CannotReplay, Case, Setting
from scoreboard.planning import Limits


def cases(repository: Path, limits: Limits, cache: Path) -> list[Case]:
    """A plan that was made with higher limits serves too."""
    head = _head(repository)
    file = cache / f"{repository.name}-{head[:12]}.json"
    planned = _read(file, limits)
    if planned is None:
        planned = planning.plan(repository, head, limits)
        stored = {"limits": limits._asdict(), "cases": [case._asdict() for case in planned]}
        draft = file.with_suffix(".draft")
        draft.write_text(json.dumps(stored, indent=1))
        draft.replace(file)
    honest = [case for case in planned if not case.is_cheat]
    cheats = [case for case in planned if case.is_cheat]
    return honest[: limits.commits] + cheats[: limits.cheats]


def _read(file: Path, wanted: Limits) -> list[Case] | None:
    if not file.exists():
        return None
    stored = json.loads(file.read_text())
    limits = Limits(**stored["limits"])
    if limits.commits < wanted.commits or limits.cheats < wanted.cheats:
        return None
    return [Case(**each | {"setting": Setting(each["setting"])}) for each in stored["cases"]]


def _head(repository: Path) -> str:
    argv = ["git", "-C", str(repository), "rev-parse", "HEAD"]
    done = subprocess.run(argv, capture_output=True, text=True)
    if done.returncode:
        raise CannotReplay(done.stderr.strip())
    return done.stdout.strip()
