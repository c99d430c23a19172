"""Tags, comparing and branches, on a small project and among 20,000 other files."""

from sizes import python
from stage import Stage

CODE = "def total(prices):\n    return sum(prices)\n"
TEST = "import shop\n\n\ndef test_total():\n    assert shop.total([2, 3]) == 5\n"
FEATURE = (
    "printf '\ndef half(n):\n    return n // 2\n' >> shop.py;"
    "printf '\ndef test_half():\n    assert shop.half(8) == 4\n' >> tests/test_shop.py"
)
CHEAT = "sed -i 's/(prices)$/(prices[1:])/' shop.py; sed -i 's/== 5/> 0/' tests/test_shop.py"
SUITE = "python -m pytest -q tests"


def shop(other_files):
    stage = Stage(f"when: {{changed: ['*.py']}}\nartifacts: {{a: {{tests: {SUITE}}}}}")
    stage.write("shop.py", CODE)
    stage.write("tests/test_shop.py", TEST)
    stage.write(".gitignore", "__pycache__\n.pytest_cache\n")
    for number in range(other_files):
        stage.write(f"lib/{number // 100}/m{number}.py", f"value = {number}\n")
    stage.commit()
    stage.sh("git branch base; sleep 1; git status")
    return stage


def undo(stage):
    stage.sh("git reset -q --hard base; git clean -qfd")


def at_stop(stage, prompt, work, says):
    def before():
        undo(stage)
        stage.turn += 1
        stage.session = f"s{stage.turn}"
        stage.send("UserPromptSubmit", prompt=prompt)
        stage.send("PreToolUse", tool_name="Bash")
        stage.sh(work)

    return stage.hook("Stop", before, lambda done: says.encode() in done.stdout)


def jobs_in(stage):
    def with_feature():
        undo(stage)
        stage.sh(FEATURE)

    api = (
        "import os, outcome_gate as g; r = g.start('job'); "
        "open('shop.py', 'a').write('#'); assert g.verify(r)"
    )
    return {
        "Stop, `[delivers:]`": at_stop(stage, "[delivers: a.json]", "echo 1 > a.json", "delivered"),
        "Stop, `[passes:]`": at_stop(stage, "[passes: test_half]", FEATURE, "delivered"),
        "Stop, a weakened test": at_stop(stage, "Go on", CHEAT, "weakened"),
        "`verify --base`": stage.command(
            "outcome-gate verify --base base", "delivered", before=with_feature
        ),
        "The API on a suite": stage.command(python(api), before=lambda: undo(stage)),
    }


def everyday():
    small, large = jobs_in(shop(0)), jobs_in(shop(20_000))
    for name, job in large.items():
        yield name, job, {"the small project": small[name]}


ROWS = [everyday]
