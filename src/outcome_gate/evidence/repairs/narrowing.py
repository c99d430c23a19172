"""Compares the steps that a command ran when it failed with those that it runs now.

A script may be the check, or the work that is checked. Every step of a recipe counts, and of a
script that is named as a check. In any other, only a step that checks or runs something does.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from outcome_gate.evidence.repairs import options, reach
from outcome_gate.evidence.repairs.reach import Files
from outcome_gate.evidence.repairs.scripts import Step

_NAMED_AS_CHECK = (
    r"(?i)(^|[/_.-])"
    r"(\w*checks?|tests?|\w*lint|verify|validate|validators|ci|smoke|audit|qa)"
    r"([/_.-]|$)"
)
_CHECKER = (
    r"(ruff|mypy|(based)?pyright|flake8|black|isort|bandit|pytest|unittest|coverage|tox|nox|tsc"
    r"|pre-commit|prettier|biome|jest|vitest|mocha|rspec|rubocop|phpunit|phpstan|ctest|bats"
    r"|\S*lint|\S*check|(cargo|go|deno|dotnet|mvn|gradlew?) (test|vet|clippy|fmt|verify)"
    r"|node --test)( |$)"
)
_CHECKS_NOTHING = ("echo", "printf", "true", ":", "sleep", "export", "mkdir", "rm", "kill")
_WITH_SUBCOMMANDS = ("ruff", "biome", "coverage", "cargo", "go", "deno", "dotnet", "git", "npm")
_SAME_PROGRAM = 0.8  # How alike a misspelt name and the right one are.


def of_steps(then: list[Step], now: list[Step], files: Files) -> Iterator[str]:
    """`files` are today's."""
    known = {_identity(step) for step in then}
    new_steps = [step for step in now if _identity(step) not in known]
    by_identity: dict[tuple[str, ...], list[Step]] = {}
    for step in now:
        by_identity.setdefault(_identity(step), []).append(step)
    for step in then:
        if reach.program_of(step) in _CHECKS_NOTHING or reach.only_delegates(step):
            continue
        if same := by_identity.get(_identity(step)):
            faults = _disarmed(step, same, files)
        elif _is_of_the_check(step, files):
            faults = _replaced(step, new_steps, files)
        else:
            continue
        yield from (f"{step.file or 'The command'}: `{step.text}` {fault}" for fault in faults)


def _identity(step: Step) -> tuple[str, ...]:
    return (step.folder.removeprefix("."), reach.program_of(step), *step.words[1:])


def _is_a_check(step: Step) -> bool:
    command = " ".join([reach.program_of(step), *step.words[1:]])
    is_checker = step.is_shell and re.match(_CHECKER, command)
    return bool(is_checker or re.search(_NAMED_AS_CHECK, step.file))


def _is_of_the_check(step: Step, files: Files) -> bool:
    runs_own_script = step.is_shell and reach.script_of(step, files)
    return bool(step.is_in_recipe or runs_own_script) or _is_a_check(step)


def _disarmed(step: Step, successors: list[Step], files: Files) -> Iterator[str]:
    may_find_nothing = reach.program_of(step) == "grep" and not _is_of_the_check(step, files)
    is_armed = any(other.is_armed for other in successors)
    has_more_conditions = all(other.conditions > step.conditions for other in successors)
    if step.is_armed and not is_armed and not may_find_nothing:
        yield "can no longer fail it"
    elif has_more_conditions and _is_a_check(step):
        yield "now runs only on a condition"


def _replaced(step: Step, new_steps: list[Step], files: Files) -> Iterator[str]:
    successors = [other for other in new_steps if _may_succeed(step, other, files)]
    if not successors:
        yield "no longer runs" if step.is_shell else "was changed or removed"
        return
    successor = max(successors, key=lambda other: _likeness(step.text, other.text))
    yield from _disarmed(step, [successor], files)
    options_then, operands_then = options.of_words(step.words[1:])
    options_now, operands_now = options.of_words(successor.words[1:])
    if _is_a_check(step):
        faults = options.loosened(options_then, options_now)
    else:  # Another program's options mean something else, but for a compiler's warnings.
        faults = options.loosened(_warnings(options_then), _warnings(options_now))
    yield from (f"asks less: {fault}" for fault in faults)
    covered = [path for other in successors for path in _paths(other, files) or [other.folder]]
    if _is_a_check(step) or set(operands_now) < set(operands_then):
        yield from _left_out(step, covered, files)
    if _is_a_check(step) and _demands(step, operands_then) != _demands(step, operands_now):
        yield f"became `{successor.text}`"


def _may_succeed(step: Step, other: Step, files: Files) -> bool:
    if not step.is_shell or not other.is_shell:
        return False
    if script := reach.script_of(step, files):
        return script == reach.script_of(other, files)
    names = zip(_names(step), _names(other), strict=False)
    return all(_likeness(name, other_name) >= _SAME_PROGRAM for name, other_name in names)


def _names(step: Step) -> list[str]:
    """The program, and its subcommand if it has such."""
    program = reach.program_of(step)
    operands = options.of_words(step.words[1:])[1] if program in _WITH_SUBCOMMANDS else []
    return [program, *filter(str.isalpha, operands[:1])]


def _left_out(step: Step, covered: list[str], files: Files) -> Iterator[str]:
    """With no path, a tool looks at its whole folder. A path that is gone needed mending."""
    operands = options.of_words(step.words[1:])[1]
    names_a_path = any(re.search(r"[./]", word) for word in operands)
    for path in _paths(step, files) or ([] if names_a_path else [step.folder or "."]):
        if not any(_covers(wide, path) for wide in covered):
            yield f"no longer covers all of `{path}`"


def _covers(wide: str, path: str) -> bool:
    is_whole_project = wide in ("", ".")
    return is_whole_project or f"{path}/".startswith(f"{wide}/")


def _paths(step: Step, files: Files) -> list[str]:
    operands = options.of_words(step.words[1:])[1]
    paths = (reach.path_of(word.removesuffix("..."), step) for word in operands)
    return [path for path in paths if path and ("*" in path or files.has(path))]


def _demands(step: Step, operands: list[str]) -> list[str]:
    """What a shell's own comparison holds against, such as the 90 of `test $n -ge 90`."""
    compares = reach.program_of(step) in ("test", "[", "[[", "grep", "exit")
    return operands if compares else []


def _warnings(found: options.Options) -> options.Options:
    return [(name, value) for name, value in found if re.match(r"w(error|all|extra|no-)", name)]


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
