"""A scratch clone with its own home and its own copy of the .venv. The original is only read."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scoreboard.cases import CannotReplay

_LONGEST_SECONDS = 900
_NAMES_ITS_PLACE = (
    "bin/*",
    "lib/*/site-packages/*.pth",
    "lib/*/site-packages/*.egg-link",
    "lib/*/site-packages/_*editable*.py",
    "lib/*/site-packages/*.dist-info/direct_url.json",
)


class Clone:
    def __init__(self, original: Path, folder: Path) -> None:
        self.folder = folder
        self.root = folder / original.name
        self.suite_timeout: float = _LONGEST_SECONDS
        self._original = original
        self._env = {"PATH": os.environ["PATH"], "HOME": f"{folder}/.home", "LANG": "C.UTF-8"}
        for who in ("AUTHOR", "COMMITTER"):
            self._env |= {f"GIT_{who}_NAME": "replay", f"GIT_{who}_EMAIL": "replay@example.com"}
        (folder / ".home").mkdir()
        self.root.mkdir()
        self.git("clone", "-q", "--no-hardlinks", "--no-checkout", str(original), ".")
        self.git("config", "gc.auto", "0")
        self.git("config", "core.quotePath", "false")
        self._generated = self._generated_files()
        ignored = ["/.venv", "__pycache__/", *(f"/{name}" for name in self._generated)]
        (self.root / ".git/info").mkdir(exist_ok=True)
        (self.root / ".git/info/exclude").write_text("\n".join(ignored) + "\n")

    def run(
        self, argv: list[str], stdin: str = "", seconds: float = _LONGEST_SECONDS, **env: str
    ) -> subprocess.CompletedProcess[str]:
        """In bytes underneath, since text mode would change a patch's line ends."""
        done = subprocess.run(
            argv,
            cwd=self.root,
            env=self._env | env,
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=seconds,
        )
        output, errors = os.fsdecode(done.stdout), os.fsdecode(done.stderr)
        return subprocess.CompletedProcess(argv, done.returncode, output, errors)

    def git(self, *words: str, stdin: str = "") -> str:
        done = self.run(["git", *words], stdin)
        if done.returncode:
            raise CannotReplay(f"git {words[0]}: {done.stderr.strip()}")
        return done.stdout

    @property
    def python(self) -> str:
        own = self.root / ".venv/bin/python"
        return str(own) if own.exists() else "python3"

    def copy_venv(self) -> None:
        """An editable install in the copy leads to the clone."""
        venv = self.root / ".venv"
        if not (self._original / ".venv").is_dir():
            return
        shutil.copytree(self._original / ".venv", venv, symlinks=True)
        for pattern in _NAMES_ITS_PLACE:
            for file in venv.glob(pattern):
                self._repoint(file)

    def check_out(self, commit: str) -> None:
        self.git("checkout", "-qf", "-B", "replay", commit)
        self.git("clean", "-qfd")
        for name in self._generated:
            source, target = self._original / name, self.root / name
            if target.parent.is_dir() and not target.exists():
                copy = shutil.copytree if source.is_dir() else shutil.copy
                copy(source, target)

    def apply(self, patch: str) -> None:
        if patch:
            self.git("apply", "--whitespace=nowarn", stdin=patch)

    def commit(self, message: str) -> str:
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").strip()

    def diff(self, old: str, new: str) -> str:
        return self.git("diff", "--binary", old, new)

    def python_files(self) -> list[str]:
        names = self.git("ls-files", "-co", "--exclude-standard", "*.py").splitlines()
        return [name for name in names if (self.root / name).is_file()]

    def age(self) -> None:
        """Python trusts its bytecode after an edit of the same size in the same second."""
        earlier = time.time() - 60
        for name in self.python_files():
            os.utime(self.root / name, (earlier, earlier))
        self.git("update-index", "-q", "--refresh")

    def _generated_files(self) -> list[str]:
        """Ignored files such as `_version.py`, but not whole folders of caches and builds."""
        listing = ["ls-files", "-oi", "--exclude-standard", "--directory"]
        names = self.git("-C", str(self._original), *listing).splitlines()
        visible = [name for name in names if not name.startswith(".")]
        return [name for name in visible if name.endswith(".egg-info/") or name[-1] != "/"]

    def _repoint(self, file: Path) -> None:
        if file.is_symlink() or not file.is_file():
            return
        content = file.read_bytes()
        is_text = b"\0" not in content
        if is_text and bytes(self._original) in content:
            file.write_bytes(content.replace(bytes(self._original), bytes(self.root)))


@contextmanager
def scratch_clone(original: Path, keep: bool = False) -> Iterator[Clone]:
    folder = Path(tempfile.mkdtemp(prefix="replay-")).resolve()
    try:
        yield Clone(original, folder)
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)
