"""A night's tasks through the real client, and the review next morning."""

import json

import pytest
from support.client import bash, claude, complete, create, drive
from support.shop import shop

pytestmark = pytest.mark.slow
TASKS = [
    "Add halving",
    "Add tax",
    "Write the notes [delivers: docs/release notes.md]",
    "Say one item [passes: test_one]",
    "Export the prices [delivers: prices.csv]",
    "Read the backlog [delivers: nothing]",
]
HALVE = (
    r"printf 'def half(n):\n    return n / 2\n' >> shop.py; "
    r"printf 'import shop\ndef test_half(): assert shop.half(8) == 4\n' >> tests/test_shop.py"
)
STUB = r"printf 'def tax():\n    raise NotImplementedError\n' >> shop.py"
NOTES = "mkdir docs; echo Halving > 'docs/release notes.md'"
TEST_ONE = r"""printf 'def test_one():\n    assert label(1) == "1 item"\n' >> tests/test_shop.py"""
SINGULAR = """sed -i 's/} items"/} item" + "s" * (count != 1)/' shop.py"""


def test_the_report_names_each_task_rightly(bare):
    steps = [
        *map(create, TASKS),
        complete("6"),
        *(bash(HALVE), complete("1")),
        *(bash(STUB), complete("2")),
        *(bash(NOTES), complete("3")),
        *(bash(TEST_ONE), complete("4"), bash(SINGULAR), complete("4")),
    ]
    session = drive(shop(bare), claude("Work through the backlog"), steps)
    assert [task for task, status in session.tasks.items() if status != "completed"] == ["5"]
    assert "[delivers: nothing] for research" in json.dumps(session.requests[0])

    report = bare.json("report")
    assert (report["verified"], report["expected"]) == (3, 4)
    assert report["coverage"] == {"runs": 4, "total": 5}
    assert (report["verified_after_repair"], report["needs_person"]) == (1, 1)

    titled = bare.json("report", "--titles")
    sections = [titled[key] for key in ("for_a_person", "unchecked_work", "deliveries")]
    named = [sorted(TASKS.index(item["work"]["title"]) for item in items) for items in sections]
    assert named == [[4], [1], [0, 2, 3, 4]]
    assert "prices.csv" in titled["for_a_person"][0]["feedback"]
