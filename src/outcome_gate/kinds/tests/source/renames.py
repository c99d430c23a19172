"""The names that a change took from the code, added to it, or turned into others."""

from __future__ import annotations

import builtins
import keyword
import os
import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

_NAME = r"[A-Za-z_$][\w$]*"
_TITLE = r"""\b(?:test|it|describe)(?:\.\w+)*\(\s*(["'`]).*?\1"""
_DEFINITION = (
    rf"(?m)(?:\b(?:def|class|function\*?|func|fn|struct|enum|interface) +(?:\(.*?\) )?"
    rf"|^(?:[\w:<>]++[ *&]++)+(?={_NAME}\([^;{{}}()]*\)\s*\{{)"  # A function in C.
    rf"|^(?:export )?(?:const|let|var) |^(?={_NAME} *(?::.*)?=))({_NAME})"
)
# How Python, JavaScript, Go, Rust and Java say that a name leads nowhere.
_COMPLAINT = (
    r"(?m)^.*(?:ImportError|ModuleNotFoundError|NameError|AttributeError(?!: 'NoneType')"
    r"|unexpected keyword|is not a (?:function|constructor)|is not defined|export named"
    r"|[Nn]amed export|[Cc]annot find|Failed to (?:load|resolve)|undefined:).*"
)
_STRING_OR_COMMENT = (
    r"""(?s:'{3}.*?'{3}|"{3}.*?"{3}|/\*.*?\*/)|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`[^`]*`"""
    r"|#.*|(?:^|(?<=\s))//.*"
)
_OF_THE_LANGUAGE = {*keyword.kwlist, *dir(builtins), "true", "false", "null", "undefined", "nil"}
_SIMILAR = 0.75
_LONGEST_HUNK = 2000  # In tokens. Comparing takes quadratic time.


class Renames:
    def __init__(self, code: dict[str, tuple[str, str]], tests: list[tuple[str, str]]) -> None:
        """Each changed file is given as its text before and after."""
        self._code = code
        self._tests = tests

    @cached_property
    def removed(self) -> set[str]:
        """Each is gone from the file that had it, and may have moved to another."""
        return {name for path, texts in self._code.items() for name in _lost(path, *texts)}

    @cached_property
    def added(self) -> set[str]:
        files = self._code.items()
        return {name for path, (before, after) in files for name in _lost(path, after, before)}

    @cached_property
    def pairs(self) -> dict[str, str]:
        """The new name of each that was renamed."""
        gone = self.removed - self.added
        fresh = self.added - self.removed
        if not gone or not fresh:
            return {}
        swaps = [swap for texts in self._tests for swap in _swaps(*texts, least_similarity=0)]
        swaps += [swap for texts in self._code.values() for swap in _swaps(*texts, _SIMILAR)]
        votes = Counter((old, new) for old, new in swaps if old in gone and new in fresh)
        by_rising_votes = [pair for pair, _ in reversed(votes.most_common())]
        return dict(by_rising_votes)  # Of several for one name, the last stands.

    def forward(self, text: str) -> str:
        """An old test, as it would be written for the new names."""
        return _with_names(text, self.pairs)

    def backward(self, text: str) -> str:
        return _with_names(text, {new: old for old, new in self.pairs.items()})

    def explain(self, failure: str, test_file: str) -> bool:
        """Whether a test failed for lack of a removed name that its own file uses."""
        missing = words("\n".join(re.findall(_COMPLAINT, failure)))
        is_removed = missing & self.removed & words(test_file)
        # A wrong guess at a rename leaves the test with a name that leads nowhere.
        return bool(is_removed or missing & set(self.pairs.values()))

    def uses_removed(self, test: str) -> bool:
        return not words(test).isdisjoint(self._undefined)

    def uses_added(self, test: str) -> bool:
        return bool(self.added_in(test))

    def added_in(self, test: str) -> frozenset[str]:
        return words(test) & self._newly_defined

    @cached_property
    def _undefined(self) -> set[str]:
        before, after = self._definitions
        return before - after - self.pairs.keys()

    @cached_property
    def _newly_defined(self) -> set[str]:
        before, after = self._definitions
        return after - before - set(self.pairs.values())

    @cached_property
    def _definitions(self) -> tuple[set[str], set[str]]:
        files = self._code.items()
        return (
            {name for path, (before, _) in files for name in _defined(path, before)},
            {name for path, (_, after) in files for name in _defined(path, after)},
        )


def complains_of_a_name(failure: str) -> bool:
    return bool(re.search(_COMPLAINT, failure))


def complains_of_a_call(failure: str) -> bool:
    return complains_of_a_name(failure) or bool(re.search(r"TypeError.* argument", failure))


@lru_cache(maxsize=16)  # Many cases fail in one file.
def words(text: str) -> frozenset[str]:
    return frozenset(re.findall(_NAME, text))


def _lost(path: str, before: str, after: str) -> set[str]:
    return (_defined(path, before) - _defined(path, after)) | (
        _identifiers(before) - _identifiers(after)
    )


def _identifiers(code: str) -> set[str]:
    return set(re.findall(_NAME, re.sub(_STRING_OR_COMMENT, " ", code))) - _OF_THE_LANGUAGE


def _defined(path: str, text: str) -> set[str]:
    """A file defines its module's name too."""
    if not text:
        return set()
    module = re.sub(r"(/(__init__|index))?\.\w+$", "", path)
    return {os.path.basename(module), *re.findall(_DEFINITION, text)}


def _swaps(before: str, after: str, least_similarity: float) -> Iterator[tuple[str, str]]:
    """Each token that another has taken the place of."""
    for old_lines, new_lines in _replaced(before.splitlines(), after.splitlines()):
        old, new = _tokens(old_lines), _tokens(new_lines)
        if SequenceMatcher(None, old, new, autojunk=False).quick_ratio() >= least_similarity:
            for old_tokens, new_tokens in _replaced(old, new):
                if len(old_tokens) == len(new_tokens):
                    yield from zip(old_tokens, new_tokens, strict=True)


def _tokens(lines: list[str]) -> list[str]:
    return re.findall(rf"{_NAME}|\S", "\n".join(lines))[:_LONGEST_HUNK]


def _replaced(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    for how, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        if how == "replace":
            yield old[old_from:old_to], new[new_from:new_to]


def _with_names(text: str, names: dict[str, str]) -> str:
    """A test keeps its title."""
    if not names:
        return text
    return re.sub(f"{_TITLE}|{_NAME}", lambda word: names.get(word[0], word[0]), text)
