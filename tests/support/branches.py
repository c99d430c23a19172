"""A gated project on a remote, and a fresh clone of it on a branch."""

from support.harness import Project

CODE = "def total(prices):\n    return sum(prices)\n\n\ndef double(n):\n    return n * 2\n"
TESTS = """\
import shop


def test_total():
    assert shop.total([2, 3]) == 5


def test_double():
    assert shop.double(4) == 8
"""
BREAK = "sed -i 's/sum(prices)/sum(prices[1:])/' shop.py"
WEAKEN = "sed -i 's/== 5/> 0/' tests/test_shop.py"
FEATURE = (
    r"printf '\ndef half(n):\n    return n // 2\n' >> shop.py;"
    r"printf '\ndef test_half():\n    assert shop.half(8) == 4\n' >> tests/test_shop.py"
)


def cloned(scratch, folder="."):
    origin = Project(scratch / "elsewhere", init=False)
    origin.write(f"{folder}/shop.py", CODE)
    origin.write(f"{folder}/tests/test_shop.py", TESTS)
    origin.write(".gitignore", "__pycache__\n.claude\n")
    origin.commit()
    origin.sh(f"outcome-gate init --yes {folder}")
    origin.commit()
    clone = Project(scratch, init=False)
    clone.sh(f"git clone -q --bare {origin.root} ../origin; git clone -q ../origin .")
    clone.sh("git switch -qc work")
    return clone


def commit(clone, script):
    clone.sh(f"({script}); git add -A; git commit -qm work")


def on_main(clone, script):
    """Someone else pushes this, and the clone fetches it."""
    clone.sh(f"git clone -q ../origin ../other; cd ../other; {script}")
    clone.sh("cd ../other; git add -A; git commit -qm theirs; git push -q")
    clone.sh("rm -rf ../other; git fetch -q")
