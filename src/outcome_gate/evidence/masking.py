"""Makes what a check saw fit to show: no secret, no control character, and short.

A secret is masked in each spelling that a program may print, and wherever it was cut.
"""

from __future__ import annotations

import json
import os
import re
from binascii import b2a_base64
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from outcome_gate.evidence import credentials
from outcome_gate.rules.text import clip, printable

_LINE_CHARACTERS = 400
_TEXT_CHARACTERS = 2500
_SEARCHED_CHARACTERS = 100 * _TEXT_CHARACTERS
_PIECE = 8  # A run of this many of a secret's characters is masked anywhere.
_STUBS = range(3, _PIECE)  # Shorter starts and ends are masked at a cut. Below 3 is chance.
_CUT = r"(?m) ?(?:\.{3,}|\u2026) ?|^|$"  # Our own tail of an output starts a line.
_URL_PASSWORD = r"(?<=://)(?P<user>[^/\s:@]{0,200}):[^/\s@]{1,500}@"
_URL_PUNCTUATION = "%/:=&?~+!$,;'@()*[]"

_Span = tuple[int, int]  # A start and an end. A text may have very many, so it is a plain tuple.


def masked(text: str, secrets: set[str]) -> str:
    # Cutting first bounds the time. It is safe, since a secret that it cuts is still masked.
    # Colours go next, because a program may put them in the middle of a secret.
    text = printable(clip(text, _SEARCHED_CHARACTERS))
    finder = _finder_for(frozenset(secrets), frozenset(os.environ.items()))
    text = _covered(text, finder.spans(text))
    text = re.sub(_URL_PASSWORD, r"\g<user>:***@", text)
    lines = (clip(line, _LINE_CHARACTERS) for line in text.split("\n"))
    return clip("\n".join(lines), _TEXT_CHARACTERS)


class _Finder:
    def __init__(self, secrets: credentials.Secrets) -> None:
        tokens = _spellings_of_all(secrets.tokens)
        self._words = _spellings_of_all(secrets.words)
        self._wholes = _spellings_of_all(secrets.wholes)
        self._wholes |= {token for token in tokens if len(token) < _PIECE}
        self._starts = {token[:length] for token in tokens for length in _STUBS}
        self._ends = {token[-length:] for token in tokens for length in _STUBS}
        encoded = {form for token in secrets.tokens for form in _within_base64(token)}
        self._pieces = {piece for token in tokens | encoded for piece in _pieces_of(token)}

    def spans(self, text: str) -> Iterator[_Span]:
        for whole in self._wholes:
            yield from _occurrences(whole, text)
        for word in self._words:
            yield from (span for span in _occurrences(word, text) if _stands_alone(span, text))
        if self._starts:
            yield from self._piece_spans(text)
            yield from self._stub_spans(text)

    def _piece_spans(self, text: str) -> Iterator[_Span]:
        for at, piece in enumerate(_pieces_of(text)):
            if piece in self._pieces:
                yield at, at + _PIECE

    def _stub_spans(self, text: str) -> Iterator[_Span]:
        for cut in re.finditer(_CUT, text):
            before, after = cut.span()
            for length in _STUBS:
                if length <= before and text[before - length : before] in self._starts:
                    yield before - length, before
                if after + length <= len(text) and text[after : after + length] in self._ends:
                    yield after, after + length


@lru_cache(maxsize=1)
def _finder_for(declared: frozenset[str], environment: frozenset[tuple[str, str]]) -> _Finder:
    return _Finder(credentials.among(declared, dict(environment)))


def _spellings_of_all(secrets: set[str]) -> set[str]:
    return {form for secret in secrets for form in _spellings(secret)}


def _spellings(secret: str) -> set[str]:
    forms = set()
    for value in {secret, unquote(secret), unquote_plus(secret)}:
        data = os.fsencode(value)
        in_json = json.dumps(value)[1:-1]
        forms |= {
            printable(value),
            quote(data),
            quote(data, safe=""),
            quote(data, safe=_URL_PUNCTUATION),
            quote_plus(data),
            in_json,
            in_json.replace("/", r"\/"),
            json.dumps(value, ensure_ascii=False)[1:-1],
            repr(value)[1:-1],
            repr(value + '"')[1:-2],  # Beside a double quote, Python escapes a single one.
            repr(data)[2:-1],
        }
    return {form for form in forms if form.strip()}


def _within_base64(secret: str) -> Iterator[str]:
    """As in a Basic header, where a user's name of any length may come before it."""
    data = os.fsencode(secret)
    for skipped in range(3):
        yield b2a_base64(data[skipped:], newline=False).decode().rstrip("=")


def _pieces_of(text: str) -> Iterator[str]:
    return (text[at : at + _PIECE] for at in range(len(text) - _PIECE + 1))


def _occurrences(needle: str, text: str) -> Iterator[_Span]:
    at = text.find(needle)
    while at >= 0:
        yield at, at + len(needle)
        at = text.find(needle, at + len(needle))


def _stands_alone(span: _Span, text: str) -> bool:
    start, end = span
    before = text[max(0, start - 3) : start]
    follows_escape = re.search(r"(%[0-9A-F]{2}|\\[nrt])\Z", before)
    continues_word = re.search(r"\w\Z", before) and not follows_escape
    return not continues_word and not re.match(r"\w", text[end : end + 1])


def _covered(text: str, spans: Iterator[_Span]) -> str:
    """Spans that touch become one mask, so that it does not tell a secret's length."""
    kept: list[str] = []
    shown_from = 0
    for start, end in sorted(spans):
        if start > shown_from or not kept:
            kept += [text[shown_from:start], "***"]
        shown_from = max(shown_from, end)
    return "".join(kept) + text[shown_from:]
