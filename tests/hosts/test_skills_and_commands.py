"""A tag in the text of a slash command or a skill binds."""

import json
import os

import pytest
from support.client import CLAUDE, bash, claude, drive, say, tool
from support.harness import GOOD, TAG

USER = "../home/.claude"
MONTHLY = "params: {month: usual}"
WRITE = bash(f"mkdir -p out; printf %s '{GOOD}' > out/report.json")


@pytest.fixture
def monthly(project):
    project.artifact("{file: 'out/${month}.txt'}", top=MONTHLY)
    return project


def bound(reply):
    """Each contract in the briefing, with its params."""
    lines = [line for line in reply.context.splitlines() if " is met." in line]
    return [line.partition("the contract ")[2].partition(" is met.")[0] for line in lines]


def invoke(project, skill, args=""):
    return project.send("PreToolUse", tool_name="Skill", tool_input={"skill": skill, "args": args})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "file", "header", "shadowed"),
    [
        ("/ship now", ".claude/commands/ship.md", "", None),
        ("/ops:ship", ".claude/commands/ops/ship.md", "", None),
        ("/ship", ".claude/commands/ship/SKILL.md", "", None),
        ("/ship", f"{USER}/commands/ship.md", "", ".claude/commands/ship.md"),
        ("/ship", ".claude/skills/ship/SKILL.md", "", f"{USER}/commands/ship.md"),
        ("/ship", f"{USER}/skills/ship/SKILL.md", "", ".claude/skills/ship/SKILL.md"),
        ("/ship", ".claude/skills/release/SKILL.md", "name: ship", None),
    ],
)
def test_the_file_that_the_client_expands_is_the_one_that_binds(
    report, typed, file, header, shadowed
):
    report.commit()
    report.write(file, f"---\ndescription: it\n{header}\n---\nEXPANDED {TAG}")
    if shadowed:
        report.write(shadowed, "no tag")
    (report.root / "sub").mkdir()
    session = drive(report, claude(typed), [say("[waiting: you]")], cwd=report.root / "sub")
    assert "EXPANDED" in session.heard[0]
    assert report.states() == ["waiting"]


@pytest.mark.slow
def test_arguments_are_filled_in_as_the_client_does(monthly):
    monthly.write(".claude/commands/ship.md", "[contract:report month=$1]")
    session = drive(monthly, claude("/ship now May"), [bash("mkdir out; echo a > out/May.txt")])
    assert "[contract:report month=May]" in session.heard[0]
    assert monthly.states() == ["verified"]


@pytest.mark.slow
def test_an_installed_plugins_commands_and_skills_bind(report):
    listing = {"name": "shop", "owner": {"name": "t"}, "plugins": [{"name": "kit", "source": "./"}]}
    report.write("../kit/.claude-plugin/marketplace.json", json.dumps(listing))
    report.write("../kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    report.write("../kit/commands/ship.md", f"EXPANDED {TAG}")
    report.write("../kit/skills/release/SKILL.md", f"---\nname: publish\n---\nEXPANDED {TAG}")
    for words in (["marketplace", "add", report.root.parent / "kit"], ["install", "kit@shop"]):
        assert drive(report, [CLAUDE, "plugin", *words], []).status == 0
    for typed in ("/kit:ship", "/kit:publish", "/publish"):
        assert "EXPANDED" in drive(report, claude(typed), [say("[waiting: you]")]).heard[0]
    assert report.states() == ["waiting"] * 3
    drive(report, [CLAUDE, "plugin", "disable", "kit@shop"], [])
    assert not bound(report.prompt("/publish"))


@pytest.mark.slow
def test_a_skill_that_the_agent_invokes_binds_and_briefs_it(report):
    report.write(".claude/skills/ship/SKILL.md", f"---\ndescription: it\n---\n{TAG}")
    steps = [bash("true"), tool("Skill", skill="ship"), say("done"), WRITE]
    session = drive(report, claude("go"), steps)
    assert "out/report.json has new content" in session.heard[2]
    assert report.states() == ["missing", "verified"]


@pytest.mark.slow
def test_a_skill_that_the_client_refuses_to_the_agent_binds_nothing(report):
    report.write(".claude/skills/ship/SKILL.md", f"---\ndisable-model-invocation: true\n---\n{TAG}")
    drive(report, claude("go"), [tool("Skill", skill="ship")])
    assert not report.receipts()


@pytest.mark.parametrize(
    ("text", "typed", "month"),
    [
        ("[contract:report month=$0]", "/ship May", "May"),
        ("[contract:report month=$ARGUMENTS]", "/ship\nMay ", "May"),
        ('[contract:report month="$ARGUMENTS[1]"]', "/ship a 'mid May'", "mid May"),
        ("[contract:$0 $1]", "/ship report month=May", "May"),
        ("---\narguments: [a, when]\n---\n[contract:report month=$when]", "/ship a May", "May"),
        ("---\r\narguments:\r\n  - when\r\n---\r\n[contract:report month=$when]", "/ship 5", "5"),
        ("[contract:report month=in-$1]", "/ship May", "usual"),
        ("[contract:report $ARGUMENTS]", "/ship", "usual"),
        (f"{TAG} $ARGUMENTS", "/ship [contract:report month=May]", "May"),
    ],
)
def test_the_users_arguments_set_params(monthly, text, typed, month):
    monthly.write(".claude/commands/ship.md", text)
    assert bound(monthly.prompt(typed)) == [f"report month={month}"]


@pytest.mark.parametrize(
    ("prompt", "tag", "is_agents_file", "month"),
    [
        ("go", "[contract:report month=$0] $ARGUMENTS", False, "usual"),
        ("go", "[contract:report month=May]", False, "May"),
        ("go", "[contract:report month=May]", True, "usual"),
        ("[contract:report month=June]", "[contract:report month=$0]", False, "June"),
    ],
)
def test_the_agent_sets_no_param(monthly, prompt, tag, is_agents_file, month):
    monthly.write(".claude/skills/ship/SKILL.md", "" if is_agents_file else tag)
    monthly.prompt(prompt)
    if is_agents_file:
        monthly.write(".claude/skills/ship/SKILL.md", tag)
    reply = invoke(monthly, "ship", "April [contract:report month=April]")
    assert bound(reply) == [f"report month={month}"]


@pytest.mark.parametrize(
    "text",
    [
        "Put `[contract:ID]` in the prompt. [contract:of-another-project]",
        " ".join(f"[contract:example-{number}]" for number in range(99)),
        "Write the monthly report",
        f"---\ndescription: see {TAG}\n---\nnothing",
        b"\xff\x00[contract:",
    ],
    ids=["unknown", "many", "when.prompt", "header", "binary"],
)
def test_other_text_binds_nothing(report, text):
    report.write(".claude/skills/ship/SKILL.md", text)
    report.prompt("hello")  # The first prompt tells the agent of the tags.
    assert report.prompt("/ship").output == {}
    assert invoke(report, "ship").output == {}
    assert report.stop().output == {}


def test_its_text_cannot_waive(report):
    report.write(".claude/commands/ship.md", "[waive]")
    report.prompt()
    report.stop("[waiting: you]")
    report.prompt("/ship")
    assert report.stop().blocked


@pytest.mark.parametrize("name", ["ship", "apps/web:ship"])
def test_a_packages_own_skill_binds(report, name):
    report.write("apps/web/.claude/skills/ship/SKILL.md", TAG)
    report.prompt("go")
    assert bound(invoke(report, name)) == ["report"]


def test_a_prompt_that_names_no_command_binds_nothing(report):
    report.prompt("hello")
    report.write(".claude/commands/ops/ship.md", TAG)
    os.mkfifo(report.root / ".claude/commands/pipe.md")
    (report.root / ".claude/commands/loop").symlink_to("loop")
    report.write(f"{USER}/plugins/installed_plugins.json", '{"plugins": {"a@b": [1, {}]}}')
    for text in ("/", "/ops/ship", " /ops:ship", "see /ops:ship", "/pipe", "/../a", "/a\0b"):
        assert report.prompt(text).output == {}
