"""Puts the hooks into a host's settings, and takes them out."""

import glob
import math
import os
from collections.abc import Iterable
from pathlib import Path

from outcome_gate import hosts
from outcome_gate.contracts import catalog, kept
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json
from outcome_gate.setup import claude_extras, layout, registration, settings
from outcome_gate.setup.registration import Origin
from outcome_gate.setup.repository import ORIGINS, Repository
from outcome_gate.workspace import excludes, git, known, project


def register(root: Path, host_name: str, wanted: Origin) -> list[str]:
    """The files that changed. Everything is read before anything is written."""
    if known.was_uninstalled(str(root)):
        known.note(str(root), is_installed=True)
    installation = _Installation(root, host_name)
    origin = installation.origin_for(wanted)
    joining = installation.joining(origin)
    installation.refuse_bad_settings(joining)

    # On a branch from before `init`, a new config would stop the switch back.
    changed = [] if project.kept_commit(str(root)) else layout.make_project(root)
    _prepare_folders(root)
    catalog.remember(str(root))
    return changed + _names(installation.add(joining, origin), root)


def unregister(root: Path, host_names: Iterable[str]) -> list[str]:
    """The files that changed. Contracts, config and receipts stay."""
    installations = [_Installation(root, host_name) for host_name in host_names]
    for installation in installations:
        installation.refuse_bad_settings([root])
    changed: list[Path] = []
    for installation in installations:
        changed += installation.remove()
    if project.is_project(str(root)) and not registered_hosts(root):
        known.note(str(root), is_installed=False)
        kept.discard(str(root))
    return _names(changed, root)


def registered_hosts(root: Path) -> list[str]:
    return [name for name in hosts.NAMES if Repository(root, name).origin_of(root)]


def served_beside(root: Path, host_names: Iterable[str]) -> list[str]:
    """The repository's other projects that are registered with these hosts."""
    roots: list[Path] = []
    for host_name in host_names:
        for origin in ORIGINS:
            roots += Repository(root, host_name).projects(origin)
    return [str(other) for other in dict.fromkeys(roots) if other != root]


class _Installation:
    """Of one project with one host. The settings at a repository's top serve all its projects."""

    def __init__(self, root: Path, host_name: str) -> None:
        self._root = root
        self._host_name = host_name
        self._host = hosts.load(host_name)
        self._repository = Repository(root, host_name)
        self._served = {origin: self._repository.projects(origin) for origin in ORIGINS}

    def origin_for(self, wanted: Origin) -> Origin:
        repository = self._repository
        if repository.has_two_files:
            # The team's registration serves. A second would only run beside it.
            is_listed = repository.origin_of(self._root) is Origin.SHARED
            is_teams = is_listed and repository.has_hooks(self._root, Origin.SHARED)
        else:
            # A committed file must not get a personal path.
            files = repository.files_for(self._root, Origin.LOCAL)
            is_teams = any(map(_is_tracked, files)) or bool(self._others(Origin.SHARED))
        return Origin.SHARED if is_teams else wanted

    def joining(self, origin: Origin) -> list[Path]:
        """The project, and each other whose hooks would run beside its new ones, or be replaced."""
        roots = [self._root]
        repository = self._repository
        if not repository.has_two_files:
            roots += self._served[Origin.LOCAL]
        if origin is Origin.LOCAL or not repository.has_two_files:
            roots += repository.unlisted_projects(Origin.LOCAL)
        return list(dict.fromkeys(roots))

    def refuse_bad_settings(self, roots: list[Path]) -> None:
        for folder in [self._repository.top, *roots]:
            for name in self._host.SETTINGS.values():
                settings.read(folder / name)

    def add(self, joining: list[Path], origin: Origin) -> list[Path]:
        changed: list[Path] = []
        for its_origin, roots in self._served.items():
            staying = [root for root in roots if root not in joining]
            self._served[its_origin] = [*staying, *joining] if its_origin is origin else staying
        for root in joining:
            files = self._repository.files_for(root, origin)
            changed += [file for file in files if self._write_hooks(file, origin)]
            changed += self._leave([root], but=files)
        return changed + self._save_lists()

    def remove(self) -> list[Path]:
        leaving = [self._root]
        if self._root == self._repository.top:  # A deleted project cannot take its own hooks out.
            for roots in self._served.values():
                leaving += [root for root in roots if not project.is_project(str(root))]
        for origin, roots in self._served.items():
            self._served[origin] = [root for root in roots if root not in leaving]
        return self._leave(leaving, but=[]) + self._save_lists()

    def _others(self, origin: Origin) -> list[Path]:
        return [root for root in self._served[origin] if root != self._root]

    def _users_of(self, file: Path) -> list[Path]:
        users: list[Path] = []
        for origin, roots in self._served.items():
            users += [root for root in roots if file in self._repository.files_for(root, origin)]
        return users

    def _save_lists(self) -> list[Path]:
        changed: list[Path] = []
        for origin, roots in self._served.items():
            changed += self._repository.save(origin, roots)
        return changed

    def _write_hooks(self, file: Path, origin: Origin) -> bool:
        users = self._users_of(file)
        entries = registration.entries(self._host_name, origin, _host_seconds(users))
        after = settings.with_hooks(self._host.BASE | settings.read(file), entries)
        if self._host_name == "claude":
            after = claude_extras.added(after, users, file)
        has_changed = settings.write(file, after)
        _exclude_from_git(file, is_excluded=origin is Origin.LOCAL)
        return has_changed

    def _leave(self, roots: list[Path], but: list[Path]) -> list[Path]:
        folders = (*roots, self._repository.top)
        files = [folder / name for folder in folders for name in self._host.SETTINGS.values()]
        left = [file for file in dict.fromkeys(files) if file not in but]
        return [file for file in left if self._take_out(roots, file)]

    def _take_out(self, roots: list[Path], file: Path) -> bool:
        """The hooks stay for as long as another project needs them."""
        after = settings.read(file)
        if not settings.our_hooks(after):
            return False
        users = self._users_of(file)
        if self._host_name == "claude":
            after = claude_extras.removed(after, roots, users, file)
        if not users:
            after = settings.with_hooks(after, {})
        if self._holds_nothing(after) and not file.is_symlink():
            file.unlink()
            _exclude_from_git(file, is_excluded=False)
            return True
        return settings.write(file, after)

    def _holds_nothing(self, content: Json) -> bool:
        return content in ({}, self._host.BASE)


def _prepare_folders(root: Path) -> None:
    config = catalog.of_root(str(root)).config
    if config.problem:
        raise BadInput(config.problem)
    for folder in (config.contracts, config.validators):
        (root / folder).mkdir(parents=True, exist_ok=True)


def _host_seconds(roots: list[Path]) -> int:
    timeouts: list[float] = []
    for root in roots:
        timeouts += [contract.timeout for contract in catalog.of_root(str(root)).contracts.values()]
    margin = limits.HOST_SECONDS - limits.VERIFY_SECONDS
    return max(limits.HOST_SECONDS, math.ceil(max(timeouts, default=0)) + margin)


def _is_tracked(file: Path) -> bool:
    top = project.git_top(str(file.parent))
    return bool(top and git.ask(top, "ls-files", "--", str(file.relative_to(top))))


def _exclude_from_git(file: Path, is_excluded: bool) -> None:
    """For a file with a personal path."""
    if top := project.git_top(str(file.parent.parent)):
        excludes.set_pattern(top, f"/{glob.escape(str(file.relative_to(top)))}", is_excluded)


def _names(files: list[Path], root: Path) -> list[str]:
    return [os.path.relpath(file, root) for file in dict.fromkeys(files)]
