"""When a conversation's tools were running, and so whether a write at some time may be its own."""

from __future__ import annotations

from outcome_gate.rules.record import Record
from outcome_gate.rules.times import latest_moment

_STILL_RUNNING = float("inf")


class Entry(Record):
    """One line of a conversation's tool log."""

    at: float
    began: str | None = None  # The id of a call.
    ended: str | None = None
    only_file: str | None = None  # The call can write no other.
    in_background: bool = False  # The call outlives its reply, and any prompt.
    named: dict[str, int] | None = None  # The ctimes, in ns, of the paths that the call named.
    folders: list[str] | None = None  # Those that it ran in or named.
    parents_folder: str | None = None  # Where it ran, unless a subagent made it.
    charged: dict[str, int] | None = None  # The ctimes of the files that a check took for its own.
    is_prompt: bool = False  # No call runs now, unless in the background.
    is_idle: bool = False  # No call runs now.


class Call(Record):
    began: float
    ended: float
    only_file: str | None
    in_background: bool

    def was_running(self, ctime_ns: int) -> bool:
        return self.began <= latest_moment(ctime_ns) and ctime_ns / 1e9 <= self.ended

    def can_write(self, file: str) -> bool:
        """Some file systems ignore case."""
        return self.only_file is None or self.only_file.casefold() == file.casefold()


class ToolCalls:
    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._calls: list[Call] = []
        self._by_id: dict[str, Call] = {}
        self._written: dict[str, int] = {}  # The ctime of the last write that named each path.
        self._charged: dict[str, int] = {}
        self._running: list[Call] = []
        for entry in entries:
            self._read(entry)

    def tell_all_since(self, moment: float) -> bool:
        """Only a host that has reported a call's end is known to report every call."""
        reports_ends = any(entry.folders is not None for entry in self._entries)
        return reports_ends and self._entries[0].at <= moment

    def may_have_written(self, file: str, ctime_ns: int) -> bool:
        return any(call.was_running(ctime_ns) and call.can_write(file) for call in self._calls)

    def may_have_written_between(self, file: str, earliest: float, latest: float) -> bool:
        overlapping = (call for call in self._calls if call.began <= latest)
        return any(call.ended >= earliest and call.can_write(file) for call in overlapping)

    def wrote_since(self, file: str, moment: float) -> bool:
        """This stays true whoever writes the file next."""
        ctime_ns = max(self._written.get(file, 0), self._charged.get(file, 0))
        return latest_moment(ctime_ns) >= moment

    def wrote_at(self, file: str, ctime_ns: int) -> bool:
        return self._written.get(file) == ctime_ns

    def folders_since(self, moment: float) -> list[str]:
        recent = [entry for entry in self._entries if entry.at >= moment]
        return sorted({folder for entry in recent for folder in entry.folders or []})

    def last_folder_of_parent(self) -> str | None:
        return next(filter(None, (entry.parents_folder for entry in reversed(self._entries))), None)

    def unfinished(self) -> list[str]:
        """The ids of the calls in the foreground whose end was not reported."""
        running = [name for name, call in self._by_id.items() if call.ended == _STILL_RUNNING]
        return [name for name in running if not self._by_id[name].in_background]

    def _read(self, entry: Entry) -> None:
        if entry.began is not None:
            self._begin(entry.began, entry)
        if entry.ended:
            self._end(entry.ended, entry)
        if entry.is_prompt or entry.is_idle:
            self._end_the_rest(entry)
        self._charged |= entry.charged or {}

    def _begin(self, name: str, entry: Entry) -> None:
        if name and name in self._by_id:  # A second registration reported it too.
            return
        call = Call(
            began=entry.at,
            ended=_STILL_RUNNING,
            only_file=entry.only_file,
            in_background=entry.in_background,
        )
        self._by_id[name] = call
        self._calls.append(call)
        self._running.append(call)

    def _end(self, name: str, entry: Entry) -> None:
        is_reported_by_host = entry.folders is not None
        if name not in self._by_id and is_reported_by_host:
            # Its beginning was lost, so it may have run at any time.
            self._begin(name, Entry(at=self._entries[0].at))
        call = self._by_id.get(name)
        if not call:
            return
        if entry.in_background:
            call.in_background = True
        else:
            call.ended = entry.at
        for path, ctime_ns in (entry.named or {}).items():
            if call.was_running(ctime_ns):
                self._written[path] = ctime_ns

    def _end_the_rest(self, entry: Entry) -> None:
        """A call that was refused or interrupted reports no end."""
        running = [call for call in self._running if call.ended == _STILL_RUNNING]
        self._running = []
        for call in running:
            if call.in_background and not entry.is_idle:
                self._running.append(call)
            else:
                call.ended = entry.at
