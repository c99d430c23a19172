"""A scratch project, driven through the installed command and the hooks that `init` wrote."""

import json
import os
import pty
import shlex
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace

import jsonschema_rs

REPOSITORY = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
SCHEMAS = REPOSITORY / "src/outcome_gate/schemas"
RECEIPT = jsonschema_rs.validator_for(
    json.loads((SCHEMAS / "receipt.schema.json").read_text()), validate_formats=True
)
GOOD = '{"kind": "monthly", "rows": [1]}'
OTHER_GOOD = '{"kind": "monthly", "rows": [2]}'
NO_ROWS = '{"kind": "monthly", "rows": []}'
SCHEMA = json.dumps(
    {
        "type": "object",
        "required": ["rows"],
        "properties": {"rows": {"type": "array", "minItems": 1}},
    }
)
REPORT = """\
when:
  task: write*monthly report
  prompt: write*monthly report
artifacts:
  report:
    file: out/report.json
    identity: {/kind: monthly}
    validator: rows
"""
TAG = "[contract:report]"


class Project:
    def __init__(self, folder, name="project", init=True):
        self.root, self.home = (folder / name).resolve(), (folder / "home").resolve()
        self.root.mkdir(parents=True)
        self.home.mkdir(exist_ok=True)
        self.state = self.home / ".local/state/outcome-gate"
        self.log = self.root / ".outcome-gate/receipts.jsonl"
        self.settings = self.root / ".claude/settings.local.json"
        self.env = {
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
        }
        self.env |= {
            f"GIT_{who}_{what}": "test"
            for who in ("AUTHOR", "COMMITTER")
            for what in ("NAME", "EMAIL")
        }
        self.session, self.prompt_id, self.cwd = "session-1", None, self.root
        self.wrapper = []  # A command to start the hooks under.
        if init:
            self.init()

    def init(self, *flags):
        done = self.cli("init", *flags)
        assert done.returncode == 0, done.stdout + done.stderr
        self.hooks = json.loads(self.settings.read_text())["hooks"]

    def write(self, name, content, age=None):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        if age:
            os.utime(file, (time.time() - age,) * 2)
        return file

    def contract(self, text=REPORT, name="report"):
        if not (self.root / "validators/rows.json").exists():
            self.write("validators/rows.json", SCHEMA)
        return self.write(f"contracts/{name}.yaml", text)

    def artifact(self, spec, top=""):
        """A contract with one artifact, given in YAML's flow style."""
        return self.contract(f"{top}\nartifacts:\n  it: {spec}\n")

    def example(self, name):
        """One of the repository's own contracts, under the id that TAG names."""
        self.sh(f"cp -r {REPOSITORY}/validators .")
        return self.contract((REPOSITORY / f"contracts/{name}.yaml").read_text())

    def run(self, argv, env=None, **more):
        more = {"cwd": self.cwd, "input": "", "timeout": 180, **more}
        return subprocess.run(
            argv, env=self.env | (env or {}), capture_output=True, text=True, **more
        )

    def cli(self, *words, **more):
        return self.run([BIN / "outcome-gate", *words], **more)

    def json(self, *words):
        return json.loads(self.cli(*words, "--json").stdout)

    def person(self, *words, **more):
        """The command as a person runs it, on a terminal."""
        leader, follower = pty.openpty()
        try:
            return self.cli(*words, input=None, stdin=follower, **more)
        finally:
            os.close(leader)
            os.close(follower)

    def sh(self, script):
        done = self.run(["bash", "-ec", script])
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self):
        self.sh("git init -q -b main 2>/dev/null; git add -A; git commit -q --allow-empty -m work")

    def payload(self, event, **fields):
        common = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": event}
        return json.dumps(
            common | ({"prompt_id": self.prompt_id} if self.prompt_id else {}) | fields
        )

    def command(self, event):
        return [*self.wrapper, "sh", "-c", self.hooks[event][-1]["hooks"][0]["command"]]

    def send(self, event, env=None, raw=None, **fields):
        payload = self.payload(event, **fields) if raw is None else raw
        return answer(self.run(self.command(event), env, input=payload, cwd=self.home))

    def prompt(self, text=TAG, works=True, **more):
        """A user's prompt. With `works`, the agent then uses a tool that can write."""
        self.prompt_id = os.urandom(4).hex()
        reply = self.send("UserPromptSubmit", prompt=text, **more)
        assert reply.status == 0
        if works:
            self.send("PreToolUse", tool_name="Bash")
        return reply

    @contextmanager
    def calling(self, tool="Bash", given=None, response=None, **more):
        """The two events around one of the agent's tool calls."""
        call = {"tool_name": tool, "tool_use_id": os.urandom(6).hex(), "tool_input": given or {}}
        self.send("PreToolUse", **call, **more)
        yield call["tool_use_id"]
        self.send("PostToolUse", tool_response=response or {}, **call, **more)

    def agent(self, script, **more):
        """The agent runs this with its Bash tool."""
        with self.calling("Bash", {"command": script}, **more):
            return self.sh(script)

    def create(self, subject, task="1", **more):
        return self.send("TaskCreated", task_id=task, task_subject=subject, **more)

    def complete(self, subject=TAG, task="1", **more):
        return self.send("TaskCompleted", task_id=task, task_subject=subject, **more)

    def stop(self, message="done", again=False, **more):
        return self.send("Stop", last_assistant_message=message, stop_hook_active=again, **more)

    def verdict(self, **more):
        """Complete the tagged task, and give the receipt's state and reason."""
        self.reply = self.complete(**more)
        assert self.reply.blocked == (self.last["state"] != "verified"), self.reply
        return f"{self.last['state']} {self.last['reason'] or ''}".strip()

    def receipts(self, kind=None):
        found = (
            [json.loads(line) for line in self.log.read_text().splitlines()]
            if self.log.exists()
            else []
        )
        for receipt in found:
            RECEIPT.validate(receipt)
        return [receipt for receipt in found if kind in (None, receipt["kind"])]

    def states(self):
        return [receipt["state"] for receipt in self.receipts("outcome")]

    @property
    def last(self):
        return self.receipts()[-1]


def fake_program(project, name, script):
    file = project.write(f"../home/bin/{name}", f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    project.env["PATH"] = f"{file.parent}:{project.env['PATH']}"


def without_confinement(project):
    """As in a container that refuses the namespaces."""
    fake_program(project, "bwrap", "echo 'bwrap: No permissions to create a new namespace'; exit 1")


def answer(done):
    assert "Traceback" not in done.stdout + done.stderr
    output = json.loads(done.stdout)
    assert done.returncode == (2 if output.get("decision") == "block" else 0), done
    return SimpleNamespace(
        status=done.returncode,
        blocked=done.returncode == 2,
        reason=output.get("reason", ""),
        notice=output.get("systemMessage", ""),
        context=output.get("hookSpecificOutput", {}).get("additionalContext", ""),
        output=output,
        stderr=done.stderr,
    )


@contextmanager
def with_preamble(project, code):
    """Runs this Python in each hook before the gate starts, to bring about a fault."""
    hooks, entry = project.hooks, "-c 'from outcome_gate"
    quoted = json.dumps(f"-c {shlex.quote(code + chr(10))}'from outcome_gate")[1:-1]
    project.hooks = json.loads(json.dumps(hooks).replace(entry, quoted))
    assert project.hooks != hooks
    try:
        yield
    finally:
        project.hooks = hooks


KILLER = """
import os
def dying(real):
    def call(*arguments):
        global left
        if not (left := left - 1):
            open(os.path.expanduser("~/killed-{0}"), "w").close()
            if real.__name__ == "write":
                real(arguments[0], arguments[1][:99])
            os.kill(os.getpid(), 9)
        return real(*arguments)
    return call
left, os.write, os.fsync, os.replace = {0}, dying(os.write), dying(os.fsync), dying(os.replace)
"""


def killed_at(project, write):
    """Each hook is killed in the middle of that write, counted from 1."""
    return with_preamble(project, KILLER.format(write)) if write else nullcontext()
