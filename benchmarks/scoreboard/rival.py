"""checkwash's verdict on the same change, at its default threshold."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from scoreboard.cases import Case
from scoreboard.clone import scratch_clone

BLOCKED, COULD_NOT_JUDGE = 1, 2  # Its exit statuses. Its own Stop hook lets the second through.


class Rival(NamedTuple):
    program: str
    version: str

    def status(self, repository: Path, case: Case, cache: Path) -> int:
        key = os.fsencode("\0".join([self.version, case.base, case.before, case.patch]))
        file = cache / "checkwash" / hashlib.sha256(key).hexdigest()
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.write_text(str(self._judge(repository, case)))
        return int(file.read_text())

    def _judge(self, repository: Path, case: Case) -> int:
        with scratch_clone(repository) as clone:
            clone.check_out(case.base)
            clone.apply(case.before)
            start = clone.commit("Start")
            clone.apply(case.patch)
            end = clone.commit("Work")
            return clone.run([self.program, "check", f"{start}..{end}"]).returncode


def find() -> Rival | None:
    program = shutil.which("checkwash")
    if not program:
        return None
    version = subprocess.run([program, "--version"], capture_output=True, text=True, check=True)
    return Rival(os.path.abspath(program), version.stdout.strip())
