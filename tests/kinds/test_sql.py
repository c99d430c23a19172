"""The `sql` kind, against SQLite and a real PostgreSQL."""

import glob
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing

import psycopg
import pytest

TABLE = """
CREATE TABLE users (id integer, email text, paid numeric, day date);
INSERT INTO users VALUES (1, 'a@x', 1.50, '2027-01-02'), (2, 'o''b%@x', 2, NULL);
"""
TOTALS = "SELECT a.total, b.total FROM (SELECT -5 AS total) a, (SELECT 7 AS total) b"
NO_DEBT = '{"properties": {"total": {"minimum": 0}}}'


@pytest.fixture(scope="session")
def postgres():
    """The address of a server on a socket in a temporary folder."""
    tools = os.path.dirname(
        max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None) or shutil.which("initdb")
    )
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "nobody")

        def run(program, *words):
            command = [f"{tools}/{program}", "-D", f"{folder}/data", *words]
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **user)

        run(
            "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=test",
            "--encoding=UTF8",
            "--no-locale",
        )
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
    project.env["DB"] = (
        "app #1?.db" if request.param == "sqlite" else request.getfixturevalue("postgres")
    )

    def verdict(query, keys, params="", top=""):
        project.artifact(
            f"{{sql: {json.dumps(query)}, database: '${{env:DB}}', {keys}}}",
            f"params: {{v: x}}\n{top}",
        )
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
        (
            "SELECT paid, day FROM users ORDER BY id",
            "equals: [[1.50, 2027-01-02], [2, null]]",
            "verified",
        ),
        (
            "SELECT id, email FROM users WHERE email LIKE 'a%'",
            "equals: {id: 1, email: a@x}",
            "verified",
        ),
        ("SELECT id FROM users WHERE id = 9", "equals: []", "verified"),
        ("SELECT id FROM users WHERE id = 9", "equals: 9", "missing too_few_rows"),
        ("SELECT id FROM users", "min_rows: 2", "verified"),
        ("SELECT id FROM users", "min_rows: 3", "missing too_few_rows"),
        ("SELECT id FROM users", "validator: rows", "validator_failed schema_violation"),
        ("SELECT id FROM orders", "min_rows: 1", "missing not_found"),
        (TOTALS, "equals: [-5, 7]", "verified"),
        (TOTALS, "equals: [7, 7]", "validator_failed rows_differ"),
        (TOTALS, "min_rows: 1", "verified"),
        (TOTALS, "equals: {total: 7}", "unverified bad_contract"),
        (TOTALS, "equals: [{total: 7}]", "unverified bad_contract"),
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
    assert (
        ask(f"SELECT count(*) FROM users WHERE {where}", f"equals: {count}", f'v="{value}"')
        == "verified"
    )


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


@pytest.mark.quick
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


def test_a_validator_needs_a_name_for_each_column(ask, project):
    project.write("validators/no-debt.json", NO_DEBT)
    for query in (TOTALS, "SELECT * FROM (SELECT 7 AS total, -5 AS total) totals"):
        assert ask(query, "validator: no-debt") == "unverified bad_contract"
        assert "called total. Alias the columns" in project.reply.reason
    assert ask("SELECT 7 AS total, -5 AS change", "validator: no-debt") == "verified"


def test_the_digest_covers_each_column_of_one_name(ask, project):
    digests = set()
    for first in (1, 2):
        assert ask(f"SELECT {first} AS total, 7 AS total", "min_rows: 1") == "verified"
        passes = [found for found in project.receipts("outcome") if found["state"] == "verified"]
        digests.add(passes[-1]["artifacts"][0]["sha256"])
    assert len(digests) == 2


@pytest.mark.quick
def test_the_judge_sees_each_column_of_one_name(project):
    sqlite3.connect(project.root / "app.db").close()
    project.write("validators/fair.md", "Is it fair?")
    project.contract(f"""
        artifacts:
          totals: {{sql: '{TOTALS}', database: app.db, min_rows: 1}}
          opinion:
            judge: totals
            rubric: fair
            model: any
            run: 'cat > ~/asked; echo VERDICT: PASS'
    """)
    assert project.verdict() == "verified"
    assert '["total", -5], ["total", 7]' in (project.home / "asked").read_text()


@pytest.mark.parametrize("ask", ["postgres"], indirect=True)
def test_a_json_value_loses_no_repeated_key(ask, project):
    project.write("validators/no-debt.json", f'{{"properties": {{"sums": {NO_DEBT}}}}}')
    query = f"SELECT row_to_json(totals) AS sums FROM ({TOTALS}) totals"
    assert ask(query, "validator: no-debt") == "unverified bad_contract"
    assert ask(query, "equals: {total: 7}") == "unverified bad_contract"
    assert ask(query, "min_rows: 1") == "verified"
    assert ask("SELECT json_build_object('total', 7)", "equals: {total: 7}") == "verified"


@pytest.mark.parametrize("ask", ["postgres"], indirect=True)
def test_prismas_schema_is_the_search_path(ask, project, postgres):
    with psycopg.connect(postgres) as connection:
        connection.execute('CREATE SCHEMA "Shop"; CREATE TABLE "Shop".users AS SELECT 9 AS id')
    project.env["DB"] = f"{postgres}&schema=Shop&connection_limit=5&pool_timeout=2&pgbouncer=true"
    assert ask("SELECT id FROM users", "equals: 9") == "verified"
    project.env["DB"] = f"{postgres}&schema=absent"
    assert ask("SELECT id FROM users", "min_rows: 1") == "missing not_found"


@pytest.mark.parametrize(
    ("database", "files", "verdict"),
    [
        ("file:./dev.db", ["dev.db"], "verified"),
        ("file:./dev.db?connection_limit=1", ["prisma/dev.db"], "verified"),
        ("file://{root}/dev.db", ["dev.db"], "verified"),
        ("file:./dev.db", ["dev.db", "prisma/dev.db"], "unverified bad_contract"),
        ("file:./dev.db?mode=rwc", [], "missing not_found"),
    ],
)
def test_prismas_file_url(project, database, files, verdict):
    for name in files:
        with closing(sqlite3.connect(project.write(name, b""))) as connection:
            connection.executescript(TABLE)
    database = database.format(root=project.root)
    project.artifact(f"{{sql: SELECT id FROM users, database: '{database}', min_rows: 2}}")
    assert project.verdict() == verdict


WRITER = """
import os, sqlite3, sys
path, ending, padding = sys.argv[1:]
connection = sqlite3.connect(path, isolation_level=None)
connection.execute("PRAGMA synchronous = OFF")
connection.execute(f"CREATE TABLE padding AS SELECT zeroblob({padding})")
if ending == "exclusive":
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
connection.execute("PRAGMA journal_mode = WAL")
connection.execute("CREATE TABLE users AS SELECT 1 AS id")
connection.execute("BEGIN")
connection.execute("INSERT INTO users VALUES (2)")
if ending == "closed":
    connection.close()
print("written", flush=True)
if ending == "live":
    sys.stdin.read()
os._exit(0)
"""


@pytest.mark.parametrize("padding", [0, 65 * 2**20], ids=["small", "large"])
@pytest.mark.parametrize("ending", ["closed", "live", "crashed", "exclusive"])
def test_reading_in_wal_mode_sees_each_commit_and_touches_no_file(project, ending, padding):
    folder = project.root / "data"
    folder.mkdir()
    (project.root / "app.db").symlink_to("data/app.db")
    project.artifact("{sql: SELECT id FROM users, database: app.db, equals: [1]}")
    scratch = project.home / "tmp"
    scratch.mkdir()
    command = [sys.executable, "-c", WRITER, folder / "app.db", ending, str(padding)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == b"written\n"
        if ending != "live":
            writer.wait()
        before = project.sh("ls -A . data; cksum data/*")
        assert ("app.db-wal" in before) == (ending != "closed")
        assert project.verdict(env={"TMPDIR": str(scratch)}) == "verified"
        assert project.sh("ls -A . data; cksum data/*") == before
    assert not list(scratch.iterdir())
    shutil.rmtree(folder)
