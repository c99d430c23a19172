"""The steps that a command runs, followed through task runners and the project's scripts."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from outcome_gate.evidence.repairs import scripts
from outcome_gate.evidence.repairs.recipes import Recipes
from outcome_gate.evidence.repairs.scripts import Step

if TYPE_CHECKING:
    from outcome_gate.rules.specs import Command

_LAUNCHER = (
    r"(\w+=\S*|env|exec|time|nice|command|npx|bunx|uvx|cross-env|timeout \S+"
    r"|(uv|poetry|pdm|pipenv|hatch) run|(npm|pnpm|yarn|bundle) exec)( --?[\w=-]+)* "
    r"|\S*python[\d.]*( -[A-Za-z])* -m "
)
_SHELLS = ("sh", "bash", "zsh", "dash", "source", ".")
_INTERPRETER = r"python[\d.]*|node|tsx|ts-node|ruby|perl|php"
_RECIPE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_PACKAGE_RUNNERS = ("npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p", "concurrently")
_FOLDER_OPTION = r" (?:-C|--directory|--prefix|--cwd|--dir|-w|--workspace)[ =](\S+)"
_OWN_FOLDER = r"^\$\(dirname [^)]*\)"
_DEEPEST_CALL = 12


class Files(NamedTuple):
    """The project at one moment."""

    text: Callable[[str], str]  # Empty for what is no file.
    has: Callable[[str], bool]


def steps(command: Command, files: Files) -> list[Step]:
    is_text = isinstance(command, str)
    first = scripts.of_shell(str(command), "-eo pipefail") if is_text else [Step(tuple(command))]
    return list(_Walk(files).through(first, Step(()), 0))


def path_of(word: str, step: Step) -> str:
    """From the project's root. It is empty for a place outside the project."""
    if re.match(_OWN_FOLDER, word):
        path = posixpath.dirname(step.file) + re.sub(_OWN_FOLDER, "/", word)
        path = posixpath.normpath(path.lstrip("/"))
    else:
        path = posixpath.normpath(posixpath.join(step.folder, word))
    return "" if path.startswith(("/", "..")) or "\0" in path else path


def program_of(step: Step) -> str:
    return posixpath.basename(step.words[0])


def script_of(step: Step, files: Files) -> str | None:
    """The project's own file that this step runs."""
    program = program_of(step)
    if program in _SHELLS or re.fullmatch(_INTERPRETER, program):
        named = [] if "--test" in step.words else list(step.words[1:])
    elif "/" in step.words[0]:
        named = [step.words[0]]
    else:
        named = [program.replace(".", "/") + ".py"]  # After `python -m`.
    paths = (path_of(word, step) for word in named if not word.startswith("-"))
    return next((path for path in paths if path and files.text(path)), None)


def only_delegates(step: Step) -> bool:
    """What it stands for is among the steps too."""
    is_inline = program_of(step) in _SHELLS and _inline_script(step) is not None
    return is_inline or program_of(step) in _RECIPE_FILES


class _Walk:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._followed: set[Step] = set()

    def through(self, found: Iterable[Step], caller: Step, depth: int) -> Iterator[Step]:
        folder = caller.folder
        for written in found:
            step = written._replace(
                words=_without_launchers(written.words) if written.is_shell else written.words,
                is_armed=written.is_armed and caller.is_armed,
                conditions=written.conditions + caller.conditions,
                file=caller.file,
                folder=folder,
                is_in_recipe=caller.is_in_recipe,
            )
            if step.words[0] == "cd":
                is_back = step.words[-1] == "-" or "$" in re.sub(_OWN_FOLDER, "", step.words[-1])
                folder = caller.folder if is_back else path_of(step.words[-1], step)
            else:
                yield from self._with_callees(step, depth)

    def _with_callees(self, step: Step, depth: int) -> Iterator[Step]:
        if step in self._followed or depth > _DEEPEST_CALL:
            return
        self._followed.add(step)
        callees = list(self._called_by(step))
        is_only_a_name = callees and program_of(step) in _PACKAGE_RUNNERS
        if not is_only_a_name:
            yield step
        for caller, called in callees:
            yield from self.through(called, caller, depth + 1)

    def _called_by(self, step: Step) -> Iterator[tuple[Step, Iterable[Step]]]:
        """Each list of steps, with the setting that it runs in."""
        program = program_of(step)
        if not step.is_shell:
            if command := " ".join(re.findall(r'"([^"]+)"', step.text)):
                yield step, scripts.of_shell(command) if _starts_program(step) else []
        elif program in _RECIPE_FILES:
            yield from self._recipes(_in_its_folder(step))
        elif program in _PACKAGE_RUNNERS:
            yield from self._package_scripts(_in_its_folder(step))
        elif program in _SHELLS and (inline := _inline_script(step)):
            yield step, scripts.of_shell(inline, " ".join(step.words[:-1]))
        elif path := script_of(step, self._files):
            yield step._replace(file=path, is_in_recipe=False), self._script(path, step)

    def _script(self, path: str, step: Step) -> Iterable[Step]:
        text = self._files.text(path)
        first_line = text.partition("\n")[0]
        if program_of(step) in _SHELLS:
            return scripts.of_shell(text, "-e" if step.words[0] in (".", "source") else step.text)
        if path.endswith(".sh") or re.match(r"#!.*\b(ba|z|da)?sh\b", first_line):
            return scripts.of_shell(text, first_line)
        return scripts.of_program(text)

    def _recipes(self, step: Step) -> Iterator[tuple[Step, Iterable[Step]]]:
        program = program_of(step)
        names = re.findall(r" (?:-f|--file|--justfile)[ =](\S+)", step.text)
        paths = (path_of(name, step) for name in names or _RECIPE_FILES[program])
        path = next(filter(self._files.text, paths), None)
        if not path:
            return

        def included(line: re.Match[str]) -> str:
            files = (path_of(name.strip("\"'"), step) for name in line[1].split())
            return "\n".join(map(self._files.text, files))

        text = re.sub(r"(?m)^(?:-?include|import) (.*)", included, self._files.text(path))
        settings = [word for word in step.words if re.match(r"\w+=", word)]
        recipes = Recipes("\n".join([text, *settings]), is_make=program == "make")
        goals = [word for word in _operands(step) if word not in (*names, *settings)]
        is_armed = step.is_armed and {"-i", "-n", "--ignore-errors"}.isdisjoint(step.words)
        caller = step._replace(file=path, is_in_recipe=True, is_armed=is_armed)
        yield caller, recipes.steps(goals or recipes.default)

    def _package_scripts(self, step: Step) -> Iterator[tuple[Step, Iterable[Step]]]:
        path = path_of("package.json", step)
        try:
            declared = dict(json.loads(self._files.text(path))["scripts"])
        except (ValueError, KeyError, TypeError):
            return
        wanted = [word.removeprefix("npm:") for word in _operands(step)]
        passed_on = step.text.partition(" -- ")[2]
        caller = step._replace(file=path, is_in_recipe=True)
        for name, text in declared.items():
            if any(fnmatchcase(name, pattern) for pattern in wanted):
                yield caller, scripts.of_shell(f"{text} {passed_on}")
            elif re.sub(r"^(pre|post)", "", name) in wanted:
                yield caller, scripts.of_shell(str(text))


def _without_launchers(words: tuple[str, ...]) -> tuple[str, ...]:
    text = " ".join(word.replace(" ", "_") for word in words)
    launchers = re.match(f"(?:{_LAUNCHER})*", text)
    return words[launchers[0].count(" ") :] if launchers else words


def _in_its_folder(step: Step) -> Step:
    named = re.search(_FOLDER_OPTION, step.text)
    if not named:
        return step
    words = tuple(step.text.replace(named[0], "", 1).split())
    return step._replace(words=words, folder=path_of(named[1], step))


def _operands(step: Step) -> list[str]:
    words = step.text.partition(" -- ")[0].split()[1:]
    return [word for word in words if not word.startswith("-") and not word.isdigit()]


def _inline_script(step: Step) -> str | None:
    pairs = zip(step.words, step.words[1:], strict=False)
    return next((text for option, text in pairs if re.fullmatch(r"-[a-z]*c", option)), None)


def _starts_program(step: Step) -> bool:
    return bool(re.search(r"\b(subprocess|system|exec\w*|spawn\w*|run|check_call)\b", step.text))
