"""The report's figures, as `report --json` prints them. docs/receipts.md defines them."""

from typing import TypedDict

RunsByState = dict[str, int]


class Coverage(TypedDict):
    runs: int
    total: int


class RunForAPerson(TypedDict):
    run_id: str
    contract: str | None
    state: str
    reason: str | None
    command: str


class Figures(TypedDict):
    verified: int
    expected: int
    coverage: Coverage
    tasks_without_contract: int
    false_completions: int
    runs_with_false_completions: int
    verified_first_time: int
    verified_after_repair: int
    verified_by_existence_only: int
    gate_faults: int
    contracts: dict[str, RunsByState]
    validators: dict[str, RunsByState]
    needs_person: int
    for_a_person: list[RunForAPerson]
    damaged_lines: int
    receipts_with_unknown_fields: int
    warnings: list[str]
