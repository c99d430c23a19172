"""`init` and `uninstall` keep everything that is not theirs."""

import json

import pytest

THEIRS = {
    "model": "café",
    "env": {"A": "1"},
    "permissions": {"ask": ["Edit(/contracts/**)"], "allow": ["Bash(ls)"]},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "outcome-gate status"}]}], "Other": []},
}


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


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', '{"a": 1, "a": 2}'])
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
