"""Read-only queries. Nothing that a query says can write, and params are only ever bound."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import quote

from .. import limits
from ..errors import Unmet, extra_missing
from .scene import PLACEHOLDER, Scene

Rows = tuple[list[str], Iterator[tuple[Any, ...]]]
# A string, then what may hide one (comments and quoted names), then a placeholder of either form.
TOKENS = r"""('(?:[^']|'')*+')|(--[^\n]*|/\*.*?\*/|"[^"]*")|(\$\{(?:env:)?\w+\})|(?<![:\w]):([a-z]\w*)"""


def is_postgres(database: str) -> bool:
    return bool(re.match(r"postgres(ql)?(\+\w+)?://", database))


def bound(query: str, scene: Scene, mark: str) -> tuple[str, list[Any]]:
    """The query with numbered markers in place of its placeholders, and their values."""
    values: list[Any] = []

    def marker(placeholder: str, as_text: bool) -> str:
        value = scene.fill(placeholder)
        # SQLite sorts all text above all numbers, so `count(*) > '5'` would never hold.
        values.append(
            int(value) if mark == "?" and not as_text and re.fullmatch(r"0|-?[1-9]\d{0,17}", value) else value
        )
        return f"{mark}{len(values)}"

    def rewrite(found: re.Match[str]) -> str:
        if found[1] and re.fullmatch(PLACEHOLDER, found[1][1:-1]):
            return marker(found[1][1:-1], as_text=True)
        if found[1] and "${" in found[1]:
            joined = re.sub(PLACEHOLDER, lambda m: f"' || CAST({marker(m[0], as_text=True)} AS TEXT) || '", found[1])
            return f"({joined})"
        if found[3] or found[4] in scene.params:
            return marker(found[3] or f"${{{found[4]}}}", as_text=False)
        return found[0]

    return re.sub(TOKENS, rewrite, query, flags=re.DOTALL).strip().rstrip(";"), values


@contextmanager
def sqlite(database: str, query: str, scene: Scene) -> Iterator[Rows]:
    import sqlite3

    if not os.path.exists(path := os.path.join(scene.tree, database.removeprefix("sqlite:///"))):
        raise Unmet("not_found", "it does not exist, or its path in the contract is wrong", f"the database {database}")
    try:
        with closing(sqlite3.connect(f"file:{quote(os.fsencode(path))}?mode=ro", uri=True)) as connection:
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would make files.
            connection.execute("PRAGMA query_only = ON")
            connection.set_progress_handler(lambda: time.monotonic() > scene.deadline, 100_000)
            connection.text_factory = lambda data: data.decode(errors="replace")
            cursor = connection.execute(*bound(query, scene, "?"))
            if cursor.description is None:
                raise Unmet("query_failed", "the statement is no query. Write a SELECT")
            yield [column[0] for column in cursor.description], cursor
    except sqlite3.Error as error:
        absent = str(error).startswith(("no such table", "no such column"))
        reason = "timed_out" if str(error) == "interrupted" else "not_found" if absent else "query_failed"
        raise Unmet(reason, str(error)) from None


@contextmanager
def postgres(database: str, query: str, scene: Scene) -> Iterator[Rows]:
    try:
        import psycopg
    except ImportError:
        raise extra_missing("postgres") from None
    seconds = max(1, int(scene.deadline - time.monotonic()))
    url = re.sub(r"^(\w+)\+\w+:", r"\1:", database)  # As SQLAlchemy spells it.
    try:
        with closing(psycopg.connect(url, connect_timeout=min(seconds, limits.CONNECT_SECONDS))) as connection:
            connection.read_only = True
            connection.execute("SELECT set_config('statement_timeout', %s, true)", [f"{seconds}s"])
            # A server-side cursor takes one SELECT and nothing else. Closing without a commit rolls back.
            with psycopg.RawServerCursor(connection, "outcome_gate") as cursor:
                cursor.itersize = 5000
                cursor.execute(*bound(query, scene, "$"))
                yield [column.name for column in cursor.description or []], iter(cursor)
    except psycopg.Error as error:
        absent = isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn)
        reason = "not_found" if absent else "query_failed" if error.sqlstate else "unreachable"
        reason = "timed_out" if isinstance(error, psycopg.errors.QueryCanceled) else reason
        raise Unmet(reason, str(error).partition("\n")[0]) from None
