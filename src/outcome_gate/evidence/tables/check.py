"""Reads a table once, and judges it by all of an artifact's keys."""

from __future__ import annotations

from typing import TYPE_CHECKING, BinaryIO

from outcome_gate.evidence.tables.conditions import Condition, NotNull, Unique
from outcome_gate.formats.tables import opening
from outcome_gate.formats.tables.headers import Sought
from outcome_gate.formats.tables.table import Table, folded
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import first_few, plural

if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.evidence.tables.schema_check import SchemaCheck
    from outcome_gate.rules.specs import ContentKeys, Validator

_SHOWN_COLUMNS = 30


class TableCheck:
    """No fact of it shows a cell of a sensitive artifact."""

    def __init__(self, spec: ContentKeys, context: CheckContext) -> None:
        self._is_sensitive = spec["sensitive"]
        self._min_rows = spec.get("min_rows", 1)
        not_null = context.fill(spec.get("not_null", []))
        unique = context.fill(spec.get("unique", []))
        self._conditions: list[Condition] = [
            *map(NotNull, not_null),
            *(Unique(column, self._is_sensitive) for column in unique),
        ]
        self._schema_checks = _schema_checks(spec)
        self._required = [*context.fill(spec.get("columns", [])), *not_null, *unique]
        for schema_check in self._schema_checks.values():
            self._required += schema_check.required

    def facts(self, stream: BinaryIO, ending: str) -> list[Fact]:
        """All but those of its schemas."""
        hints = [name for check in self._schema_checks.values() for name in check.columns]
        try:
            facts = self._facts(opening.read(stream, ending, Sought(self._required, hints)))
        except Unmet as error:
            facts = [Fact("table", error.reason, error.expected, str(error))]
        return [fact.quoting_nothing() for fact in facts]

    def violations(self, validator: Validator) -> str:
        """Of one of its schemas, once the table has been read. Empty if there are none."""
        return self._schema_checks[validator["name"]].faults()

    def _facts(self, table: Table) -> list[Fact]:
        rows = 0
        # With the wrong row for a header, the rows below would only seem ragged.
        is_worth_reading = table.may_gain_columns or not self._lacking(table)
        for batch in table.batches() if is_worth_reading else ():
            rows += len(batch.numbers)
            for condition in self._conditions:
                condition.see(batch)
            for schema_check in self._schema_checks.values():
                schema_check.see(batch, table.columns)
        facts = [self._columns(table)] if self._required else []
        least = f"at least {plural(self._min_rows, 'row')}"
        has_enough = rows >= self._min_rows
        facts.append(
            Fact.of("min_rows", has_enough, Reason.TOO_FEW_ROWS, least, plural(rows, "row"))
        )
        return facts + [condition.fact() for condition in self._conditions]

    def _lacking(self, table: Table) -> list[str]:
        there = set(map(folded, table.columns))
        return [name for name in dict.fromkeys(self._required) if folded(name) not in there]

    def _columns(self, table: Table) -> Fact:
        expected = f"the columns {', '.join(dict.fromkeys(self._required))}"
        lacking = self._lacking(table)
        if not lacking:
            return Fact("columns", None, expected, "present")
        seen = f"there is no column {', '.join(lacking)}"
        if any("," in name for name in lacking):
            seen += ". To name several, write them in brackets: [a, b]"
        if table.columns and not self._is_sensitive:  # What stands for its header may be a row.
            seen += f". It has: {first_few(table.columns, _SHOWN_COLUMNS)}"
        return Fact("columns", Reason.COLUMN_MISSING, expected, seen)


def _schema_checks(spec: ContentKeys) -> dict[str, SchemaCheck]:
    schemas = [validator for validator in spec["validator"] if "schemas" in validator]
    if not schemas:
        return {}
    from outcome_gate.evidence.tables.schema_check import (
        SchemaCheck,  # Its library is slow to load.
    )

    return {each["name"]: SchemaCheck(each["schemas"], spec["sensitive"]) for each in schemas}
