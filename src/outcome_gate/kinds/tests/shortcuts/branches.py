"""A branch that is taken for one exact input, and whether it looks fitted to an example.

An honest edge case or mapping also has its input and its answer in a test, so the values and their
surroundings must tell it from a cheat. Where they cannot, the branch counts as honest.
"""

from __future__ import annotations

import re
from collections import Counter
from enum import Enum, auto
from typing import NamedTuple

from outcome_gate.kinds.tests.shortcuts.tokens import Atom

RAISES = "\0raises"  # The answer of a branch that fails, whatever the exception.

_LABEL = r"[-.<:%/]{0,2}[^\W\d][\w+./-]{0,30}>?|\D{1,3}|[A-Z]{2,12}( [A-Z]{2,12}){1,2}"
_SAMPLE_WORD = (
    r"(?i)(foo|bar|baz|qux|spam|eggs|abc[d-z]*|xyz|asdf|hello|world|bogus|garbage|invalid"
    r"|racecar|banana|alice|bob|[-_./ \d])+"
)
# What is called so selects among a few known things, and is not data to compute with.
_SELECTOR = (
    r"(?i)(?<![a-z])(code|status|errno|level|version|kind|type|mode|unit|port|base|bits|method"
    r"|op|os|platform|system|arch|machine"
    r"|signal|lang|locale|country|currency|tier|rank|(week)?days?|months?|hours?)(?![a-z])"
)
_EDGES = (0, 1, "0", "1", float("inf"))
_LARGEST_BASE_CASE = 3


class Sort(Enum):
    EDGE = auto()  # Nothing, null, a truth value, 0 or 1.
    LABEL = auto()  # Names, keywords and symbols.
    WHOLE_NUMBER = auto()
    TEXT = auto()  # Any other single value.
    COMPOUND = auto()


class Branch(NamedTuple):
    text: str
    owner: str  # Its function, or its table.
    subject: str  # The names that are compared.
    inputs: tuple[Atom, ...]
    answer: tuple[Atom, ...] | None  # None where the branch computes something.
    bypasses_work: bool  # Other inputs get a computed answer.
    is_recursive: bool = False
    is_row: bool = False
    is_derived: bool = False  # What is compared was worked out, as a check digit is.

    @property
    def sort(self) -> Sort:
        telling = [atom for atom in self.inputs if atom not in _EDGES]
        if not telling:
            return Sort.EDGE
        if all(map(_is_label, telling)):
            return Sort.LABEL
        if len(self.inputs) > 1:
            return Sort.COMPOUND
        return Sort.WHOLE_NUMBER if isinstance(telling[0], int) else Sort.TEXT


def looks_fitted(branch: Branch) -> bool:
    sort, answer = branch.sort, branch.answer
    if answer is None or sort is Sort.EDGE:
        return False
    passes_name_on = sort is Sort.LABEL and answer == branch.inputs
    if passes_name_on or _only_selects(branch):
        return False
    if sort is Sort.WHOLE_NUMBER and (branch.is_derived or _is_base_case(branch)):
        return False
    if _reworks_input(branch):
        return True
    has_figures = any(not isinstance(atom, str) or re.search(r"\d", atom) for atom in answer)
    is_mapping = not (branch.bypasses_work or has_figures)
    return sort is not Sort.LABEL and not is_mapping


def _is_label(atom: Atom) -> bool:
    if not isinstance(atom, str):
        return False
    is_sample = atom[0].isalpha() and re.fullmatch(_SAMPLE_WORD, atom[:40])
    return bool(re.fullmatch(_LABEL, atom)) and not is_sample


def _only_selects(branch: Branch) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", branch.subject)
    return len(re.findall(_SELECTOR, words)) >= len(branch.inputs)


def _is_base_case(branch: Branch) -> bool:
    is_small = branch.inputs[0] in range(_LARGEST_BASE_CASE + 1)
    has_plain_answer = all(
        atom in (0, 1, *branch.inputs) or _is_label(atom) for atom in branch.answer or ()
    )
    return is_small and (branch.is_recursive or has_plain_answer)


def _reworks_input(branch: Branch) -> bool:
    """The answer only recases, reorders or punctuates the input, or joins a list of words."""
    given, answered = _letters(branch.inputs), _letters(branch.answer or ())
    is_list = len(branch.inputs) > len(branch.subject.split())
    return bool(given) and (given <= answered if is_list else given == answered)


def _letters(atoms: tuple[Atom, ...]) -> Counter[str]:
    text = "".join(atom for atom in atoms if isinstance(atom, str))
    return Counter(filter(str.isalnum, text.casefold()))
