"""A host's event and the gate's reply, in words that no host owns."""

from __future__ import annotations

from enum import StrEnum, auto

from outcome_gate.rules.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from outcome_gate.rules.tool_calls import Life
    from outcome_gate.rules.turn import Place

    # The fields of an event that a payload gives as plain text.
    TextField = Literal[
        "session", "cwd", "prompt_id", "text", "detail", "transcript", "task", "agent"
    ]


class Moment(StrEnum):
    PROMPT = auto()
    NOTICE = auto()  # It arrives as a prompt, but the turn only goes on.
    TOOL = auto()  # One that can write is about to run.
    TOOL_DONE = auto()
    TASK_NEW = auto()
    TASK_SEEN = auto()  # A task was made or reworded, and the agent can be told of its contracts.
    TASK_DONE = auto()
    STOP = auto()
    SUBAGENT_STOP = auto()
    RESUME = auto()
    SETTINGS = auto()


STOPS = (Moment.STOP, Moment.SUBAGENT_STOP)
CLAIMS = (Moment.TASK_DONE, *STOPS)  # At these the agent says "done".


class ToolUse(Record):
    id: str
    only_file: str = ""  # Set if the tool can write no other.
    text: str = ""  # What it was given, which may name paths.
    command: str = ""  # Of a shell.
    life: Life = "turn"  # Any other says that it goes on after its reply.


class Event(Record):
    host: str
    name: str  # The host's own name for it.
    origin: str  # The registration that started the hook. Empty when it is piped by hand.
    moment: Moment | None = None  # None: the gate has nothing to do.
    deadline: float = 0  # On the monotonic clock.
    session: str = ""
    cwd: str = ""
    prompt_id: str = ""
    text: str = ""  # The prompt, the task's subject or the agent's last message.
    detail: str = ""  # The task's description.
    task: str = ""
    transcript: str = ""  # Where to find the last message, if the payload lacks it,
    timestamp: str = ""  # and how this event is marked there.
    agent: str = ""  # The id of the subagent that it comes from.
    tool: ToolUse | None = None  # The call that begins or ends.
    places: tuple[Place, ...] = ()  # The projects in its reach. The nearest is first.
    skill: str = ""  # The one that the agent invokes with this call.
    was_compacted: bool = False
    is_planning: bool = False
    has_background_work: bool = False  # A shell counts too.
    has_background_agent: bool = False
    scheduled: tuple[str, ...] = ()  # Prompts that the agent has arranged to send itself.
    was_blocked: bool = False  # A hook has already blocked this Stop.


class Reply(Record):
    block: str = ""  # Why, for the agent.
    halt: bool = False  # Also stop a teammate, who cannot end its turn past a block.
    context: str = ""  # For the agent.
    notice: str = ""  # For the user.
    note: str = ""  # For stderr alone.
