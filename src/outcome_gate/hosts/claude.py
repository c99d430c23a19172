"""Claude Code. Codex and Gemini CLI copy its replies and its settings, and share some of this."""

from __future__ import annotations

import os

from outcome_gate.rules.events import STOPS, Event, Moment, Reply, ToolUse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.hosts import Fields
    from outcome_gate.rules.events import TextField
    from outcome_gate.rules.record import Json
    from outcome_gate.rules.tool_calls import Life

TITLE = "Claude Code"
EVENTS = {
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.TOOL,
    "TaskCreated": Moment.TASK_NEW,
    "PostToolUse": Moment.TASK_SEEN,
    "PostToolUseFailure": Moment.TOOL_DONE,
    "TaskCompleted": Moment.TASK_DONE,
    "Stop": Moment.STOP,
    "SubagentStop": Moment.SUBAGENT_STOP,
    "SessionStart": Moment.RESUME,
    "ConfigChange": Moment.SETTINGS,
}
_TASK_FIELDS: dict[TextField, str] = {
    "task": "task_id",
    "text": "task_subject",
    "detail": "task_description",
}
FIELDS: Fields = {
    "all": {
        "session": "session_id",
        "cwd": "cwd",
        "prompt_id": "prompt_id",
        "agent": "agent_id",
        "transcript": "transcript_path",
    },
    Moment.PROMPT: {"text": "prompt"},
    Moment.TASK_NEW: _TASK_FIELDS,
    Moment.TASK_DONE: _TASK_FIELDS,
    Moment.STOP: {"text": "last_assistant_message"},
    Moment.SUBAGENT_STOP: {"text": "last_assistant_message"},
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
    "TaskGet",
    "TaskList",
    "TaskOutput",
)
_TASK_TOOLS = ("TaskCreate", "TaskUpdate")
_SUBAGENT_TOOLS = ("Agent", "Task")  # A subagent's own tools are reported.
_FILE_KEYS = {"Write": "file_path", "Edit": "file_path", "NotebookEdit": "notebook_path"}
_WRITING_TOOLS = f"^(?!({'|'.join(_READING_TOOLS + _TASK_TOOLS)})$)"
MATCHERS = {
    "PreToolUse": _WRITING_TOOLS,
    "PostToolUse": f"^(?!({'|'.join(_READING_TOOLS)})$)",
    "PostToolUseFailure": _WRITING_TOOLS,
    "SessionStart": "compact|resume",
}
_NOTICES = ("<task-notification>", "<agent-message")
_AGENTS = ("subagent", "workflow", "teammate")  # The types of background work that are waited for.
_ENDED = ("completed", "failed", "killed")
_MOST_CHARACTERS = 10_000  # Of a tool's input, that are searched for paths.
# Without one, a block at Stop shows the model the whole command, with its text for a broken gate.
_STATUS_MESSAGE = "Checking the work"
_DEFAULT_SECONDS = 600


def refine(event: Event, payload: Json) -> None:
    event.is_planning = payload.get("permission_mode") == "plan"
    event.was_compacted = payload.get("source") == "compact"
    tool_name = payload.get("tool_name")
    if event.moment is Moment.TASK_SEEN and tool_name not in _TASK_TOOLS:
        event.moment = Moment.TOOL_DONE
    if event.moment is Moment.PROMPT and event.text.lstrip().startswith(_NOTICES):
        _read_notice(event)
    elif event.moment in (Moment.TOOL, Moment.TOOL_DONE):
        _read_tool(event, payload)
    elif event.moment is Moment.TASK_SEEN:
        _read_task_tool(event, payload)
    elif event.moment is Moment.STOP:
        _read_stop(event, payload)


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
    if EVENTS[name] in STOPS:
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


def _read_notice(event: Event) -> None:
    """One for a background shell names the call that started it."""
    event.moment = Moment.NOTICE
    header = event.text.partition("<summary>")[0]  # The rest may hold the agent's own words.
    call = header.partition("<tool-use-id>")[-1].partition("</tool-use-id>")[0]
    has_ended = any(f"<status>{status}</status>" in header for status in _ENDED)
    if call and has_ended and header.lstrip().startswith("<task-notification>"):
        event.tool = ToolUse(id=call)


def _read_tool(event: Event, payload: Json) -> None:
    name = payload.get("tool_name")
    if name in _READING_TOOLS or name in _TASK_TOOLS:
        event.moment = None
        return
    given = payload.get("tool_input") or {}
    event.tool = ToolUse(id=str(payload.get("tool_use_id", "")))
    if name == "Skill":
        event.skill = str(given.get("skill", "")).removeprefix("/")
    elif name == "Bash":
        event.tool.command = str(given.get("command", ""))
    if name in _SUBAGENT_TOOLS:
        event.tool.only_file = os.devnull
    elif name in _FILE_KEYS:
        event.tool.only_file = str(given.get(_FILE_KEYS[name], ""))
    elif event.moment is Moment.TOOL_DONE:
        text = str(given.get("command") or list(given.values()))
        event.tool.text = text[:_MOST_CHARACTERS]
        event.tool.life = _life(given, payload.get("tool_response"))


def _life(given: Json, response: object) -> Life:
    """The client also moves a slow command to the background by itself."""
    from outcome_gate.rules import detaching  # Only a command's end needs it.

    if detaching.leaves_a_process(str(given.get("command", ""))[:_MOST_CHARACTERS]):
        return "detached"
    has_task = isinstance(response, dict) and {"backgroundTaskId", "taskId"} & response.keys()
    return "background" if has_task or given.get("run_in_background") else "turn"


def _read_stop(event: Event, payload: Json) -> None:
    """A background shell is no wait: a dev server stays in the list for good."""
    tasks = payload.get("background_tasks") or []
    running = [task for task in tasks if task.get("status") not in _ENDED]
    event.has_background_work = bool(running)
    event.has_background_agent = any(task.get("type") in _AGENTS for task in running)
    event.scheduled = tuple(str(cron.get("prompt")) for cron in payload.get("session_crons") or [])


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
