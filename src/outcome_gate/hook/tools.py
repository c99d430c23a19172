"""Logs when each tool that can write begins and ends. It runs at every call, so stays quick."""

from __future__ import annotations

import os
import time

from outcome_gate.rules import limits
from outcome_gate.rules.events import Event, ToolUse
from outcome_gate.rules.tool_calls import Entry, is_plain_read
from outcome_gate.runs import tool_log
from outcome_gate.system import store

_BETWEEN_WORDS = str.maketrans(dict.fromkeys("\"'`;|&<>()=,:", " "))
_LONGEST_PATH = 1024


def note_begin(event: Event, tool: ToolUse) -> None:
    entry = Entry(what="began", at=time.time(), call=tool.id)
    if event.agent:
        entry.life = "subagent"
    if tool.only_file:
        entry.only_file = os.path.realpath(os.path.join(event.cwd, tool.only_file))
    elif is_plain_read(tool.command):
        entry.only_reads = True
    tool_log.append(_folder(event), entry)


def note_end(event: Event, tool: ToolUse) -> None:
    """The paths that the call names are looked at now, before anyone else can write them."""
    ended = time.time() - time.process_time()  # It was over before this hook started.
    named = {}
    folders = {event.cwd}
    for path in _named_paths(event.cwd, tool):
        parent = os.path.dirname(path)
        if os.path.lexists(path):
            named[os.path.realpath(path)] = _ctime(os.path.realpath(path))
            folders.add(path if os.path.isdir(path) else parent)
        elif "." in os.path.basename(path) or parent != event.cwd:  # It may have been deleted.
            named[os.path.realpath(path)] = _ctime(parent)
            folders.add(parent)
    entry = Entry(
        what="replied",
        at=ended,
        call=tool.id,
        life=tool.life,
        ctimes={path: ctime for path, ctime in named.items() if ctime},
        folders=sorted(filter(os.path.isdir, folders)),
        parents_folder=None if event.agent else event.cwd,
    )
    tool_log.append(_folder(event), entry)


def note_end_in_background(event: Event, tool: ToolUse) -> None:
    tool_log.append(_folder(event), Entry(what="ended", at=time.time(), call=tool.id))


def _named_paths(cwd: str, tool: ToolUse) -> list[str]:
    if tool.only_file:
        return [os.path.join(cwd, tool.only_file)]
    paths: list[str] = []
    last_word = ""
    for word in tool.text.translate(_BETWEEN_WORDS).split():
        if len(paths) >= limits.MENTIONED_PATHS:
            break
        if word.isprintable() and len(word) < _LONGEST_PATH and not word.startswith("-"):
            path = os.path.normpath(os.path.join(cwd, os.path.expanduser(word)))
            paths += _matching(path) if "*" in word else [path]
            cwd = path if last_word == "cd" else cwd
        last_word = word
    return list(dict.fromkeys(paths))[: limits.MENTIONED_PATHS]


def _matching(pattern: str) -> list[str]:
    """Within one folder, since a wider search could take long."""
    import fnmatch  # Most calls are spared it.

    folder, name = os.path.split(pattern)
    try:
        return [f"{folder}/{found}" for found in fnmatch.filter(os.listdir(folder), name)]
    except OSError:
        return []


def _ctime(path: str) -> int:
    try:
        return os.lstat(path).st_ctime_ns
    except OSError:
        return 0


def _folder(event: Event) -> str:
    return store.conversation_folder(event.host, event.session)
