"""A project with a suite, a remote and a teammate."""

from support.suites import SUITE

CONTRACT = """\
when: {changed: ["*.py"]}
protect: [tests/golden.txt]
artifacts:
  suite: {tests: pytest -q}
"""
NOTE = "echo '# note' >> lib.py"
BREAK = "echo 'def value(): return 2' > lib.py"
REMOVE_TEST = "sed -i '/^def test_value/,+1d' tests/test_a.py"
DROP_TEST = f"{BREAK}; {REMOVE_TEST}"
EDIT_GOLDEN = "echo changed >> tests/golden.txt"


def with_team(project, contract=CONTRACT):
    project.contract(contract)
    project.write("lib.py", "def value(): return 1\n")
    project.write("conftest.py", "")
    project.write("tests/test_a.py", SUITE)
    project.write("tests/golden.txt", "golden\n")
    project.write(".gitignore", "__pycache__\n.claude\n")
    project.commit()
    project.sh(
        "git clone -q --bare . ../remote.git; git remote add origin ../remote.git; git fetch -q;"
        "git branch -q -u origin/main; git clone -q ../remote.git ../teammate"
    )
    return project


def teammate(project, script, branch="main"):
    project.sh(
        f"cd ../teammate; git fetch -q; git checkout -q -B {branch} origin/main; {script};"
        f"git add -A; git commit -q -m theirs; git push -q origin {branch}"
    )


def ask(project, text="go", **more):
    """A prompt, after which the agent looks around."""
    reply = project.prompt(text, works=False, **more)
    project.agent("true")
    return reply


def ending(project, **more):
    """End the turn, and give the state and reason of each receipt that this wrote."""
    before = len(project.receipts("outcome"))
    project.reply = project.stop(**more)
    written = project.receipts("outcome")[before:]
    return ", ".join(f"{each['state']} {each['reason'] or ''}".strip() for each in written)
