"""JSON Lines artifacts are held to the same rules as JSON, line by line."""

import pytest

from outcome_gate.formats import documents
from outcome_gate.rules.errors import Unmet


@pytest.mark.parametrize("ending", [".jsonl", ".ndjson"])
@pytest.mark.parametrize(
    ("text", "records"),
    [
        ("1\n\n \t\n2", [1, 2]),
        ("\ufeff1\r\n\r\n2\r\n", [1, 2]),
        ("null\n", [None]),
        ('"a\u2028b"\n', ["a\u2028b"]),
    ],
)
def test_records_are_read(ending, text, records):
    assert documents.parse(text.encode(), ending) == (records, True)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("1\n\n{", "line 3: Expecting property name enclosed in double quotes"),
        ('{"a": 1, "a": 2}', "line 1: the key 'a' is repeated"),
        ("1\nNaN", "line 2: NaN is no JSON value"),
        ("1\n\ufeff2", "line 2: Expecting value"),
        ("\x1e1", "line 1: Expecting value"),
        ("\n \n", "it has no record"),
    ],
)
def test_a_bad_line_is_named(text, problem):
    with pytest.raises(Unmet) as raised:
        documents.parse(text.encode(), ".jsonl")
    assert str(raised.value) == problem
