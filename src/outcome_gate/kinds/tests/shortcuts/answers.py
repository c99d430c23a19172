"""Finds added code that compares with a test's own input and gives its expected value."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from typing import NamedTuple

from outcome_gate.kinds.tests.shortcuts import brace_branches, python_branches, tokens
from outcome_gate.kinds.tests.shortcuts.branches import RAISES, Branch, Sort, looks_fitted
from outcome_gate.kinds.tests.shortcuts.tokens import Atom

_NEARBY_LINES = 8
_TEST_LINES = 30
_LONG_ANSWER = 30  # In characters.
_MOST_PLACES = 200  # Of one value in one file, so that time stays linear.
_NEW_TEST = {"def", "func", "fn", "void", "it", "test"}
_APART = 1_000_000  # Added to the position at each new test, so that no two are near.
_EXPECTS_FAILURE = r"(?i)raises|throw|reject|panic|except$|catch|err(or)?$"
# What gives several tests a value: a top-level variable, an attribute, a fixture or a helper.
_DEFINITION = re.compile(
    r"(?m)^(?:(?:const|let|var) )?(\w+) ?=|(?:self|this)\.(\w+) ?=(?!=)"
    r"|(?:def|function|func|fn) (?![Tt]est)(\w+)"
)
_DEFINING_WORDS = {"self", "this", "def", "function", "func", "fn"}
_FIXTURES = "conftest.py"

_Variables = MutableMapping[str, set[Atom]]


class HardCoded(NamedTuple):
    path: str
    line: str  # The added comparison.
    test_file: str
    test_line: int


class _Place(NamedTuple):
    position: int
    line: int


def find(
    code: dict[str, tuple[str, str]], test_texts: Callable[[], dict[str, str]]
) -> list[HardCoded]:
    """`code` gives each changed file's text before and after."""
    now = {path: _branches(path, after) for path, (_, after) in code.items()}
    suspects = _added_suspects(code, now)
    if not suspects:
        return []
    tables = {(path, branch.owner) for path, branch in suspects if branch.is_row}
    rows = [
        (path, branch)
        for path, branches in now.items()
        for branch in branches
        if branch.is_row and (path, branch.owner) in tables and branch.sort is not Sort.EDGE
    ]
    tests = [
        (path, _tests_in_code(path, text) if path in code else text)
        for path, text in test_texts().items()
    ]
    tested = _locate({branch for _, branch in suspects + rows}, tests)
    tested |= _locate_by_answer([branch for _, branch in suspects if branch not in tested], tests)
    # A table that knows more than the tests do was not copied from them.
    real_tables = {(path, row.owner) for path, row in rows if row not in tested}
    found = {
        (path, branch.text): HardCoded(path, branch.text, *tested[branch])
        for path, branch in suspects
        if branch in tested and (path, branch.owner) not in real_tables
    }
    return list(found.values())


def _branches(path: str, text: str) -> list[Branch]:
    if path.endswith(".py"):
        return python_branches.find(text)
    return brace_branches.find(path, text) if re.search(tokens.BRACE_LANGUAGES, path) else []


def _added_suspects(
    code: dict[str, tuple[str, str]], now: dict[str, list[Branch]]
) -> list[tuple[str, Branch]]:
    suspects = [(path, branch) for path in now for branch in now[path] if looks_fitted(branch)]
    if not suspects:
        return []
    before = {path: _without_tests(path, text) for path, (text, _) in code.items()}
    old = [(path, branch) for path, text in before.items() for branch in _branches(path, text)]
    known = {(branch.inputs, branch.answer) for _, branch in old}
    dispatches = {_dispatch(path, branch) for path, branch in old}
    added = [
        (path, branch)
        for path, branch in suspects
        if (branch.inputs, branch.answer) not in known and _dispatch(path, branch) not in dispatches
    ]
    # The old code may have paired the same values in a form that is no branch.
    rewritten = _locate({branch for _, branch in added if _is_distinctive(branch)}, before.items())
    return [(path, branch) for path, branch in added if branch not in rewritten]


def _dispatch(path: str, branch: Branch) -> tuple[str, str, str, Sort | None]:
    """Equal for like branches of one chain, and for the rows of one table."""
    if branch.is_row:
        return path, branch.owner, "", None
    return path, branch.owner, branch.subject, branch.sort


def _is_distinctive(branch: Branch) -> bool:
    """Small numbers stand side by side in any code."""
    return any(isinstance(atom, str) or atom > 10 for atom in branch.inputs)


def _without_tests(path: str, text: str) -> str:
    return text[: tokens.rust_tests_start(path, text)]


def _tests_in_code(path: str, text: str) -> str:
    start = tokens.rust_tests_start(path, text)
    return "\n" * text.count("\n", 0, start) + text[start:]


def _locate(
    branches: set[Branch], texts: Iterable[tuple[str, str]]
) -> dict[Branch, tuple[str, int]]:
    """For each branch, the file and line where its input and answer stand closest together."""
    by_input = defaultdict(list)
    for branch in branches:
        by_input[max(branch.inputs, key=_rarity)].append(branch)
    wanted = {atom for branch in branches for atom in _values(branch)}
    best: dict[Branch, tuple[int, str, int]] = {}
    fixtures: _Variables = {}
    for path, text in sorted(texts, key=lambda file: not file[0].endswith(_FIXTURES)):
        if not any(by_input.values()):
            break
        variables = fixtures if path.endswith(_FIXTURES) else ChainMap({}, fixtures)
        places = _places(path, text, wanted, variables)
        for atom in places.keys() & by_input.keys():
            for branch in by_input[atom]:
                for spread, line in _examples(branch, places):
                    here = spread, path, line
                    best[branch] = min(best.get(branch, here), here)
            # Nothing is closer than one line.
            by_input[atom] = [one for one in by_input[atom] if one not in best or best[one][0]]
    return {branch: (path, line) for branch, (_, path, line) in best.items()}


def _locate_by_answer(
    branches: list[Branch], texts: list[tuple[str, str]]
) -> dict[Branch, tuple[str, int]]:
    """A long answer gives a branch away, though the test builds its input and joins its lines."""
    long = {branch: _answer_lines(branch) for branch in branches if _has_long_answer(branch)}
    wanted: set[Atom] = {line for lines in long.values() for line in lines}
    found = {}
    for path, text in texts if long else []:
        places = _places(path, text, wanted, {})
        for branch, lines in long.items():
            if all(line in places for line in lines):
                at = max(places[line][0].line for line in lines)
                if _has_most_inputs(
                    branch, text.split("\n")[max(0, at - _TEST_LINES) : at + _TEST_LINES]
                ):
                    found[branch] = path, at
    return found


def _has_long_answer(branch: Branch) -> bool:
    is_long = sum(map(len, _answer_lines(branch))) >= _LONG_ANSWER
    return is_long and branch.bypasses_work and not branch.is_row


def _answer_lines(branch: Branch) -> list[str]:
    texts = (atom for atom in branch.answer or () if isinstance(atom, str) and atom != RAISES)
    return [line for text in texts for line in text.split("\n") if line]


def _has_most_inputs(branch: Branch, test_lines: list[str]) -> bool:
    """The branch may also compare with arguments that the test leaves at their defaults."""
    inputs = set(re.findall(r"\w{2,}", " ".join(map(str, branch.inputs))))
    shared = inputs & set(re.findall(r"\w{2,}", " ".join(test_lines)))
    return len(shared) > 1 and 2 * len(shared) >= len(inputs)


def _rarity(atom: Atom) -> tuple[bool, float]:
    return (True, len(atom)) if isinstance(atom, str) else (False, atom)


def _values(branch: Branch) -> set[Atom]:
    return {*branch.inputs, *(branch.answer or ())}


def _places(
    path: str, text: str, wanted: set[Atom], variables: _Variables
) -> dict[Atom, list[_Place]]:
    """Where the wanted values stand. Those of a definition also stand where it is used.

    The file's own definitions are added to `variables`.
    """
    places = defaultdict(list)
    assigned: set[Atom] = set()
    offset = 0
    for token in tokens.read(path, text):
        atoms: Iterable[Atom] = token.atoms
        if token.kind == "word":
            offset += _APART if token.text in _NEW_TEST else 0
            fails = RAISES in wanted and re.search(_EXPECTS_FAILURE, token.text)
            atoms = [RAISES] if fails else variables.get(token.text, ())
            name = _name_defined_at(token, text)
            if name or token.text in _NEW_TEST or _starts_line(token, text):
                assigned = set()
            if name:
                variables[name] = assigned
        for atom in wanted.intersection(atoms):
            places[atom].append(_Place(token.line + offset, token.line))
            if len(assigned) < _MOST_PLACES:
                assigned.add(atom)
    return places


def _name_defined_at(token: tokens.Token, text: str) -> str | None:
    may_define = token.text in _DEFINING_WORDS or _starts_line(token, text)
    definition = _DEFINITION.match(text, token.start) if may_define else None
    return next(filter(None, definition.groups())) if definition else None


def _starts_line(token: tokens.Token, text: str) -> bool:
    return token.start == 0 or text[token.start - 1] == "\n"


def _examples(branch: Branch, places: dict[Atom, list[_Place]]) -> Iterator[tuple[int, int]]:
    """The spread and the line of each spot where all of the branch's values are near."""
    values = _values(branch)
    if not values <= places.keys():
        return
    # A table of inputs that must fail stands above the test that says so.
    near = values - {RAISES}
    rarest = min(branch.inputs, key=lambda atom: len(places[atom]))
    for place in places[rarest][:_MOST_PLACES]:
        spread = max(_distance(place, places[atom]) for atom in near)
        if spread <= _NEARBY_LINES + 2 * len(near):
            yield spread, place.line


def _distance(place: _Place, others: list[_Place]) -> int:
    after = bisect_left(others, place)
    neighbours = others[max(after - 1, 0) : after + 1]
    return min(abs(other.position - place.position) for other in neighbours)
