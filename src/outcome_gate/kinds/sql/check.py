"""The rows of a read-only query."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from outcome_gate.evidence import content
from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.sql import databases
from outcome_gate.rules import classify, limits
from outcome_gate.rules.errors import BadInput, Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.specs import Spec
from outcome_gate.rules.states import Reason

_SHOWN_ROWS = 10


def prepare(spec: Spec) -> Spec:
    if "equals" not in spec and "min_rows" not in spec and not spec["validator"]:
        keys = "`equals`, `min_rows` or `validator`"
        raise BadInput(f"a query alone proves nothing. Say what it must give with {keys}")
    database = spec["database"]
    is_sqlite = "://" not in database or database.startswith(("sqlite:///", "file:///"))
    if not is_sqlite and not databases.is_postgres(database):
        raise BadInput("`database` must be a SQLite file's path or a postgresql:// URL")
    return spec


def promise(spec: Spec) -> str:
    gives = f"at least {spec.get('min_rows', 1)} rows"
    if "equals" in spec:
        gives = classify.shown(spec["equals"])
    return f"`{' '.join(spec['sql'].split())}` gives {gives}"


def observe(spec: Spec, context: CheckContext) -> Iterator[Fact]:
    database = context.fill(spec["database"])
    connect = databases.postgres if databases.is_postgres(database) else databases.sqlite
    wanted = spec.get("min_rows", 0 if spec.get("equals") == [] else 1)
    with connect(database, spec["sql"], context) as result:
        rows = [list(map(_as_json, row)) for row in islice(result.rows, limits.ROWS)]
        further = islice(result.rows, max(1, wanted - len(rows)))
        count = len(rows) + sum(1 for _ in further)
    compares = "equals" in spec or spec["validator"]
    if count > len(rows) and compares:
        problem = f"the query gives over {limits.ROWS:,} rows. Let it count or filter them"
        raise Unmet(Reason.OVER_LIMIT, problem)
    context.details["rows"] = count
    repeated = _repeated_names(result.columns) | result.repeated_keys
    if repeated and spec["validator"]:
        raise _needs_aliases(repeated)
    records = [_record(result.columns, row) for row in rows]
    body = content.in_memory(spec, context, json.dumps(records).encode(), ".json")
    body.parsed = records, True
    expected = f"at least {wanted} rows"
    yield Fact.of("rows", count >= wanted, Reason.TOO_FEW_ROWS, expected, f"{count} rows")
    if "equals" in spec:
        typed = context.fill(spec["equals"])
        holds = any(classify.same_value(typed, shape) for shape in _shapes(rows, result.columns))
        if not holds and repeated and _has_mapping(typed):
            raise _needs_aliases(repeated)
        is_one_value = len(rows) == len(result.columns) == 1
        seen = classify.shown(rows[0][0] if is_one_value else rows[:_SHOWN_ROWS])
        expected = promise({**spec, "equals": typed})
        yield Fact.of("equals", holds, Reason.ROWS_DIFFER, expected, seen)
    yield from body.acceptance()


def _repeated_names(columns: list[str]) -> set[str]:
    """In a subquery or a view, SQLite calls the second `total` `total:1`."""
    counts = Counter(re.sub(r":\d+$", "", column) for column in columns)
    return {name for name, count in counts.items() if count > 1 and name in columns}


def _needs_aliases(repeated: set[str]) -> Unmet:
    seen = f"more than one column is called {', '.join(sorted(repeated))}"
    advice = "Alias the columns in the contract's query with AS"
    return Unmet(
        Reason.BAD_CONTRACT, f"{seen}. {advice}", "an alias for each column that shares a name"
    )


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
