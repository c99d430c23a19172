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
    made = []
    if catalog.config.problem:
        made.append(Remark(Level.ERROR, catalog.config.problem))
    for contract in catalog.contracts.values():
        made += _of_contract(contract, root)
    return made


def _of_contract(contract: Contract, root: str) -> list[Remark]:
    if contract.problem:
        return [Remark(Level.ERROR, contract.problem)]
    source = Source(contract.path, root)
    findings = list(lint_paths.of_contract(contract, source.load(), root))
    for spec in contract.artifacts:
        findings += lint_checks.of_artifact(spec)
    return [Remark(found.level, f"{source.at(found.where)}: {found.text}") for found in findings]
