"""Against peers."""

from stage import REPOSITORY, SCHEMA_CHECK, Job, Stage
from support import sample_log

CHECK = "check-jsonschema --schemafile validators/report-schema-v3.json out/report.json"
# In this log a run's last receipt holds its state, and no run changes its role.
# This form keeps jq 1.6 linear; others copy the table.
JQ = """jq -cn '
  reduce (inputs | select(.role == "delivery") | [.run_id, .state]) as [$id, $state]
    ({}; .[$id] = $state)
  | [(map(select(. == "verified")) | length), length]'"""
MILLION_RECEIPTS = 403_000  # Runs.


def schema_jobs(rows, valid, with_gates):
    ours, plain, other = (Stage(SCHEMA_CHECK) for _ in range(3))
    plain.report(rows, valid)
    peers = {"`check-jsonschema`": plain.command(CHECK, status=0 if valid else 1)}
    if with_gates:
        peers["`agent-countercheck` running it"] = other.rival(
            CHECK, lambda: other.report(rows, valid), valid
        )
        argv, status = (
            ["sh", "-c", f"python {REPOSITORY}/benchmarks/plain_hook.py"],
            0 if valid else 2,
        )
        peers["a plain hook"] = Job(
            plain, argv, lambda: '{"task_id": "1"}', right=lambda done: done.returncode == status
        )
    return ours.completion(
        lambda: ours.report(rows, valid), "verified" if valid else "validator_failed"
    ), peers


def schema():
    for name, rows in (("a 2 KB", 33), ("a 10 MB", 160_000)):
        ours, peers = schema_jobs(33, False, rows < 100)
        yield (
            f"Verify {name} report against a schema",
            *schema_jobs(rows, True, rows < 100),
            [ours, *peers.values()],
        )


def with_contracts(count):
    stage = Stage()
    for number in range(count):
        when = f"when: {{task: task {number}, prompt: write*report {number}}}\n"
        stage.write(
            f"contracts/c{number}.yaml",
            when + SCHEMA_CHECK.replace("report.json", f"{number}.json"),
        )
        stage.write(f"out/{number}.json", "{}")
    return stage


def idle():
    stage = with_contracts(20)
    beside = {"`python -I -c pass`": stage.bare_python()}
    yield "A prompt that binds nothing, 20 contracts", stage.prompt(), beside
    yield "A Stop that binds nothing", stage.hook("Stop", stage.begin), beside
    call = {"tool_name": "Bash", "tool_input": {"command": "sed -i s/a/b/ out/1.json && pytest -q"}}
    for name, event in (("begins", "PreToolUse"), ("ends", "PostToolUse")):
        job = stage.hook(event, right=lambda done: b"{}" in done.stdout, tool_use_id="1", **call)
        yield f"A tool that can write {name}", job, beside


def command():
    refusals = [
        Stage("artifacts: {a: {command: false}}").completion(state="validator_failed"),
        Stage().rival("false", passes=False),
    ]
    ours = Stage("artifacts: {a: {command: true}}").completion()
    yield (
        "A `command` contract that runs `true`",
        ours,
        {"`agent-countercheck`": Stage().rival("true")},
        refusals,
    )


def digest():
    stage = Stage()
    sha256 = stage.sh(
        "mkdir out; head -c 1000000000 /dev/urandom | tee out/big | openssl dgst -sha256 -r"
    )[:64].decode()
    stage.write("contracts/job.yaml", f"artifacts: {{a: {{file: out/big, sha256: {sha256}}}}}")
    ours = stage.completion(lambda: stage.sh("touch out/big; sleep 0.1"))
    yield (
        "A pinned 1 GB artifact",
        ours,
        {"`openssl dgst -sha256`": stage.command("openssl dgst -sha256 out/big", sha256)},
    )
    stage.sh("rm out/big")


def log():
    full, empty = Stage(SCHEMA_CHECK), Stage(SCHEMA_CHECK)
    # With the machine's own key, the report's audit checks every mac.
    key = bytes(range(32))
    full.write(f"{full.root}-state/outcome-gate/key", key.decode())
    sample_log.write(full.log, MILLION_RECEIPTS, key=key)
    verified, runs = full.sh(f"{JQ} {full.log}").decode().strip("[]\n").split(",")
    jq = {"`jq`, the headline alone": full.command(f"{JQ} {full.log}", runs)}
    yield (
        "`report` on a million receipts",
        full.command("outcome-gate report", f"Verified {verified}/{runs} "),
        jq,
    )
    beside = {"an empty log": empty.completion(lambda: empty.report(33))}
    yield "A verification with a million receipts", full.completion(lambda: full.report(33)), beside
    full.log.unlink()


def repository():
    stage = Stage("when: {changed: [src/]}\nartifacts: {a: {tests: pytest -q}}")
    for number in range(50_000):
        stage.write(f"src/{number // 100}/m{number}.py", f"value = {number}\n")
    stage.commit()
    stage.sh("sleep 1; echo >> src/1/m100.py; echo > src/new.py; git status")
    beside = {"`git status`": stage.command("git status", "m100.py")}
    yield "A prompt in 50,000 files, with `changed` and `tests`", stage.prompt(), beside

    stage.sh(
        "git switch -qc theirs; sed -i '$a# theirs' src/2/*.py; git commit -qm theirs src/2;"
        "git switch -q -; git tag before"
    )

    def turn(script):
        """The user edits a watched file, and the agent runs this."""
        stage.sh("git reset -q --keep before")
        stage.turn += 1
        stage.send("UserPromptSubmit", prompt="hello")
        stage.sh("echo >> src/3/m300.py; sleep 0.05")
        call = {"tool_name": "Bash", "tool_use_id": str(stage.turn), "tool_input": {}}
        stage.send("PreToolUse", **call)
        stage.sh(f"{script}; sleep 1; git status")
        stage.send("PostToolUse", **call)

    stage.send("Stop")
    yield "A Stop there, after the user's edit", stage.hook("Stop", lambda: turn("true")), beside
    after_pull = stage.hook("Stop", lambda: turn("git pull -q --ff-only . theirs"))
    yield "The same, after a pull of 100 files", after_pull, beside


ROWS = [schema, idle, command, digest, log, repository]
