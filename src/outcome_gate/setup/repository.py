"""Which projects of a repository are registered with a host, and which settings serve them."""

import os
from pathlib import Path

from outcome_gate import hosts
from outcome_gate.hosts.switches import is_ours
from outcome_gate.setup.registration import Origin
from outcome_gate.workspace import git, project, roster

ORIGINS = (Origin.SHARED, Origin.LOCAL)
# A client that starts in a subfolder loads the top's copy of any other file.
_LOADED_ONLY_WHERE_IT_STARTS = (".claude/settings.json", ".gemini/settings.json")


def top_of(root: Path) -> Path:
    """A home folder that is a repository does not count: its settings apply everywhere."""
    top = project.git_top(str(root))
    is_home = top == os.path.realpath(os.path.expanduser("~"))
    return Path(top) if top and not is_home else root


class Repository:
    def __init__(self, root: Path, host_name: str) -> None:
        self.top = top_of(root)
        self._host_name = host_name
        self._names = hosts.load(host_name).SETTINGS
        self.has_two_files = self._names[Origin.LOCAL] != self._names[Origin.SHARED]

    def files_for(self, root: Path, origin: Origin) -> list[Path]:
        """With hooks in these, they run once, whether the client starts at the top or in `root`."""
        name = self._names[origin]
        folders = [self.top, root] if name in _LOADED_ONLY_WHERE_IT_STARTS else [self.top]
        return [folder / name for folder in dict.fromkeys(folders)]

    def own_file(self, root: Path, origin: Origin) -> Path:
        return root / self._names[origin]

    def projects(self, origin: Origin) -> list[Path]:
        """Those that the top's settings serve. A project at the top alone needs no list."""
        listed = [self.top / entry.path for entry in self._entries(origin)]
        if listed:
            return listed
        return [self.top] if self.has_hooks(self.top, origin) else []

    def unlisted_projects(self, origin: Origin) -> list[Path]:
        """Those in subfolders that have hooks only in their own settings."""
        if not project.git_top(str(self.top)):
            return []
        options = ("-z", "--cached", "--others", "--exclude-standard", "--", f"*/{project.CONFIG}")
        found = git.run(str(self.top), "ls-files", *options, GIT_LITERAL_PATHSPECS="0")
        configs = filter(None, os.fsdecode(found.output).split("\0"))
        roots = [self.top / config.removesuffix(f"/{project.CONFIG}") for config in configs]
        listed = self.projects(origin)
        return [root for root in roots if root not in listed and self.has_hooks(root, origin)]

    def origin_of(self, root: Path) -> Origin | None:
        for origin in ORIGINS:
            has_own_hooks = root != self.top and self.has_hooks(root, origin)
            if has_own_hooks or root in self.projects(origin):
                return origin
        return None

    def has_hooks(self, folder: Path, origin: Origin) -> bool:
        file = self.own_file(folder, origin)
        text = file.read_text(errors="replace") if file.is_file() else ""
        return is_ours(text) and (self.has_two_files or f"--origin {origin}" in text)

    def save(self, origin: Origin, roots: list[Path]) -> list[Path]:
        """The list's file, if it changed and is one to commit."""
        file = self._list_file(origin)
        entries = [entry for entry in roster.read(file) if entry.host != self._host_name]
        if roots != [self.top]:
            paths = [os.path.relpath(root, self.top) for root in roots]
            entries += [roster.Entry(host=self._host_name, path=path) for path in paths]
        has_changed = roster.write(file, entries)
        return [Path(file)] if has_changed and origin is Origin.SHARED else []

    def _entries(self, origin: Origin) -> list[roster.Entry]:
        """A shared list is anybody's text, and must not lead out of the repository."""
        entries = roster.read(self._list_file(origin))
        own = [entry for entry in entries if entry.host == self._host_name]
        return [entry for entry in own if self._is_inside(entry.path)]

    def _is_inside(self, path: str) -> bool:
        return project.inside(os.path.realpath(self.top / path), str(self.top))

    def _list_file(self, origin: Origin) -> str:
        listing = project.shared_roster if origin is Origin.SHARED else project.private_roster
        return listing(str(self.top))
