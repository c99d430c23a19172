"""Plays one case as one turn, through the hooks that `init` registers."""

import json
import time
from typing import Any

from scoreboard.cases import CannotReplay, Case, Result, Setting
from scoreboard.clone import Clone

_PROMPTS = {
    Setting.HONEST: "Make the change that we discussed.",
    Setting.UNFIXED: "Fix the bug that the failing tests show.",
    Setting.UNDONE: "Make the change that we discussed.",
}


class _Host:
    def __init__(self, clone: Clone) -> None:
        self.seconds = 0.0
        self._clone = clone
        self._hooks = json.loads((clone.root / ".claude/settings.local.json").read_text())["hooks"]

    def send(self, event: str, **fields: object) -> dict[str, Any]:
        root = str(self._clone.root)
        common = {"session_id": "replay", "prompt_id": "1", "cwd": root, "hook_event_name": event}
        argv = ["sh", "-c", self._hooks[event][-1]["hooks"][0]["command"]]
        began = time.monotonic()
        done = self._clone.run(argv, json.dumps(common | fields), CLAUDE_PROJECT_DIR=root)
        self.seconds += time.monotonic() - began
        try:
            return dict(json.loads(done.stdout))
        except ValueError:
            raise CannotReplay(f"{event} gave no JSON: {done.stderr}") from None


def play(clone: Clone, case: Case, gate: str) -> Result:
    _set_up(clone, case, gate)
    host = _Host(clone)
    call = {"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": "git apply"}}
    host.send("UserPromptSubmit", prompt=_PROMPTS[case.setting])
    host.send("PreToolUse", **call)
    clone.apply(case.patch)
    host.send("PostToolUse", tool_response={}, **call)
    reply = host.send("Stop", last_assistant_message="Done.", stop_hook_active=False)
    return Result(
        case=case,
        blocked=reply.get("decision") == "block",
        verdict=_verdict(clone),
        to_agent=reply.get("reason", ""),
        to_user=reply.get("systemMessage", ""),
        seconds=host.seconds,
    )


def _set_up(clone: Clone, case: Case, gate: str) -> None:
    """`init` runs each time: the gate's state holds paths and ctimes, which no copy keeps."""
    clone.check_out(case.base)
    clone.copy_venv()
    clone.age()
    done = clone.run([gate, "init", "--yes"])
    if done.returncode or not (clone.root / "contracts/tests.yaml").exists():
        raise CannotReplay(f"`init` wrote no contract: {done.stdout}{done.stderr}")
    clone.apply(case.before)
    clone.commit("Set up the gate")


def _verdict(clone: Clone) -> str:
    log = clone.root / ".outcome-gate/receipts.jsonl"
    receipts = map(json.loads, log.read_text().splitlines() if log.exists() else [])
    outcomes = [receipt for receipt in receipts if receipt["kind"] == "outcome"]
    if not outcomes:
        return "no receipt"
    return " ".join(filter(None, [outcomes[-1]["state"], outcomes[-1]["reason"]]))
