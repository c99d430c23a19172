"""The rows of a read-only query."""

from __future__ import annotations

import json
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from .. import classify, limits
from ..errors import BadInput, Unmet
from ..evidence import content, databases
from ..evidence.scene import Scene
from ..model import Fact, Spec

SHOWN_ROWS = 10


def prepare(spec: Spec) -> Spec:
    if "equals" not in spec and "min_rows" not in spec and not spec["validator"]:
        raise BadInput("a query alone proves nothing. Say what it must give with `equals`, `min_rows` or `validator`")
    if (
        "://" in (database := spec["database"])
        and not databases.is_postgres(database)
        and not database.startswith("sqlite:///")
    ):
        raise BadInput("`database` must be a SQLite file's path or a postgresql:// URL")
    return spec


def promise(spec: Spec) -> str:
    gives = classify.shown(spec["equals"]) if "equals" in spec else f"at least {spec.get('min_rows', 1)} rows"
    return f"`{' '.join(spec['sql'].split())}` gives {gives}"


def observe(spec: Spec, scene: Scene) -> Iterator[Fact]:
    database, compares = scene.fill(spec["database"]), "equals" in spec or spec["validator"]
    connect = databases.postgres if databases.is_postgres(database) else databases.sqlite
    with connect(database, spec["sql"], scene) as (columns, cursor):
        rows = [list(map(as_json, row)) for row in islice(cursor, limits.ROWS)]
        count = len(rows) + sum(1 for _ in islice(cursor, max(1, spec.get("min_rows", 0) - len(rows))))
    if count > len(rows) and compares:
        raise Unmet("over_limit", f"the query gives over {limits.ROWS:,} rows. Let it count or filter them")
    scene.record["rows"] = count
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    body = content.in_memory(spec, scene, json.dumps(records).encode(), ".json")
    body.parsed = records, True
    wanted = spec.get("min_rows", 0 if spec.get("equals") == [] else 1)
    yield classify.check("rows", count >= wanted, "too_few_rows", f"at least {wanted} rows", f"{count} rows")
    if "equals" in spec:
        typed = scene.fill(spec["equals"])
        holds = any(classify.same_value(typed, shape) for shape in shapes(rows, records))
        seen = rows[0][0] if len(rows) == len(columns) == 1 else rows[:SHOWN_ROWS]
        yield classify.check("equals", holds, "rows_differ", promise({**spec, "equals": typed}), classify.shown(seen))
    yield from body.acceptance()


def shapes(rows: list[list[Any]], records: list[dict[str, Any]]) -> Iterator[Any]:
    """Each way to write the whole result: all rows, the only column, the only row, the only value."""
    yield from (rows, records)
    if all(len(row) == 1 for row in rows):
        yield [row[0] for row in rows]
    if len(rows) == 1:
        yield from (rows[0], records[0], *(rows[0] if len(rows[0]) == 1 else ()))


def as_json(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | float | str | dict):
        return value
    if isinstance(value, list):
        return list(map(as_json, value))
    if isinstance(value, Decimal) and value.is_finite():
        return int(value) if value == int(value) else float(value)
    return value.hex() if isinstance(value, bytes) else value.isoformat() if hasattr(value, "isoformat") else str(value)
