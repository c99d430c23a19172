"""Keeps the uncommitted code of a run's start, which git could not give back later.

Equal bytes are stored once. Each turn or run that needs some is a holder, and a copy is deleted
when its last holder lets go.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from outcome_gate.rules import identities, limits
from outcome_gate.system import digests, store
from outcome_gate.workspace import file_roles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from outcome_gate.rules.contract import Contract
    from outcome_gate.rules.turn import Snapshot

_SECRET_CODE = r"(?i)(^|/)\.?(env|secrets?|credentials?|keys?|local_settings)(\.\w+)*\.\w+$"
_SECRET_DATA = (
    r"(?i)(^|/)\.(?!mocharc|pytest\.|gitignore)|secret|credential|passw|token|(^|/)id_[a-z0-9]+$"
    r"|\.env\b|\.(pem|key|p12|pfx|jks|keystore|db|sqlite3?|log)$"
)
_CHECKS_OWN = (
    r"\.mk$|(^|/)(bin|scripts?|ci|\.ci)/[^/.]+$|(^|/)(GNUmakefile|makefile|\.?[Jj]ustfile"
    r"|\.?(ruff|mypy|pyright|flake8|pylint|coveragerc|tsconfig|eslint|prettier|biome|golangci)[^/]*)$"
)
_WILDCARD = r"\$\{[^}]*\}|\*\*/|\*+|\?|\[[^\]]*\]"
_ALL_HELD = ".all-held"  # Until this mark is there, the folder has copies that no holder names.


def file_of(identity: str) -> str | None:
    file = store.path("copies", identity)
    is_whole = identities.is_blob(identity) and digests.of_file(file, as_git_blob=True) == identity
    return file if is_whole else None


def hold(
    holder: str, project: str, tree: str, snapshot: Snapshot, contracts: Iterable[Contract]
) -> None:
    """From now on `holder` needs the copies of this snapshot, and no others."""
    private = _private_paths(contracts)
    wanted = {path: blob for path, blob in _blobs(snapshot) if _is_needed(path, private)}
    if not wanted:
        release(holder)
        return
    with store.locked(store.path("copies.lock")):
        if not os.path.isdir(store.path("copies")):
            mark_all_held()
        replaced = store.recall(_holder_file(holder))
        store.write(_holder_file(holder), {"project": project, "blobs": sorted(wanted.values())})
        _copy(tree, wanted)
    if replaced:
        sweep()


def release(holder: str) -> None:
    if os.path.exists(_holder_file(holder)):
        store.remove(_holder_file(holder))
        sweep()


def release_project(project: str) -> None:
    for holder in store.names_in("holders"):
        if store.recall(_holder_file(holder)).get("project") == project:
            store.remove(_holder_file(holder))
    sweep()


def has_unheld() -> bool:
    has_copies = os.path.isdir(store.path("copies"))
    return has_copies and not os.path.exists(store.path("copies", _ALL_HELD))


def mark_all_held() -> None:
    store.write_bytes(store.path("copies", _ALL_HELD), b"")


def sweep() -> None:
    if not os.path.exists(store.path("copies", _ALL_HELD)):
        return
    with store.locked(store.path("copies.lock")):
        held = {_ALL_HELD}
        for holder in store.names_in("holders"):
            held.update(store.recall(_holder_file(holder)).get("blobs", []))
        for name in set(os.listdir(store.path("copies"))) - held:
            store.remove(store.path("copies", name))


def _holder_file(holder: str) -> str:
    return store.path("holders", holder)


def _blobs(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    for path, identity in snapshot.files.items():
        if identity and identities.is_blob(identity):
            yield path, identity
    for folder, inner in (snapshot.nested or {}).items():
        yield from ((f"{folder}/{path}", blob) for path, blob in _blobs(inner))


def _private_paths(contracts: Iterable[Contract]) -> list[str]:
    """Regular expressions for the files of sensitive artifacts, whatever their params."""
    paths = []
    for contract in contracts:
        for spec in contract.artifacts:
            if spec["sensitive"] and spec["kind"] == "file":
                paths.append(spec["file"])
            elif spec["sensitive"] and spec["kind"] == "sql":
                paths.append(spec["database"])
    return list(map(_as_pattern, paths))


def _as_pattern(path: str) -> str:
    fixed_parts = map(re.escape, re.split(_WILDCARD, path))
    return ".*".join(fixed_parts) + "(/.*)?"


def _is_needed(path: str, private: list[str]) -> bool:
    """Code, and the checks' own data and settings. For any other file today's version serves."""
    if any(re.fullmatch(pattern, path) for pattern in private):
        return False
    if file_roles.is_code(path) or re.search(_CHECKS_OWN, path):
        return not re.search(_SECRET_CODE, path)
    return file_roles.shapes_suite(path, "") and not re.search(_SECRET_DATA, path)


def _copy(tree: str, wanted: dict[str, str]) -> None:
    room = limits.COPIED_BYTES
    tests_first = sorted(wanted, key=lambda path: not file_roles.shapes_suite(path, ""))
    for path in tests_first:
        kept = store.path("copies", wanted[path])
        if os.path.exists(kept):
            continue
        with suppress(OSError), digests.open_regular(f"{tree}/{path}") as stream:
            data = stream.read(limits.COPIED_FILE_BYTES + 1)
            fits = len(data) <= min(room, limits.COPIED_FILE_BYTES)
            if fits and digests.git_blob(data) == wanted[path]:
                room -= len(data)
                store.write_bytes(kept, data)
