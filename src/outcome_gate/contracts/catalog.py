"""A project's config and contracts. They are parsed again only when a file that they came from changed."""

from __future__ import annotations

import os

from outcome_gate.system import store
from outcome_gate.system.digests import Cache
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Catalog, Config, Contract, Json, Place

_UNLISTED = (".", "__pycache__", "node_modules", "venv")


def load(place: Place, cache: Cache) -> Catalog:
    """The main checkout's contracts serve where a worktree has none of that name."""
    main = of_root(place["project"], cache)
    if place["tree"] == place["project"] or not project.is_project(place["tree"]):
        return main
    own = of_root(place["tree"], cache)
    return {"config": own["config"], "contracts": main["contracts"] | own["contracts"]}


def of_root(root: str, cache: Cache | None = None) -> Catalog:
    cache = cache or Cache(root)
    file = store.path("projects", store.name_for(root), "catalog.json")
    last = store.recall(file)
    if (
        last
        and not last["config"]["problem"]
        and last["inputs"] == inputs(root, last["config"], last["contracts"], cache)
    ):
        return {"config": last["config"], "contracts": last["contracts"]}
    from outcome_gate.contracts import reader

    config_digest = cache.of_file(f"{root}/{project.CONFIG}")
    config = reader.read_config(root, last.get("config"))
    contracts: dict[str, Contract] = {}
    for path in contract_files(root, config):
        name = os.path.splitext(os.path.basename(path))[0]
        contract = reader.read_contract(path, root, config, last.get("contracts", {}).get(name))
        if twin := contracts.get(name):
            problem = (
                f"{os.path.relpath(path, root)}:1: another file has the id {name!r}. Rename one"
            )
            contract = {**twin, "problem": problem, "pins": twin["pins"] | contract["pins"]}
        contracts[name] = contract
    found = inputs(root, config, contracts, cache)
    # What was parsed is the key, so a file that changed meanwhile is parsed again next time.
    found["files"] |= {
        path: pin for contract in contracts.values() for path, pin in contract["pins"].items()
    }
    found["files"][f"{root}/{project.CONFIG}"] = config_digest
    store.write(file, {"inputs": found, "config": config, "contracts": contracts})
    return {"config": config, "contracts": contracts}


def inputs(root: str, config: Config, contracts: dict[str, Contract], cache: Cache) -> Json:
    files = {f"{root}/{project.CONFIG}", *contract_files(root, config)}
    files.update(path for contract in contracts.values() for path in contract["pins"])
    return {
        "folder": os.path.isdir(os.path.join(root, config["contracts"])),
        "reader": os.stat(__file__).st_ctime_ns,  # An upgrade may read the same text differently.
        "validators": _paths_under(os.path.join(root, config["validators"])),
        "files": {path: cache.of_file(path) for path in files},
        # A broken contract may be waiting for a file that no pin names.
        "broken": any(c["problem"] and len(c["pins"]) > 1 for c in contracts.values())
        and os.urandom(8).hex(),
    }


def contract_files(root: str, config: Config) -> list[str]:
    folder = os.path.normpath(os.path.join(root, config["contracts"]))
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
