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


def read(file: Path) -> Json:
    data = file.read_bytes() if file.exists() else b""
    try:
        settings = (
            documents.parse(data, ".json")[0] if documents.text(data, "replace").strip() else {}
        )
    except Unmet as error:
        raise BadInput(
            f"{file} is not valid JSON: {error}. Correct it; nothing was changed"
        ) from None
    if problem := wrong_shape(settings):
        raise BadInput(f"{file}: {problem}. Correct it; nothing was changed")
    return dict(settings)


def wrong_shape(settings: object) -> str | None:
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
    found = {
        name: [hook for group in groups for hook in group.get("hooks", [group]) if is_ours(hook)]
        for name, groups in settings.get("hooks", {}).items()
    }
    return {name: hooks for name, hooks in found.items() if hooks}


def with_hooks(settings: Json, entries: dict[str, Json]) -> Json:
    """The settings with exactly these entries of ours."""
    hooks = {}
    for name in {**settings.get("hooks", {}), **entries}:
        before = settings.get("hooks", {}).get(name, [])
        kept = [group if group == entries.get(name) else others_in(group) for group in before]
        groups = [group for group in kept if group is not None]
        if name in entries and entries[name] not in groups:
            groups.append(entries[name])
        if groups or not before:
            hooks[name] = groups
    return with_value(settings, "hooks", hooks)


def others_in(group: Json) -> Json | None:
    if not is_ours(group):
        return group
    others = [hook for hook in group.get("hooks", []) if not is_ours(hook)]
    return {**group, "hooks": others} if others else None


def with_value(settings: Json, key: str, value: object) -> Json:
    """An empty value removes the key, unless it was empty already."""
    if value or settings.get(key) == value:
        return {**settings, key: value}
    return {name: item for name, item in settings.items() if name != key}
