"""`init` and `uninstall` keep everything that is not theirs."""

import json

import pytest
from support.harness import BIN, REPOSITORY

THEIRS = {
    "model": "café",
    "env": {"A": "1"},
    "permissions": {"ask": ["Edit(/contracts/**)"], "allow": ["Bash(ls)"]},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "outcome-gate status"}]}],
        "Other": [],
    },
}


@pytest.mark.quick
def test_init_twice_changes_nothing_and_uninstall_restores(bare):
    bare.write(".claude/settings.local.json", json.dumps(THEIRS)).chmod(0o600)
    assert "require_contract" in bare.cli("init").stdout
    first = bare.settings.read_bytes()
    assert json.loads(first)["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    assert "Nothing to change" in bare.cli("init").stdout
    assert bare.settings.read_bytes() == first
    assert bare.cli("uninstall").returncode == 0
    assert json.loads(bare.settings.read_bytes()) == THEIRS
    assert bare.settings.stat().st_mode & 0o777 == 0o600


def test_uninstall_keeps_contracts_and_receipts(report):
    report.complete()
    report.cli("uninstall")
    assert not report.settings.exists()
    assert report.receipts()
    assert (report.root / "contracts/report.yaml").exists()


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', '{"a": 1, "a": 2}']
)
@pytest.mark.parametrize("command", ["init", "uninstall"])
def test_settings_that_do_not_parse_are_left_alone(bare, text, command):
    bare.write(".claude/settings.local.json", text)
    done = bare.cli(command)
    assert done.returncode == 2
    assert "settings.local.json" in done.stderr
    assert bare.settings.read_text() == text
    assert not (bare.root / ".outcome-gate").exists()


def test_linked_settings_stay_linked(bare):
    target = bare.write("elsewhere.json", "{}")
    bare.settings.parent.mkdir()
    bare.settings.symlink_to(target)
    bare.cli("init")
    assert bare.settings.is_symlink()
    assert "hooks" in json.loads(target.read_text())


def test_nothing_personal_can_be_committed(bare):
    bare.commit()
    bare.cwd = bare.write("src/a.py", "").parent
    bare.cli("init")
    bare.log.write_text("")
    assert bare.sh("git status --porcelain -uall").split()[1::2] == [
        ".outcome-gate/.gitignore",
        ".outcome-gate/config.yaml",
        "src/a.py",
    ]


def test_folders_that_hold_something_else_are_left_alone(bare):
    bare.write("contracts/api.yaml", "openapi: 3.1.0")
    bare.write("validators/__init__.py", "")
    bare.cli("init")
    bare.write(".outcome-gate/validators/ok.sh", "true")
    bare.write(".outcome-gate/contracts/mine.yaml", "artifacts: {a: {file: a, validator: ok}}")
    assert bare.json("lint")["contracts"] == ["mine"]
    assert bare.cli("lint").returncode == 0


def test_the_hosts_timeout_outlasts_the_longest_contract(project):
    project.artifact("{command: true}", "timeout: 30m")
    project.cli("init")
    (entry,) = json.loads(project.settings.read_text())["hooks"]["Stop"]
    assert entry["hooks"][0]["timeout"] == 1860


def python_project(project):
    project.write(
        "tests/test_a.py",
        "def test_good(): pass\ndef test_bad(): assert 0\ndef test_bad_too(): pass",
    )
    project.write("tests/test_b.py", "import absent")
    project.commit()


def test_init_offers_a_first_contract_and_writes_it_only_on_acceptance(bare):
    python_project(bare)
    assert "init --yes" in bare.cli("init").stdout
    assert bare.json("lint")["contracts"] == []
    assert "known_failures: 2 tests" in bare.cli("init", "--yes").stdout
    assert bare.json("lint") == {"contracts": ["tests"], "errors": [], "advice": []}
    bare.hooks = json.loads(bare.settings.read_text())["hooks"]
    for work, blocked in (
        ("echo > lib.py", False),
        ("echo 'def test_bad_too(): assert 0' >> tests/test_a.py", True),
    ):
        bare.prompt("change something")
        bare.sh(work)
        assert bare.stop().blocked == blocked
    assert bare.states() == ["verified", "validator_failed"]


def test_init_asks_on_a_terminal(bare):
    python_project(bare)
    assert (
        "[Y/n]"
        in bare.run(["script", "-qec", "outcome-gate init", "/dev/null"], input="y\n").stdout
    )
    assert bare.json("lint")["contracts"] == ["tests"]


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (
            {
                "package.json": '{"scripts": {"test": "node --test a.js"}}',
                "a.js": "require('node:test')('a', () => {})",
            },
            'tests: "npm test"',
        ),
        (
            {
                "package.json": '{"scripts": {"test": "vitest --globals"}}',
                "a.test.js": "test('a', () => {})",
            },
            'tests: "npm test"',
        ),
        ({"package.json": '{"scripts": {"test": "exit 0"}}'}, 'command: "npm test"'),
        ({"Makefile": "check:\n\ttrue"}, 'command: "make check"'),
    ],
)
def test_init_knows_other_projects(bare, files, line):
    for name, text in files.items():
        bare.write(name, text.encode())
    bare.sh(f"ln -s {REPOSITORY}/tests/node_modules .")
    assert bare.cli("init", "--yes").returncode == 0
    assert line in (bare.root / "contracts/tests.yaml").read_text()
    assert bare.cli("check", "tests").returncode == 0


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("conftest.py", "import absent", "No module named 'absent'"),
        ("go.mod", "broken", "`go"),
        ("Cargo.toml", "[", "`cargo test"),
    ],
)
def test_a_suite_that_cannot_run_gets_no_contract(bare, name, text, cause):
    bare.write(name, text)
    if name == "go.mod":
        bare.write("a_test.go", "")
    done = bare.cli("init", "--yes", env={"PATH": f"{BIN}:/usr/bin:/bin"})
    assert (done.returncode, bare.json("lint")["contracts"]) == (1, [])
    assert cause in done.stdout


def test_shared_settings_hold_nothing_personal_and_tell_a_teammate_how_to_install(report):
    report.cli("init", "--shared")
    text = (report.root / ".claude/settings.json").read_text()
    assert str(BIN) not in text
    assert not report.settings.exists()
    assert "Nothing to change" in report.cli("init").stdout
    report.hooks = json.loads(text)["hooks"]
    assert report.verdict() == "missing not_found"
    report.env["PATH"] = "/usr/bin:/bin"
    assert "install.sh" in report.prompt().notice
    assert "install.sh" in report.complete().reason
    assert [report.stop(again=again).blocked for again in (False, True)] == [True, False]


def test_init_gives_an_old_stop_hook_its_status_message(project):
    current = json.loads(project.settings.read_text())
    old = json.loads(project.settings.read_text())
    del old["hooks"]["Stop"][0]["hooks"][0]["statusMessage"]
    project.settings.write_text(json.dumps(old))
    project.cli("init")
    assert json.loads(project.settings.read_text()) == current


@pytest.mark.quick
@pytest.mark.parametrize(
    ("host", "file"),
    [("codex", ".codex/hooks.json"), ("gemini", ".gemini/settings.json")],
)
def test_other_hosts_get_no_status_message(bare, host, file):
    bare.cli("init", "--host", host)
    assert "statusMessage" not in (bare.root / file).read_text()
