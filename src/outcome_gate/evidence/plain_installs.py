"""Finds the `src` folders of which a plain `pip install .` has left a copy in the environment.

Python imports that copy, whichever code the check is meant to run.
"""

from __future__ import annotations

import csv
import filecmp
import glob
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from outcome_gate.evidence import editables
from outcome_gate.rules.errors import Unmet
from outcome_gate.workspace import git, project

_ENVIRONMENTS = (".venv", "venv")
_NOT_OF_THE_SOURCE = r"^\.\./|\.dist-info/|\.pyc$"


def sources(root: str, folder: str, search_path: str, only_stale: bool) -> Iterator[str]:
    """From the root. `folder` is where the suite runs."""
    for site in _sites(root, folder, search_path):
        for record in glob.glob(f"{glob.escape(site)}/*.dist-info/direct_url.json"):
            metadata = Path(record).parent
            with suppress(OSError, ValueError, KeyError, Unmet):
                source = _source_of(metadata, root)
                if source and (not only_stale or _is_stale(metadata, source)):
                    yield os.path.relpath(source, root)


def _sites(root: str, folder: str, search_path: str) -> list[str]:
    """Of the project's own environment, or else of the one on `PATH`."""
    prefixes = [f"{place}/{name}" for place in (folder, root) for name in _ENVIRONMENTS]
    if python := shutil.which("python3", path=search_path):
        prefixes.append(editables.prefix_of(python))
    return next(filter(None, map(editables.site_folders, prefixes)), [])


def _source_of(metadata: Path, root: str) -> Path | None:
    """None for another project's install, an editable one, or one with parts that a build made."""
    origin = json.loads((metadata / "direct_url.json").read_bytes())
    source = Path(unquote(urlsplit(origin["url"]).path), "src").resolve()
    is_of_project = project.inside(str(source), root) and source.is_dir()
    if origin["dir_info"].get("editable") or not is_of_project:
        return None
    absent = (source / file for file in _files(metadata) if not (source / file).is_file())
    return source if all(_was_ever_committed(file, root) for file in absent) else None


def _was_ever_committed(file: Path, root: str) -> bool:
    return bool(git.entries(root, "log", "-1", "--format=%H", "--", str(file)))


def _is_stale(metadata: Path, source: Path) -> bool:
    installed = _files(metadata)
    _, differing, absent = filecmp.cmpfiles(source, metadata.parent, installed, shallow=False)
    modules = {str(file.relative_to(source)) for file in source.rglob("*.py")}
    return bool(differing or absent or modules.difference(installed))


def _files(metadata: Path) -> list[str]:
    """Those that were installed for Python to import or read."""
    rows = csv.reader((metadata / "RECORD").read_text(encoding="utf-8").splitlines())
    return [file for file, *_ in rows if not re.search(_NOT_OF_THE_SOURCE, file)]
