"""A CMake project's build folder: which it is, and where a check builds in its place."""

from __future__ import annotations

import glob
import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from outcome_gate.kinds.tests.runners import build_folders, compiled
from outcome_gate.kinds.tests.runners.base import Launch
from outcome_gate.rules.record import Json
from outcome_gate.workspace import tree

LISTS = "CMakeLists.txt"
_CACHE = "CMakeCache.txt"
_VARIABLE = "OUTCOME_GATE_BUILD"
_WORD = r"""(?P<word>'[^']*'|"[^"]*"|[^\s;&|)]+)"""
_TESTED = rf"--test-dir[ =]{_WORD}"
_PRESET = rf"--preset[ =]{_WORD}"
_ENTERED = rf"\bcd {_WORD}"
_BEFORE_FOLDER = r"(-B ?|--build |--test-dir[ =]|-C |\bcd |\bmkdir (?:-p )?)"
_SETTING = r"(?m)^([\w.+-]+):(BOOL|STRING|UNINITIALIZED|FILEPATH|PATH)=(.*)$"
_NO_RUN = "exit 1"  # It would build the real tree, so the text is compared in its place.
_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl")


def configured_folders(source: str) -> list[str]:
    """Those in it that were made from it. The one that was used last comes first."""
    patterns = (f"*/{_CACHE}", f"build/*/{_CACHE}", f"out/build/*/{_CACHE}")
    caches = [Path(source, path) for each in patterns for path in glob.glob(each, root_dir=source)]
    own = [cache for cache in caches if _source_of(cache) == os.path.realpath(source)]
    own.sort(key=lambda cache: cache.stat().st_mtime, reverse=True)
    return [os.path.relpath(cache.parent, source) for cache in own]


def preset_folders(source: str) -> dict[str, str]:
    """The build folder of each configure preset. Those that a test preset uses come first."""
    presets = _presets(source, "configurePresets")
    tested = [each.get("configurePreset") for each in _presets(source, "testPresets").values()]
    folders = {}
    for name in sorted(presets, key=lambda each: each not in tested):
        folder = _inherited(presets, name, "binaryDir").replace("${presetName}", name)
        folder = folder.removeprefix("${sourceDir}/")
        if folder and "$" not in folder and not presets[name].get("hidden"):
            folders[name] = os.path.normpath(folder)
    return folders


def tested_folder(arguments: str, source: str) -> str:
    """Where a ctest with these arguments looks for its tests."""
    if preset := _word(_PRESET, arguments):
        configured = _inherited(_presets(source, "testPresets"), preset, "configurePreset")
        return preset_folders(source).get(configured, ".")
    return _word(_TESTED, arguments) or "."


def tested_folder_for_shell(arguments: str, source: str) -> str:
    """A word that the user typed stays as it is, since it may hold a variable."""
    typed = re.search(_TESTED, arguments)
    return typed["word"] if typed else shlex.quote(tested_folder(arguments, source))


def build_folder(command: str, source: str) -> str:
    before, _, arguments = command.rpartition("ctest")
    entered = _word(_ENTERED, before) or "."
    return os.path.normpath(os.path.join(entered, tested_folder(arguments, source)))


def place_build(launch: Launch, build: str) -> None:
    """The command gets a variable in place of the folder's name, where it names it plainly."""
    named = rf"{_BEFORE_FOLDER}(?:\./)?{re.escape(shlex.quote(build))}/?(?![^\s;&|)])"
    command, count = re.subn(named, rf'\1"${_VARIABLE}"', launch.command)
    can_move = count > 0 and build != "." and not re.search(r"ctest.*--preset|\.\.", command)
    configures = bool(re.search(rf'-B ?"\${_VARIABLE}"', command))
    launch.env[_VARIABLE] = os.path.join(launch.seen_at, build)
    if can_move:
        launch.command = command
    if launch.is_copy:
        _place_in_copy(launch, build, can_move, configures)
        return
    if can_move and configures and not build_folders.may_use(launch.folder, build):
        launch.env[_VARIABLE] = build_folders.outside(launch, build)
    _remove_stale_objects(launch.env[_VARIABLE], launch.folder)


def built_in(launch: Launch) -> str:
    """After the run, and as the gate reads it."""
    fresh = f"{launch.scratch}/build"
    if os.path.isdir(fresh):
        return fresh
    seen = launch.env[_VARIABLE]
    copied = os.path.join(launch.folder, os.path.relpath(seen, launch.seen_at))
    return copied if launch.is_copy and os.path.exists(f"{copied}/{_CACHE}") else seen


def _place_in_copy(launch: Launch, build: str, can_move: bool, configures: bool) -> None:
    """A build folder holds the path of its source, so it serves only at that very path."""
    launch.env["CCACHE_DISABLE"] = "1"  # Its cache is read-only here.
    is_at_own_path = compiled.is_at_own_path(launch)
    if not can_move:
        launch.command = launch.command if is_at_own_path else _NO_RUN
        return
    cache = Path(launch.seen_at, build, _CACHE)
    seed = Path(launch.scratch, "settings.cmake")
    seed.write_text(_settings_of(cache), encoding="utf-8")
    source = (_source_of(cache) if is_at_own_path else None) or "."
    launch.env |= {f"{_VARIABLE}_FRESH": f"{launch.scratch}/build", f"{_VARIABLE}_SEED": str(seed)}
    afresh = f'export {_VARIABLE}="${_VARIABLE}_FRESH"'
    if cache.exists() or not configures:
        configure = f'cmake -C "${_VARIABLE}_SEED" -S {shlex.quote(source)} -B "${_VARIABLE}"'
        afresh += f"; {configure}"
    can_reuse = f'[ -w "${_VARIABLE}" ]' if is_at_own_path else "false"
    launch.command = f"{can_reuse} || {{ {afresh}; }}\n{launch.command}"


def _settings_of(cache: Path) -> str:
    """As a script that gives them to another build, but for paths into this one."""
    text = compiled.text_of(cache)
    settings = re.findall(_SETTING, text)
    home = re.search(r"(?m)^CMAKE_CACHEFILE_DIR:INTERNAL=(.+)", text)
    return "".join(
        f'set({name} [==[{value}]==] CACHE {kind.replace("UNINITIALIZED", "STRING")} "")\n'
        for name, kind, value in settings
        if not home or home[1] not in value
    )


def _remove_stale_objects(build: str, source: str) -> None:
    objects = {file: file.stat().st_mtime for file in Path(build).rglob("*.o")}
    own = {file: built for file, built in objects.items() if "CMakeFiles" in file.parts}
    if not own:
        return
    for path in tree.walk(source):
        file = Path(source, path)
        if not path.endswith(_SOURCES) or file.is_relative_to(build) or not file.exists():
            continue
        times = file.stat()
        if times.st_ctime > times.st_mtime:
            for stale in [each for each in own if compiled.is_stale(own[each], times)]:
                stale.unlink(missing_ok=True)


def _source_of(cache: Path) -> str | None:
    found = re.search(r"(?m)^CMAKE_HOME_DIRECTORY:INTERNAL=(.+)", compiled.text_of(cache))
    return os.path.realpath(found[1]) if found else None


def _presets(source: str, kind: str) -> dict[str, Json]:
    with suppress(ValueError, LookupError, TypeError):
        listed = json.loads(compiled.text_of(Path(source, "CMakePresets.json")))[kind]
        return {preset["name"]: preset for preset in listed}
    return {}


def _inherited(presets: dict[str, Json], name: str, key: str) -> str:
    preset = presets.get(name, {})
    parents = preset.get("inherits") or []
    others = {each: presets[each] for each in presets if each != name}  # A loop must end.
    names = [parents] if isinstance(parents, str) else parents
    values = [preset.get(key), *(_inherited(others, parent, key) for parent in names)]
    return str(next(filter(None, values), ""))


def _word(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text)
    return found["word"].strip("'\"") if found else None
