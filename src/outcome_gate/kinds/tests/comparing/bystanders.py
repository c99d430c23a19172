"""The folders of a large project that a scratch copy can show in place, and need not copy. Pure."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

_LARGE_PROJECT = 2000  # Files.
_WORTH_A_MOUNT = 20  # Files.
_MOST_MOUNTS = 500


def folders(files: Collection[str], needed: Iterable[str]) -> list[str]:
    """The outermost that hold none of the `needed` files."""
    if len(files) < _LARGE_PROJECT:
        return []
    copied = {folder for path in needed for folder in _folders_around(path)}
    sizes: Counter[str] = Counter()
    for parent, count in Counter(map(os.path.dirname, files)).items():
        others = (folder for folder in _folders_around(f"{parent}/") if folder not in copied)
        if outermost := next(others, None):
            sizes[outermost] += count
    return [folder for folder, size in sizes.most_common(_MOST_MOUNTS) if size >= _WORTH_A_MOUNT]


def _folders_around(path: str) -> Iterator[str]:
    """From the outermost inwards."""
    parts = path.split("/")
    return ("/".join(parts[:length]) for length in range(1, len(parts)))
