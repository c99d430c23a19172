"""Drives a real agent client against a scripted model.

The client runs in new network and PID namespaces, with an empty environment, a scratch home and a
dummy key. A step is one reply of the model: `tool(...)`, `say(...)` or a list of them. After
the last step it says "done".
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

CLAUDE = str(Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude")
TOOLS = "Bash,Read,Write,Edit,Agent,EnterWorktree,CronCreate"
DUMMY_KEY = "dummy-key-for-the-loopback-mock"


def tool(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def say(text):
    return {"type": "text", "text": text}


def bash(command, **more):
    return tool("Bash", command=command, **more)


def create(subject):
    return tool("TaskCreate", subject=subject, description="as the subject says")


def complete(task="1", **more):
    return tool("TaskUpdate", taskId=task, status="completed", **more)


def claude(prompt, *more):
    flags = [
        "--permission-mode",
        "acceptEdits",
        "--allowedTools",
        TOOLS,
        "--output-format",
        "stream-json",
        "--verbose",
    ]
    return [CLAUDE, "-p", prompt, *flags, *more]


def drive(project, argv, steps, *, scripts=None, env=None, cwd=None, timeout=120):
    """`scripts` maps a word in a conversation's first message to that conversation's own steps."""
    config = project.home / ".claude"
    config.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="client-") as scratch:
        environment = {
            **project.env,
            "SHELL": "/bin/bash",
            "CLAUDE_CONFIG_DIR": str(config),
            "TMPDIR": scratch,
            "CLAUDE_CODE_TMPDIR": scratch,
            "XDG_RUNTIME_DIR": scratch,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "ANTHROPIC_BASE_URL": "{model}",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **(env or {}),
        }
        job = {
            "argv": list(map(str, argv)),
            "cwd": str(cwd or project.root),
            "env": environment,
            "timeout": timeout,
        }
        job["scripts"] = {**(scripts or {}), "": list(steps)}
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        isolate = ["unshare", *as_root, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        server = [sys.executable, "-I", str(Path(__file__).with_name("scripted_model.py"))]
        done = subprocess.run(
            [*isolate, *server], input=json.dumps(job), capture_output=True, text=True
        )
    assert done.returncode == 0, done.stderr
    session = SimpleNamespace(**json.loads(done.stdout))
    session.tasks = {
        file.stem: json.loads(file.read_text())["status"]
        for file in config.glob("tasks/*/[0-9]*.json")
    }
    return session


def converse(project, keys, steps, *flags, **more):
    """The interactive client. `keys` are pairs: a text to wait for, and what to type then."""
    config = project.home / ".claude"
    config.mkdir(exist_ok=True)
    first_start_answers = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
        "projects": {str(project.root): {"hasTrustDialogAccepted": True}},
    }
    (config / ".claude.json").write_text(json.dumps(first_start_answers))
    typist = [sys.executable, "-I", Path(__file__).with_name("typist.py"), json.dumps(keys)]
    argv = [*typist, CLAUDE, "--allowedTools", TOOLS, *flags]
    session = drive(project, argv, steps, **more)
    assert session.status == 0, session.output
    return session
