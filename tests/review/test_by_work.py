"""The report counts pieces of work, names them in private, and leads with its audit."""

import json
import re
import stat
import time

import duckdb
import pytest
from support import morning, sample_log
from support.harness import REPOSITORY, Project, fake_program
from support.morning import FAILS, TITLES
from support.sample_log import START, receipt, run_id, work_id

from outcome_gate.review import causes
from outcome_gate.rules.states import Reason, State
from outcome_gate.runs import run_store, works

TURN = work_id(99)
NO_CONTRACT = {"reason": "no_contract"}
# The receipts, then verified, expected, covered, pieces, guards and runs for a person.
STORIES = {
    "a guard": ([receipt("start", 1, 1), receipt("outcome", 1, 1)], (0, 0, 0, 1, 1, 0)),
    "a guard that becomes a delivery": (
        [receipt("start", 1, 1), receipt("outcome", 1, 1, credited=True)],
        (1, 1, 1, 1, 0, 0),
    ),
    "a test that had passed all along": (
        [receipt("start", 1, 1, credited=True), receipt("outcome", 1, 1)],
        (0, 0, 0, 1, 1, 0),
    ),
    "a delivery that was never finished": (
        [receipt("start", 1, 1, credited=True), receipt("outcome", 2, 1)],
        (0, 1, 1, 1, 1, 0),
    ),
    "six tasks and one new test": (
        [
            receipt("outcome", 1, n, task_id=str(n), turn_id=TURN, role="delivery", credited=n == 1)
            for n in range(1, 7)
        ]
        + [receipt("outcome", 1, 99, credited=True)],
        (1, 1, 1, 6, 0, 0),
    ),
    "work with no run": (
        [
            receipt("outcome", None, 1, **NO_CONTRACT),
            receipt("outcome", None, 1, **NO_CONTRACT),
            receipt("outcome", None, 2, reason="nothing_to_deliver"),
            receipt("outcome", None, 3, decision="block", **NO_CONTRACT),
            receipt("outcome", None, 4, decision="block", reason="bad_tag"),
        ],
        (0, 0, 0, 1, 0, 0),
    ),
    "an abandoned failure": (
        [receipt("outcome", 1, 1, credited=True, **FAILS)],
        (0, 1, 1, 1, 0, 1),
    ),
    "a guard left waiting": (
        [receipt("outcome", 1, 1, state="waiting", reason="new_tests_fail")],
        (0, 0, 0, 1, 1, 1),
    ),
    "a task that passes beside a doubt": (
        [receipt("outcome", 1, 1, credited=True, reason="earlier_doubt")],
        (0, 1, 1, 1, 0, 1),
    ),
}


@pytest.fixture
def shop(project):
    return morning.write(project)


def by_duckdb(project):
    query = re.search(r"```sql\n(.*?)```", (REPOSITORY / "docs/receipts.md").read_text(), re.S)[1]
    return duckdb.sql(query.replace("logs/*.jsonl", str(project.log))).fetchall()[0]


@pytest.mark.parametrize("name", STORIES)
def test_the_figures_and_the_documented_query(project, name):
    receipts, wanted = STORIES[name]
    sample_log.seal(project.log, receipts)
    found = project.json("report")
    headline = (found["verified"], found["expected"], *found["coverage"].values())
    assert (*headline, found["guards"]["total"], found["needs_person"]) == wanted
    assert by_duckdb(project) == headline


def test_a_run_is_named_for_the_task_that_it_holds_or_else_delivered(project):
    def task(number, **fields):
        return receipt("outcome", 1, number, task_id=str(number), role="delivery", **fields)

    story = [receipt("start", 1, 99), task(1, credited=True), task(2, **FAILS)]
    sample_log.seal(project.log, story)
    assert project.json("report")["for_a_person"][0]["work_id"] == work_id(2)
    sample_log.seal(project.log, [*story, task(2), receipt("outcome", 1, 99, credited=True)])
    assert project.json("report")["deliveries"][0]["work_id"] == work_id(1)


@pytest.mark.quick
def test_the_report_goes_from_a_persons_work_to_the_unchecked_to_deliveries(shop):
    in_order = [
        "Verified 5/6 (83%)   Coverage 6/12 (50%)",
        "Needs a person: 3",
        TITLES[9],
        "Tests fail. No repair has followed.",
        "night-shift at 3f9c2ab4",
        "assert 1200 == 12.0",
        f"outcome-gate receipts --run {run_id(9)}",
        "Never checked: 6",
        TITLES[5],
        "Nothing broke, and nothing shows the work.",
        "Deliveries: 6",
        "tests/test_cart.py::test_discount",
        "By checks that the agent chose: 2/2",
        "Guards held: 2/4. They caught 2 false completions.",
        "Runs with a disclosure: 1",
    ]
    assert re.search(".*".join(map(re.escape, in_order)), shop.cli("report").stdout, re.S)


def test_work_that_failed_is_no_false_completion(shop):
    found = shop.json("report", "--contract", "import")
    assert (found["false_completions"], found["needs_person"]) == (0, 1)
    assert "The work itself failed" in found["for_a_person"][0]["cause"]


@pytest.mark.parametrize("form", ["report --json", "report --markdown", "report --html -"])
def test_a_report_to_share_has_private_text_only_on_request(shop, form):
    private = [TITLES[9], "prices.py", "night-shift", "assert 1200", "test_discount"]
    shared = shop.cli(*form.split()).stdout
    titled = shop.cli(*form.split(), "--titles").stdout
    assert [text for text in private if text in shared] == []
    assert [text for text in private if text not in titled] == []


@pytest.mark.parametrize("words", [["receipts"], ["receipts", "--run", run_id(9)]])
def test_receipts_have_titles_in_the_terminal_and_on_request(shop, words):
    assert TITLES[9] in shop.cli(*words).stdout
    assert TITLES[9] not in shop.cli(*words, "--json").stdout + shop.cli("export").stdout
    assert TITLES[9] in shop.cli(*words, "--json", "--titles").stdout


def test_status_names_the_work_and_keeps_each_value_in_its_column(report, tmp_path):
    other = Project(tmp_path, "other")
    other.contract("repair_attempts: 0\nartifacts: {a: {file: a}}")
    other.session = "another"
    report.prompt()
    other.prompt()
    other.stop()
    with morning.state_of(report), run_store.editing(report.last["run_id"]) as run:
        run.work = work_id(1)
        works.note(run.project, works.Work(id=run.work, title=TITLES[1]))
    header, _, *lines = report.cli("status", "--all").stdout.splitlines()
    first, second = (
        dict(zip(re.split(" {2,}", header), re.split(" {2,}", line), strict=True)) for line in lines
    )
    assert (first["Work"], first["Project"], first["Run this"]) == (
        TITLES[1],
        str(report.root),
        "-",
    )
    assert "missing" in report.sh(second["Run this"])
    assert "work" not in report.json("status")["runs"][0]
    assert report.json("status", "--titles")["runs"][0]["work"]["title"] == TITLES[1]


def test_open_writes_a_private_page_and_shows_it(shop):
    fake_program(shop, "browser", 'echo "$1" > "$HOME/opened"')
    shop.cli("report", "--open", env={"BROWSER": "browser"})
    (page,) = shop.state.glob("pages/*")
    assert (shop.home / "opened").read_text().strip() == page.as_uri()
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert TITLES[9] in page.read_text()
    fake_program(shop, "browser", "exit 1")
    assert f"The page is {page}" in shop.cli("report", "--open", env={"BROWSER": "browser"}).stdout


def test_a_period_says_what_lies_outside(project):
    old = receipt("outcome", 1, 1, time.time() - START - 7200, **FAILS)
    sample_log.seal(
        project.log, [old, receipt("outcome", 2, 2, time.time() - START, credited=True)]
    )
    found = project.json("report", "--since", "1h")
    assert (found["needs_person"], found["coverage"]) == (0, {"runs": 1, "total": 1})
    assert found["outside"] == {"runs": 1, "needs_person": 1, "never_checked": 1}
    for form in ([], ["--markdown"], ["--html", "-"]):
        text = project.cli("report", "--since", "1h", *form).stdout
        assert re.search(r"project, from \d{4}.* Made \d{4}.*with 1 for a person", text, re.S)


@pytest.mark.parametrize("script", ["sed -i 2s/tests_failed/empty/", "sed -i '$d'", "rm"])
def test_every_form_leads_with_a_failed_audit(shop, script):
    shop.sh(f"{script} {shop.log}")
    assert shop.cli("report").stdout.startswith("The audit failed")
    assert shop.cli("report", "--markdown").stdout.startswith("> **The audit failed")
    assert shop.cli("report", "--json").stdout.startswith('{"audit": {"ok": false')
    assert '<main>\n<p class="alarm">The audit failed' in shop.cli("report", "--html", "-").stdout


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_long_log_is_audited_too(shop, is_ours):
    key = (shop.state / "key").read_bytes() if is_ours else bytes(32)
    sample_log.write(shop.root / "long", 3000, key=key)
    assert shop.json("report", "long")["audit"]["ok"]
    shop.sh('sed -i 5000s/observed_at.:.2/observed_at\\":\\"1/ long')
    assert shop.json("report", "long")["audit"]["failures"][0]["line"] == 5000


@pytest.mark.parametrize(
    "script",
    ["cat a a > b1", "head -5 a | cat - a > b1", "head -9 a > b1; tail -n +4 a > b2", "cp a b1"],
)
def test_copies_count_once_and_raise_no_alarm(shop, script):
    shop.sh(f"cp {shop.log} a; {script}")
    copies = sorted(shop.root.glob("b?"))
    found = shop.json("report", *copies)
    assert (found["audit"]["ok"], found["false_completions"]) == (True, 3)
    assert len(shop.cli("receipts", *copies).stdout.splitlines()) == len(morning.receipts())
    shop.sh("sed -i 2d b1")
    assert not shop.json("report", "b1")["audit"]["ok"]


def test_the_logs_of_two_machines_may_be_joined_but_not_edited(shop):
    sample_log.write(shop.root / "theirs", 5)
    shop.sh(f"cat {shop.log} theirs {shop.log} > joined")
    assert shop.json("report", "joined")["audit"]["ok"]
    shop.sh("sed -i 17s/Task/Tusk/ joined")
    assert not shop.json("report", "joined")["audit"]["ok"]


def test_the_commands_for_an_archive_work_as_shown(shop):
    shop.cli("receipts", "--archive", "last year.jsonl")
    found = shop.json("report", "last year.jsonl", shop.log)
    assert (found["audit"]["ok"], found["needs_person"]) == (True, 3)
    for run in found["for_a_person"]:
        story = json.loads(shop.sh(f"cd /; {run['command']} --json"))
        assert story["receipts"][0]["run_id"] == run["run_id"]
    assert "assert 1200" in shop.cli("receipts", "--run", run_id(9)).stdout


@pytest.mark.quick
def test_every_reason_and_state_has_words():
    assert set(causes.REASONS) == set(Reason)
    assert set(causes.STATES) >= set(State)
