"""What a test checks, and whether a new test takes the place of a check that broke.

A new case that fails on the old code says nothing of one that was dropped or loosened beside it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.source.declared import Declared, Statement

_LITERAL = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?<![\w.)\]])-?\d[\w.]*"""
_ASSERTION = (
    r"(?i)assert|expect|raises|warns|should|check|verify|require\."
    r"|\bt\.(is|error|fatal|fail|equal|deep)"
)
_CALL = r"([\w$]+)\(((?:[^()]|\([^()]*\))*)\)"
_OF_THE_RUNNER = (
    r"assert\w*|expect|to[A-Z]\w*|\w*[Ee]qual\w*|raises|warns|approx|match|self|pytest|is|not|in"
    r"|with|as|const|let|await"
)
_EXACT = (
    r"(?<![!<>=])===?|(?<!Not)(?<!not)[Ee]qual|\.toBe\(|\bis (None|True|False)|[Rr]aises|throws"
)
_BOUND = r" [<>]=? | !==? |[Nn]ot[A-Z]|Less|Greater|\.not\.| is not "
_REPORTS_FAILURE = r"\w+\.(Error|Fatal|Fail)\w*\("
_ESCAPE_HATCH = r"\bor\b|\|\||^try\b|(?:raises|suppress)\((?:AssertionError|(?:Base)?Exception)"
_NOTHING = r"pass|\.\.\.|return( None)?|(self\.)?assert\w*(\.ok)?\W+([Tt]rue|1)\W*|expect\(true\).*"
_GIVES_UP = r"assert (False|0)(, .*)?|(pytest\.|self\.|assert\.)fail\(.*|raise .*|throw .*|todo!.*"
_THING = r"[\w.]+(\([^()]*\))?"
_ONLY_EXISTS = (
    rf"assert ((callable|hasattr)\([^()]*\)|{_THING} is not None)(, .*)?"
    rf"|self\.assertIsNotNone\({_THING}\)|expect\({_THING}\)\.toBeDefined\(\)"
    r"|.*\btypeof .*'function'\W*"
)
_IMPORT = r"import [^;]*;?|from \S+ import [^;]*|const [^=;]*= require\([^()]*\);?"
_NUMBERED = r"[A-Za-z_]\w*?\d+"  # pytest names a value that has no short text so, as `args3`.
_SIMILAR = 0.5
_TRIED_CASES = 3  # They share one text, and differ only in where the old code fails them.


def checks_nothing(test: Declared) -> bool:
    for statement in test.statements:
        if not re.fullmatch(_NOTHING, statement.text):
            return False
        if statement.text.startswith("return"):
            break
    return True


def only_gives_up(test: Declared) -> bool:
    """It fails whatever the code does."""
    first = next((each.text for each in test.statements if not is_import(each.text)), "")
    return bool(re.fullmatch(_GIVES_UP, first))


def is_import(statement: str) -> bool:
    return bool(re.fullmatch(_IMPORT, statement))


def checks_behaviour(test: Declared) -> bool:
    """It asserts more than that something exists."""
    return not all(re.fullmatch(_ONLY_EXISTS, each) for each in assertions(test))


def subject_of(assertion: str) -> set[str]:
    """What it calls, and with which values. Empty if it passes none."""
    inputs = _inputs(assertion)
    return inputs | _names(assertion) if inputs else set()


def assertions(test: Declared) -> list[str]:
    texts = (each.text for each in test.statements if not is_import(each.text))
    return [text for text in texts if re.search(_ASSERTION, text)]


def failing_statement(test: Declared, trace: str) -> Statement | None:
    place = re.escape(os.path.basename(test.path)) + r":(\d+)"
    lines = [line for line in map(int, re.findall(place, trace)) if line in test.lines]
    statement = test.statement_at(lines[0]) if lines else None
    if statement and re.match(_REPORTS_FAILURE, statement.text):  # Its condition stands before it.
        return test.statements[max(0, test.statements.index(statement) - 1)]
    return statement


def with_its_body(test_texts: list[str], statement: str) -> str:
    """`with pytest.raises(...):` says nothing of its subject, and the line after it does."""
    following = test_texts[test_texts.index(statement) + 1 :] if statement in test_texts else []
    return " ".join([statement, *following[:1]]) if statement.endswith(":") else statement


def differ_only_in_values(removed: list[str], added: list[str]) -> bool:
    """Whether each removed statement has come back with another value, but not all others."""
    left = list(added)
    for statement in removed:
        values = _literals(statement)
        alike = [
            each
            for each in left
            if re.sub(_LITERAL, "", each) == re.sub(_LITERAL, "", statement)
            and (len(values) < 2 or values & _literals(each))
        ]
        if not alike:
            return False
        left.remove(alike[0])
    return True


def terms(text: str) -> set[str]:
    """Its values and names, less the runner's own."""
    return _literals(text) | _names(text)


def similarity(one: set[str], other: set[str]) -> float:
    """Of two sets of terms. It is 0 for those that are not much alike."""
    share = 2 * len(one & other) / (len(one) + len(other) or 1)
    return share if share >= _SIMILAR else 0


def takes_up(broken: str, added: list[str], refuted: str | None) -> bool:
    """Whether the `added` statements check what the `broken` one did, and as closely.

    `refuted` is the statement of the new test that the old code runs, and finds untrue.
    """
    answers = [statement for statement in added if _has_same_subject(broken, statement)]
    if not answers:
        return False
    expects_something_new = refuted in answers and not _is_only_a_bound(refuted or "")
    if expects_something_new or not is_exact(broken):
        return not any(map(swallows_failure, answers))
    # The subject may now stand apart from its assertion, as in `result = f(2)`.
    checking = [each for each in answers if re.search(_ASSERTION, each)] or added
    return any(map(is_exact, checking))


def swallows_failure(statement: str) -> bool:
    return bool(re.search(_ESCAPE_HATCH, re.sub(_LITERAL, "", statement)))


class Cases:
    """A function's new cases, to find those that are an old one with another expectation."""

    def __init__(self, new: list[str], surviving: list[str]) -> None:
        """`surviving` are the old cases that still pass."""
        self._new = new
        self._surviving = _by_value(surviving)
        self._by_value = _by_value(new)

    def following(self, old_case: str) -> Iterator[str]:
        values = list(enumerate(_parts(old_case)))
        if not values or not self._by_value or is_numbered(old_case):
            yield from self._new[:_TRIED_CASES]
            return
        first_input = values[:1] if len(values) > 1 else []
        # A value that other cases have too, such as True, does not tell which case this was.
        telling = [value for value in values if value not in self._surviving]
        for value in [*first_input, *telling]:
            yield from self._by_value.get(value, [])[:_TRIED_CASES]


def _by_value(cases: list[str]) -> dict[tuple[int, str], list[str]]:
    """By each parameter's place and value."""
    found: dict[tuple[int, str], list[str]] = {}
    for case in cases:
        for value in enumerate(_parts(case)):
            found.setdefault(value, []).append(case)
    return found


def is_numbered(case: str) -> bool:
    """Its name does not say which case it is, since a new one renumbers the rest."""
    return any(re.fullmatch(_NUMBERED, part) for part in _parts(case))


def _parts(case: str) -> list[str]:
    """pytest joins the values with hyphens, and a negative number has one of its own."""
    parameters = names.parameters(case)
    return re.split(r"(?<=[^-])-", parameters) if parameters else []


def _is_only_a_bound(statement: str) -> bool:
    return bool(re.search(_BOUND, re.sub(_LITERAL, "", statement)))


def is_exact(statement: str) -> bool:
    return bool(re.search(_EXACT, statement)) and not swallows_failure(statement)


def _has_same_subject(broken: str, statement: str) -> bool:
    """It has the same inputs, or else the same expected value."""
    inputs = _inputs(broken)
    expected = _literals(broken) - inputs - {"0", "1", "''"}
    if expected and expected <= _literals(statement):
        return True
    if inputs:
        return inputs <= _literals(statement)
    return bool(_names(broken) & _names(statement))


def _inputs(statement: str) -> set[str]:
    """The values that it passes to the code under test."""
    values = re.findall(_LITERAL, statement)
    numbers = iter(range(len(values)))
    masked = re.sub(_LITERAL, lambda _: f"#{next(numbers)}", statement)
    passed = []
    for call in re.finditer(rf"(?<![\w$])(?={_CALL})", masked):
        function, arguments = call.groups()
        if not re.fullmatch(_OF_THE_RUNNER, function):
            passed += re.findall(r"#(\d+)", arguments)
    return {values[int(number)] for number in passed}


def _literals(text: str) -> set[str]:
    return set(re.findall(_LITERAL, text))


def _names(text: str) -> set[str]:
    found = re.findall(r"[A-Za-z_$][\w$]*", re.sub(_LITERAL, "", text))
    return {name for name in found if not re.fullmatch(_OF_THE_RUNNER, name)}
