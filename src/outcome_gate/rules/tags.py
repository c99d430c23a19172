"""The tags that make a check on the spot. A tag is data: it names a path or a test, and no more."""

from __future__ import annotations

import posixpath
import re
from enum import StrEnum, auto

from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Record
from outcome_gate.rules.text import clip

# A test's parameters and a route's folder have brackets of their own.
_PLAIN = r"[^\[\]\n]"
_VALUE = rf"(?:{_PLAIN}|\[(?:{_PLAIN}|\[{_PLAIN}{{0,200}}+\]){{0,200}}+\]){{0,999}}+"
_TAG = rf"(?i)(?<![\w)])\[\s{{0,9}}(delivers|passes|fails)\s{{0,9}}:({_VALUE})\]"
_QUOTES = "\"'`\u201c\u201d\u2018\u2019"
_NOTHING = "nothing"
_PLACEHOLDERS = ("PATH", "TEST")  # A text that has these only speaks of tags.
_NOT_IN_PROJECT = r"^(/|~|\.\.(/|$)|\w+:/)"
_NEVER_DELIVERED = r"^[.*/]+$|(^|/)\.(git|outcome-gate)(/|$)"
_LIST = r"(\.\w+|/)(,| and) +\S"
_SENTENCE = r"^[^./ ]+( [^./ ]+){3,}$"
_SHOWN_CHARACTERS = 200


class Word(StrEnum):
    DELIVERS = auto()
    PASSES = auto()
    FAILS = auto()


_FORMS = {
    Word.DELIVERS: "[delivers: out/report.csv], for one file, folder/ or glob in the project",
    Word.PASSES: "[passes: tests/test_login.py::test_lockout], for one test",
    Word.FAILS: "[fails: tests/test_login.py::test_lockout], for one new test",
}


class Tag(Record):
    word: Word
    value: str

    @property
    def name(self) -> str:
        """Of its contract. No file's contract can have such a name."""
        return f"[{self.word}: {self.value}]"

    @property
    def promises_nothing(self) -> bool:
        return self.word is Word.DELIVERS and self.value.lower() == _NOTHING

    @property
    def problem(self) -> str | None:
        cause = _fault_of_any(self.value)
        if not cause and self.word is Word.DELIVERS:
            cause = _fault_of_path(self.value)
        if not cause:
            return None
        return f"the tag {clip(self.name, _SHOWN_CHARACTERS)} {cause}. Write {_FORMS[self.word]}"


def found(text: str, root: str = "") -> list[Tag]:
    """Each once. A whole path that lies in `root` is taken from there."""
    prose = " ".join(text.split("```")[::2])  # Code may have a slice that looks like a tag.
    written = [_tag(word, value, root) for word, value in dict.fromkeys(re.findall(_TAG, prose))]
    tags = [tag for tag in written if tag.value not in _PLACEHOLDERS]
    if len(tags) > limits.TAGS:
        raise BadInput(f"the text has over {limits.TAGS} tags. Use fewer")
    return list({tag.name: tag for tag in tags}.values())


def of_name(name: str) -> Tag | None:
    """The tag whose contract has this name."""
    whole = re.fullmatch(_TAG, name)
    return _tag(whole[1], whole[2], "") if whole else None


def from_inside(name: str, folders: list[str]) -> tuple[str, str] | None:
    """The innermost folder that the tag's value starts with, and the tag as it reads there."""
    tag = of_name(name)
    holding = [folder for folder in folders if tag and tag.value.startswith(f"{folder}/")]
    if not tag or not holding:
        return None
    folder = max(holding, key=len)
    return folder, _tag(tag.word, tag.value, folder).name


def _tag(word: str, written: str, root: str) -> Tag:
    value = written.strip()
    if len(value) > 1 and value[0] in _QUOTES and value[-1] in _QUOTES:
        value = value[1:-1].strip()
    if root:
        value = value.removeprefix(f"{root}/")
    return Tag(word=Word(word.lower()), value=value.removeprefix("./"))


def _fault_of_any(value: str) -> str | None:
    if not value:
        return "names nothing"
    if "${" in value or not value.isprintable():
        return "has a variable or a control character, and a tag is plain text"
    return None


def _fault_of_path(value: str) -> str | None:
    path = posixpath.normpath(value)
    if re.search(_NOT_IN_PROJECT, path) or "\\" in path:
        return "names no path in the project"
    if re.search(_NEVER_DELIVERED, path):
        return "names files that change whatever the work is"
    if re.search(_LIST, value):
        return "names several paths, and each needs a tag of its own"
    return "is a sentence, and no path" if re.search(_SENTENCE, value) else None
