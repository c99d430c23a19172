"""A project's config and contracts. They are parsed again only when a file that they came from changed."""

from __future__ import annotations

import os

from outcome_gate.rules.contract import Catalog, Config, Contract
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.turn import Place
from outcome_gate.system import store
from outcome_gate.system.digests import Cache
from outcome_gate.workspace import project

_UNLISTED = (".", "__pycache__", "node_modules", "venv")


class _Parsed(Record):
    catalog: Catalog
    inputs: Json  # What it was parsed from.

    @classmethod
    def from_json(cls, stored: Json) -> _Parsed:
        return cls(catalog=Catalog.from_json(stored), inputs=stored["inputs"])

    def to_json(self) -> Json:
        return self.catalog.to_json() | {"inputs": self.inputs}


def load(place: Place, cache: Cache) -> Catalog:
    """The main checkout's contracts serve where a worktree has none of that name."""
    main = of_root(place.project, cache)
    if place.tree == place.project or not project.is_project(place.tree):
        return main
    own = of_root(place.tree, cache)
    return Catalog(config=own.config, contracts=main.contracts | own.contracts)


def of_root(root: str, cache: Cache | None = None) -> Catalog:
    cache = cache or Cache(root)
    last = _last_parsed(root)
    if (
        last
        and not last.catalog.config.problem
        and last.inputs == inputs(root, last.catalog, cache)
    ):
        return last.catalog
    parsed = _parse(root, last.catalog if last else None, cache)
    store.write(_file(root), parsed)
    return parsed.catalog


def last_read_contracts(root: str) -> list[Contract]:
    last = _last_parsed(root)
    return list(last.catalog.contracts.values()) if last else []


def _last_parsed(root: str) -> _Parsed | None:
    return store.load_if_there(_file(root), _Parsed.from_json)


def _file(root: str) -> str:
    return store.path("projects", store.name_for(root), "catalog.json")


def _parse(root: str, last: Catalog | None, cache: Cache) -> _Parsed:
    from outcome_gate.contracts import reader  # It loads the YAML and schema libraries.

    config_digest = cache.of_file(f"{root}/{project.CONFIG}")
    config = reader.read_config(root, last.config if last else None)
    contracts: dict[str, Contract] = {}
    for path in contract_files(root, config):
        name, _ = os.path.splitext(os.path.basename(path))
        contract = reader.read_contract(
            path, root, config, last.contracts.get(name) if last else None
        )
        if twin := contracts.get(name):
            twin.problem = (
                f"{os.path.relpath(path, root)}:1: another file has the id {name!r}. Rename one"
            )
            twin.pins |= contract.pins
        else:
            contracts[name] = contract
    catalog = Catalog(config=config, contracts=contracts)
    found = inputs(root, catalog, cache)
    # What was parsed is the key, so a file that changed meanwhile is parsed again next time.
    for contract in contracts.values():
        found["files"] |= contract.pins
    found["files"][f"{root}/{project.CONFIG}"] = config_digest
    return _Parsed(catalog=catalog, inputs=found)


def inputs(root: str, catalog: Catalog, cache: Cache) -> Json:
    config = catalog.config
    contracts = catalog.contracts
    files = {f"{root}/{project.CONFIG}", *contract_files(root, config)}
    files.update(path for contract in contracts.values() for path in contract.pins)
    return {
        "folder": os.path.isdir(os.path.join(root, config.contracts)),
        "reader": os.stat(__file__).st_ctime_ns,  # An upgrade may read the same text differently.
        "validators": _paths_under(os.path.join(root, config.validators)),
        "files": {path: cache.of_file(path) for path in files},
        # A broken contract may be waiting for a file that no pin names.
        "broken": any(c.problem and len(c.pins) > 1 for c in contracts.values())
        and os.urandom(8).hex(),
    }


def contract_files(root: str, config: Config) -> list[str]:
    folder = os.path.normpath(os.path.join(root, config.contracts))
    return [
        f"{folder}/{name}" for name in names_in(folder) if name.lower().endswith((".yaml", ".yml"))
    ]


def _paths_under(folder: str) -> list[str]:
    """A new file at any depth may be one that a validator names."""
    paths: list[str] = []
    for place, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(_UNLISTED)]
        paths += [f"{place}/{name}" for name in files]
    return sorted(paths)


def names_in(folder: str) -> list[str]:
    try:
        return sorted(
            name for name in os.listdir(folder) if not name.startswith((".", "__pycache__"))
        )
    except (FileNotFoundError, NotADirectoryError):
        return []
