"""A build cache for a confined copy. Go must write to its cache, and an empty one is slow."""

from __future__ import annotations

import glob
import os
import re
import shutil
import sys
import time
from contextlib import suppress

from outcome_gate.kinds.tests.runners import compiled

# Go renews the time of an entry that it uses, once an hour. Today's suite has just run.
_IN_USE_SECONDS = 2 * 3600


def writable(env: dict[str, str], folder: str) -> str:
    """Fills the folder with the entries of the user's cache that are in use."""
    real = _real(env)
    oldest = time.time() - _IN_USE_SECONDS
    for shard in glob.glob("[0-9a-f][0-9a-f]", root_dir=real):
        os.makedirs(f"{folder}/{shard}")
        for entry in os.scandir(f"{real}/{shard}"):
            # Go may write an action's entry again, but never the data that it points to.
            bring = shutil.copyfile if entry.name.endswith("-a") else os.symlink
            with suppress(OSError):  # Another build has just trimmed it.
                if entry.stat().st_mtime > oldest:
                    bring(entry.path, f"{folder}/{shard}/{entry.name}")
    return folder


def _real(env: dict[str, str]) -> str:
    home = env.get("HOME", "")
    if sys.platform == "darwin":
        caches, settings = f"{home}/Library/Caches", f"{home}/Library/Application Support"
    else:
        caches = env.get("XDG_CACHE_HOME") or f"{home}/.cache"
        settings = env.get("XDG_CONFIG_HOME") or f"{home}/.config"
    written = compiled.text_of(env.get("GOENV") or f"{settings}/go/env")
    chosen = re.search(r"(?m)^GOCACHE=(.+)", written)
    return env.get("GOCACHE") or (chosen[1] if chosen else f"{caches}/go-build")
