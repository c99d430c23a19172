"""Tells by the time of a write or a commit whether someone other than the agent made it."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from functools import cached_property

from outcome_gate.rules.times import latest_moment
from outcome_gate.rules.tool_calls import Entry, ToolCalls
from outcome_gate.runs import tool_log
from outcome_gate.workspace import project


class Authors:
    def __init__(self, conversation_folder: str, root: str, since: float) -> None:
        self._conversation_folder = conversation_folder
        self._root = root
        self._since = since
        self._calls = tool_log.read(conversation_folder)
        self.are_known = self._calls.tell_all_since(since)

    def settle(self, files: list[str]) -> set[str]:
        """Returns those that others changed. The rest are logged, and stay the agent's."""
        open_questions = [file for file in files if not self._calls.wrote_since(file, self._since)]
        others = set()
        charged = {}
        for file in open_questions:
            with suppress(OSError):  # It is changing even now, so it is in doubt.
                ctime_ns = os.lstat(_nearest(file)).st_ctime_ns
                if self._is_others(file, ctime_ns):
                    others.add(file)
                else:
                    charged[file] = ctime_ns
        if charged:
            entry = Entry(what="charged", at=time.time(), ctimes=charged)
            tool_log.append(self._conversation_folder, entry)
        return others

    def may_have_committed(self, second: int) -> bool:
        """By a reflog's time. One from outside the run was set by hand, and tells nothing."""
        is_plausible = int(self._since) <= second <= time.time()
        was_at_work = self._calls.may_have_written_between(self._root, second, second + 1)
        return was_at_work or not is_plausible

    def _is_others(self, file: str, ctime_ns: int) -> bool:
        if not os.path.lexists(file):
            return self._was_deleted_by_others(file, ctime_ns)
        if os.path.isdir(file):  # A submodule's time says nothing of its files.
            return False
        if self._calls.may_have_written(file, ctime_ns):
            return any(calls.surely_wrote(file, ctime_ns) for calls in self._other_conversations)
        return not self._may_have_moved(file)

    def _was_deleted_by_others(self, file: str, ctime_ns: int) -> bool:
        """The folder's time is that of the deletion, unless something was put there since."""
        if _has_entry_as_new(_nearest(file), ctime_ns):
            latest = latest_moment(ctime_ns)
            return not self._calls.may_have_written_between(file, self._since, latest)
        return not self._calls.may_have_written(file, ctime_ns)

    def _may_have_moved(self, file: str) -> bool:
        """Moving a folder changes its own time, and leaves those of its files as they were."""
        for folder in project.upwards(os.path.dirname(file)):
            if folder == self._root or not project.inside(folder, self._root):
                return False
            status = os.lstat(folder)
            was_moved = status.st_ctime_ns > status.st_mtime_ns
            is_recent = latest_moment(status.st_ctime_ns) >= self._since
            if was_moved and is_recent and self._calls.may_have_written(file, status.st_ctime_ns):
                return True
        return False

    @cached_property
    def _other_conversations(self) -> list[ToolCalls]:
        return tool_log.of_others(self._conversation_folder, self._since)


def _nearest(file: str) -> str:
    """The file or, if it is gone, the nearest folder above it."""
    return file if os.path.lexists(file) else next(filter(os.path.isdir, project.upwards(file)))


def _has_entry_as_new(folder: str, ctime_ns: int) -> bool:
    with os.scandir(folder) as entries:
        return any(entry.stat(follow_symlinks=False).st_ctime_ns >= ctime_ns for entry in entries)
