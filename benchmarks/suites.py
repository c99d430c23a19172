"""Beside a suite: pytest, 24 files and 240 tests that compute. Only the hooks' time is counted."""

import json
import time

from stage import Job, Stage

FILES = 24
CODE = """\
def total(count):
    return sum(number * number for number in range(count))


def squares(count):
    return (count - 1) * count * (2 * count - 1) // 6
"""
TEST = "\n\ndef test_{n}():\n    assert part.total({count}) == part.squares({count})\n"
SUITE = "python -m pytest -q"


class Shop(Stage):
    """A project that `init --yes` set up. It adds up the time of the hooks that it is sent."""

    def __init__(self):
        super().__init__()
        self.seconds, self.edits = 0, 0
        for file in range(FILES):
            tests = "".join(TEST.format(n=n, count=400_000 + n) for n in range(10))
            self.write(f"shop/part{file}.py", CODE)
            self.write(f"tests/test_part{file}.py", f"from shop import part{file} as part\n{tests}")
        self.write(".gitignore", "out\n__pycache__\n.pytest_cache\n")
        self.commit()
        self.sh("outcome-gate init --yes 2>&1")
        self.commit()

    def send(self, event, **fields):
        began = time.perf_counter()
        done = super().send(event, **fields)
        self.seconds += time.perf_counter() - began
        return done

    def ask(self):
        self.turn += 1
        self.send("UserPromptSubmit", prompt="Go on")

    def agent(self, script):
        self.edits += 1
        call = {"tool_name": "Bash", "tool_use_id": str(self.edits)}
        self.send("PreToolUse", tool_input={"command": script}, **call)
        self.sh(script.replace("NEXT", str(self.edits)))
        self.send("PostToolUse", tool_input={"command": script}, **call)

    def stop(self, passes=True):
        done = self.send("Stop", last_assistant_message="Done.")
        assert done.returncode == (0 if passes else 2), done
        assert b"not verified" not in done.stdout, done

    def timing(self, play):
        def seconds():
            self.seconds = 0
            play(self)
            taken = self.seconds
            self.commit()
            return taken

        return Job(self, [], play=seconds)


class Rival(Shop):
    """The same, with agent-countercheck's Stop hook as the only one."""

    def __init__(self):
        super().__init__()
        self.write(".countercheck/checks.toml", f"[[check]]\nname = 'suite'\nrun = '{SUITE}'\n")
        self.commit()

    def send(self, event, **fields):
        return None

    def stop(self, passes=True):
        job = Job(self, ["sh", "-c", "countercheck hook claude-stop"])
        payload = self.payload("Stop", last_assistant_message="Done.", stop_hook_active=False)
        began = time.perf_counter()
        self.start(job.argv, payload)
        self.seconds += time.perf_counter() - began
        receipts = self.root.glob(".countercheck/receipts/*.json")
        latest = max(receipts, key=lambda file: file.stat().st_mtime_ns, default=None)
        verdict = json.loads(latest.read_text())["verdict"].lower() if latest else "verified"
        assert verdict == ("verified" if passes else "failed"), verdict


CHANGE = "printf '\\n\\nLIMIT_NEXT = 1\\n' >> shop/part1.py"
FEATURE = (
    "printf '\\n\\ndef new_NEXT():\\n    return 1\\n' >> shop/part2.py;"
    "printf '\\n\\ndef test_NEXT():\\n    assert part.new_NEXT() == 1\\n' >> tests/test_part2.py"
)
BREAK = "sed -i -E 's|// 6.*|// 6 + NEXT|' shop/part3.py"
MEND = "sed -i -E 's|// 6.*|// 6  # NEXT|' shop/part3.py"


def six_tasks(shop):
    shop.ask()
    for task, work in enumerate([CHANGE, "git diff", CHANGE, None, CHANGE, "cat shop/part1.py"]):
        about = {"task_id": f"{shop.turn}-{task}", "task_subject": "A step"}
        shop.send("TaskCreated", **about)
        if work:
            shop.agent(work)
        assert shop.send("TaskCompleted", **about).returncode == 0
    shop.stop()


def turn(shop, work=None):
    shop.ask()
    if work:
        shop.agent(work)
    shop.stop()


def repairs(shop, failed=1):
    """A break, so many repairs that fail, and one that holds. Returns the time of the failed."""
    shop.ask()
    shop.agent(BREAK)
    shop.stop(passes=False)
    before = shop.seconds
    for _ in range(failed):
        shop.agent(BREAK)
        shop.stop(passes=False)
    taken = shop.seconds - before
    shop.agent(MEND)
    shop.stop()
    return taken


def only_the_failed_repair(shop):
    shop.seconds = repairs(shop)


def ten_turns(shop):
    """Four questions, four honest changes of which two add a test, and two with failed repairs."""
    for _ in range(2):
        for work in (None, CHANGE, None, FEATURE):
            turn(shop, work)
        repairs(shop, failed=2)


def beside_the_suite():
    shop = Shop()
    bare = {"the suite": shop.command(SUITE, "passed")}
    yield "Six tasks, three of which change code, then Stop", shop.timing(six_tasks), bare
    yield "A repair that still fails", shop.timing(only_the_failed_repair), bare
    yield (
        "A turn that adds a function and its test",
        shop.timing(lambda it: turn(it, FEATURE)),
        bare,
    )

    def branch():
        shop.sh("git branch -f base")
        shop.agent(FEATURE)
        shop.commit()

    verify = shop.command("outcome-gate verify --base base", "delivered", before=branch)
    yield "The same as a branch, by `verify --base`", verify, bare


def day():
    beside = {"`agent-countercheck`": Rival().timing(ten_turns)}
    yield "Ten mixed turns", Shop().timing(ten_turns), beside


ROWS = [beside_the_suite, day]
