"""`init` and `uninstall`: the project's folders and the host's settings."""

from __future__ import annotations

import glob
import math
import os
from collections.abc import Iterable
from pathlib import Path

from outcome_gate import hosts
from outcome_gate.contracts import catalog
from outcome_gate.formats import yamltext
from outcome_gate.hosts.switches import TASK_TOOLS, is_ours
from outcome_gate.rules import limits
from outcome_gate.rules.contract import Catalog
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json
from outcome_gate.setup import registration, settings
from outcome_gate.system import store
from outcome_gate.workspace import git, project

CONFIG = """\
# outcome-gate gates the project that holds this file.
contracts: {contracts}
validators: {validators}
require_contract: false  # true blocks the completion of a task that has no contract
"""
IGNORED = "receipts*.jsonl\n"


def root_for(folder: str | None) -> Path:
    """The named folder, else the enclosing project, else the repository's top, else here."""
    here = project.real_path(folder or ".")
    if not os.path.isdir(here):
        raise BadInput(f"{folder} is no folder. Name the project's root")
    place = project.locate(here)
    return Path(here if folder else place.project if place else project.git_top(here) or here)


def register(root: Path, host_name: str, origin: str) -> list[str]:
    """The files that changed. Everything is read before anything is written."""
    host = hosts.load(host_name)
    present = {name: settings.read(root / path) for name, path in host.SETTINGS.items()}
    if host.SETTINGS["shared"] != host.SETTINGS["local"] and settings.our_hooks(present["shared"]):
        origin = "shared"  # The team's registration serves. A second one would only run beside it.
    if origin == "local" and host_name != "claude" and is_tracked(root, host.SETTINGS[origin]):
        origin = "shared"  # A committed file must not get a personal path.
    file, before = root / host.SETTINGS[origin], present[origin]
    changed = make_project(root)
    found = catalog.of_root(str(root))
    if found.config.problem:
        raise BadInput(found.config.problem)
    for folder in (found.config.contracts, found.config.validators):
        (root / folder).mkdir(parents=True, exist_ok=True)
    after = settings.with_hooks(
        host.BASE | before, registration.entries(host_name, origin, host_seconds(found))
    )
    if host_name == "claude":
        after = with_claude_extras(after, found, file)
    if settings.write(file, after):
        changed.append(host.SETTINGS[origin])
    exclude_from_git(root, file, origin == "local")
    if origin == "shared" and host.SETTINGS["shared"] != host.SETTINGS["local"]:
        changed += remove_from(root, {root / host.SETTINGS["local"]: host_name})
    return changed


def host_seconds(found: Catalog) -> int:
    longest = max((contract.timeout for contract in found.contracts.values()), default=0)
    return max(
        limits.HOST_SECONDS, math.ceil(longest) + limits.HOST_SECONDS - limits.VERIFY_SECONDS
    )


def make_project(root: Path) -> list[str]:
    contracts, validators = root / "contracts", root / "validators"
    folders = {
        "contracts": "contracts"
        if holds_only_contracts(contracts)
        else f"{project.FOLDER}/contracts",
        "validators": "validators"
        if holds_only_validators(validators, contracts)
        else f"{project.FOLDER}/validators",
    }
    wanted = {project.CONFIG: CONFIG.format(**folders), f"{project.FOLDER}/.gitignore": IGNORED}
    absent = [name for name in wanted if not os.path.lexists(root / name)]
    for name in absent:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(wanted[name], encoding="utf-8")
    return absent


def visible(folder: Path) -> list[Path]:
    return [
        folder / name
        for name in catalog.names_in(str(folder))
        if not name.lower().startswith("readme")
    ]


def holds_only_contracts(folder: Path) -> bool:
    return not folder.is_file() and all(map(looks_like_contract, visible(folder)))


def looks_like_contract(file: Path) -> bool:
    """A contract with a mistake in it is still ours, and `lint` will name the mistake."""
    if file.suffix.lower() not in (".yaml", ".yml") or not file.is_file():
        return False
    try:
        value, _ = yamltext.as_typed(data := file.read_bytes())
    except yamltext.YamlError:
        return b"artifacts:" in data
    return isinstance(value, dict) and bool({"artifacts", "when"} & value.keys())


def holds_only_validators(folder: Path, contracts: Path) -> bool:
    """The folder is ours if it holds only schemas, or if a contract names one of its files."""
    files = visible(folder)
    texts = b" ".join(file.read_bytes() for file in visible(contracts) if looks_like_contract(file))
    named = b"validator" in texts and any(os.fsencode(file.stem) in texts for file in files)
    return not folder.is_file() and (named or all(file.suffix == ".json" for file in files))


def ask_rules(found: Catalog) -> list[str]:
    folders = (found.config.contracts, found.config.validators, project.FOLDER)
    return [
        f"Edit(/{os.path.normpath(folder)}/**)"
        for folder in folders
        if not folder.startswith(f"{project.FOLDER}/")
    ]


def own_file(file: Path) -> str:
    return store.path("installs", store.name_for(str(file)))


def with_claude_extras(before: Json, found: Catalog, file: Path) -> Json:
    """Turn the task tools on and make edits to contracts ask. What was there already stays the user's."""
    env, permissions = before.get("env", {}), before.get("permissions", {})
    asked = permissions.get("ask", [])
    if not settings.our_hooks(settings.read(file)):
        store.write(own_file(file), {"env": env.get(TASK_TOOLS), "ask": asked})
    ask = [*asked, *(rule for rule in ask_rules(found) if rule not in asked)]
    return {**before, "env": {**env, TASK_TOOLS: "1"}, "permissions": {**permissions, "ask": ask}}


def without_claude_extras(before: Json, found: Catalog, file: Path) -> Json:
    own = store.recall(own_file(file))
    env = {name: value for name, value in before.get("env", {}).items() if name != TASK_TOOLS}
    env |= {TASK_TOOLS: own["env"]} if own.get("env") is not None else {}
    permissions, ours = (
        before.get("permissions", {}),
        set(ask_rules(found)) - set(own.get("ask", [])),
    )
    ask = [rule for rule in permissions.get("ask", []) if rule not in ours]
    after = settings.with_value(before, "permissions", settings.with_value(permissions, "ask", ask))
    return settings.with_value(after, "env", env)


def is_tracked(root: Path, name: str) -> bool:
    return bool(project.git_top(str(root)) and git.ask(str(root), "ls-files", "--", name))


def exclude_from_git(root: Path, file: Path, excluded: bool) -> None:
    """For a file with a personal path. The repository's private exclude list changes nothing that is shared."""
    if top := project.git_top(str(root)):
        exclude = Path(project.common_folder(top), "info", "exclude")
        before = exclude.read_bytes() if exclude.exists() else b""
        ours = os.fsencode(f"\n# outcome-gate\n/{glob.escape(str(file.relative_to(top)))}\n")
        if (ours in before) != excluded:
            exclude.parent.mkdir(exist_ok=True)
            exclude.write_bytes(before + ours if excluded else before.replace(ours, b""))


def files_of(root: Path, host_names: Iterable[str]) -> dict[Path, str]:
    return {root / name: host for host in host_names for name in hosts.load(host).SETTINGS.values()}


def registered_hosts(root: Path) -> list[str]:
    files = files_of(root, hosts.NAMES).items()
    return list(
        dict.fromkeys(host for file, host in files if file.is_file() and is_ours(file.read_bytes()))
    )


def unregister(root: Path, host_names: list[str]) -> list[str]:
    """Contracts, config and receipts stay."""
    return remove_from(root, files_of(root, host_names))


def remove_from(root: Path, files: dict[Path, str]) -> list[str]:
    changed = []
    for file, before in {file: settings.read(file) for file in files}.items():
        if settings.our_hooks(before):
            after = settings.with_hooks(before, {})
            if files[file] == "claude":
                after = without_claude_extras(after, catalog.of_root(str(root)), file)
            if after in ({}, hosts.load(files[file]).BASE) and not file.is_symlink():
                file.unlink()
                exclude_from_git(root, file, excluded=False)
            else:
                settings.write(file, after)
            changed.append(str(file.relative_to(root)))
    return changed
