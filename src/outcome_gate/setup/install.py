"""Puts the hooks into a host's settings, and takes them out."""

import glob
import math
import os
from collections.abc import Iterable
from pathlib import Path

from outcome_gate import hosts
from outcome_gate.contracts import catalog
from outcome_gate.hosts.switches import is_ours
from outcome_gate.rules import limits
from outcome_gate.rules.contract import Catalog
from outcome_gate.rules.errors import BadInput
from outcome_gate.setup import claude_extras, layout, registration, settings
from outcome_gate.setup.registration import Origin
from outcome_gate.workspace import git, project


def register(root: Path, host_name: str, wanted: Origin) -> list[str]:
    """The files that changed. Everything is read before anything is written."""
    host = hosts.load(host_name)
    present = {origin: settings.read(root / name) for origin, name in host.SETTINGS.items()}
    local_name = host.SETTINGS[Origin.LOCAL]
    has_two_files = local_name != host.SETTINGS[Origin.SHARED]
    origin = wanted
    if has_two_files and settings.our_hooks(present[Origin.SHARED]):
        origin = Origin.SHARED  # The team's registration serves. A second would only run beside it.
    if origin is Origin.LOCAL and host_name != "claude" and _is_tracked(root, local_name):
        origin = Origin.SHARED  # A committed file must not get a personal path.

    changed = layout.make_project(root)
    found = _catalog_with_folders(root)
    file = root / host.SETTINGS[origin]
    entries = registration.entries(host_name, origin, _host_seconds(found))
    after = settings.with_hooks(host.BASE | present[origin], entries)
    if host_name == "claude":
        after = claude_extras.added(after, found.config, file)
    if settings.write(file, after):
        changed.append(host.SETTINGS[origin])
    _exclude_from_git(root, file, excluded=origin is Origin.LOCAL)
    if origin is Origin.SHARED and has_two_files:
        changed += _remove_from(root, {root / local_name: host_name})
    return changed


def unregister(root: Path, host_names: Iterable[str]) -> list[str]:
    """The files that changed. Contracts, config and receipts stay."""
    return _remove_from(root, _hosts_by_file(root, host_names))


def registered_hosts(root: Path) -> list[str]:
    names = []
    for file, host_name in _hosts_by_file(root, hosts.NAMES).items():
        if file.is_file() and is_ours(file.read_bytes()):
            names.append(host_name)
    return list(dict.fromkeys(names))


def _catalog_with_folders(root: Path) -> Catalog:
    found = catalog.of_root(str(root))
    if found.config.problem:
        raise BadInput(found.config.problem)
    for folder in (found.config.contracts, found.config.validators):
        (root / folder).mkdir(parents=True, exist_ok=True)
    return found


def _host_seconds(found: Catalog) -> int:
    longest = max((contract.timeout for contract in found.contracts.values()), default=0)
    margin = limits.HOST_SECONDS - limits.VERIFY_SECONDS
    return max(limits.HOST_SECONDS, math.ceil(longest) + margin)


def _is_tracked(root: Path, name: str) -> bool:
    return bool(project.git_top(str(root)) and git.ask(str(root), "ls-files", "--", name))


def _exclude_from_git(root: Path, file: Path, excluded: bool) -> None:
    """For a file with a personal path. Git's private exclude list changes nothing shared."""
    top = project.git_top(str(root))
    if not top:
        return
    exclude = Path(project.common_folder(top), "info", "exclude")
    before = exclude.read_bytes() if exclude.exists() else b""
    pattern = glob.escape(str(file.relative_to(top)))
    ours = os.fsencode(f"\n# outcome-gate\n/{pattern}\n")
    was_excluded = ours in before
    if was_excluded != excluded:
        exclude.parent.mkdir(exist_ok=True)
        exclude.write_bytes(before + ours if excluded else before.replace(ours, b""))


def _hosts_by_file(root: Path, host_names: Iterable[str]) -> dict[Path, str]:
    files = {}
    for host_name in host_names:
        for name in hosts.load(host_name).SETTINGS.values():
            files[root / name] = host_name
    return files


def _remove_from(root: Path, hosts_by_file: dict[Path, str]) -> list[str]:
    present = {file: settings.read(file) for file in hosts_by_file}
    changed = []
    for file, host_name in hosts_by_file.items():
        if not settings.our_hooks(present[file]):
            continue
        after = settings.with_hooks(present[file], {})
        if host_name == "claude":
            after = claude_extras.removed(after, catalog.of_root(str(root)).config, file)
        held_only_ours = after in ({}, hosts.load(host_name).BASE)
        if held_only_ours and not file.is_symlink():
            file.unlink()
            _exclude_from_git(root, file, excluded=False)
        else:
            settings.write(file, after)
        changed.append(str(file.relative_to(root)))
    return changed
