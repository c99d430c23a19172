"""A scratch project, and whole processes to time in it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SCRATCH, REPOSITORY = Path(sys.argv[1]), Path(__file__).parent.parent
ENV = {
    "HOME": str(SCRATCH),
    "PATH": f"{SCRATCH}/.local/bin:{SCRATCH}/peers/bin:/usr/bin:/bin",
    "LANG": "C.UTF-8",
}
ENV |= {
    f"GIT_{who}_{what}": "bench" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}
SCHEMA_CHECK = "artifacts: {a: {file: out/report.json, validator: report-schema-v3}}"


class Job(NamedTuple):
    """`before` is not timed. `right` says whether the finished process gave the right verdict."""

    stage: "Stage"
    argv: list
    stdin: Callable = str
    before: Callable = lambda: None
    right: Callable = lambda done: done.returncode == 0
    play: Callable | None = None  # In place of one process, it runs several and gives their time.


class Stage:
    def __init__(self, contract=None):
        self.root = Path(tempfile.mkdtemp(dir=SCRATCH))
        self.env = ENV | {"XDG_STATE_HOME": f"{self.root}-state"}
        self.log, self.turn = self.root / ".outcome-gate/receipts.jsonl", 0
        self.session = "bench"
        self.sh("git init -q; echo out > .gitignore; outcome-gate init")
        shutil.copy(REPOSITORY / "validators/report-schema-v3.json", self.root / "validators")
        if contract:
            self.write("contracts/job.yaml", contract)
        self.hooks = json.loads((self.root / ".claude/settings.local.json").read_text())["hooks"]
        self.commit()

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def sh(self, script):
        return subprocess.run(
            script, shell=True, cwd=self.root, env=self.env, check=True, stdout=subprocess.PIPE
        ).stdout

    def commit(self):
        self.sh("git add -A; git -c gc.auto=0 commit -qm more --allow-empty")

    def report(self, rows, valid=True):
        items = [
            {"region": f"region-{n:06}", "total": n + 0.5, "note": "steady"} for n in range(rows)
        ]
        items[-1]["total"] = 1 if valid else -1
        self.write("out/report.json", json.dumps({"kind": os.urandom(4).hex(), "rows": items}))

    def payload(self, event, **fields):
        common = {
            "session_id": self.session,
            "cwd": str(self.root),
            "prompt_id": f"p{self.turn}",
            "hook_event_name": event,
        }
        return json.dumps(common | fields)

    def hook(self, event, before=lambda: None, right=None, **fields):
        """The command that `init` registered, started as the host starts it."""
        argv = ["sh", "-c", self.hooks[event][0]["hooks"][0]["command"]]
        return Job(
            self,
            argv,
            lambda: self.payload(event, **fields),
            before,
            right or (lambda done: done.stdout == b"{}"),
        )

    def send(self, event, **fields):
        job = self.hook(event, **fields)
        return self.start(job.argv, job.stdin())

    def start(self, argv, stdin):
        return subprocess.run(
            argv, input=stdin.encode(), cwd=self.root, env=self.env, capture_output=True
        )

    def prompt(self):
        def next_turn():
            self.send("Stop") if self.turn else None
            self.turn += 1

        return self.hook(
            "UserPromptSubmit",
            next_turn,
            lambda done: b"contract" not in done.stdout,
            prompt="hello",
        )

    def begin(self):
        self.turn += 1
        self.send("UserPromptSubmit", prompt="hello")
        self.send("PreToolUse", tool_name="Bash")

    def completion(self, work=lambda: None, state="verified"):
        """A task's completion in a new run, after a prompt and the work."""

        def before():
            self.send("Stop", last_assistant_message="") if self.turn else None
            self.begin()
            self.send("TaskCreated", task_id=str(self.turn), task_subject="[contract:job]")
            work()

        def right(done):
            with self.log.open("rb") as log:
                log.seek(max(0, self.log.stat().st_size - 4096))
                return json.loads(log.readlines()[-1])[
                    "state"
                ] == state and done.returncode == 2 * (state != "verified")

        job = self.hook("TaskCompleted", before, right)
        return job._replace(
            stdin=lambda: self.payload("TaskCompleted", task_id=str(self.turn), task_subject="Done")
        )

    def command(self, line, says="", status=0, before=lambda: None):
        return Job(
            self,
            ["sh", "-c", f"exec {line}"],
            before=before,
            right=lambda done: done.returncode == status and says.encode() in done.stdout,
        )

    def bare_python(self):
        return Job(self, [sys.executable, "-I", "-c", "pass"])

    def rival(self, check, work=lambda: None, passes=True):
        """agent-countercheck's Stop hook, with one check."""
        self.write(".countercheck/checks.toml", f"[[check]]\nname = 'check'\nrun = '{check}'\n")
        self.write(".gitignore", "")  # It checks a copy of the files that git does not ignore.
        self.commit()

        def before():
            self.turn += 1
            self.write("out/turn", str(self.turn))  # It skips a tree that it has already judged.
            work()

        def right(done):
            latest = max(
                self.root.glob(".countercheck/receipts/*.json"),
                key=lambda file: file.stat().st_mtime_ns,
            )
            fresh = latest.stat().st_mtime_ns >= (self.root / "out/turn").stat().st_mtime_ns
            return fresh and json.loads(latest.read_text())["verdict"].lower() == (
                "verified" if passes else "failed"
            )

        def stdin():
            return self.payload(
                "Stop",
                session_id=f"s{self.turn}",
                last_assistant_message="Done.",
                stop_hook_active=False,
            )

        return Job(self, ["sh", "-c", "countercheck hook claude-stop"], stdin, before, right)
