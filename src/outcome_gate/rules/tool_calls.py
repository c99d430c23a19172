"""When a conversation's tools were running, and so whether a write at some time may be its own."""

from __future__ import annotations

from outcome_gate.rules.record import Record
from outcome_gate.rules.times import latest_moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    # They are no enums, because making one would slow every tool's hook.
    Happening = Literal[
        "began",
        "replied",  # The host reported the call's result.
        "ended",  # Its work in the background did.
        "interrupted",
        "charged",  # A check took some files for the agent's.
        "prompt",
        "idle",  # The turn ended with nothing in the background.
    ]
    # How long a call may run when no end is reported: until a prompt, until idle, or for good.
    Life = Literal["turn", "subagent", "background", "detached"]

_READERS = (
    *("cat ", "cd ", "grep ", "head ", "ls ", "pwd ", "rg ", "tail ", "wc "),
    *("git diff ", "git log ", "git show ", "git status "),
)
_MAY_DO_MORE = (*"<>`$&;\n", "--output", "--pre")
_STILL_RUNNING = float("inf")
_ENDED_BY: dict[Happening, tuple[Life, ...]] = {
    "prompt": ("turn",),
    "idle": ("turn", "subagent", "background"),
}


def is_plain_read(command: str) -> bool:
    """Whether a shell's command surely writes nothing. In doubt, it may write."""
    steps = command.replace("&&", "|").split("|")
    if any(mark in step for step in steps for mark in _MAY_DO_MORE):
        return False
    return all(f"{step.strip()} ".startswith(_READERS) for step in steps)


class Entry(Record):
    """One line of a conversation's tool log."""

    what: Happening
    at: float
    call: str = ""
    life: Life = "turn"
    only_file: str | None = None  # The call can write no other.
    only_reads: bool = False
    ctimes: dict[str, int] | None = None  # In ns, of the paths that were named or charged.
    folders: list[str] | None = None  # Those that the call ran in or named.
    parents_folder: str | None = None  # Where it ran, unless a subagent made it.


class Call(Record):
    began: float
    ended: float
    life: Life
    only_file: str | None

    def was_running(self, earliest: float, latest: float) -> bool:
        return self.began <= latest and earliest <= self.ended

    def can_write(self, file: str) -> bool:
        """Some file systems ignore case."""
        return self.only_file is None or self.only_file.casefold() == file.casefold()


class ToolCalls:
    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._calls: list[Call] = []
        self._by_id: dict[str, Call] = {}
        self._running: list[Call] = []
        self._own: dict[str, int] = {}  # The ctime of each file that is taken for its own.
        self._edited: dict[str, int] = {}  # The same, of those that it surely wrote.
        for entry in entries:
            self._read(entry)

    def tell_all_since(self, moment: float) -> bool:
        """Only a host that has reported a call's result is known to report every call."""
        reports_results = any(entry.what == "replied" for entry in self._entries)
        return reports_results and self._entries[0].at <= moment

    def may_have_written(self, file: str, ctime_ns: int) -> bool:
        return self.may_have_written_between(file, ctime_ns / 1e9, latest_moment(ctime_ns))

    def may_have_written_between(self, file: str, earliest: float, latest: float) -> bool:
        running = (call for call in self._calls if call.was_running(earliest, latest))
        return any(call.can_write(file) for call in running)

    def wrote_since(self, file: str, moment: float) -> bool:
        """This stays true whoever writes the file next."""
        return file in self._own and latest_moment(self._own[file]) >= moment

    def surely_wrote(self, file: str, ctime_ns: int) -> bool:
        """A command may only have read a file that it names, so that is not enough."""
        return self._edited.get(file) == ctime_ns

    def folders_since(self, moment: float) -> list[str]:
        recent = [entry for entry in self._entries if entry.at >= moment]
        return sorted({folder for entry in recent for folder in entry.folders or []})

    def last_folder_of_parent(self) -> str | None:
        return next(filter(None, (entry.parents_folder for entry in reversed(self._entries))), None)

    def unfinished(self) -> list[str]:
        """The ids of the turn's own calls whose end was not reported."""
        running = [name for name, call in self._by_id.items() if call.ended == _STILL_RUNNING]
        return [name for name in running if self._by_id[name].life == "turn"]

    def _read(self, entry: Entry) -> None:
        call = self._by_id.get(entry.call) if entry.call else None
        match entry.what:
            case "began" if not call:  # A second registration may report it too.
                self._begin(entry)
            case "replied":
                self._reply(call or self._begin_unseen(entry), entry)
            case "ended" if call and call.life != "detached":
                call.ended = entry.at
            case "interrupted" if call:
                self._interrupt(call, entry.at)
            case "charged":
                self._own |= entry.ctimes or {}
            case "prompt" | "idle":
                self._end_the_rest(_ENDED_BY[entry.what], entry.at)

    def _begin(self, entry: Entry) -> Call:
        call = Call(
            began=entry.at, ended=_STILL_RUNNING, life=entry.life, only_file=entry.only_file
        )
        self._by_id[entry.call] = call
        self._calls.append(call)
        self._running.append(call)
        return call

    def _begin_unseen(self, reply: Entry) -> Call:
        """It may have run at any time."""
        return self._begin(Entry(what="began", at=self._entries[0].at, call=reply.call))

    def _reply(self, call: Call, entry: Entry) -> None:
        if entry.life == "turn":
            call.ended = entry.at
        else:
            call.life = entry.life
        for path, ctime_ns in (entry.ctimes or {}).items():
            # A later time counts too, as when another hook formats what the call wrote.
            if latest_moment(ctime_ns) >= call.began:
                self._own[path] = ctime_ns
                if call.only_file:
                    self._edited[path] = ctime_ns

    def _interrupt(self, call: Call, at: float) -> None:
        """If the call had started a subagent, that one's calls ended with it."""
        call.ended = at
        for other in self._running:
            if other.life == "subagent" and call.began <= other.began <= at:
                other.ended = min(other.ended, at)

    def _end_the_rest(self, lives: tuple[Life, ...], at: float) -> None:
        """A call that was refused or interrupted reports no end."""
        for call in self._running:
            if call.life in lives:
                call.ended = min(call.ended, at)
        self._running = [call for call in self._running if call.ended == _STILL_RUNNING]
