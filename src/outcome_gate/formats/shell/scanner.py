"""Reads a script as a shell would, and puts a variable in the place of each param and secret."""

from __future__ import annotations

import re
from collections.abc import Callable

from outcome_gate.formats.shell.commands import Command, HereDocument, Nesting
from outcome_gate.formats.shell.words import HOLE, Place, Reference, Script, Word, export
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason

_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "exec")

_BRACED = re.compile(r"\$\{(?P<secret>env:)?(?P<name>\w+)\}")
_BARE = re.compile(r"(?a)\$(?P<secret>)(?P<name>[A-Za-z_]\w*)")  # Never a secret.
_OTHER_VARIABLE = re.compile(r"(?a)\$(?:[A-Za-z_]\w*|[0-9$?!#@*-])")
_WITH_OPERATOR = re.compile(r"\$\{(?P<name>\w*)")
_BLANK = re.compile(r"(?:[ \t]|\\\n)+|#.*")
_REDIRECTION = re.compile(r"\d*(?P<operator><<<|<<-|<<|&>>?|[<>][>&|]?)(?!\()[ \t]*")
_BACKTICKS = re.compile(r"(?s)`(?P<body>(?:\\.|[^\\`])*)`")
_WORD_ENDS = " \t\n;&|<>()"
_ESCAPABLE = {Place.DOUBLE_QUOTES: '$`"\\\n', Place.HERE_DOCUMENT: "$`\\\n"}
_CONTROL_ESCAPES = {"n": "\n", "t": "\t"}


class Values:
    """The params and secrets, and the variables that the rewritten command needs."""

    def __init__(self, params: dict[str, str], secret: Callable[[str], str]) -> None:
        self.params = params
        self.secret = secret
        self.variables: dict[str, str] = {}


class Scanner:
    def __init__(self, source: str, values: Values) -> None:
        self._source = source
        self._values = values
        self._at = 0
        self.used: dict[str, str] = {}  # The variables that this text refers to.

    def commands(self, until_bracket: bool = False) -> str:
        """Read to the end, or through the `)` that closes a substitution."""
        parts: list[str | Word] = []
        command = Command()
        documents: list[HereDocument] = []
        nesting = Nesting()
        while char := self._peek():
            if blank := self._take(_BLANK):
                parts.append(blank.group())
            elif self._sees("(("):
                parts.append(self._next(2) + self._arithmetic())
            elif redirection := self._take(_REDIRECTION):
                parts.append(redirection.group())
                parts.append(self._redirected(redirection["operator"], command))
            elif char not in _WORD_ENDS or self._sees("<(", ">("):
                parts.append(self._next_word(command, nesting))
            else:
                parts.append(self._next())
                if until_bracket and char == ")" and nesting.is_empty:
                    break
                nesting.follow(char)
                self._finish(command)
                documents += command.documents
                command = Command()
                if char == "\n":
                    parts += [self._document(document) for document in documents]
                    documents = []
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

    def _next_word(self, command: Command, nesting: Nesting) -> Word:
        word = self._word()
        is_first = not command.words
        if is_first:
            nesting.follow(word.text)
        is_keyword = is_first and word.text in _KEYWORDS
        if not is_keyword:
            command.words.append(word)
        return word

    def _redirected(self, operator: str, command: Command) -> Word:
        word = self._word()
        if operator == "<<<":
            command.here_strings.append(word)
        elif operator in ("<<", "<<-"):
            command.documents.append(HereDocument(word, strips_tabs=operator == "<<-"))
        return word

    def _finish(self, command: Command) -> None:
        """Only a whole command shows which of its words a shell will read again."""
        scripts: list[Word] = []
        call = command.shell_call()
        if command.name == "eval":
            scripts = command.words[1:]
        elif command.name == "trap":
            scripts = command.words[1:2]
        elif call and call.script_at is not None:
            scripts = [command.words[call.script_at]]
        elif call:
            scripts = command.here_strings
            for document in command.documents:
                document.reader = call
        is_wrapped = call is not None and call.is_wrapped
        for word in scripts:
            if nested := self._nested(word, is_wrapped):
                word.text = nested.as_word()

    def _nested(self, word: Word, is_wrapped: bool) -> Script | None:
        """The word as a script whose own shell expands the references. None if it has none."""
        inner = Scanner(word.script, self._values)
        text = inner.commands()
        if not inner.used:
            return None
        self.used |= inner.used
        if not is_wrapped:
            return Script(text, word.holes)
        exports = []
        for name, value in inner.used.items():
            exports.append(self._use(f"OUTCOME_GATE_EXPORT_{name}", export(name, value)))
        return Script(HOLE * len(exports) + text, [*exports, *word.holes])

    def _word(self) -> Word:
        word = Word()
        while char := self._peek():
            if self._sees("<(", ">("):
                word.add_expansion(self._next(2) + self.commands(until_bracket=True))
            elif char in _WORD_ENDS:
                break
            else:
                self._unquoted(word)
        return word

    def _unquoted(self, word: Word) -> None:
        if self._sees("'", "$'"):
            self._single_quotes(word)
        elif self._sees('"'):
            self._double_quotes(word)
        else:
            self._piece(word, Place.UNQUOTED)

    def _single_quotes(self, word: Word) -> None:
        """Here a bare `$name` belongs to another language, such as awk's."""
        has_escapes = self._sees("$")
        opening = self._next(2 if has_escapes else 1)
        word.add(opening, "")
        while self._peek() not in ("'", ""):
            if reference := self._reference(_BRACED):
                word.add(f"""'"{reference.variable}"{opening}""", reference.placeholder)
            elif has_escapes and self._sees("\\"):
                escape = self._next(2)
                escaped = escape[1:]
                word.add(escape, _CONTROL_ESCAPES.get(escaped, escaped))
            else:
                text = self._next(2 if self._sees("\\$", "\\\\") else 1)
                word.add(text, text)
        word.add(self._next(), "")

    def _double_quotes(self, word: Word) -> None:
        word.add(self._next(), "")
        while self._peek() not in ('"', ""):
            self._piece(word, Place.DOUBLE_QUOTES)
        word.add(self._next(), "")

    def _piece(self, word: Word, place: Place) -> None:
        """Read one reference, expansion, escape or character."""
        if reference := self._reference(_BRACED) or self._reference(_BARE):
            word.add(reference.placed(place), reference.placeholder)
        elif expansion := self._expansion(place):
            self._add_expansion(word, expansion, place)
        elif self._sees("\\"):
            escape = self._next(2)
            word.add(escape, _unescaped(escape, place))
        else:
            char = self._next()
            word.add(char, char)

    def _add_expansion(self, word: Word, expansion: str, place: Place) -> None:
        if not self._is_of_param(expansion):
            word.add_expansion(expansion)
        elif place is Place.UNQUOTED:
            word.add(f'"{expansion}"', expansion)
        else:
            word.add(expansion, expansion)

    def _reference(self, pattern: re.Pattern[str]) -> Reference | None:
        """The param or secret that is next, if one is."""
        found = pattern.match(self._source, self._at)
        if not found:
            return None
        name = found["name"]
        is_secret = bool(found["secret"])
        if not is_secret and name not in self._values.params:
            return None
        self._at = found.end()
        value = self._values.secret(name) if is_secret else self._values.params[name]
        placeholder = f"${{env:{name}}}" if is_secret else f"${{{name}}}"
        return Reference(placeholder, self._use(name, value), value)

    def _use(self, name: str, value: str) -> str:
        self.used[name] = value
        self._values.variables[name] = value
        return f"${{{name}}}"

    def _expansion(self, place: Place) -> str | None:
        if self._sees("$(("):
            return self._next(3) + self._arithmetic()
        if self._sees("$("):
            return self._next(2) + self.commands(until_bracket=True)
        if found := self._take(_WITH_OPERATOR):
            return self._with_operator(found["name"], place)
        if found := self._take(_BACKTICKS):
            return self._backticks(found["body"], place)
        if found := self._take(_OTHER_VARIABLE):
            return found.group()
        return None

    def _arithmetic(self) -> str:
        word = Word()
        depth = 2  # The caller has read `((`.
        while depth and (char := self._peek()):
            if char == "(":
                depth += 1
            elif char == ")":
                depth -= 1
            self._piece(word, Place.ARITHMETIC)
        return word.text

    def _with_operator(self, name: str, place: Place) -> str:
        """The rest of `${name%.csv}` or `${OTHER:-${name}}`."""
        word = Word()
        while self._peek() not in ("}", ""):
            if place is Place.UNQUOTED or self._sees('"'):
                self._unquoted(word)
            else:
                self._piece(word, place)
        if name in self._values.params:
            self._use(name, self._values.params[name])
        return f"${{{name}{word.text}{self._next()}"

    def _is_of_param(self, expansion: str) -> bool:
        found = _WITH_OPERATOR.match(expansion)
        return found is not None and found["name"] in self._values.params

    def _backticks(self, body: str, place: Place) -> str:
        special = r'([$`\\"])' if place is Place.DOUBLE_QUOTES else r"([$`\\])"
        inner = Scanner(re.sub(rf"\\{special}", r"\1", body), self._values)
        text = inner.commands()
        if not inner.used:
            return f"`{body}`"
        self.used |= inner.used
        escaped = re.sub(special, r"\\\1", text)
        return f"`{escaped}`"

    def _document(self, document: HereDocument) -> str:
        indent = r"\t*" if document.strips_tabs else ""
        closing = rf"^{indent}{re.escape(document.delimiter)}$\n?|\Z"
        found = self._take(re.compile(rf"(?ms)(?P<body>.*?)(?P<end>{closing})"))
        body = found["body"] if found else ""
        end = found["end"] if found else ""
        if document.is_quoted:
            return self._quoted_body(body, document) + end
        return self._expanded_body(body, document) + end

    def _expanded_body(self, body: str, document: HereDocument) -> str:
        inner = Scanner(body, self._values)
        word = Word()
        while inner._peek():
            inner._piece(word, Place.HERE_DOCUMENT)
        self.used |= inner.used
        if not document.reader:
            return word.text
        nested = self._nested(word, document.reader.is_wrapped)
        return nested.as_here_document() if nested else word.text

    def _quoted_body(self, body: str, document: HereDocument) -> str:
        if document.reader and not document.reader.is_wrapped:
            inner = Scanner(body, self._values)
            text = inner.commands()
            self.used |= inner.used
            return text
        for found in _BRACED.finditer(body):
            is_ours = found["secret"] or found["name"] in self._values.params
            is_escaped = body.endswith("\\", 0, found.start())
            if is_ours and not is_escaped:
                place = "a here-document whose delimiter is quoted"
                cause = f"{found.group()} cannot be filled in {place}"
                fix = f"Write <<{document.delimiter}, or pass the value as an argument"
                raise Unmet(Reason.BAD_CONTRACT, f"{cause}. {fix}")
        return body


def _unescaped(escape: str, place: Place) -> str:
    """What a shell makes of a backslash and the character after it."""
    char = escape[1:]
    if place in _ESCAPABLE and char not in _ESCAPABLE[place]:
        return escape
    return "" if char == "\n" else char
