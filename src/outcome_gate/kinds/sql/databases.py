"""What SQLite and PostgreSQL have in common, and how their addresses differ."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple


class Result(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]
    repeated_keys: set[str]  # In JSON values. It fills as the rows are read.


def is_postgres(database: str) -> bool:
    return bool(re.match(r"postgres(ql)?(\+\w+)?://", database))


def is_sqlite(database: str) -> bool:
    return "://" not in database or database.startswith(("sqlite:///", "file:///"))
