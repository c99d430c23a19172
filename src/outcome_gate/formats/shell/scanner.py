"""Rewrites a command so that each param and secret in it is one word of data. Pure.

A value never becomes shell text. It travels in a variable, and the scanner quotes each reference
as its place requires. Text that the scanner does not understand is copied, for the shell to judge.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from outcome_gate.rules.errors import Unmet

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "ash")
_SHELL_VARIABLE = r'"?\$\{?(?:SHELL|BASH)\}?"?'
_OPTIONS_WITH_VALUE = r"[-+]\w*[oO]\w*|--rcfile|--init-file"
_TAKE_TEXT = ("echo", "printf", "grep", "egrep", "rg")  # After these, `sh -c` starts no shell.
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "exec")

_BRACED = re.compile(r"\$\{(env:)?(\w+)\}")
_BARE = re.compile(r"(?a)\$()([A-Za-z_]\w*)")
_OTHER_VARIABLE = re.compile(r"(?a)\$(?:[A-Za-z_]\w*|[0-9$?!#@*-])")
_WITH_OPERATOR = re.compile(r"\$\{(\w*)")
_BLANK = re.compile(r"(?:[ \t]|\\\n)+|#.*")
_REDIRECTION = re.compile(r"\d*(<<<|<<-|<<|&>>?|[<>][>&|]?)(?!\()[ \t]*")
_BACKTICKS = re.compile(r"(?s)`((?:\\.|[^\\`])*)`")
_WORD_ENDS = " \t\n;&|<>()"
_HOLE = "\0"  # Stands for what an outer shell expands. No command can hold this character.


class Values:
    """The params and secrets, and the variables that the rewritten command needs."""

    def __init__(self, params: dict[str, str], secret: Callable[[str], str]) -> None:
        self.params = params
        self.secret = secret
        self.variables: dict[str, str] = {}


def rewrite(words: list[str], values: Values, fill: Callable[[str], str]) -> list[str]:
    """The argv, with the script rewritten if it starts a shell. `fill` serves the other words."""
    call = _shell_call(words)
    argv = []
    for index, word in enumerate(words):
        if not call or index != call.script:
            argv.append(fill(word))
            continue
        scanner = _Scanner(word, values)
        script = scanner.commands()
        carried = scanner.used if call.is_wrapped else {}
        argv.append("".join(_export(name, value) for name, value in carried.items()) + script)
    return argv


class _Call(NamedTuple):
    """A shell that a command starts."""

    script: int | None  # Which word is its script. None: it reads stdin.
    is_wrapped: bool  # A program such as `sudo` or `docker` starts it, and may drop our variables.


def _shell_call(words: list[str]) -> _Call | None:
    if not words or words[0] in _TAKE_TEXT:
        return None
    for start, word in enumerate(words):
        if os.path.basename(word) not in _SHELLS:
            continue
        at = start + 1
        letters = ""
        while at < len(words) and words[at].startswith(("-", "+")):
            letters += "" if words[at].startswith("--") else words[at]
            at += 2 if re.fullmatch(_OPTIONS_WITH_VALUE, words[at]) else 1
        has_operand = at < len(words)
        if "c" in letters and has_operand:
            return _Call(at, is_wrapped=start > 0)
        if "s" in letters or not has_operand:
            return _Call(None, is_wrapped=start > 0)
    return None


def _export(name: str, value: str) -> str:
    return f"export {name}={shlex.quote(value)}; "


class _Place(Enum):
    UNQUOTED = auto()
    DOUBLE_QUOTES = auto()
    HERE_DOCUMENT = auto()
    ARITHMETIC = auto()


_ESCAPABLE = {_Place.DOUBLE_QUOTES: '$`"\\\n', _Place.HERE_DOCUMENT: "$`\\\n"}


class _Reference(NamedTuple):
    placeholder: str  # As a contract writes it.
    variable: str  # As a shell reads it.
    value: str

    def placed(self, place: _Place) -> str:
        # No quote helps in arithmetic, which runs the commands in a subscript.
        if place is _Place.ARITHMETIC and not re.fullmatch(r"-?[0-9]+", self.value):
            cause = f"{self.placeholder} is in arithmetic, so it must be a whole number"
            raise Unmet("bad_params", cause)
        return f'"{self.variable}"' if place is _Place.UNQUOTED else self.variable


class _Word:
    """A word as it is rewritten, and as a shell would read it if it were that shell's script."""

    def __init__(self) -> None:
        self.text = ""
        self.script = ""
        self.holes: list[str] = []  # The expansion behind each _HOLE of the script.

    def add(self, text: str, script: str) -> None:
        self.text += text
        self.script += script
        self.holes += [_HOLE] * script.count(_HOLE)  # These are a still outer shell's to fill.

    def add_expansion(self, text: str) -> None:
        self.text += text
        self.script += _HOLE
        self.holes.append(text)


class _HereDocument:
    def __init__(self, delimiter: _Word, strips_tabs: bool) -> None:
        self.delimiter = delimiter.script
        self.is_quoted = delimiter.text != delimiter.script
        self.strips_tabs = strips_tabs
        self.reader: _Call | None = None  # The shell that runs it, if one does.


class _Command:
    """One simple command, as far as it has been read."""

    def __init__(self) -> None:
        self.words: list[_Word] = []
        self.here_strings: list[_Word] = []
        self.documents: list[_HereDocument] = []

    @property
    def name(self) -> str:
        return self.words[0].script if self.words else ""

    def shell_call(self) -> _Call | None:
        names = []
        for word in self.words:
            names.append("sh" if re.fullmatch(_SHELL_VARIABLE, word.text) else word.script)
        return _shell_call(names)


class _Scanner:
    def __init__(self, source: str, values: Values) -> None:
        self._source = source
        self._values = values
        self._at = 0
        self.used: dict[str, str] = {}  # The variables that this text refers to.

    def commands(self, until_bracket: bool = False) -> str:
        """Read to the end, or through the `)` that closes a substitution."""
        parts: list[str | _Word] = []
        command = _Command()
        documents: list[_HereDocument] = []
        nesting: list[str] = []  # Each open `(` and `case`. A pattern's `)` closes neither.
        while char := self._peek():
            if blank := self._take(_BLANK):
                parts.append(blank[0])
            elif self._sees("(("):
                parts.append(self._next(2) + self._arithmetic())
            elif redirection := self._take(_REDIRECTION):
                parts += [redirection[0], self._redirected(redirection[1], command)]
            elif char not in _WORD_ENDS or self._sees("<(", ">("):
                parts.append(self._next_word(command, nesting))
            else:
                parts.append(self._next())
                self._finish(command)
                documents += command.documents
                command = _Command()
                if char == "\n":
                    parts += [self._document(document) for document in documents]
                    documents = []
                elif char == "(":
                    nesting.append(char)
                elif char == ")" and nesting[-1:] == ["("]:
                    nesting.pop()
                elif char == ")" and until_bracket and not nesting:
                    break
        self._finish(command)
        return "".join(part if isinstance(part, str) else part.text for part in parts)

    def _peek(self) -> str:
        return self._source[self._at : self._at + 1]

    def _sees(self, *texts: str) -> bool:
        return self._source.startswith(texts, self._at)

    def _next(self, count: int = 1) -> str:
        self._at += count
        return self._source[self._at - count : self._at]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._source, self._at):
            self._at = found.end()
        return found

    def _next_word(self, command: _Command, nesting: list[str]) -> _Word:
        word = self._word()
        is_first = not command.words
        if is_first and word.text == "case":
            nesting.append("case")
        elif is_first and word.text == "esac" and nesting[-1:] == ["case"]:
            nesting.pop()
        if not (is_first and word.text in _KEYWORDS):
            command.words.append(word)
        return word

    def _redirected(self, operator: str, command: _Command) -> _Word:
        word = self._word()
        if operator == "<<<":
            command.here_strings.append(word)
        elif operator in ("<<", "<<-"):
            command.documents.append(_HereDocument(word, strips_tabs=operator == "<<-"))
        return word

    def _finish(self, command: _Command) -> None:
        """Only a whole command shows which of its words a shell will read again."""
        scripts: list[_Word] = []
        call = command.shell_call()
        if command.name == "eval":
            scripts = command.words[1:]
        elif command.name == "trap":
            scripts = command.words[1:2]
        elif call and call.script is not None:
            scripts = [command.words[call.script]]
        elif call:
            scripts = command.here_strings
            for document in command.documents:
                document.reader = call
        for word in scripts:
            if nested := self._nested(word, is_wrapped=bool(call and call.is_wrapped)):
                word.text = nested.as_word()

    def _nested(self, word: _Word, is_wrapped: bool) -> _Script | None:
        """The word as a script whose own shell expands the references. None if it has none."""
        inner = _Scanner(word.script, self._values)
        text = inner.commands()
        if not inner.used:
            return None
        self.used |= inner.used
        exports = []
        for name, value in inner.used.items() if is_wrapped else ():
            exports.append(self._use(f"OUTCOME_GATE_EXPORT_{name}", _export(name, value)))
        return _Script(_HOLE * len(exports) + text, [*exports, *word.holes])

    def _word(self) -> _Word:
        word = _Word()
        while char := self._peek():
            if self._sees("<(", ">("):
                word.add_expansion(self._next(2) + self.commands(until_bracket=True))
            elif char in _WORD_ENDS:
                break
            else:
                self._unquoted(word)
        return word

    def _unquoted(self, word: _Word) -> None:
        if self._sees("'", "$'"):
            self._single_quotes(word)
        elif self._sees('"'):
            self._double_quotes(word)
        else:
            self._piece(word, _Place.UNQUOTED)

    def _single_quotes(self, word: _Word) -> None:
        """Here a bare `$name` belongs to another language, such as awk's."""
        has_escapes = self._sees("$")
        opening = self._next(2 if has_escapes else 1)
        word.add(opening, "")
        while self._peek() not in ("'", ""):
            if reference := self._reference(_BRACED):
                word.add(f"""'"{reference.variable}"{opening}""", reference.placeholder)
            elif has_escapes and self._sees("\\"):
                escape = self._next(2)
                word.add(escape, {"n": "\n", "t": "\t"}.get(escape[1:], escape[1:]))
            else:
                text = self._next(2 if self._sees("\\$", "\\\\") else 1)
                word.add(text, text)
        word.add(self._next(), "")

    def _double_quotes(self, word: _Word) -> None:
        word.add(self._next(), "")
        while self._peek() not in ('"', ""):
            self._piece(word, _Place.DOUBLE_QUOTES)
        word.add(self._next(), "")

    def _piece(self, word: _Word, place: _Place) -> None:
        """Read one reference, expansion, escape or character."""
        if reference := self._reference(_BRACED) or self._reference(_BARE):
            word.add(reference.placed(place), reference.placeholder)
        elif expansion := self._expansion(place):
            if self._is_of_param(expansion):
                word.add(f'"{expansion}"' if place is _Place.UNQUOTED else expansion, expansion)
            else:
                word.add_expansion(expansion)
        elif self._sees("\\"):
            escape = self._next(2)
            is_escape = place not in _ESCAPABLE or escape[1:] in _ESCAPABLE[place]
            word.add(escape, escape[1:].strip("\n") if is_escape else escape)
        else:
            char = self._next()
            word.add(char, char)

    def _reference(self, pattern: re.Pattern[str]) -> _Reference | None:
        """The param or secret that is next, if one is."""
        found = pattern.match(self._source, self._at)
        if not found:
            return None
        is_secret, name = found.groups()
        if not is_secret and name not in self._values.params:
            return None
        self._at = found.end()
        value = self._values.secret(name) if is_secret else self._values.params[name]
        placeholder = f"${{env:{name}}}" if is_secret else f"${{{name}}}"
        return _Reference(placeholder, self._use(name, value), value)

    def _use(self, name: str, value: str) -> str:
        self.used[name] = value
        self._values.variables[name] = value
        return f"${{{name}}}"

    def _expansion(self, place: _Place) -> str | None:
        if self._sees("$(("):
            return self._next(3) + self._arithmetic()
        if self._sees("$("):
            return self._next(2) + self.commands(until_bracket=True)
        if found := self._take(_WITH_OPERATOR):
            return self._with_operator(found[1], place)
        if found := self._take(_BACKTICKS):
            return self._backticks(found[1], place)
        if found := self._take(_OTHER_VARIABLE):
            return found[0]
        return None

    def _arithmetic(self) -> str:
        word = _Word()
        depth = 2
        while depth and (char := self._peek()):
            depth += {"(": 1, ")": -1}.get(char, 0)
            self._piece(word, _Place.ARITHMETIC)
        return word.text

    def _with_operator(self, name: str, place: _Place) -> str:
        """The rest of `${name%.csv}` or `${OTHER:-${name}}`."""
        word = _Word()
        while self._peek() not in ("}", ""):
            if place is _Place.UNQUOTED or self._sees('"'):
                self._unquoted(word)
            else:
                self._piece(word, place)
        if name in self._values.params:
            self._use(name, self._values.params[name])
        return f"${{{name}{word.text}{self._next()}"

    def _is_of_param(self, expansion: str) -> bool:
        found = _WITH_OPERATOR.match(expansion)
        return bool(found and found[1] in self._values.params)

    def _backticks(self, body: str, place: _Place) -> str:
        special = r'([$`\\"])' if place is _Place.DOUBLE_QUOTES else r"([$`\\])"
        inner = _Scanner(re.sub(rf"\\{special}", r"\1", body), self._values)
        text = inner.commands()
        self.used |= inner.used
        return "`" + (re.sub(special, r"\\\1", text) if inner.used else body) + "`"

    def _document(self, document: _HereDocument) -> str:
        indent = r"\t*" if document.strips_tabs else ""
        closing = rf"^{indent}{re.escape(document.delimiter)}$\n?|\Z"
        found = self._take(re.compile(rf"(?ms)(.*?)({closing})"))
        body, end = found.groups() if found else ("", "")
        if document.is_quoted:
            return self._quoted_body(body, document) + end
        return self._expanded_body(body, document) + end

    def _expanded_body(self, body: str, document: _HereDocument) -> str:
        inner = _Scanner(body, self._values)
        word = _Word()
        while inner._peek():
            inner._piece(word, _Place.HERE_DOCUMENT)
        self.used |= inner.used
        if document.reader and (nested := self._nested(word, document.reader.is_wrapped)):
            return nested.as_here_document()
        return word.text

    def _quoted_body(self, body: str, document: _HereDocument) -> str:
        if document.reader and not document.reader.is_wrapped:
            inner = _Scanner(body, self._values)
            text = inner.commands()
            self.used |= inner.used
            return text
        for found in _BRACED.finditer(body):
            is_ours = found[1] or found[2] in self._values.params
            is_escaped = body.endswith("\\", 0, found.start())
            if is_ours and not is_escaped:
                cause = f"{found[0]} cannot be filled in a here-document whose delimiter is quoted"
                fix = f"Write <<{document.delimiter}, or pass the value as an argument"
                raise Unmet("bad_contract", f"{cause}. {fix}")
        return body


class _Script(NamedTuple):
    """A nested shell's script, with a _HOLE for each thing that the outer shell expands."""

    text: str
    holes: list[str]

    def as_word(self) -> str:
        quoted = "'" + self.text.replace("'", "'\\''") + "'"
        spliced = [hole if hole == _HOLE else f"'\"{hole}\"'" for hole in self.holes]
        return self._filled(quoted, spliced)

    def as_here_document(self) -> str:
        return self._filled(re.sub(r"([$`\\])", r"\\\1", self.text), self.holes)

    @staticmethod
    def _filled(text: str, holes: list[str]) -> str:
        first, *pieces = text.split(_HOLE)
        return first + "".join(hole + piece for hole, piece in zip(holes, pieces, strict=True))
