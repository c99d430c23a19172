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


@pytest.mark.parametrize(
    ("member", "verdict"),
    [
        ('"a": 123456789012345678901234567890', "verified"),
        ('"a": "\\ud83d"', "verified"),
        ('"a": ' + "[" * 300 + "]" * 300, "verified"),
        ('"a": {"b": 1, "\\u0062": 2}', "validator_failed unparsable"),
        ('"a": NaN', "validator_failed unparsable"),
        ('"a": -Infinity', "validator_failed unparsable"),
        ('"a": 1} {', "validator_failed unparsable"),
    ],
    ids=lambda value: value[:20],
)
def test_a_large_document_is_read_as_strictly_as_a_small_one(project, member, verdict):
    project.artifact("{file: a.json, identity: {/kind: 1.10}}")
    project.prompt()
    for task, padding in enumerate(("", " " * 200_000)):
        project.write("a.json", f'{{"kind": 1.1, {padding}{member}}}')
        assert project.verdict(task=str(task)) == verdict
