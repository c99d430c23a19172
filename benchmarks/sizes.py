"""Each kind beside the bare check, each command and the API, and what ten times the input costs."""

import sqlite3
import sys
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

from goals import with_contracts
from stage import SCHEMA_CHECK, Stage
from support import sample_log

QUERY = (
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000000) "
    "SELECT count(*) FROM n"
)
SMALLER = "a tenth of that"


class SlowPage(BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(1)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"release 2")

    def log_message(self, *_):
        pass


def python(code):
    return f'{sys.executable} -c "{code}"'


def with_suite():
    stage = Stage("artifacts: {a: {tests: pytest -q}}")
    stage.write("test_a.py", "import time\ndef test_a(): time.sleep(1)\n")
    stage.commit()
    return stage


def kinds():
    stage = Stage("artifacts: {a: {command: sleep 1}}")
    yield "`command`", stage.completion(), {"the command": stage.command("sleep 1")}

    stage = with_suite()
    yield "`tests`", stage.completion(), {"`pytest -q`": stage.command("pytest -q")}

    server = HTTPServer(("127.0.0.1", 0), SlowPage)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    stage = Stage(f"artifacts: {{a: {{url: '{url}', contains: release}}}}")
    fetch = python(f"from urllib.request import urlopen; print(urlopen('{url}').read())")
    yield "`url`", stage.completion(), {"`urlopen`": stage.command(fetch, "release")}

    stage = Stage(f"artifacts: {{a: {{sql: '{QUERY}', database: a.db, equals: 6000000}}}}")
    with closing(sqlite3.connect(stage.root / "a.db")) as connection:
        connection.execute("CREATE TABLE a (b)")
    ask = python(f"import sqlite3; print(sqlite3.connect('a.db').execute('{QUERY}').fetchall())")
    yield "`sql`", stage.completion(), {"the query": stage.command(ask, "6000000")}

    stage = Stage("artifacts: {a: {git: {pushed: true}}}")
    stage.write("../slow-ssh", '#!/bin/sh\nsleep 1\nexec sh -c "$2"')
    stage.sh(
        f"chmod +x ../slow-ssh; git init -q --bare {stage.root}.git; "
        f"git remote add origin slow:{stage.root}.git"
    )
    stage.env |= {"GIT_SSH": f"{stage.root}/../slow-ssh", "GIT_SSH_VARIANT": "simple"}
    push = f"echo >> a; git add -A; git commit -qm a; git push -q {stage.root}.git HEAD"
    yield (
        "`git`",
        stage.completion(lambda: stage.sh(push)),
        {"`git ls-remote`": stage.command("git ls-remote origin")},
    )

    stage = Stage(
        "artifacts: {a: {file: out/report.json}, "
        "b: {judge: a, rubric: report-schema-v3, run: sleep 1; echo PASS}}"
    )
    yield (
        "`judge`",
        stage.completion(lambda: stage.report(33)),
        {"its command": stage.command("sleep 1")},
    )


def after_editing_a_test(stage):
    """With a test file changed and no stored list, the gate must work out the start's tests."""

    def work():
        stage.sh("echo '# edited' >> test_a.py")
        stage.sh(f"rm -rf {stage.root}-state/outcome-gate/lists")

    return stage.completion(work), {"`pytest -q`": stage.command("pytest -q")}


def confines(stage):
    return b"old code runs only confined" in stage.sh("outcome-gate doctor || true")


def without_confinement(stage):
    for tool in ("bwrap", "sandbox-exec"):
        stage.write(f"out/bin/{tool}", "#!/bin/sh\nexit 1\n")
    stage.sh("chmod +x out/bin/*")
    stage.env["PATH"] = f"{stage.root}/out/bin:{stage.env['PATH']}"
    return stage


def lost_tests():
    stage = with_suite()
    if confines(stage):
        yield "`tests`, with the start's suite run confined", *after_editing_a_test(stage)
    else:
        print("No row for a confined suite: `outcome-gate doctor` says why.", file=sys.stderr)

    stage = without_confinement(with_suite())
    yield "`tests`, with the start's suite read as text", *after_editing_a_test(stage)


def folder_of(count):
    stage = Stage("artifacts: {a: {file: out, validator: report-schema-v3}}")

    def work():
        for number in range(count):
            stage.write(
                f"out/{number}.json",
                f'{{"kind": "{stage.turn}", "rows": [{{"region": "a", "total": 1}}]}}',
            )

    work()
    return stage, stage.completion(work)


def suite_of(count):
    stage = Stage("artifacts: {a: {tests: 'cp report.xml {junit}'}}")
    cases = "".join(
        f'<testcase classname="tests.test_{n // 50}" name="test_{n}" time="0.01"/>'
        for n in range(count)
    )
    stage.write("report.xml", f"<testsuite>{cases}</testsuite>")
    stage.commit()
    return stage.completion()


def after_conversations(count):
    stage = Stage("artifacts: {a: {command: false}}")
    stage.send("UserPromptSubmit", prompt="[contract:job]", session_id="old")
    copy = (
        f"for n in $(seq {count}); do "
        "cp -r sessions/claude-old sessions/claude-$n; cp -r runs/$r runs/$n; done"
    )
    stage.sh(f"cd {stage.root}-state/outcome-gate; r=$(ls runs); {copy}")
    return stage


def growth():
    large, small = with_contracts(200), with_contracts(20)
    yield "A prompt, 200 contracts", large.prompt(), {SMALLER: small.prompt()}
    yield (
        "`lint`, 200 contracts",
        large.command("outcome-gate lint"),
        {SMALLER: small.command("outcome-gate lint")},
    )

    def after_edit(stage):
        prompt = stage.prompt()
        return prompt._replace(
            before=lambda: (prompt.before(), stage.sh("sleep 0.02; echo >> contracts/c1.yaml"))
        )

    yield "A prompt after an edit, 200 contracts", after_edit(large), {SMALLER: after_edit(small)}
    (large, verify_large), (small, verify_small) = folder_of(10_000), folder_of(1000)
    yield "A prompt, a folder of 10,000 artifacts", large.prompt(), {SMALLER: small.prompt()}
    yield "Verifying them all", verify_large, {SMALLER: verify_small}
    yield "A report of 50,000 tests", suite_of(50_000), {SMALLER: suite_of(5000)}
    large, small = (Stage("artifacts: {a: {file: out/big}}") for _ in range(2))
    for stage, size in ((large, "1G"), (small, "100M")):
        stage.sh(f"mkdir out; truncate -s {size} out/big; sleep 0.1")
    yield "A prompt, an unchanged 1 GB artifact", large.prompt(), {SMALLER: small.prompt()}
    yield (
        "Finding it stale",
        large.completion(state="stale"),
        {SMALLER: small.completion(state="stale")},
    )
    large, small = after_conversations(1000), after_conversations(100)
    yield "A prompt, 1,000 old conversations", large.prompt(), {SMALLER: small.prompt()}
    yield (
        "`status`, 1,000 open runs",
        large.command("outcome-gate status"),
        {SMALLER: small.command("outcome-gate status")},
    )
    large, small = Stage(), Stage()
    for stage, runs in ((large, 403_000), (small, 40_300)):
        sample_log.write(stage.log, runs)
    for words in ("report --html out.html", "receipts", "audit", "export --csv out.csv"):
        line = f"outcome-gate {words}"
        yield (
            f"`{words.split(' out.')[0]}`, a million receipts",
            large.command(line),
            {SMALLER: small.command(line)},
        )
    large.sh("rm out.* .outcome-gate/receipts.jsonl")


def commands():
    stage = Stage(SCHEMA_CHECK)
    run_id, beside = (
        stage.sh("outcome-gate start job").decode().strip(),
        {"`python -I -c pass`": stage.bare_python()},
    )
    stage.report(33)
    work = "-- sed -i s/steady/$run_id/ out/report.json"
    for words in (
        "check job",
        "start job",
        f"verify {run_id}",
        f"progress {run_id}",
        "report",
        "init",
        "doctor",
        "demo",
    ):
        yield f"`{words.split()[0]}`", stage.command(f"outcome-gate {words}"), beside
    yield (
        "`run`",
        stage.command(f"outcome-gate run job {work}", before=lambda: stage.report(33)),
        beside,
    )
    api = (
        "import outcome_gate as g; r = g.start('job'); "
        "open('out/report.json', 'a').write(' '); assert g.verify(r)"
    )
    yield (
        "The API: import, `start` and `verify`",
        stage.command(python(api)),
        beside,
    )


ROWS = [kinds, lost_tests, growth, commands]
