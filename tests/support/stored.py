"""The project that format version 1 left behind, unpacked from tests/stored."""

import json
import subprocess
import sys
from pathlib import Path

from support.harness import REPOSITORY, Project

ARCHIVE = REPOSITORY / "tests/stored/format-1.tar.gz"


class StoredProject(Project):
    """The stored state holds whole paths, so every command sees the project at /mnt."""

    def __init__(self, folder):
        super().__init__(folder, init=False)
        subprocess.run(["tar", "-xzf", ARCHIVE, "--no-same-owner", "-C", folder], check=True)
        # Old state is removed after some weeks, and the archive is older than that.
        subprocess.run(["find", self.home, "-exec", "touch", "{}", "+"], check=True)
        self.hooks = json.loads(self.settings.read_text())["hooks"]
        self.mounts = ["--dev-bind", "/", "/", "--bind", folder, "/mnt"]
        self.mounts += ["--ro-bind", sys.prefix, "/mnt/env"]
        self.env["HOME"] = "/mnt/home"
        self.cwd = Path("/mnt/project")

    def run(self, argv, env=None, **more):
        mounted = ["bwrap", *self.mounts, "--chdir", self.cwd, *argv]
        return super().run(mounted, env, **{**more, "cwd": "/"})
