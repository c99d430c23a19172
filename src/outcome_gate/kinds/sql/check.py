"""The rows of a read-only query."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from outcome_gate.evidence import content
from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.sql import databases
from outcome_gate.rules import classify, limits
from outcome_gate.rules.errors import BadInput, Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason

if TYPE_CHECKING:
    from outcome_gate.rules.specs import CheckedKeys, SqlSpec

_SHOWN_ROWS = 10


def prepare(keys: CheckedKeys) -> SqlSpec:
    spec: SqlSpec = keys
    if "equals" not in spec and "min_rows" not in spec and not spec["validator"]:
        choices = "`equals`, `min_rows` or `validator`"
        raise BadInput(f"a query alone proves nothing. Say what it must give with {choices}")
    database = spec["database"]
    if not databases.is_sqlite(database) and not databases.is_postgres(database):
        raise BadInput("`database` must be a SQLite file's path or a postgresql:// URL")
    return spec


def promise(spec: SqlSpec) -> str:
    if "equals" in spec:
        return _gives(spec, classify.shown(spec["equals"]))
    return _gives(spec, f"at least {spec.get('min_rows', 1)} rows")


def observe(spec: SqlSpec, context: CheckContext) -> Iterator[Fact]:
    wanted = _fewest_rows(spec)
    table = _read(spec, context, wanted)
    needs_every_row = "equals" in spec or spec["validator"]
    if needs_every_row and table.row_count > len(table.rows):
        problem = f"the query gives over {limits.ROWS:,} rows. Let it count or filter them"
        raise Unmet(Reason.OVER_LIMIT, problem)
    context.details["rows"] = table.row_count
    if table.repeated_names and spec["validator"]:
        raise _needs_aliases(table.repeated_names)
    records = [_record(table.columns, row) for row in table.rows]
    body = content.in_memory(spec, context, json.dumps(records).encode(), ".json")
    body.use_records(records)

    has_enough = table.row_count >= wanted
    seen = f"{table.row_count} rows"
    yield Fact.of("rows", has_enough, Reason.TOO_FEW_ROWS, f"at least {wanted} rows", seen)
    if "equals" in spec:
        yield _equals(spec, context.fill(spec["equals"]), table)
    yield from body.acceptance()


class _Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]  # The first `limits.ROWS` of them.
    row_count: int  # Beyond that limit, they are counted only as far as the contract needs.
    repeated_names: set[str]  # Of columns, and of keys in JSON values.


def _gives(spec: SqlSpec, outcome: str) -> str:
    on_one_line = " ".join(spec["sql"].split())
    return f"`{on_one_line}` gives {outcome}"


def _fewest_rows(spec: SqlSpec) -> int:
    if "min_rows" in spec:
        return spec["min_rows"]
    expects_none = spec.get("equals") == []
    return 0 if expects_none else 1


def _read(spec: SqlSpec, context: CheckContext, wanted: int) -> _Table:
    with _result(spec, context) as result:
        rows = [list(map(_as_json, row)) for row in islice(result.rows, limits.ROWS)]
        further = islice(result.rows, max(1, wanted - len(rows)))
        row_count = len(rows) + sum(1 for _ in further)
    repeated = _repeated_names(result.columns) | result.repeated_keys
    return _Table(result.columns, rows, row_count, repeated)


def _result(spec: SqlSpec, context: CheckContext) -> AbstractContextManager[databases.Result]:
    """Only the driver that is used is imported. PostgreSQL's is an extra."""
    database = context.fill(spec["database"])
    if databases.is_postgres(database):
        from outcome_gate.kinds.sql import postgres

        return postgres.result(database, spec["sql"], context)
    from outcome_gate.kinds.sql import sqlite

    return sqlite.result(database, spec["sql"], context)


def _equals(spec: SqlSpec, wanted: Any, table: _Table) -> Fact:
    shapes = _shapes(table.rows, table.columns)
    holds = any(classify.same_value(wanted, shape) for shape in shapes)
    if not holds and table.repeated_names and _has_mapping(wanted):
        raise _needs_aliases(table.repeated_names)
    is_one_value = len(table.rows) == len(table.columns) == 1
    found = table.rows[0][0] if is_one_value else table.rows[:_SHOWN_ROWS]
    expected = _gives(spec, classify.shown(wanted))
    return Fact.of("equals", holds, Reason.ROWS_DIFFER, expected, classify.shown(found))


def _repeated_names(columns: list[str]) -> set[str]:
    """In a subquery or a view, SQLite calls the second `total` `total:1`."""
    counts = Counter(re.sub(r":\d+$", "", column) for column in columns)
    return {name for name, count in counts.items() if count > 1 and name in columns}


def _needs_aliases(repeated: set[str]) -> Unmet:
    seen = f"more than one column is called {', '.join(sorted(repeated))}"
    advice = "Alias the columns in the contract's query with AS"
    expected = "an alias for each column that shares a name"
    return Unmet(Reason.BAD_CONTRACT, f"{seen}. {advice}", expected)


def _record(columns: list[str], row: list[Any]) -> dict[str, Any] | list[list[Any]]:
    """A mapping would drop a column whose name repeats, so such a row is a list of pairs."""
    mapping = dict(zip(columns, row, strict=True))
    if len(mapping) == len(columns):
        return mapping
    return [list(pair) for pair in zip(columns, row, strict=True)]


def _has_mapping(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_has_mapping, value))
    return isinstance(value, dict)


def _shapes(rows: list[list[Any]], columns: list[str]) -> Iterator[Any]:
    """Each way to write the whole result: all rows, the only column, row or value."""
    yield rows
    yield [_record(columns, row) for row in rows]
    if len(columns) == 1:
        yield [row[0] for row in rows]
    if len(rows) == 1:
        yield rows[0]
        yield _record(columns, rows[0])
    if len(rows) == len(columns) == 1:
        yield rows[0][0]


def _as_json(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | float | str | dict):
        return value
    if isinstance(value, list):
        return list(map(_as_json, value))
    if isinstance(value, Decimal) and value.is_finite():
        return int(value) if value == int(value) else float(value)
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
