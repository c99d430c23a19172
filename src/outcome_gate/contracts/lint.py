"""Finds contracts that can be read, but cannot fail, cannot pass or can never bind."""

from __future__ import annotations

from typing import NamedTuple

from outcome_gate.contracts import lint_checks, lint_paths
from outcome_gate.contracts.remarks import Level
from outcome_gate.contracts.source import Source
from outcome_gate.rules.contract import Catalog, Contract


class Remark(NamedTuple):
    level: Level
    text: str


def remarks(catalog: Catalog, root: str) -> list[Remark]:
    problem = catalog.config.problem
    made = [Remark("error", problem)] if problem else []
    for contract in catalog.contracts.values():
        made += _of_contract(contract, root)
    return made


def _of_contract(contract: Contract, root: str) -> list[Remark]:
    if contract.problem:
        return [Remark("error", contract.problem)]
    source = Source(contract.path, root)
    found = list(lint_paths.of_contract(contract, source.load(), root))
    for spec in contract.artifacts:
        found += lint_checks.of_artifact(spec)
    return [Remark(level, f"{source.at(where)}: {text}") for where, level, text in found]
