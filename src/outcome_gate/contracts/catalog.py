"""A project's config and contracts, parsed again only when a file that they came from changed."""

from __future__ import annotations

import os
from contextlib import suppress

from outcome_gate.rules.contract import Catalog, Config, Contract
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.turn import Place, Snapshot
from outcome_gate.system import store
from outcome_gate.system.digests import Cache
from outcome_gate.workspace import excludes, known, project

_CONTRACT_ENDINGS = (".yaml", ".yml")
_HIDDEN = (".", "__pycache__")
_UNLISTED_FOLDERS = (*_HIDDEN, "node_modules", "venv")


class _Inputs(Record):
    """What a catalog was parsed from. It stands for as long as these are the same."""

    folder: bool  # Whether the contracts folder is there.
    reader: int  # When this code was installed. An upgrade may read the same text differently.
    validators: list[str]  # The paths in the validators folder.
    files: dict[str, str | None]  # The digests of the config, the contracts and their pins.
    broken: str | bool  # False, or a random text that never matches again.


class _Parsed(Record):
    catalog: Catalog
    inputs: _Inputs

    @classmethod
    def from_json(cls, stored: Json) -> _Parsed:
        return cls(catalog=Catalog.from_json(stored), inputs=_Inputs(**stored["inputs"]))

    def to_json(self) -> Json:
        return self.catalog.to_json() | {"inputs": self.inputs}


def load(place: Place, cache: Cache) -> Catalog:
    """The main checkout's contracts serve where a worktree has none of that name."""
    remember(place.project)
    main = of_root(place.project, cache)
    if place.tree == place.project or not project.is_project(place.tree):
        return main
    own = of_root(place.tree, cache)
    return Catalog(config=own.config, contracts=main.contracts | own.contracts)


def of_root(root: str, cache: Cache | None = None) -> Catalog:
    cache = cache or Cache(root)
    commit = project.kept_commit(root)
    return _read(_kept_copy(root, commit) if commit else root, cache)


def of_commit(root: str, commit: str) -> Catalog:
    """Where the tree has the commit's very validators, they run there, as they expect to."""
    # Only a branch's check needs these.
    from outcome_gate.contracts import reader
    from outcome_gate.workspace import tree

    if project.has_config(root):
        _read(root, Cache(root))  # Its pins tell which other files the copy may need.
    copy = _kept_copy(root, commit, only_committed=True)
    found = _read(copy, Cache(root))
    folder = os.path.normpath(f"{root}/{found.config.validators}")
    changed = tree.changes(root, Snapshot.at_commit(commit))
    if any(project.inside(f"{root}/{path}", folder) for path in changed):
        return found
    for name, contract in found.contracts.items():
        in_tree = reader.read_contract(contract.path, root, found.config)
        if not in_tree.problem and _judges(in_tree, root) == _judges(contract, copy):
            found.contracts[name] = in_tree
    return found


def remember(root: str) -> None:
    """Prepare for a switch to a branch from before `init`, which no event announces."""
    if not known.has(root):
        known.note(root, is_installed=True)
    with suppress(OSError):  # A sandbox may keep the git folder read-only.
        excludes.hide_logs(root)


def last_read_contracts(root: str) -> list[Contract]:
    last = _last_parsed(root)
    return list(last.catalog.contracts.values()) if last else []


def names_in(folder: str) -> list[str]:
    """Without the hidden ones."""
    try:
        names = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(name for name in names if not name.startswith(_HIDDEN))


def _read(root: str, cache: Cache) -> Catalog:
    last = _last_parsed(root)
    if last and _is_current(last, root, cache):
        return last.catalog
    parsed = _parse(root, last.catalog if last else None, cache)
    store.write(_stored_file(root), parsed)
    return parsed.catalog


def _judges(contract: Contract, root: str) -> dict[str, str | None]:
    """The digests of the other files that it judges by."""
    others = contract.pins.keys() - {contract.path}
    return {os.path.relpath(path, root): contract.pins[path] for path in others}


def _kept_copy(root: str, commit: str, only_committed: bool = False) -> str:
    """The root of a copy that is up to date."""
    from outcome_gate.contracts import kept, reader  # Other branches are spared them.

    # A schema or a judge may lean on a file outside the two folders.
    pinned = {path for contract in last_read_contracts(root) for path in contract.pins}
    copy = kept.Copy(root, commit, only_committed)
    with store.locked(copy.lock):
        copy.update_config()
        copy.update(
            reader.named_folders(copy.root), [os.path.relpath(path, root) for path in pinned]
        )
    return copy.root


def _last_parsed(root: str) -> _Parsed | None:
    return store.load_if_there(_stored_file(root), _Parsed.from_json)


def _stored_file(root: str) -> str:
    return store.path("projects", store.name_for(root), "catalog.json")


def _is_current(parsed: _Parsed, root: str, cache: Cache) -> bool:
    if parsed.catalog.config.problem:
        return False
    return parsed.inputs == _inputs_now(root, parsed.catalog, cache)


def _parse(root: str, last: Catalog | None, cache: Cache) -> _Parsed:
    from outcome_gate.contracts import reader  # It loads the YAML and schema libraries.

    config_file = f"{root}/{project.CONFIG}"
    config_digest = cache.of_file(config_file)
    config = reader.read_config(root, last.config if last else None)
    paths = _contract_files(root, config)
    contracts = reader.read_contracts(paths, root, config, last.contracts if last else {})
    catalog = Catalog(config=config, contracts=contracts)
    inputs = _inputs_now(root, catalog, cache)
    # What was parsed is the key, so a file that changed meanwhile is parsed again next time.
    for contract in contracts.values():
        inputs.files |= contract.pins
    inputs.files[config_file] = config_digest
    return _Parsed(catalog=catalog, inputs=inputs)


def _inputs_now(root: str, catalog: Catalog, cache: Cache) -> _Inputs:
    config = catalog.config
    files = {f"{root}/{project.CONFIG}", *_contract_files(root, config)}
    for contract in catalog.contracts.values():
        files.update(contract.pins)
    must_parse_again = any(map(_may_await_a_file, catalog.contracts.values()))
    return _Inputs(
        folder=os.path.isdir(os.path.join(root, config.contracts)),
        reader=os.stat(__file__).st_ctime_ns,
        validators=_paths_under(os.path.join(root, config.validators)),
        files={path: cache.of_file(path) for path in files},
        broken=os.urandom(8).hex() if must_parse_again else False,
    )


def _may_await_a_file(contract: Contract) -> bool:
    """A broken contract that leans on other files may be waiting for one that no pin names."""
    return bool(contract.problem) and len(contract.pins) > 1


def _contract_files(root: str, config: Config) -> list[str]:
    folder = os.path.normpath(os.path.join(root, config.contracts))
    names = names_in(folder)
    return [f"{folder}/{name}" for name in names if name.lower().endswith(_CONTRACT_ENDINGS)]


def _paths_under(top: str) -> list[str]:
    """A new file at any depth may be one that a validator names."""
    paths: list[str] = []
    for folder, subfolders, files in os.walk(top):
        subfolders[:] = [name for name in subfolders if not name.startswith(_UNLISTED_FOLDERS)]
        paths += [f"{folder}/{name}" for name in files]
    return sorted(paths)
