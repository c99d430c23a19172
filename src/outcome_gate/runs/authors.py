"""Tells by a file's time whether someone other than the agent changed it."""

from __future__ import annotations

import os
import time
from functools import cached_property

from outcome_gate.rules.times import latest_moment
from outcome_gate.rules.tool_calls import Entry, ToolCalls
from outcome_gate.runs import tool_log
from outcome_gate.workspace import project


class Authors:
    def __init__(self, conversation: str, root: str, since: float) -> None:
        """`conversation` is its folder."""
        self._conversation = conversation
        self._root = root
        self._since = since
        self._calls = tool_log.read(conversation)
        self.are_known = self._calls.tell_all_since(since)

    def others_among(self, files: list[str]) -> set[str]:
        """A file that is found to be the agent's stays so, whoever writes it next."""
        if not self.are_known:
            return set()
        open_questions = [file for file in files if not self._calls.wrote_since(file, self._since)]
        others = set(filter(self._is_others, open_questions))
        if own := set(open_questions) - others:
            charged = {file: os.lstat(_nearest(file)).st_ctime_ns for file in own}
            tool_log.append(self._conversation, Entry(at=time.time(), charged=charged))
        return others

    def _is_others(self, file: str) -> bool:
        nearest = _nearest(file)
        ctime_ns = os.lstat(nearest).st_ctime_ns
        if nearest != file:
            return self._was_deleted_by_others(file, nearest, ctime_ns)
        if os.path.isdir(file):  # A submodule's time says nothing of its files.
            return False
        if self._calls.may_have_written(file, ctime_ns):
            return any(calls.wrote_at(file, ctime_ns) for calls in self._other_conversations)
        return not self._may_have_moved(file)

    def _was_deleted_by_others(self, file: str, folder: str, ctime_ns: int) -> bool:
        """The folder's time is that of the deletion, unless something was put there since."""
        if any(calls.wrote_at(file, ctime_ns) for calls in self._other_conversations):
            return True
        if _has_entry_as_new(folder, ctime_ns):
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
        return tool_log.of_others(self._conversation, self._since)


def _nearest(file: str) -> str:
    """The file or, if it is gone, the nearest folder above it."""
    return next(filter(os.path.lexists, project.upwards(file)))


def _has_entry_as_new(folder: str, ctime_ns: int) -> bool:
    with os.scandir(folder) as entries:
        return any(entry.stat(follow_symlinks=False).st_ctime_ns >= ctime_ns for entry in entries)
