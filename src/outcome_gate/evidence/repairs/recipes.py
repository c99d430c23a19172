"""Reads the targets of a Makefile or a justfile, without running either."""

from __future__ import annotations

import re
from collections.abc import Iterator

from outcome_gate.evidence.repairs import scripts
from outcome_gate.evidence.repairs.scripts import Step

_ASSIGNMENT = r"(?:export +|override +)?([\w.-]+) *(\+|\?|:{1,2}|)= *(.*)"
_RULE = r"@?([^\s:#][^:#]*?) *::?(?!=)([^;#]*)(?:;(.*))?(?:#.*)?"
_USE = r"(?<!\$)\$[({]([\w.-]+)[)}]|\{\{ *([\w-]+) *\}\}"
_DEEPEST_VARIABLE = 5
_LONGEST_TEXT = 100_000


class Recipes:
    def __init__(self, text: str, is_make: bool) -> None:
        self._is_make = is_make
        self._variables = {"MAKE": "make"}
        self._needs: dict[str, list[str]] = {}
        self._lines: dict[str, list[tuple[str, int]]] = {}  # With the conditions around each.
        self._targets: list[str] = []  # Of the rule that is being read.
        self._is_new_recipe = True
        self._conditions = 0
        for line in re.sub(r"\\\n\s*", " ", text).splitlines():
            self._read(line)

    @property
    def default(self) -> list[str]:
        ordinary = [name for name in self._needs if not re.match(r"\.|.*%", name)]
        return self._variables.get(".DEFAULT_GOAL", "").split() or ordinary[:1]

    def steps(self, goals: list[str]) -> Iterator[Step]:
        waiting = list(goals)
        done = set()
        while waiting:
            target = self._rule_for(waiting.pop(0))
            if target and target not in done:
                done.add(target)
                waiting += self._needs[target]
                yield from self._steps_of(target)

    def _rule_for(self, name: str) -> str | None:
        if name in self._needs:
            return name
        patterns = (target for target in self._needs if "%" in target)
        fitting = (one for one in patterns if re.fullmatch(re.escape(one).replace("%", ".+"), name))
        return next(fitting, None)

    def _steps_of(self, target: str) -> Iterator[Step]:
        lines = self._lines[target]
        options = self._variables.get(".SHELLFLAGS", "") + " " + self._variables.get("SHELL", "")
        if lines and (".ONESHELL" in self._needs or lines[0][0].startswith("#!")):
            lines = [("\n".join(line.lstrip("@") for line, _ in lines), 0)]
        for line, conditions in lines:
            text = self._expanded(line).replace("$$", "$")
            script = text.lstrip("@+- \t")
            is_ignored = "-" in text.removesuffix(script) or self._ignores_errors(target)
            for step in scripts.of_shell(script, options):
                is_armed = step.is_armed and not is_ignored
                yield step._replace(is_armed=is_armed, conditions=step.conditions + conditions)
            yield Step(("cd", "-"))  # Each line has a shell of its own.

    def _ignores_errors(self, target: str) -> bool:
        ignored = self._needs.get(".IGNORE")
        if ignored is not None and (not ignored or target in ignored):
            return True
        flags = self._variables.get("MAKEFLAGS", "")
        return bool(re.search(r"(?<!\S)(-[a-z]*[in]|--ignore-errors|--dry-run)", flags))

    def _read(self, line: str) -> None:
        is_in_recipe = line.startswith("\t") or (not self._is_make and line.startswith(" "))
        if is_in_recipe and self._targets:
            self._add(line)
        elif re.match(r"\s*(ifn?(eq|def)|endif)\b", line):
            self._conditions += -1 if "endif" in line else 1
        elif assigned := re.match(_ASSIGNMENT, line.strip()):
            self._assign(*assigned.groups())
        elif rule := re.fullmatch(_RULE, line):
            self._begin(*rule.groups())

    def _assign(self, name: str, how: str, written: str) -> None:
        value = written.partition("#")[0].strip()
        if not self._is_make:
            value = value.strip("\"'")
        if how == "+":
            value = f"{self._variables.get(name, '')} {value}"
        if how != "?" or name not in self._variables:
            self._variables[name] = value

    def _begin(self, names: str, needs: str, first_line: str | None) -> None:
        targets = self._expanded(names).split()
        self._targets = targets if self._is_make else targets[:1]  # The rest are parameters.
        needed = re.findall(r"[^\s()]+", self._expanded(needs))
        for target in self._targets:
            self._needs.setdefault(target, []).extend(needed)
            self._lines.setdefault(target, [])
        self._is_new_recipe = True
        if first_line:
            self._add(first_line)

    def _add(self, line: str) -> None:
        for target in self._targets:
            if self._is_new_recipe and not self._conditions:  # make obeys only the last.
                self._lines[target] = []
            self._lines[target].append((line.strip(), self._conditions))
        self._is_new_recipe = False

    def _expanded(self, text: str) -> str:
        for _ in range(_DEEPEST_VARIABLE):
            text = re.sub(_USE, lambda use: self._variables.get(use[1] or use[2], use[0]), text)
            text = text[:_LONGEST_TEXT]
        return text
