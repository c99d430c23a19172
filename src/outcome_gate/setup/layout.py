"""Makes a folder a project: its config, and where its contracts and validators go."""

import os
from pathlib import Path

from outcome_gate.contracts import catalog
from outcome_gate.formats import yamltext
from outcome_gate.rules.errors import BadInput
from outcome_gate.workspace import project

_CONFIG = """\
# outcome-gate gates the project that holds this file.
contracts: {contracts}
validators: {validators}
require_contract: false  # true blocks the completion of a task that has no contract
"""
_IGNORED = f"{project.LOG_NAMES}\n"


def root_for(folder: str | None) -> Path:
    """The named folder, else the enclosing project, else the repository's top, else here."""
    here = project.real_path(folder or ".")
    if not os.path.isdir(here):
        raise BadInput(f"{folder} is no folder. Name the project's root")
    if folder:
        return Path(here)
    if place := project.locate(here):
        return Path(place.project)
    return Path(project.git_top(here) or here)


def make_project(root: Path) -> list[str]:
    """The files that it wrote."""
    wanted = {project.CONFIG: _config_for(root), f"{project.FOLDER}/.gitignore": _IGNORED}
    absent = [name for name in wanted if not os.path.lexists(root / name)]
    for name in absent:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(wanted[name], encoding="utf-8")
    return absent


def _config_for(root: Path) -> str:
    """A usual name that the project uses for something else is left to it."""
    contracts = "contracts"
    if not _holds_only_contracts(root / "contracts"):
        contracts = f"{project.FOLDER}/contracts"
    validators = "validators"
    if not _holds_only_validators(root / "validators", root / "contracts"):
        validators = f"{project.FOLDER}/validators"
    return _CONFIG.format(contracts=contracts, validators=validators)


def _holds_only_contracts(folder: Path) -> bool:
    return not folder.is_file() and all(map(_looks_like_contract, _files_in(folder)))


def _holds_only_validators(folder: Path, contracts_folder: Path) -> bool:
    """The folder is ours if it holds only schemas, or if a contract names one of its files."""
    if folder.is_file():
        return False
    files = _files_in(folder)
    contracts = filter(_looks_like_contract, _files_in(contracts_folder))
    texts = b" ".join(contract.read_bytes() for contract in contracts)
    is_named = b"validator" in texts and any(os.fsencode(file.stem) in texts for file in files)
    return is_named or all(file.suffix == ".json" for file in files)


def _looks_like_contract(file: Path) -> bool:
    """A contract with a mistake in it is still ours, and `lint` will name the mistake."""
    if file.suffix.lower() not in (".yaml", ".yml") or not file.is_file():
        return False
    data = file.read_bytes()
    try:
        value, _ = yamltext.as_typed(data)
    except yamltext.YamlError:
        return b"artifacts:" in data
    return isinstance(value, dict) and ("artifacts" in value or "when" in value)


def _files_in(folder: Path) -> list[Path]:
    names = catalog.names_in(str(folder))
    return [folder / name for name in names if not name.lower().startswith("readme")]
