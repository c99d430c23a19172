"""Awkward validators, artifacts, schemas and contracts. The cases are in faults.yaml."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from support.harness import GOOD, TAG
from support.processes import UNPRIVILEGED, survivors

CASES = yaml.safe_load((Path(__file__).parent / "faults.yaml").read_text(encoding="utf-8"))
MEMORY_CAP = ["prlimit", f"--as={512 * 2**20}"]


@pytest.mark.parametrize("name", CASES)
def test_case(project, serve, name):
    case, server = CASES[name], serve({})
    default = "{file: a.json, validator: %s}" % ("check" if "validator" in case else "rows")
    project.artifact(case.get("artifact", default), f"timeout: {case.get('timeout', 60)}")
    if "validator" in case:
        project.write("validators/check.sh", case["validator"])
    if "schema" in case:
        project.write("validators/rows.json", case["schema"].replace("SERVER", server.url))
    project.env |= {"GOOD": GOOD, "ANTHROPIC_API_KEY": "the-hosts-key"}
    project.sh(case.get("before", "true"))
    project.wrapper, project.cwd = (
        [*MEMORY_CAP, *UNPRIVILEGED, "env", "-C", project.root],
        project.root,
    )
    project.prompt()
    project.sh(case.get("work", 'echo "$GOOD" > a.json'))
    assert re.match(case["verdict"], project.verdict(env={"HOOKED": str(project.root)})), (
        project.reply.reason
    )
    assert case.get("says", "") in project.reply.reason
    assert "\x1b" not in project.reply.reason
    assert (survivors(project), server.seen) == ([], [])
    project.sh("chmod -R u+rwx .")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_check_outlives_a_hook_that_is_killed(project, number):
    project.artifact("{command: \"trap '' TERM; touch started; sleep 300\"}")
    payload = project.write(
        "payload", project.payload("TaskCompleted", task_id="1", task_subject=TAG)
    )
    env = project.env | {"HOOKED": str(project.root)}
    with (
        payload.open() as stdin,
        subprocess.Popen(
            project.command("TaskCompleted"), stdin=stdin, env=env, process_group=0
        ) as hook,
    ):
        while not (project.root / "started").exists():
            assert hook.poll() is None
            time.sleep(0.01)
        os.killpg(hook.pid, number)
    assert survivors(project) == []
