"""A query of a SQLite file. Nothing that it says can write."""

from __future__ import annotations

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import unquote

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.sql.databases import Result
from outcome_gate.kinds.sql.placeholders import Dialect, bound
from outcome_gate.kinds.sql.sqlite_files import read_only_uri
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason

_STEPS_BETWEEN_CLOCK_READS = 100_000


@contextmanager
def result(database: str, query: str, context: CheckContext) -> Iterator[Result]:
    path = _path(database, context.tree)
    try:
        with (
            read_only_uri(path, context.deadline) as uri,
            closing(sqlite3.connect(uri, uri=True)) as connection,
        ):
            _configure(connection, context.deadline)
            statement = bound(query, context, Dialect.SQLITE)
            cursor = connection.execute(statement.text, statement.values)
            if cursor.description is None:
                raise Unmet(Reason.QUERY_FAILED, "the statement is no query. Write a SELECT")
            columns = [name for name, *_ in cursor.description]
            yield Result(columns, cursor, repeated_keys=set())
    except sqlite3.Error as error:
        raise Unmet(_reason(str(error)), str(error)) from None


def _path(database: str, tree: str) -> str:
    places = _places(database, tree)
    found = {os.path.realpath(place) for place in places if os.path.exists(place)}
    expected = f"the database {database}"
    if not found:
        problem = "it does not exist, or its path in the contract is wrong"
        raise Unmet(Reason.NOT_FOUND, problem, expected)
    if len(found) > 1:
        problem = "both the project's root and prisma/ have it. Give `database` as a plain path"
        raise Unmet(Reason.BAD_CONTRACT, problem, expected)
    return found.pop()


def _places(database: str, tree: str) -> list[str]:
    if not database.startswith("file:"):
        return [os.path.join(tree, database.removeprefix("sqlite:///"))]
    address, _, _ = database.partition("?")
    name = unquote(re.sub(r"^file:(//(?=/))?", "", address))
    # Prisma starts at its schema's folder or at the root, depending on its version.
    return [os.path.join(tree, name), os.path.join(tree, "prisma", name)]


def _configure(connection: sqlite3.Connection, deadline: float) -> None:
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO make files.
    connection.execute("PRAGMA query_only = ON")
    connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CLOCK_READS)
    connection.text_factory = lambda data: data.decode(errors="replace")


def _reason(message: str) -> Reason:
    if message == "interrupted":
        return Reason.TIMED_OUT
    if message.startswith(("no such table", "no such column")):
        return Reason.NOT_FOUND
    return Reason.QUERY_FAILED
