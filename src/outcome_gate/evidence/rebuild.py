"""A scratch copy of the working tree, perhaps with changes undone, whose code runs only confined.

It starts from the files as they are now, so a sparse checkout, a filter's output, a submodule and
an ignored file all come out as the suite knows them.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from outcome_gate.evidence import overlay, own_code, pythonpath
from outcome_gate.rules import limits
from outcome_gate.system import confinement, process
from outcome_gate.workspace import git, tree
from outcome_gate.workspace.originals import Originals

_DEPENDENCIES = (".git", "node_modules", ".venv", "venv", ".tox", ".nox")


class Copy:
    def __init__(
        self,
        root: str,
        tool: confinement.Tool,
        scratch: str,
        deadline: float,
        overlaid: Collection[str] = (),
    ) -> None:
        """`overlaid` are folders that nothing here edits, and that the tool can show in place."""
        self.scratch = os.path.realpath(tempfile.mkdtemp(dir=scratch))
        self.folder = f"{self.scratch}/tree"
        self.tool = tool
        self.deadline = deadline
        in_place = {path for path in overlaid if _is_plain_folder(f"{root}/{path}")}
        borrowed = _copy(root, self.folder, os.path.realpath(scratch), in_place)
        self.cell = confinement.Cell(
            self.scratch, self.folder, root, tuple(borrowed), tuple(sorted(in_place))
        )
        self.seen_at = tool.seen_at(self.cell)

    def undo(self, paths: list[str], originals: Originals) -> None:
        for path in paths:
            _undo(path, originals, self.folder)
        still_absent = tuple(
            path for path in self.cell.borrowed if not os.path.lexists(f"{self.folder}/{path}")
        )
        self.cell = self.cell._replace(borrowed=still_absent)

    def remove(self, paths: list[str]) -> None:
        """These files, and the folders that they leave empty, as in a fresh checkout."""
        borrowed = set(self.cell.borrowed)
        for path in paths:
            self._borrow_only_around(path, borrowed)
            file = f"{self.folder}/{path}"
            if os.path.lexists(file) and _stays_in(self.folder, file):
                os.unlink(file)
        for path in borrowed:
            os.makedirs(os.path.dirname(f"{self.folder}/{path}"), exist_ok=True)
        holding_borrowed = {os.path.dirname(path) for path in borrowed}
        for path in paths:
            folder = os.path.dirname(path)
            with suppress(OSError):  # It is not empty.
                while folder and folder not in holding_borrowed:
                    os.rmdir(f"{self.folder}/{folder}")
                    folder = os.path.dirname(folder)
        self.cell = self.cell._replace(borrowed=tuple(sorted(borrowed)))

    def _borrow_only_around(self, path: str, borrowed: set[str]) -> None:
        parts = path.split("/")
        for folder in ("/".join(parts[:length]) for length in range(1, len(parts))):
            if folder in borrowed:
                borrowed.remove(folder)
                names = os.listdir(f"{self.cell.original}/{folder}")
                borrowed.update(f"{folder}/{name}" for name in names)
        borrowed.discard(path)

    def edit(self, path: str, rewrite: Callable[[str], str]) -> None:
        file = Path(self.folder, path)
        if file.is_file() and not file.is_symlink() and _stays_in(self.folder, str(file)):
            file.write_bytes(os.fsencode(rewrite(os.fsdecode(file.read_bytes()))))

    def write(self, path: str, text: str) -> None:
        """Over a file that is there."""
        self.edit(path, lambda _: text)

    def link(self, path: str, target: str) -> None:
        """Confined code can read the target through it, and cannot write there."""
        link = f"{self.folder}/{path}"
        if _stays_in(self.folder, link) and not os.path.lexists(link):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(target, link)

    def execute(self, argv: list[str], env: dict[str, str]) -> process.Finished:
        temporary = f"{self.scratch}/tmp"
        os.mkdir(temporary)
        # uv would install into the real environment, and write to its cache.
        env = env | {"TMPDIR": temporary, "UV_NO_SYNC": "1", "UV_NO_CACHE": "1"}
        if self.seen_at != self.cell.original:
            whole_path = re.escape(self.cell.original) + r"(?![\w.-])"
            argv = [re.sub(whole_path, lambda _: self.seen_at, word) for word in argv]
            pythonpath.redirect(env, {self.cell.original: self.seen_at})
        if pythonpath.MOVES in env:
            overlay.put_on_path(env, own_code.checkouts_of(self.cell.original), self.scratch)
        return process.run(self.tool.wrap(argv, self.cell), self.folder, env, self.deadline)


def _copy(root: str, target: str, scratch: str, in_place: set[str]) -> list[str]:
    """Returns what was left out to be read in place: dependencies, and whatever is large."""
    large_ignored = _large_ignored(root)
    borrowed = []

    def is_left_out(real: str) -> bool:
        if os.path.islink(real):
            return False
        path = real.removeprefix(f"{root}/")
        if path in in_place:
            return True
        is_file = os.path.isfile(real)
        is_large = path in large_ignored or (
            is_file and os.path.getsize(real) > limits.COPIED_BYTES
        )
        if is_large or os.path.basename(real) in _DEPENDENCIES:
            borrowed.append(path)
            return True
        is_special = not is_file and not os.path.isdir(real)
        return is_special or real == scratch or tree.is_by_product(f"{path}/")

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if is_left_out(f"{folder}/{name}")]

    shutil.copytree(root, target, symlinks=True, ignore=left_out)
    return borrowed


def _is_plain_folder(path: str) -> bool:
    """A sparse checkout lacks some."""
    return os.path.isdir(path) and os.path.realpath(path) == path


def _large_ignored(root: str) -> set[str]:
    """Other ignored files are copied while there is room, since the suite may write to them."""
    if not tree.repository_top(root):
        return set()
    room = limits.COPIED_BYTES
    large = set()
    for path in git.ignored(root):
        if tree.is_by_product(f"{path}/"):
            continue
        size = _size_up_to(f"{root}/{path}", room)
        if size > room:
            large.add(path)
        else:
            room -= size
    return large


def _size_up_to(path: str, most: int) -> int:
    size = os.lstat(path).st_size
    for folder, _, files in os.walk(path):
        size += sum(max(4096, os.lstat(f"{folder}/{name}").st_size) for name in files)
        if size > most:
            break
    return size


def _stays_in(folder: str, target: str) -> bool:
    """A folder on the way may be a link, which must not lead a write out of the copy."""
    return os.path.realpath(os.path.dirname(target)).startswith(folder)


def _undo(path: str, originals: Originals, folder: str) -> None:
    """A file of which no copy was kept stays as it is now."""
    target = f"{folder}/{path}"
    if originals.is_unknown(path) or not _stays_in(folder, target):
        return
    if os.path.isdir(target) and not os.path.islink(target):
        shutil.rmtree(target)
    elif os.path.lexists(target):
        os.unlink(target)
    if original := originals.file_of(path):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copy(original, target, follow_symlinks=False)
