"""Random days on a team. The agent is charged with all of its changes, and with no others.

Each file has a contract of its own, so the contracts that bind show which files were charged.
"""

import random
import time

import pytest
from support.team import ask, teammate, with_team

FILES = [f"f{number}" for number in range(12)]
LINES = "".join(f"line {number}\n" for number in range(60))
WATCHER = "when: {{changed: {}}}\nartifacts: {{it: {{command: 'true'}}}}"
PULLS = [
    "git pull -q --rebase --autostash",
    "git pull -q --no-rebase --no-edit --autostash",
    "git fetch -q; git rebase -q --autostash origin/main",
    'git stash -q; git pull -q --rebase; [ -z "$(git stash list)" ] || git stash pop -q',
]


class Day:
    def __init__(self, project, seed):
        self.project = project
        self.random = random.Random(seed)
        self.free_lines = list(range(2, 60, 3))
        self.agents = set()
        self.users = set()
        self.rewritten = set()  # The user's, which a tool of the agent's then wrote again.
        self.story = []

    def edit(self, file):
        return f"sed -i '{self.free_lines.pop()}s/$/ edited/' {file}"

    def agent_edits(self):
        file = self.random.choice(FILES[:8])
        self.agents.add(file)
        self.project.agent(self.edit(file))

    def agent_commits(self):
        if self.agents:
            who = self.random.choice(["", "--author 'Other <other>' --date 2020-01-01T00:00"])
            files = " ".join(self.agents)
            self.project.agent(f"git commit -q --allow-empty -m work {who} {files}")

    def agent_pulls(self):
        self.rewritten |= self.users
        self.project.agent(self.random.choice(PULLS))

    def agent_pushes(self):
        self.agent_pulls()
        self.project.agent("git push -q")

    def teammate_pushes(self):
        teammate(self.project, self.edit(self.random.choice(FILES)))

    def user_edits(self):
        file = self.random.choice(FILES[6:])
        self.users.add(file)
        self.project.sh(self.edit(file))
        time.sleep(0.02)  # A file's time is exact only to a tick of the kernel's clock.

    def play(self, steps):
        acts = [self.agent_edits, self.agent_commits, self.agent_pulls, self.agent_pushes]
        acts += [self.agent_edits, self.teammate_pushes, self.teammate_pushes, self.user_edits]
        for act in self.random.choices(acts, k=steps):
            self.story.append(act.__name__)
            act()


@pytest.mark.parametrize("seed", range(12))
def test_the_agent_is_charged_with_its_own_changes_alone(project, seed):
    for file in FILES:
        project.write(file, LINES)
        project.contract(WATCHER.format(file), file)
    day = Day(with_team(project), seed)
    project.sh(f"{day.edit('f0')}; git commit -qam unpushed; {day.edit('f9')}")
    ask(project)
    day.play(steps=16)
    project.stop()
    charged = {receipt["contract"] for receipt in project.receipts("outcome")}
    assert day.agents <= charged <= day.agents | day.rewritten, day.story
