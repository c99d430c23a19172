"""Finds where a Python's editable installs lead, without starting it."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from outcome_gate.evidence.checkouts import Checkouts
from outcome_gate.system import digests

_READ_BYTES = 256 * 1024
_QUOTED_PATH = r"""(["'])(?P<path>/.*?)\1"""


def prefix_of(program: str) -> str:
    """The environment whose `bin` holds this program."""
    return os.path.dirname(os.path.dirname(os.path.abspath(program)))


def site_folders(prefix: str) -> list[str]:
    return glob.glob(f"{glob.escape(prefix)}/lib/*/*-packages")


def in_other_checkouts(prefix: str, checkouts: Checkouts) -> list[str]:
    """The code of other checkouts that this environment imports."""
    paths = (path for folder in site_folders(prefix) for path in _targets_in(folder))
    return [path for path in paths if checkouts.owner_of_code(path)]


def _targets_in(site: str) -> Iterator[str]:
    for entry in os.scandir(site):
        is_finder = "editable" in entry.name and entry.name.endswith(".py")
        if entry.is_symlink():
            yield entry.path
        if is_finder or entry.name.endswith(".pth"):
            text = _text_of(entry.path)
            yield from (quoted["path"] for quoted in re.finditer(_QUOTED_PATH, text))
            lines = (line.strip() for line in text.splitlines() if line.startswith(("/", ".")))
            yield from (os.path.join(site, line) for line in lines)


def _text_of(file: str) -> str:
    with suppress(OSError), digests.open_regular(file) as stream:
        return os.fsdecode(stream.read(_READ_BYTES)).replace("\0", "")
    return ""
