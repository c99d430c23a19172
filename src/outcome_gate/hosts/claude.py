"""Claude Code. Codex and Gemini CLI copy its replies and its settings, and share some of this."""

from __future__ import annotations

from outcome_gate.rules.events import Event, Moment, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.hosts import Fields
    from outcome_gate.rules.events import TextField
    from outcome_gate.rules.record import Json

TITLE = "Claude Code"
EVENTS = {
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.TOOL,
    "TaskCreated": Moment.TASK_NEW,
    "PostToolUse": Moment.TASK_SEEN,
    "TaskCompleted": Moment.TASK_DONE,
    "Stop": Moment.STOP,
    "SessionStart": Moment.RESUME,
    "ConfigChange": Moment.SETTINGS,
}
_TASK_FIELDS: dict[TextField, str] = {
    "task": "task_id",
    "text": "task_subject",
    "detail": "task_description",
}
FIELDS: Fields = {
    "all": {"session": "session_id", "cwd": "cwd", "prompt_id": "prompt_id"},
    Moment.PROMPT: {"text": "prompt"},
    Moment.TASK_NEW: _TASK_FIELDS,
    Moment.TASK_DONE: _TASK_FIELDS,
    Moment.STOP: {"text": "last_assistant_message"},
}
BLOCK_STATUS = 2
ECHOES_BLOCKS = False
CAUTION = ""
BASE: Json = {}
SETTINGS = {"local": ".claude/settings.local.json", "shared": ".claude/settings.json"}

# Any tool that is not named here, an MCP tool for one, counts as able to write.
_READING_TOOLS = (
    "Read",
    "Glob",
    "Grep",
    "LSP",
    "WebFetch",
    "WebSearch",
    "ToolSearch",
    "AskUserQuestion",
    "EnterPlanMode",
    "ExitPlanMode",
    "TodoWrite",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskUpdate",
)
MATCHERS = {
    "PreToolUse": f"^(?!({'|'.join(_READING_TOOLS)})$)",
    "PostToolUse": "TaskCreate|TaskUpdate",
    "SessionStart": "compact|resume",
}
# Without one, a block at Stop shows the model the whole command, with its text for a broken gate.
_STATUS_MESSAGE = "Checking the work"
_DEFAULT_SECONDS = 600


def refine(event: Event, payload: Json) -> None:
    if event.moment is Moment.PROMPT and event.text.lstrip().startswith("<task-notification>"):
        event.moment = Moment.NOTICE
    elif event.moment is Moment.TOOL and payload.get("tool_name") in _READING_TOOLS:
        event.moment = None
    elif event.moment is Moment.TASK_SEEN:
        _read_task_tool(event, payload)
    elif event.moment is Moment.STOP:
        event.has_background_agent = any(
            map(_is_agent_at_work, payload.get("background_tasks") or [])
        )
        event.scheduled = tuple(
            str(cron.get("prompt")) for cron in payload.get("session_crons") or []
        )


def last_message(event: Event) -> str:
    return event.text


def render(reply: Reply, name: str) -> Json:
    output: Json = {}
    if reply.block:
        output = {"decision": "block", "reason": reply.block}
        if reply.halt and name == "TaskCompleted":  # At Stop it would end the turn.
            first_line, _, _ = reply.block.partition("\n")
            output |= {"continue": False, "stopReason": first_line}
    if reply.context:
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": reply.context}
    if reply.notice:
        output["systemMessage"] = reply.notice
    return output


def entry(name: str, command: str, seconds: int) -> Json:
    hook = command_hook(command, seconds)
    if name == "Stop":
        hook["statusMessage"] = _STATUS_MESSAGE
    if name in MATCHERS:
        return {"matcher": MATCHERS[name], "hooks": [hook]}
    return {"hooks": [hook]}


def command_hook(command: str, timeout: int) -> Json:
    return {"type": "command", "command": command, "timeout": timeout}


def command_of(hook: Json) -> str:
    return str(hook.get("command"))


def seconds_of(hook: Json) -> float:
    return float(hook.get("timeout", _DEFAULT_SECONDS))


def _is_agent_at_work(task: Json) -> bool:
    """A background shell does not count: a dev server stays in the list for good."""
    has_ended = task.get("status") in ("completed", "failed", "killed")
    return task.get("type") == "subagent" and not has_ended


def _read_task_tool(event: Event, payload: Json) -> None:
    given = payload.get("tool_input") or {}
    event.task = str(_created_task(payload).get("id") or given.get("taskId") or "")
    event.text = str(given.get("subject", ""))
    event.detail = str(given.get("description", ""))
    is_worded = event.text or event.detail
    is_over = given.get("status") in ("completed", "deleted")
    if not event.task or not is_worded or is_over:
        event.moment = None


def _created_task(payload: Json) -> Json:
    response = payload.get("tool_response")
    if payload.get("tool_name") == "TaskCreate" and isinstance(response, dict):
        return response.get("task") or {}
    return {}
