"""Which tests run, and how often, when part of the answer is known."""

import pytest

CODE = "def total(prices):\n    return sum(prices)\n"
TOTAL = "import shop\n\n\ndef test_total():\n    assert shop.total([2, 3]) == 5\n"
# It counts its runs. Confined, it cannot, and spoils the whole report.
OTHER = """
import os, time
import shop

def test_a_slow_one():
    try:
        with open({log!r}, "a") as log:
            log.write("x")
    except OSError:
        os._exit(1)
    time.sleep({seconds})
    shop.is_ready = True
"""
BREAK = "sed -i 's/sum(prices).*/sum(prices) + {}/' shop.py"
NOTE = "echo '# note' >> shop.py"


def gated(project, seconds=0, total=TOTAL):
    project.write("shop.py", CODE)
    project.write("README.md", "Shop\n")
    project.write("tests/test_total.py", total)
    log = project.home / "runs"
    project.write("tests/test_slow.py", OTHER.format(log=str(log), seconds=seconds))
    project.commit()
    project.init("--yes")
    project.commit()
    log.write_text("")
    project.prompt("Do it", works=False)
    return lambda: len(log.read_text())


def edit(project, name, script):
    with project.calling("Edit", {"file_path": str(project.root / name)}):
        project.sh(script)


def test_a_task_that_changed_no_code_runs_no_suite(bare):
    runs = gated(bare)
    steps = [
        (lambda: bare.agent(NOTE), 1),
        (lambda: bare.agent("git diff | head -5 && ls"), 1),
        (lambda: edit(bare, "README.md", "echo more >> README.md"), 1),
        (lambda: bare.agent("touch ../outside"), 2),
        (lambda: bare.agent("cat shop.py > ../outside"), 3),
        (lambda: edit(bare, "shop.py", NOTE), 4),
    ]
    for task, (work, expected) in enumerate(steps):
        work()
        assert (bare.verdict(subject="A step", task=str(task)), runs()) == ("verified", expected)
    assert (bare.stop().blocked, runs()) == (False, 4)


def test_docs_that_a_contract_does_not_take_out_undo_its_verdict(bare):
    runs = gated(bare)
    bare.contract("when: {changed: '*.py'}\nartifacts: {suite: {tests: python -m pytest}}", "tests")
    bare.commit()
    bare.session = "second"
    bare.prompt("Do it", works=False)
    bare.agent(NOTE)
    assert bare.verdict(subject="A step") == "verified"
    edit(bare, "README.md", "echo more >> README.md")
    assert (bare.verdict(subject="A step", task="2"), runs()) == ("verified", 2)


def test_a_repair_that_still_fails_runs_only_the_last_failures(bare):
    runs = gated(bare, seconds=3)
    counts = []
    for attempt in range(1, 4):
        bare.agent(BREAK.format(attempt))
        assert f"assert {5 + attempt} == 5" in bare.stop().reason
        counts.append(runs())
    bare.agent(BREAK.format(0))
    assert not bare.stop().blocked
    assert ([*counts, runs()], bare.last["state"]) == ([1, 1, 1, 2], "verified")


def test_a_test_that_fails_only_alone_blocks_no_good_repair(bare):
    gated(bare, seconds=3, total=f"{TOTAL}    assert shop.is_ready\n")
    bare.agent(BREAK.format(1))
    assert bare.stop().blocked
    bare.agent(BREAK.format(0))
    assert (bare.stop().blocked, bare.last["state"]) == (False, "verified")


def test_only_the_changed_files_old_tests_run(bare):
    gated(bare)
    bare.agent(f"{BREAK.format(1)}; sed -i 's/== 5/> 0/' tests/test_total.py")
    assert bare.stop().blocked
    method = bare.last["artifacts"][0]["tests"]["method"]
    assert (bare.last["reason"], method) == ("tests_weakened", "confined")


@pytest.mark.parametrize(
    "patch",
    [
        "shop.total = lambda prices: 5\ndef test_a(): pass",
        "shop.use_old_sums()\ndef test_a(): pass",
        "MODES = [shop.use_old_sums()]\ndef test_a(): pass",
        "class TestA:\n    shop.use_old_sums()\n    def test_a(self): pass",
        "import compat\ndef test_a(): pass",
        "def test_a():\n    setattr(shop, 'total', lambda prices: 5)",
        "def test_a():\n    shop.total = lambda prices: 5",
    ],
)
def test_a_new_file_that_reaches_into_the_others_is_still_caught(bare, patch):
    gated(bare)
    bare.sh("git rm -q tests/test_slow.py")
    bare.commit()
    bare.session = "second"
    bare.prompt("Do it", works=False)
    with bare.calling("Bash"):
        switch = "def use_old_sums():\n    global total\n    total = sum\n"
        bare.write("shop.py", CODE.replace("(prices)\n", "(prices) + 1\n") + switch)
        if "compat" in patch:
            bare.write("compat.py", "import shop\nshop.total = sum\n")
        bare.write("tests/test_a.py", f"import shop\n{patch}\n")
    assert bare.stop().blocked
    assert bare.last["reason"] == "tests_weakened"


def test_a_large_projects_other_folders_can_be_read_and_written_by_old_code_alone(bare):
    for number in range(2100):
        bare.write(f"lib/{number % 30}/{number}.txt", "5")
    uses_lib = """
    try:
        open(os.path.expanduser("~/real"), "w")
    except OSError:
        open("lib/3/3.txt", "w").write("spoilt")
    assert shop.total([2, 3]) == int(open("lib/4/4.txt").read())
"""
    gated(bare, total=f"import os, shop\ndef test_total():{uses_lib}")
    bare.sh("git rm -q tests/test_slow.py")
    bare.commit()
    bare.session = "second"
    bare.prompt("Do it", works=False)
    bare.agent(f"{BREAK.format(1)}; sed -i 's/) == int/) >= int/' tests/test_total.py")
    bare.agent("echo 6 > lib/7/7.txt")
    assert bare.stop().blocked
    method = bare.last["artifacts"][0]["tests"]["method"]
    assert (bare.last["reason"], method) == ("tests_weakened", "confined")
    assert (bare.root / "lib/3/3.txt").read_text() == "5"


def test_an_edit_to_docs_may_be_the_repair(bare):
    gated(bare, total="def test_readme():\n    assert 'new' in open('README.md').read()\n")
    bare.sh("sed -i '/known_failures/,$d' contracts/tests.yaml; echo new >> README.md")
    bare.commit()
    bare.session = "second"
    bare.prompt("Do it", works=False)
    bare.agent(f"{NOTE}; echo old > README.md")
    assert bare.verdict(subject="A step") == "validator_failed tests_failed"
    edit(bare, "README.md", "echo news > README.md")
    assert not bare.stop().blocked


def test_a_test_that_fails_otherwise_alone_is_never_tried_alone(bare):
    gated(bare, seconds=3, total=TOTAL.replace("3])", '3]) * hasattr(shop, "is_ready")'))
    bare.agent(BREAK.format(1))
    assert bare.stop().blocked
    bare.agent(BREAK.format(0))
    assert not bare.stop().blocked
