"""A query of a PostgreSQL server. Nothing that it says can write."""

from __future__ import annotations

import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple
from urllib.parse import unquote

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.sql.databases import Result
from outcome_gate.kinds.sql.placeholders import Dialect, bound
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system.extras import extra_missing

try:
    import psycopg
    from psycopg.types.json import set_json_loads
except ImportError:
    raise extra_missing("postgres") from None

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
_ROWS_IN_A_FETCH = 5000


@contextmanager
def result(database: str, query: str, context: CheckContext) -> Iterator[Result]:
    seconds = max(1, int(context.deadline - time.monotonic()))
    connect_seconds = min(seconds, limits.CONNECT_SECONDS)
    address = _for_libpq(database)
    repeated_keys: set[str] = set()
    try:
        # Closing without a commit rolls back.
        with closing(psycopg.connect(address.url, connect_timeout=connect_seconds)) as connection:
            _configure(connection, seconds, address.schema)
            set_json_loads(lambda text: _load_json(text, repeated_keys), connection)
            # A server-side cursor takes one SELECT and nothing else.
            with psycopg.RawServerCursor(connection, "outcome_gate") as cursor:
                cursor.itersize = _ROWS_IN_A_FETCH
                statement = bound(query, context, Dialect.POSTGRES)
                cursor.execute(statement.text, statement.values)
                columns = [column.name for column in cursor.description or []]
                yield Result(columns, iter(cursor), repeated_keys)
    except psycopg.Error as error:
        first_line, _, _ = str(error).partition("\n")
        raise Unmet(_reason(error), first_line) from None


class _Address(NamedTuple):
    url: str
    schema: str | None


def _for_libpq(database: str) -> _Address:
    """Without what SQLAlchemy and Prisma add to the URL."""
    without_driver = re.sub(r"^(?P<scheme>\w+)\+\w+:", r"\g<scheme>:", database)
    url, _, query = without_driver.partition("?")
    schema = None
    kept = []
    for parameter in filter(None, query.split("&")):
        name, _, value = parameter.partition("=")
        if name == "schema":
            schema = unquote(value)
        elif name not in _PRISMA_POOL_PARAMETERS:
            kept.append(parameter)
    if kept:
        url += "?" + "&".join(kept)
    return _Address(url, schema)


def _configure(connection: psycopg.Connection[Any], seconds: int, schema: str | None) -> None:
    connection.read_only = True
    connection.execute("SELECT set_config('statement_timeout', %s, true)", [f"{seconds}s"])
    if schema:
        connection.execute("SELECT set_config('search_path', quote_ident(%s), true)", [schema])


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


def _reason(error: psycopg.Error) -> Reason:
    if isinstance(error, psycopg.errors.QueryCanceled):
        return Reason.TIMED_OUT
    if isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn):
        return Reason.NOT_FOUND
    server_answered = bool(error.sqlstate)
    return Reason.QUERY_FAILED if server_answered else Reason.UNREACHABLE
