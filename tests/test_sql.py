"""The `sql` kind, against SQLite and a real PostgreSQL."""

import glob
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing

import psycopg
import pytest

TABLE = """
CREATE TABLE users (id integer, email text, paid numeric, day date);
INSERT INTO users VALUES (1, 'a@x', 1.50, '2027-01-02'), (2, 'o''b%@x', 2, NULL);
"""


@pytest.fixture(scope="session")
def postgres():
    """The address of a server on a socket in a temporary folder."""
    tools = os.path.dirname(max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None) or shutil.which("initdb"))
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "nobody")

        def run(program, *words):
            command = [f"{tools}/{program}", "-D", f"{folder}/data", *words]
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **user)

        run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-locale")
        run("pg_ctl", "start", "--wait", "-l", "log", "-o", f"-k {folder} -c listen_addresses=")
        url = f"postgresql://test:hunter2-secret@/postgres?host={folder}"
        with psycopg.connect(url) as connection:
            connection.execute(f"{TABLE} CREATE SEQUENCE counter")
        yield url
        run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(params=["sqlite", "postgres"])
def ask(request, project):
    with closing(sqlite3.connect(project.root / "app #1?.db")) as connection:
        connection.executescript(TABLE)
    project.env["DB"] = "app #1?.db" if request.param == "sqlite" else request.getfixturevalue("postgres")

    def verdict(query, keys, params="", top=""):
        project.artifact(f"{{sql: {json.dumps(query)}, database: '${{env:DB}}', {keys}}}", f"params: {{v: x}}\n{top}")
        project.prompt(f"[contract:report {params}]")
        found = project.verdict()
        project.stop("[waiting: next]")
        project.session += "x"
        return found

    return verdict


@pytest.mark.parametrize(
    ("query", "keys", "verdict"),
    [
        ("SELECT count(*) FROM users;", "equals: 2", "verified"),
        ("SELECT count(*) FROM users", "equals: 0", "validator_failed rows_differ"),
        ("SELECT id FROM users ORDER BY id", "equals: 1", "validator_failed rows_differ"),
        ("SELECT id FROM users ORDER BY id", "equals: [1, 2]", "verified"),
        ("SELECT paid, day FROM users ORDER BY id", "equals: [[1.50, 2027-01-02], [2, null]]", "verified"),
        ("SELECT id, email FROM users WHERE email LIKE 'a%'", "equals: {id: 1, email: a@x}", "verified"),
        ("SELECT id FROM users WHERE id = 9", "equals: []", "verified"),
        ("SELECT id FROM users WHERE id = 9", "equals: 9", "missing too_few_rows"),
        ("SELECT id FROM users", "min_rows: 2", "verified"),
        ("SELECT id FROM users", "min_rows: 3", "missing too_few_rows"),
        ("SELECT id FROM users", "validator: rows", "validator_failed schema_violation"),
        ("SELECT id FROM orders", "min_rows: 1", "missing not_found"),
        ("SELEC 1", "min_rows: 1", "unverified query_failed"),
    ],
)
def test_state(ask, query, keys, verdict):
    assert ask(query, keys) == verdict


@pytest.mark.parametrize(
    ("where", "value", "count"),
    [
        ("email = ${v}", "o'b%@x", 1),
        ("email = '${v}'", "x' OR '1'='1", 0),
        ("email LIKE '${v}%' -- isn't ${v}", "a@", 1),
        ("id + 0 > :v", "1", 1),
    ],
)
def test_params_are_bound(ask, where, value, count):
    assert ask(f"SELECT count(*) FROM users WHERE {where}", f"equals: {count}", f'v="{value}"') == "verified"


def test_nothing_writes(ask, project):
    for query in (
        "DELETE FROM users RETURNING id",
        "WITH gone AS (DELETE FROM users RETURNING id) SELECT * FROM gone",
        "SELECT 1; COMMIT; SET TRANSACTION READ WRITE; DELETE FROM users; COMMIT",
        "SELECT nextval('counter')",
        "ATTACH 'new.db' AS new",
        "VACUUM INTO 'new.db'",
    ):
        assert ask(query, "min_rows: 1") == "unverified query_failed", query
    assert ask("SELECT count(*) FROM users", "equals: 2") == "verified"
    assert not (project.root / "new.db").exists()


def test_an_endless_query_is_ended(ask):
    query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    assert ask(query, "equals: 1", top="timeout: 2") == "unverified timed_out"


def test_the_migration_example_creates_no_database(project):
    project.example("migration")
    assert project.verdict() == "needs_human not_found"
    assert not (project.root / "app.db").exists()
    with closing(sqlite3.connect(project.root / "app.db")) as connection:
        connection.executescript(TABLE)
    assert project.verdict() == "verified"


def test_a_server_that_is_down_is_unverified_and_its_password_is_not_shown(project):
    project.artifact("{sql: SELECT 1, database: '${env:DB}', equals: 1}")
    url = f"postgresql://test:hunter2-secret@/postgres?host={project.home}"
    assert project.verdict(env={"DB": url}) == "unverified unreachable"
    assert project.run(["grep", "-r", "hunter2", project.root, project.home]).returncode == 1


def test_a_query_needs_an_expectation(project):
    project.artifact("{sql: SELECT count(*) FROM users, database: a.db}")
    assert "a query alone proves nothing" in project.cli("lint").stdout
