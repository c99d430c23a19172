"""Claude Code."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Event, Json, Moment, Reply

TITLE = "Claude Code"
EVENTS: dict[str, Moment] = {
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool",
    "TaskCreated": "task_new",
    "PostToolUse": "task_seen",
    "TaskCompleted": "task_done",
    "Stop": "stop",
    "SessionStart": "resume",
    "ConfigChange": "settings",
}
TASK = {"task": "task_id", "text": "task_subject", "detail": "task_description"}
FIELDS = {
    "all": {"session": "session_id", "cwd": "cwd", "prompt_id": "prompt_id"},
    "prompt": {"text": "prompt"},
    "task_new": TASK,
    "task_done": TASK,
    "stop": {"text": "last_assistant_message"},
}
BLOCK_STATUS = 2
ECHOES_BLOCKS = False
CAUTION = ""
BASE: Json = {}
SETTINGS = {"local": ".claude/settings.local.json", "shared": ".claude/settings.json"}
# Any tool that is not named here, an MCP tool for one, counts as able to write.
READERS = (
    "Read|Glob|Grep|LSP|WebFetch|WebSearch|ToolSearch|AskUserQuestion|EnterPlanMode|ExitPlanMode|TodoWrite"
    "|TaskCreate|TaskGet|TaskList|TaskOutput|TaskUpdate"
)
MATCHERS = {
    "PreToolUse": f"^(?!({READERS})$)",
    "PostToolUse": "TaskCreate|TaskUpdate",
    "SessionStart": "compact|resume",
}
# Without one, a block at Stop shows the model the whole command, with its text for a broken gate.
_STATUS_MESSAGE = "Checking the work"


def refine(event: Event, payload: Json) -> None:
    if event["moment"] == "prompt" and event["text"].lstrip().startswith("<task-notification>"):
        event["moment"] = "notice"
    elif event["moment"] == "tool" and payload.get("tool_name") in READERS.split("|"):
        event["moment"] = None
    elif event["moment"] == "task_seen":
        read_task_tool(event, payload)
    elif event["moment"] == "stop":
        # A background shell does not count: a dev server stays in the list for good.
        event["busy"] = any(
            task.get("type") == "subagent"
            and task.get("status") not in ("completed", "failed", "killed")
            for task in payload.get("background_tasks") or []
        )
        event["scheduled"] = [
            str(cron.get("prompt")) for cron in payload.get("session_crons") or []
        ]


def read_task_tool(event: Event, payload: Json) -> None:
    given, result = payload.get("tool_input") or {}, payload.get("tool_response")
    created = (
        result.get("task")
        if payload.get("tool_name") == "TaskCreate" and isinstance(result, dict)
        else None
    )
    event["task"] = str((created or {}).get("id") or given.get("taskId") or "")
    event["text"], event["detail"] = (
        str(given.get("subject", "")),
        str(given.get("description", "")),
    )
    if (
        not event["task"]
        or not (event["text"] or event["detail"])
        or given.get("status") in ("completed", "deleted")
    ):
        event["moment"] = None


def render(reply: Reply, name: str) -> Json:
    output: Json = {}
    if reply.get("block"):
        output = {"decision": "block", "reason": reply["block"]}
        if reply.get("halt") and name == "TaskCompleted":  # At Stop it would end the turn.
            output |= {"continue": False, "stopReason": reply["block"].partition("\n")[0]}
    if reply.get("context"):
        output["hookSpecificOutput"] = {
            "hookEventName": name,
            "additionalContext": reply["context"],
        }
    if reply.get("notice"):
        output["systemMessage"] = reply["notice"]
    return output


def entry(name: str, command: str, seconds: int) -> Json:
    group = plain_entry(name, command, seconds)
    if name == "Stop":
        group["hooks"][0]["statusMessage"] = _STATUS_MESSAGE
    return group


def plain_entry(name: str, command: str, seconds: int) -> Json:
    """The shape that other hosts share."""
    matcher = {"matcher": MATCHERS[name]} if name in MATCHERS else {}
    return {**matcher, "hooks": [{"type": "command", "command": command, "timeout": seconds}]}


def command_of(hook: Json) -> str:
    return str(hook.get("command"))


def seconds_of(hook: Json) -> float:
    return float(hook.get("timeout", 600))
