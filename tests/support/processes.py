"""Starts a hook without root's rights, and finds what it left running."""

import os
import time
from contextlib import suppress
from pathlib import Path

# Root may read anything, which would hide every permission fault.
UNPRIVILEGED = (
    ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
)


def survivors(project):
    """The processes that a hook started, once those that were killed have had time to go."""
    for _ in range(100):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"HOOKED={project.root}\0".encode() in (process / "environ").read_bytes():
                    found.append((process / "cmdline").read_bytes())
        if not found:
            break
        time.sleep(0.03)
    return found
