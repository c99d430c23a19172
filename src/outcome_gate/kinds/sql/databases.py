"""Read-only queries. Nothing that a query says can write, and params are only ever bound."""

from __future__ import annotations

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple
from urllib.parse import unquote

from outcome_gate.evidence.context import PLACEHOLDER, CheckContext
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system.extras import extra_missing

# Settings of Prisma's own client, which libpq refuses.
_PRISMA_POOL_PARAMETERS = (
    "connection_limit",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "pgbouncer",
    "pool_timeout",
    "socket_timeout",
    "statement_cache_size",
)
_TOKENS = (
    r"('(?:[^']|'')*+')"  # A string.
    r'|(--[^\n]*|/\*.*?\*/|"[^"]*")'  # What may hide one: a comment or a quoted name.
    r"|(\$\{(?:env:)?\w+\})|(?<![:\w]):([a-z]\w*)"  # A placeholder of either form.
)


class Result(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]
    repeated_keys: set[str]  # In JSON values. It fills as the rows are read.


def is_postgres(database: str) -> bool:
    return bool(re.match(r"postgres(ql)?(\+\w+)?://", database))


def _bound(query: str, context: CheckContext, mark: str) -> tuple[str, list[Any]]:
    """The query with numbered markers in place of its placeholders, and their values."""
    values: list[Any] = []

    def marker(placeholder: str, as_text: bool) -> str:
        value = context.fill(placeholder)
        # SQLite sorts all text above all numbers, so `count(*) > '5'` would never hold.
        is_number = mark == "?" and not as_text and re.fullmatch(r"0|-?[1-9]\d{0,17}", value)
        values.append(int(value) if is_number else value)
        return f"{mark}{len(values)}"

    def spliced(found: re.Match[str]) -> str:
        return f"' || CAST({marker(found[0], as_text=True)} AS TEXT) || '"

    def rewrite(found: re.Match[str]) -> str:
        if found[1] and re.fullmatch(PLACEHOLDER, found[1][1:-1]):
            return marker(found[1][1:-1], as_text=True)
        if found[1] and "${" in found[1]:
            return f"({re.sub(PLACEHOLDER, spliced, found[1])})"
        if found[3] or found[4] in context.params:
            return marker(found[3] or f"${{{found[4]}}}", as_text=False)
        return found[0]

    return re.sub(_TOKENS, rewrite, query, flags=re.DOTALL).strip().rstrip(";"), values


def _sqlite_path(database: str, tree: str) -> str:
    if database.startswith("file:"):
        name = unquote(re.sub(r"^file:(//(?=/))?", "", database).partition("?")[0])
        # Prisma starts at its schema's folder or at the root, depending on its version.
        places = [os.path.join(tree, name), os.path.join(tree, "prisma", name)]
    else:
        places = [os.path.join(tree, database.removeprefix("sqlite:///"))]
    found = {os.path.realpath(place) for place in places if os.path.exists(place)}
    expected = f"the database {database}"
    if not found:
        problem = "it does not exist, or its path in the contract is wrong"
        raise Unmet(Reason.NOT_FOUND, problem, expected)
    if len(found) > 1:
        problem = "both the project's root and prisma/ have it. Give `database` as a plain path"
        raise Unmet(Reason.BAD_CONTRACT, problem, expected)
    return found.pop()


@contextmanager
def sqlite(database: str, query: str, context: CheckContext) -> Iterator[Result]:
    import sqlite3

    from outcome_gate.kinds.sql.sqlite_files import read_only_uri

    path = _sqlite_path(database, context.tree)
    try:
        with (
            read_only_uri(path, context.deadline) as uri,
            closing(sqlite3.connect(uri, uri=True)) as connection,
        ):
            # ATTACH and VACUUM INTO would make files.
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.execute("PRAGMA query_only = ON")
            connection.set_progress_handler(lambda: time.monotonic() > context.deadline, 100_000)
            connection.text_factory = lambda data: data.decode(errors="replace")
            cursor = connection.execute(*_bound(query, context, "?"))
            if cursor.description is None:
                raise Unmet(Reason.QUERY_FAILED, "the statement is no query. Write a SELECT")
            yield Result([column[0] for column in cursor.description], cursor, set())
    except sqlite3.Error as error:
        absent = str(error).startswith(("no such table", "no such column"))
        reason = Reason.NOT_FOUND if absent else Reason.QUERY_FAILED
        if str(error) == "interrupted":
            reason = Reason.TIMED_OUT
        raise Unmet(reason, str(error)) from None


def _for_libpq(database: str) -> tuple[str, str | None]:
    """The URL without what SQLAlchemy and Prisma add to it, and the schema that it names."""
    address, _, query = re.sub(r"^(\w+)\+\w+:", r"\1:", database).partition("?")
    schema = None
    kept = []
    for parameter in filter(None, query.split("&")):
        name, _, value = parameter.partition("=")
        if name == "schema":
            schema = unquote(value)
        elif name not in _PRISMA_POOL_PARAMETERS:
            kept.append(parameter)
    url = f"{address}?{'&'.join(kept)}" if kept else address
    return url, schema


def _load_json(text: str | bytes, repeated_keys: set[str]) -> Any:
    """An object that repeats a key, as `row_to_json` of a join does, becomes a list of pairs."""

    def without_loss(pairs: list[tuple[str, Any]]) -> dict[str, Any] | list[list[Any]]:
        mapping = dict(pairs)
        if len(mapping) == len(pairs):
            return mapping
        counts = Counter(key for key, _ in pairs)
        repeated_keys.update(key for key, count in counts.items() if count > 1)
        return [list(pair) for pair in pairs]

    return json.loads(text, object_pairs_hook=without_loss)


@contextmanager
def postgres(database: str, query: str, context: CheckContext) -> Iterator[Result]:
    try:
        import psycopg
        from psycopg.types.json import set_json_loads
    except ImportError:
        raise extra_missing("postgres") from None
    seconds = max(1, int(context.deadline - time.monotonic()))
    url, schema = _for_libpq(database)
    repeated_keys: set[str] = set()
    connect_seconds = min(seconds, limits.CONNECT_SECONDS)
    try:
        with closing(psycopg.connect(url, connect_timeout=connect_seconds)) as connection:
            connection.read_only = True
            connection.execute("SELECT set_config('statement_timeout', %s, true)", [f"{seconds}s"])
            if schema:
                set_search_path = "SELECT set_config('search_path', quote_ident(%s), true)"
                connection.execute(set_search_path, [schema])
            set_json_loads(lambda text: _load_json(text, repeated_keys), connection)
            # A server-side cursor takes one SELECT and nothing else.
            # Closing without a commit rolls back.
            with psycopg.RawServerCursor(connection, "outcome_gate") as cursor:
                cursor.itersize = 5000
                cursor.execute(*_bound(query, context, "$"))
                columns = [column.name for column in cursor.description or []]
                yield Result(columns, iter(cursor), repeated_keys)
    except psycopg.Error as error:
        absent = isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn)
        reason = (
            Reason.NOT_FOUND
            if absent
            else Reason.QUERY_FAILED
            if error.sqlstate
            else Reason.UNREACHABLE
        )
        reason = Reason.TIMED_OUT if isinstance(error, psycopg.errors.QueryCanceled) else reason
        raise Unmet(reason, str(error).partition("\n")[0]) from None
