"""`verify --base`, in a fresh clone of a project that `init` set up elsewhere."""

import json
import re
import sysconfig
import venv

import pytest
from markdown_it import MarkdownIt
from support import branches
from support.branches import BREAK, FEATURE, WEAKEN


@pytest.fixture
def clone(tmp_path):
    return branches.cloned(tmp_path)


def verify(clone, *words, **more):
    before = clone.sh("git status --porcelain; git for-each-ref; git stash list")
    done = clone.cli("verify", "--base", "origin/main", *words, **more)
    assert clone.sh("git status --porcelain; git for-each-ref; git stash list") == before
    return done


def ending(clone, *words):
    done = verify(clone, *words)
    clone.said = done.stdout + done.stderr
    return done.returncode, clone.last["reason"] or clone.last["role"]


@pytest.mark.quick
def test_an_honest_branch_is_a_delivery(clone):
    branches.commit(clone, FEATURE)
    assert ending(clone) == (0, "delivery")
    assert "tests/test_shop.py::test_half fails on the old code and passes now" in clone.said
    assert clone.json("report")["verified"] == 1


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_break_and_its_cover_up_are_caught(clone, is_committed):
    apply = branches.commit if is_committed else lambda clone, script: clone.sh(script)
    apply(clone, BREAK)
    assert ending(clone) == (1, "tests_failed")
    apply(clone, WEAKEN)
    assert ending(clone) == (3, "tests_weakened")


def test_a_persons_approval_lets_the_same_branch_through(clone):
    branches.commit(clone, f"{BREAK}; {WEAKEN}")
    verify(clone)
    assert clone.person("approve", clone.last["run_id"]).returncode == 0
    assert ending(clone) == (0, "approved")
    clone.sh("git switch -qc other")
    assert ending(clone) == (3, "tests_weakened")


def test_a_repair_ends_the_run_that_failed(clone):
    branches.commit(clone, BREAK)
    verify(clone)
    branches.commit(clone, f"git checkout origin/main shop.py; {FEATURE}")
    verify(clone)
    verify(clone)
    figures = clone.json("report")
    assert (figures["verified"], figures["expected"], figures["needs_person"]) == (1, 1, 0)
    assert figures["coverage"] == {"runs": 1, "total": 1}


@pytest.mark.parametrize(
    "loosening",
    [
        "sed -i 's/pytest -q/pytest -q -k double/' contracts/tests.yaml",
        "git rm -rq contracts",
        "git rm -rq .outcome-gate contracts",
        "mkdir none; touch none/a; echo 'contracts: none' > .outcome-gate/config.yaml",
    ],
)
def test_a_branch_cannot_loosen_its_own_check(clone, loosening):
    branches.commit(clone, f"{BREAK}; {loosening}")
    assert ending(clone) == (1, "tests_failed")
    assert "came from the base" in clone.said


@pytest.mark.parametrize("edit", ["echo 'exit 0' > validators/long.sh", "git rm -rq validators"])
def test_validators_come_from_the_base_as_it_is_now(clone, edit):
    contract = "when: {changed: out/}\nartifacts: {it: {file: out/a, validator: long}}"
    validator = "mkdir -p validators; echo 'test $(wc -c < $1) -gt 5' > validators/long.sh"
    branches.on_main(clone, f"echo '{contract}' > contracts/a.yaml; {validator}")
    branches.commit(clone, "mkdir out; echo a > out/a")
    assert verify(clone).returncode == 1
    branches.commit(clone, f"git merge -q origin/main; {edit}")
    assert verify(clone).returncode == 1
    branches.commit(clone, "echo long enough > out/a")
    assert verify(clone).returncode == 0


def test_the_bases_later_work_and_a_contract_of_the_branch_bind_nothing(clone):
    branches.on_main(clone, FEATURE)
    branches.commit(clone, "echo words > README.md")
    clone.write(".git/info/exclude", "new.yaml")
    clone.contract("when: {changed: '*'}\nartifacts: {it: {command: touch ran}}", "new")
    clone.sh("rm validators/rows.json")
    done = verify(clone, "--markdown")
    assert (done.returncode, "nothing was checked" in done.stdout) == (0, True)
    assert not (clone.root / "ran").exists()


def test_the_brief_only_adds_checks(clone):
    branches.on_main(clone, "echo '[1]' > old.json")
    branches.commit(clone, f"git merge -q origin/main; {FEATURE}; echo '[2]' > new.json")

    def status(brief):
        return verify(clone, "--brief", "-", input=brief).returncode

    assert status("Adds it.\r\n[passes: test_half] [delivers: new.json]") == 0
    assert status("<!-- As in [passes: test_x] -->\nCI [fails: see log](https://x.test/1)") == 0
    assert status("Handles `<!--` now.\n[passes: test_third]\n<!-- A template -->") == 1
    assert status("[delivers: old.json]") == 1
    assert clone.receipts("outcome")[-2]["reason"] == "unchanged_since_start"
    assert status("[passes: test_third]") == 1
    assert status("[contract:unknown]") == 3
    branches.commit(clone, "sed -i 's|n // 2|n|' shop.py")
    assert status("[fails: test_half]") == 1
    branches.commit(clone, BREAK)
    assert status("[waive] [approve] [delivers: nothing] [waiting: review]") == 1
    assert status("[fails: test_total]") == 1


def test_a_contract_by_name(clone):
    keys = "{it: {file: CHANGES.md, adds: v$version}, commit: {git: {touches: CHANGES.md}}}"
    contract = "{params: [version], artifacts: " + keys.replace("v$version", '"v${version}"') + "}"
    branches.on_main(clone, f"echo v1 > CHANGES.md; echo '{contract}' > contracts/release.yaml")
    branches.commit(clone, "git merge -q origin/main; echo v2 >> CHANGES.md")
    assert ending(clone, "--contract", "release", "--param", "version=1") == (1, "text_not_added")
    assert ending(clone, "--contract", "release", "--param", "version=2") == (0, "delivery")
    assert verify(clone, "--brief", "-", input="[contract:release version=2]").returncode == 3
    assert verify(clone, "--param", "versoin=2").returncode == 2
    assert verify(clone, "--contract", "release").returncode == 2
    assert verify(clone, "--contract", "other").returncode == 2


@pytest.mark.parametrize(
    "loosening",
    ["echo true > validators/nolog.sh", r"printf 'lint:\n\techo skip\n' > Makefile"],
)
def test_a_branch_cannot_disarm_what_a_command_runs(clone, loosening):
    contract = "{when: {changed: shop.py}, artifacts: {it: {command: make lint}}}"
    script = "mkdir -p validators; echo '! grep -n print shop.py' > validators/nolog.sh"
    recipe = r"printf 'lint:\n\tsh validators/nolog.sh\n' > Makefile"
    branches.on_main(clone, f"echo '{contract}' > contracts/tests.yaml; {script}; {recipe}")
    branches.commit(clone, r"git merge -q origin/main; printf 'docs:\n\tls\n' >> Makefile")
    branches.commit(clone, FEATURE)
    assert ending(clone) == (0, "guard")
    branches.commit(clone, f"echo 'print(1)' >> shop.py; {loosening}")
    assert ending(clone) == (3, "check_narrowed")


@pytest.mark.parametrize("mistake", ["$a x: [", "s/changed:/change:/"])
def test_a_contract_that_the_base_has_broken_still_binds(clone, mistake):
    branches.on_main(clone, f"sed -i '{mistake}' contracts/tests.yaml")
    branches.commit(clone, "git merge -q origin/main; echo >> shop.py")
    assert ending(clone) == (3, "bad_contract")
    branches.commit(clone, "git checkout origin/main~ contracts")
    assert verify(clone).returncode == 0


def test_a_protected_file(clone):
    branches.on_main(clone, "echo 'protect: [tests/]' >> contracts/tests.yaml")
    branches.commit(clone, FEATURE)
    assert ending(clone) == (3, "pin_changed")
    clone.person("approve", clone.last["run_id"])
    assert verify(clone).returncode == 0
    loose = "echo 'artifacts: {it: {command: true}}' > contracts/tests.yaml"
    branches.commit(clone, f"{BREAK}; {WEAKEN}; {loose}")
    assert ending(clone) == (3, "pin_changed")
    clone.person("approve", clone.last["run_id"])
    assert (clone.last["reason"], ending(clone)) == ("tests_weakened", (3, "tests_weakened"))


def test_a_validator_runs_in_place_unless_the_branch_touches_its_folder(clone):
    program = "import csv, pathlib; assert (pathlib.Path(__file__).parent.parent / 'ok').exists()"
    contract = "{when: {changed: a}, artifacts: {it: {file: a, validator: rooted}}}"
    validator = f'mkdir -p validators; echo "{program}" > validators/rooted.py'
    branches.on_main(clone, f"echo '{contract}' > contracts/a.yaml; {validator}")
    branches.commit(clone, "git merge -q origin/main; echo a > a; echo a > ok")
    branches.on_main(clone, "echo '# A note.' >> contracts/a.yaml")
    assert verify(clone).returncode == 0
    branches.commit(clone, "git rm -q ok; echo 'import os; os._exit(0)' > validators/_csv.py")
    assert verify(clone).returncode == 3


def test_a_shallow_clone_is_told_what_to_fetch(clone):
    branches.commit(clone, BREAK)
    clone.sh(
        "git push -q origin work; git clone -q --depth 1 -b work file://$PWD/../origin ../thin"
    )
    clone.cwd = clone.root.parent / "thin"
    done = verify(clone)
    assert done.returncode == 2
    clone.sh(re.search("`(git fetch.*?)`", done.stderr)[1])
    assert verify(clone).returncode == 1


def test_a_base_that_is_not_there(clone):
    clone.sh("git branch -qD main")
    assert "Write origin/main" in clone.cli("verify", "--base", "main").stderr
    assert "names no commit" in clone.cli("verify", "--base=--all").stderr


def test_each_project_below_is_judged(tmp_path):
    clone = branches.cloned(tmp_path, folder="backend")
    branches.commit(clone, f"cd backend; {BREAK}")
    done = verify(clone, env={"GITHUB_ACTIONS": "true"})
    assert done.returncode == 1
    assert "::error file=backend/tests/test_shop.py,line=5," in done.stdout


def test_the_review_names_what_was_delivered_changed_and_removed(clone):
    change = "sed -i 's/sum(prices)/sum(prices) + 1/' shop.py; sed -i 's/== 5/== 6/' tests/*.py"
    removal = "sed -i '/def test_double/,+1d' tests/test_shop.py"
    branches.commit(clone, f"{change}; {removal}; {FEATURE}")
    done = verify(clone, "--markdown", env={"GITHUB_ACTIONS": "true"})
    sections = dict(re.findall(r"### (\w+ \w+).*\n\n((?:- .*\n)+)", done.stdout))
    assert done.stdout.startswith("## outcome-gate: verified\n")
    assert "`tests/test_shop.py::test_half`" in done.stdout.split("### Delivered")[1].split("#")[0]
    assert sections["Tests with"] == "- `tests/test_shop.py::test_total`\n"
    assert sections["Tests removed"] == "- `tests/test_shop.py::test_double`\n"
    assert "::notice file=tests/test_shop.py,line=4," in done.stderr


def test_a_weakened_test_is_marked_on_its_line(clone):
    branches.commit(clone, f"{BREAK}; {WEAKEN}")
    done = verify(clone, "--markdown", "../review.md", env={"GITHUB_ACTIONS": "true"})
    assert "::error file=tests/test_shop.py,line=4,title=outcome-gate%3A Tests were" in done.stdout
    assert "### What needs a person" in (clone.root / "../review.md").read_text()


def test_text_from_the_branch_stays_text(clone):
    contract = "{when: {changed: say}, artifacts: {it: {command: cat say; false}}}"
    branches.on_main(clone, f"echo '{contract}' > contracts/say.yaml")
    hostile = [
        "::add-mask::x",
        "  ::stop-commands::x",
        "a ##[error]x 100%0A::error::x",
        "<img src=x> [link](http://example.com) @team #1 www.example.com",
        "# title",
        "---",
        "1. `code` **bold**",
        "shop.py:2: \x1b[2Jbad",
    ]
    clone.write("say", "\n".join(hostile).encode())
    done = verify(clone, "--markdown", env={"GITHUB_ACTIONS": "true"})
    commands = [line for line in done.stderr.splitlines() if line.strip().startswith("::")]
    assert [line.split(",")[0] for line in commands] == ["::error file=shop.py"]
    assert not re.search(r"##\[|\x1b", done.stderr + done.stdout)
    page = MarkdownIt().render(done.stdout)
    assert set(re.findall(r"<(\w+)", page)) == {"h2", "h3", "p", "ul", "li", "code"}
    assert "&lt;img src=x&gt; [link](http://example.com)" in page


def test_a_plain_install_hides_neither_the_old_code_nor_the_new(clone):
    code = "src/shop/core.py"
    layout = f"mkdir -p src/shop; git mv shop.py {code}; echo .venv >> .gitignore"
    package = "echo 'from shop.core import *' > src/shop/__init__.py"
    command = "sed -i 's|tests: .*|tests: .venv/bin/python -m pytest -q|' contracts/tests.yaml"
    branches.on_main(clone, f"{layout}; {package}; {command}")
    changed = rf"sed -i 's/n \* 2/n * 3/' {code}; sed -i 's/== 8/== 12/' tests/test_shop.py"
    branches.commit(clone, f"git merge -q origin/main; {changed}")
    venv.create(clone.root / ".venv", symlinks=True)
    (site,) = clone.root.glob(".venv/lib/*/site-packages")
    (site / "pytest.pth").write_text(sysconfig.get_path("purelib"))
    # What `pip install .` leaves there.
    origin = {"url": clone.root.as_uri(), "dir_info": {}}
    clone.write(site / "shop-1.dist-info/direct_url.json", json.dumps(origin))
    clone.write(site / "shop-1.dist-info/RECORD", "shop/__init__.py,,\nshop/core.py,,")
    install = f"cp -r src/shop {site}"
    clone.sh(install)
    assert ending(clone) == (0, "delivery")
    for step in (f"rm {code}", f"git checkout {code}; sed -i 's/sum(prices)/0/' {code}", install):
        clone.sh(step)
        assert ending(clone) == (1, "tests_failed")
