"""Finds the `src` folders of which a plain `pip install .` has left a copy in the environment.

Python imports that copy, whichever code the check is meant to run.
"""

from __future__ import annotations

import glob
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from outcome_gate.evidence import editables
from outcome_gate.workspace import project

_ENVIRONMENTS = (".venv", "venv")


def sources(root: str, folder: str, search_path: str, only_stale: bool) -> Iterator[str]:
    """From the root. `folder` is where the suite runs."""
    for site in _sites(root, folder, search_path):
        for record in glob.glob(f"{glob.escape(site)}/*.dist-info/direct_url.json"):
            metadata = Path(record).parent
            with suppress(OSError, ValueError, KeyError):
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
    """None for another project's install, an editable one, or one with compiled parts."""
    origin = json.loads((metadata / "direct_url.json").read_bytes())
    source = Path(unquote(urlsplit(origin["url"]).path), "src").resolve()
    if origin["dir_info"].get("editable") or not project.inside(str(source), root):
        return None
    is_compiled = any(file.endswith(".so") for file in _files(metadata))
    return source if source.is_dir() and not is_compiled else None


def _is_stale(metadata: Path, source: Path) -> bool:
    """A file that the source lacks may be one that the build makes."""
    return any(
        (source / file).read_bytes() != (metadata.parent / file).read_bytes()
        for file in _files(metadata)
        if file.endswith(".py") and (source / file).is_file()
    )


def _files(metadata: Path) -> list[str]:
    lines = (metadata / "RECORD").read_text(encoding="utf-8").splitlines()
    return [line.partition(",")[0] for line in lines]
