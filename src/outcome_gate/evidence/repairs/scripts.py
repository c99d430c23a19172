"""Splits a script into steps, and tells whether the failure of each would fail the script."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = (
    r"""#[^\n]*|\d*[<>]+&?[ \t]*[^\s;|&()]*|&>+[ \t]*[^\s;|&()]*|&&|\|\||[;|&\n()]"""
    r"""|(?:"(?:\\.|[^"\\])*"|'[^']*'|\$\([^()]*\)|\\.|[^\s;|&()<>])+"""
)
_OPERATORS = ("&&", "||", ";", "|", "&", "\n", "(", ")")
_NESTING = {"if": 1, "case": 1, "fi": -1, "esac": -1}
_KEYWORDS = (*_NESTING, "then", "elif", "else", "do", "done", "while", "until", "{", "}", "!")
_FAILS = r"\b(exit|return) +[^0\s]|\b(false|die|fail\w*|abort)\b|\w=(\$|[1-9]|true)|\$\?|^exit$"
_ASSIGNMENT = r"(?s)(?:(?:export|readonly|local) )?(\w+)=(.*)"
_DECIDES = (
    r"^(assert|raise|throw|if|elif|unless)\b|\b(exit|exitCode|subprocess|system|exec\w*|spawn\w*)\b"
    r"|\b(run|call|check|verify|validate|assert|expect|test)\w*[(.]|^(const )?\w+ = [\d.]+;?$"
    r"""|^[\[("'].*,$|^(const )?[A-Z_]+ = """
)
_ENDS_WELL = r"((sys|process|os)\._?exit|exit|quit|raise SystemExit)(\(0?\))?;?"
_LOOK_AHEAD = 50  # Commands, so that a generated script is read in linear time.


class Step(NamedTuple):
    words: tuple[str, ...]
    is_armed: bool = True  # If it fails, so does the whole.
    conditions: int = 0  # How many must hold for it to run.
    file: str = ""
    folder: str = ""  # Where it runs.
    is_shell: bool = True
    is_in_recipe: bool = False  # Of a task runner, all of whose steps are the check.

    @property
    def text(self) -> str:
        return " ".join(self.words)


class _Command(NamedTuple):
    words: list[str]
    operator: str  # What follows it.


def of_shell(text: str, options: str = "") -> list[Step]:
    """`options` are the shell's own, such as `-eo pipefail`."""
    commands = list(_commands(text))
    shell = _Shell(options)
    steps = []
    for index, command in enumerate(commands):
        is_conditional = index > 0 and commands[index - 1].operator in ("&&", "||")
        words = shell.read(command.words)
        if words in (["exit"], ["exit", "0"]) and not shell.braces:
            if not shell.depth and not is_conditional:
                break
            shell.early_exits += 1
        elif words:
            is_armed = shell.is_armed(commands[index : index + _LOOK_AHEAD])
            steps.append(Step(tuple(words), is_armed, shell.depth + shell.early_exits))
    return steps


def of_program(text: str) -> Iterator[Step]:
    """In any other language: the lines that decide something, or that run something."""
    guards: list[int] = []  # The indentation of each `if` or `try` that is open.
    for line in filter(str.strip, text.splitlines()):
        code = re.sub(r"(^|\s)(#|//).*", "", line).strip()
        indentation = len(line) - len(line.lstrip())
        guards = [outer for outer in guards if outer < indentation or not code]
        if re.fullmatch(_ENDS_WELL, code) and not indentation:
            return
        if "__name__" in code or re.match(r"(import|from|def|function|print|console)\b", code):
            continue
        if re.search(_DECIDES, code):
            yield Step(tuple(code.replace("'", '"').split()), True, len(guards), is_shell=False)
        if re.match(r"(if|try|with suppress)\b", code):
            guards.append(indentation)


class _Shell:
    """What a shell keeps in mind as it reads a script."""

    def __init__(self, options: str) -> None:
        self.depth = 0
        self.braces = 0
        self.early_exits = 0
        self._stops_at_error = False
        self._has_pipefail = False
        self._variables: dict[str, str] = {}
        self._set(options)

    def read(self, written: list[str]) -> list[str]:
        """The words of the command that this runs, if it runs one."""
        words = list(written)
        while words and words[0] in _KEYWORDS:
            keyword = words.pop(0)
            self.depth += _NESTING.get(keyword, 0)
            self.braces += {"{": 1, "}": -1}.get(keyword, 0)
        words = [part for word in words for part in self._expanded(word)]
        if words[:1] == ["set"]:
            self._set(" ".join(words))
            return []
        assigned = re.fullmatch(_ASSIGNMENT, " ".join(words))
        is_only_that = len([word for word in written if word not in ("export", "local")]) == 1
        if assigned and is_only_that and "$(" not in assigned[2]:
            self._variables[assigned[1]] = assigned[2]
            return []
        return words

    def is_armed(self, commands: list[_Command]) -> bool:
        """Of the first of these, which are the rest of the script."""
        if commands[0].operator == "|" and not self._has_pipefail:
            return False
        joined = ("&&", "|", ")")
        ends = (at for at, command in enumerate(commands) if command.operator not in joined)
        end = next(ends, len(commands) - 1)
        later = [" ".join(command.words) for command in commands[end + 1 :] if command.words]
        if commands[end].operator == "||":
            handler = later[:3] if later and later[0].startswith("{") else later[:1]
            return any(re.search(_FAILS, text) for text in handler)
        if commands[end].operator == "&":
            return any(text.startswith("wait ") for text in later)
        is_last = all(text in _KEYWORDS for text in later)
        is_tested = commands[0].words[0] in ("if", "elif", "while")
        return self._stops_at_error or is_last or is_tested or "$?" in later[0]

    def _set(self, options: str) -> None:
        for sign in re.findall(r"(?<!\S)([-+])(?:[a-z]*e[a-z]*\b|o errexit)", options):
            self._stops_at_error = sign == "-"
        for sign in re.findall(r"([-+])[a-z]*o pipefail", options):
            self._has_pipefail = sign == "-"

    def _expanded(self, word: str) -> list[str]:
        filled = re.sub(r"\$\{?(\w+)\}?", lambda use: self._variables.get(use[1], use[0]), word)
        bare = re.sub(r"""(?s)"(.*?)"|'(.*?)'""", lambda quoted: quoted[0][1:-1], filled)
        return bare.split() if bare == filled else [bare]


def _commands(text: str) -> Iterator[_Command]:
    joined = re.sub(r"(&&|\|)[ \t]*\n", r"\1 ", text.replace("\\\n", " "))
    without_definitions = re.sub(r"(?m)^\s*(function +[\w-]+ *(\(\))?|[\w-]+ *\(\))", "", joined)
    words: list[str] = []
    previous = ""
    for token in re.findall(_TOKEN, without_definitions + "\n"):
        if token in _OPERATORS:
            is_blank_line = token == "\n" and previous == "\n"
            if not is_blank_line:
                yield _Command(words, token)
            words = []
        elif not re.match(r"#|[\d&]*[<>]", token):
            words.append(token)
        if not token.startswith("#"):
            previous = token
    yield _Command(words, "\n")
