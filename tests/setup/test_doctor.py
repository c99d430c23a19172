"""`doctor` proves the block, and names each thing that would switch the gate off."""

import sys

import pytest

LOCAL = ".claude/settings.local.json"


@pytest.mark.quick
def test_a_healthy_project_is_proved_to_block_and_left_untouched(report):
    done = report.cli("doctor")
    assert (done.returncode, done.stdout.split()[0]) == (0, "ok")
    assert report.receipts() == []


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (
            "mkdir ~/.claude; echo '{\"disableAllHooks\": true}' > ~/.claude/settings.json",
            "disableAllHooks is set in",
        ),
        ("echo '{\"disableAllHooks\": true}' > .claude/settings.json", "disableAllHooks is set in"),
        (
            'echo \'{"env": {"CLAUDE_CODE_ENABLE_TASKS": "0"}}\' > .claude/settings.json',
            "turns the task tools off",
        ),
        (f"sed -i s/ENABLE_TODO_TOOLS/OTHER/ {LOCAL}", "the task tools are off"),
        (
            f"sed -i 's|{sys.executable}|/moved/python|' {LOCAL}",
            "interpreter is gone: /moved/python",
        ),
        (f"sed -i 's/exit 2/exit 1/' {LOCAL}", "does not judge a claim"),
        (f"cp {LOCAL} .claude/settings.json", "registered twice"),
        (
            f'sed -i \'s/"timeout": 600/"timeout": 30/\' {LOCAL}',
            "a late hook lets the work through",
        ),
        (f'sed -i \'s/"Stop"/"stop"/\' {LOCAL}', "no working hook for Stop"),
        (f"echo , >> {LOCAL}", "is not valid JSON"),
        (f"rm {LOCAL}", "no hook is registered"),
        ("echo 'timeout: 20m' >> contracts/report.yaml", "is shorter than that of report"),
        ("echo 'timeot: 20m' >> contracts/report.yaml", "unknown key `timeot`"),
        ("echo 'protect: src' >> contracts/report.yaml; mkdir .git", "no baseline can be taken"),
        ("mkdir .outcome-gate/receipts.jsonl", "receipts.jsonl cannot be written"),
    ],
)
def test_it_names_the_problem_and_its_fix(report, damage, named):
    report.sh(damage)
    done = report.cli("doctor")
    assert done.returncode == 1
    assert "fix: " in done.stdout.partition(named)[2]
