"""Edits a host's settings file, and keeps everything in it that is not ours."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path

from outcome_gate.formats import documents
from outcome_gate.hosts.switches import is_ours
from outcome_gate.rules.errors import BadInput, Unmet
from outcome_gate.rules.record import Json

_ADVICE = "Correct it; nothing was changed"


class BadSettings(BadInput):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}. {_ADVICE}")
        self.problem = problem


def read(file: Path) -> Json:
    data = file.read_bytes() if file.exists() else b""
    try:
        if not documents.text(data, "replace").strip():
            return {}
        settings, _ = documents.parse(data, ".json")
    except Unmet as error:
        raise BadSettings(f"{file} is not valid JSON: {error}") from None
    if problem := _wrong_shape(settings):
        raise BadSettings(f"{file}: {problem}")
    return dict(settings)


def write(file: Path, settings: Json) -> bool:
    """Whether anything changed. A link stays a link, and the file keeps its mode."""
    if file.exists() and settings == read(file):
        return False
    target = file.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.{os.getpid()}.tmp")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True


def our_hooks(settings: Json) -> dict[str, list[Json]]:
    """By event."""
    return {
        name: [hook for group in groups for hook in filter(is_ours, hooks_in(group))]
        for name, groups in our_groups(settings).items()
    }


def our_groups(settings: Json) -> dict[str, list[Json]]:
    """By event, the entries that hold a hook of ours."""
    found: dict[str, list[Json]] = {}
    for name, groups in settings.get("hooks", {}).items():
        for group in groups:
            if any(map(is_ours, hooks_in(group))):
                found.setdefault(name, []).append(group)
    return found


def hooks_in(group: Json) -> list[Json]:
    """Some hosts list hooks with no group around them."""
    return list(group.get("hooks", [group]))


def with_hooks(settings: Json, entries: dict[str, Json]) -> Json:
    """The settings with exactly these entries of ours."""
    present = settings.get("hooks", {})
    hooks = {}
    for name in present | entries:
        before = present.get(name, [])
        after = _with_entry(before, entries.get(name))
        held_only_ours = before and not after
        if not held_only_ours:
            hooks[name] = after
    return with_value(settings, "hooks", hooks)


def with_value(settings: Json, key: str, value: object) -> Json:
    """An empty value removes the key, unless it was empty already."""
    if value or settings.get(key) == value:
        return {**settings, key: value}
    return {name: item for name, item in settings.items() if name != key}


def _wrong_shape(settings: object) -> str | None:
    if not isinstance(settings, dict):
        return "the settings must be a JSON object"
    for key in ("hooks", "env", "permissions"):
        if not isinstance(settings.get(key, {}), dict):
            return f"`{key}` must be an object"
    if not isinstance(settings.get("permissions", {}).get("ask", []), list):
        return "`permissions.ask` must be a list"
    for name, groups in settings.get("hooks", {}).items():
        if not isinstance(groups, list) or not all(isinstance(group, dict) for group in groups):
            return f"`hooks.{name}` must be a list of objects"
        if not all(isinstance(group.get("hooks", []), list) for group in groups):
            return f"each `hooks` in `hooks.{name}` must be a list"
    return None


def _with_entry(groups: list[Json], entry: Json | None) -> list[Json]:
    """An entry that is there already keeps its place."""
    kept = []
    for group in groups:
        rest = group if group == entry else _without_ours(group)
        if rest is not None:
            kept.append(rest)
    if entry is not None and entry not in kept:
        kept.append(entry)
    return kept


def _without_ours(group: Json) -> Json | None:
    if not is_ours(group):
        return group
    others = [hook for hook in group.get("hooks", []) if not is_ours(hook)]
    return {**group, "hooks": others} if others else None
