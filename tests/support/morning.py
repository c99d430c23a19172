"""A made-up night of ten runs, with the titles and feedback that the state folder would hold."""

import os
from unittest import mock

from outcome_gate.receipts import log
from outcome_gate.runs import run_store, works
from support.sample_log import receipt, run_id, work_id

TITLES = {
    1: "Add a discount for orders over 100",
    2: "Fix the rounding of VAT in invoices",
    3: "Write the monthly report",
    4: "Reproduce the crash on an empty basket",
    5: "Add CSV export of orders",
    6: "Rename the cart's helpers",
    7: "Tidy the README",
    8: "Find out why checkout is slow",
    9: "Migrate the prices to cents",
    10: "Speed up the product search",
    11: "./nightly-import.sh",
    12: "Draft the release notes",
    13: "Cache the tax tables",
}
EVIDENCE = {1: ["tests/test_cart.py::test_discount"], 3: ["out/report.json"]}
TOLD = {
    9: "outcome-gate: tests failed (run 000000000009).\n- suite: 2 tests fail\n"
    "  seen: tests/test_prices.py::test_total: assert 1200 == 12.0\nNext: Repair this.",
    10: "outcome-gate: tests is uncertain (run 00000000000a).\n"
    "  seen: tests/test_search.py::test_ranking no longer runs",
}
FAILS = {"state": "validator_failed", "reason": "tests_failed", "decision": "block"}
STUB = {
    "artifact_id": "suite",
    "state": "verified",
    "reason": None,
    "evidence_source": "junit",
    "disclosed": {"stubs": 1},
}


def _step(number, *, run=True, **fields):
    task = {"task_id": str(number), "turn_id": work_id(99)}
    return receipt("outcome", number if run else None, number, number * 1900, **task | fields)


def receipts():
    wrapped = {"task_id": None, "trigger": "run", "contract": "import", "work_failed": True}
    return [
        _step(1, credited=True),
        _step(2, **FAILS),
        _step(2, credited=True),
        _step(3, credited=True, contract="monthly-report"),
        _step(4, credited=True, contract="[fails]", chosen_by="agent"),
        _step(5, artifacts=[STUB]),
        _step(6, **FAILS),
        _step(6),
        _step(7, run=False, reason="no_contract"),
        _step(8, run=False, reason="nothing_to_deliver"),
        _step(9, **FAILS),
        _step(10, state="uncertain", reason="tests_lost", decision="block"),
        _step(11, credited=True, state="missing", reason="not_found", **wrapped),
        _step(12, credited=True, contract="[delivers]", chosen_by="agent"),
        _step(13, run=False, reason="no_contract"),
    ]


def state_of(project):
    """Inside it, the gate's own functions use this project's state folder."""
    return mock.patch.dict(os.environ, XDG_STATE_HOME=str(project.state.parent))


def write(project):
    with state_of(project):
        for each in receipts():
            log.append(str(project.root), each)
        for number, title in TITLES.items():
            work = works.Work(
                id=work_id(number),
                title=title,
                branch="night-shift",
                commit="3f9c2ab41d07",
                files=["shop/cart.py", "shop/prices.py"],
                file_count=2,
                evidence=EVIDENCE.get(number),
            )
            works.note(str(project.root), work)
        for number, text in TOLD.items():
            run_store.keep_feedback(run_id(number), run_store.Feedback(mac=None, text=text))
    return project
