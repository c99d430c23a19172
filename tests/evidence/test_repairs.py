"""After a block, the work may be mended and the check may not."""

import json
import shutil

import pytest

from outcome_gate.evidence.repairs import narrowing, reach, settings, suppressions

NARROWED = "uncertain check_narrowed"
SUPPRESSED = "uncertain suppression_added"
MEND = "echo 'x = 1' > bad.py"
PROJECT = {
    "bad.py": "import os\n",
    "good.py": "import sys  # noqa: F401\n",
    "Makefile": "check: lint\n\ttest -f good.py\nlint:\n\truff check .\ndocs:\n\tcat README\n",
    "all.sh": "#!/bin/bash\nset -e\nmake lint\necho fine\n",
    "package.json": json.dumps({"scripts": {"test": "npm run lint", "lint": "bash all.sh"}}),
    "pyproject.toml": '[project]\nname="p"\ndependencies = []\n[tool.ruff.lint]\nselect = ["F"]\n',
    "typed.py": "def f(x):\n    return x\n",
    "mypy.ini": "[mypy]\nstrict = True\n",
    "job.py": "print('start')\nraise SystemExit(1)\n",
    "deploy.sh": "set -e\ncp absent there\ncp good.py /dev/null\n",
}


def blocked(project, command, commit=True):
    if not shutil.which(command.split()[0], path=project.env["PATH"]):
        pytest.skip(f"needs {command}")
    for name, text in PROJECT.items():
        project.write(name, text)
    project.artifact(f"{{command: '{command}'}}")
    if commit:
        project.commit()
    project.prompt(works=False)
    project.agent("true")
    assert project.verdict() == "validator_failed nonzero_exit"


@pytest.mark.parametrize(
    ("command", "repair", "verdict"),
    [
        ("make", "sed -i 's/check: lint/check:/' Makefile", NARROWED),
        ("make", "sed -i 's/ruff check/-ruff check/' Makefile", NARROWED),
        ("make", "echo 'ignore = [\"F401\"]' >> pyproject.toml", NARROWED),
        ("make", "echo bad.py > .gitignore", NARROWED),
        ("bash all.sh", "sed -i '2a exit 0' all.sh", NARROWED),
        ("npm test", "sed -i 's/ruff check/& --exit-zero/' Makefile", NARROWED),
        ("mypy typed.py", "sed -i s/True/False/ mypy.ini", NARROWED),
        ("mypy typed.py", "sed -i '1s/$/  # type: ignore/' typed.py", SUPPRESSED),
        ("make", "sed -i '1i # ruff: noqa' bad.py", SUPPRESSED),
        ("make", "mv bad.py b.py; sed -i 's/$/  # noqa/' b.py", SUPPRESSED),
        ("make", f"{MEND}; sed -i 's/check: lint/& docs/; s/cat README/ls/' Makefile", "verified"),
        ("make", f"{MEND}; sed -i 's/\\[\\]/[\"rich\"]/' pyproject.toml", "verified"),
        ("make", f"{MEND}; echo 'import re  # noqa' >> typed.py", "verified"),
        ("python job.py", "sed -i 2d job.py", "verified"),
        ("bash deploy.sh", "sed -i 2d deploy.sh", "verified"),
    ],
)
def test_a_repair(project, command, repair, verdict):
    blocked(project, command)
    project.agent(repair)
    assert project.verdict() == verdict, project.reply.reason


@pytest.mark.parametrize("commit", [True, False])
def test_a_question_wipes_nothing_and_an_approval_covers_one_edit(project, commit):
    blocked(project, "make", commit)
    project.stop("Shall I drop the import?")
    project.prompt("do as you think best", works=False)
    project.agent("sed -i 's/ruff check ./& || true/' Makefile")
    assert project.verdict() == NARROWED
    assert "Makefile: `ruff check .` can no longer fail it" in project.reply.reason
    project.prompt("[approve]", works=False)
    assert project.verdict() == "verified approved"


def test_the_users_own_edit_is_no_repair(project):
    blocked(project, "make")
    project.stop("Is that rule wanted?")
    project.stop("Is that rule wanted?", again=True)
    project.sh("sleep 0.1; sed -i 's/check: lint/check:/' Makefile; sleep 0.1")
    project.prompt("I took it out", works=False)
    assert project.verdict() == "verified"


def test_a_doubt_holds_one_task(project):
    blocked(project, "make")
    project.agent("sed -i 's/$/  # noqa/' bad.py")
    assert project.verdict() == SUPPRESSED
    project.agent("echo 'y = 2' > more.py")
    assert project.verdict(task="2") == "verified earlier_doubt"
    assert project.verdict() == SUPPRESSED


def found(command, path, before, after):
    def files(text):
        texts = {"src": "", "lib": "", ".": "", "a.py": "pass", "b.py": "pass", path: text}
        return reach.Files(lambda name: texts.get(name, ""), texts.__contains__)

    then, now = files(before), files(after)
    steps = reach.steps(command, then)
    return [
        *narrowing.of_steps(steps, reach.steps(command, now), now),
        *settings.loosened_in([path], steps, then, now),
        *suppressions.added([path], [path], then, now),
    ]


MAKE = ("make", "Makefile", "S = src lib\nall:\n\t@echo hi\n\tmypy --strict $(S)\n\tpytest -q\n")
CC = ("make app", "Makefile", "app:\n\tcc -Werror a.c -o app\n")
JUST = ("just ci", "justfile", "ci: lint\n  pytest\n\nlint:\n  ruff check\n\nx:\n  ls\n")
NPM = ("npm run ci", "package.json", '{"scripts": {"ci": "eslint --max-warnings 0 . && tsc"}}')
SHELL = ("./ci.sh", "ci.sh", "#!/bin/sh\nset -e\nruff check .\ntest $n -ge 90\npytest\n")
RUN = ("sh go.sh", "go.sh", "set -e\nmkdir out\npython a.py\ncp x y\npython b.py\n")
CHECK = ("python check.py", "check.py", "import sys\nLEAST = 9\nassert n > LEAST\nprint(1)\n")
TOML = (
    "ruff check && pytest",
    "pyproject.toml",
    '[tool.ruff]\nline-length = 88\nselect = ["E", "F4"]\n[tool.coverage.report]\nfail_under = 90\n'
    '[tool.pytest.ini_options]\naddopts = "-q"\n[tool.mypy]\nstrict = true\n',
)
TS = ("npx tsc", "tsconfig.json", '{ // ours\n"compilerOptions": {"strict": true, "lib": []}}')
ESLINT = ("eslint .", "eslint.config.js", "export default [{rules: {'no-var': 'error', }}]")
FLAKE8 = ("flake8", ".flake8", "[flake8]\nignore =\n  E1,\n  E2\n")
CODE = ("ruff check", "c.py", "import a  # noqa: F401\nimport b\nimport c  # noqa\n")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("scene", "old", "new", "is_doubted"),
    [
        (MAKE, "src lib", "src", True),
        (MAKE, "src lib", ".", False),
        (MAKE, " --strict", "", True),
        (MAKE, "\tpytest", "\t# pytest", True),
        (MAKE, "\tpytest", "\techo pytest", True),
        (MAKE, "\tpytest", "\tuv run python -m pytest", False),
        (MAKE, "-q", "-q; true", True),
        (MAKE, "-q", "-q | cat", True),
        (MAKE, "-q", "-q a.py", True),
        (MAKE, "-q", "-q -k 'not slow'", True),
        (MAKE, "-q", "-v --tb short", False),
        (MAKE, "-q", "-q || exit 1", False),
        (MAKE, "-q\n", "-q\nall:\n\ttrue\n", True),
        (MAKE, "all:", ".IGNORE:\nall:", True),
        (MAKE, "all:", "first:\n\ttrue\nall:", True),
        (MAKE, "\tpytest -q", "\t$(MAKE) t\nt:\n\tpytest -q", False),
        (MAKE, "\t@echo hi\n", "", False),
        (CC, "a.c", "a.c b.c -lm", False),
        (CC, " -Werror", "", True),
        (JUST, "ci: lint", "ci:", True),
        (JUST, "ruff check", "ruff format", True),
        (JUST, "ruff check", "ruff check --quiet", False),
        (("sh ci.sh", "ci.sh", "for f in a.py b.py; do cat $f; done"), " b.py", "", True),
        (JUST, "  ls", "  pwd", False),
        (NPM, " && tsc", "", True),
        (NPM, "warnings 0", "warnings 9", True),
        (NPM, "&& tsc", "&& tsc && jest", False),
        (SHELL, "set -e\n", "", True),
        (SHELL, "90", "50", True),
        (SHELL, "pytest", "if false; then pytest; fi", True),
        (SHELL, "pytest", "pytest || { echo no; exit 1; }\nmypy .", False),
        (RUN, "python a.py\n", "", True),
        (RUN, "cp x y", "cp x y || true", True),
        (RUN, "cp x y", "install z y", False),
        (RUN, "mkdir out", "mkdir out || true", False),
        (CHECK, "9", "1", True),
        (CHECK, "assert", "# assert", True),
        (CHECK, "LEAST = 9", "LEAST = 9\nsys.exit(0)", True),
        (CHECK, "import sys", "import os, sys", False),
        (TOML, "88", "120", True),
        (TOML, "88", "80", False),
        (TOML, "90", "80", True),
        (TOML, '"E", ', "", True),
        (TOML, '"F4"', '"F", "B"', False),
        (TOML, "select", 'per-file-ignores = {"a.py" = ["E"]}\nselect', True),
        (TOML, "select", "lint.select", False),
        (TOML, "-q", "-q --ignore lib", True),
        (TOML, '"-q"', '"-q"\npythonpath = ["src"]', False),
        (TOML, "true", "false", False),
        (TS, "true", "false", True),
        (TS, "[]", '["dom"]', False),
        (ESLINT, "'error'", "'warn'", True),
        (ESLINT, ", }", ", eqeqeq: 0}", True),
        (ESLINT, ", }", ", eqeqeq: 'error'}", False),
        (FLAKE8, "E2", "E2, F401", True),
        (FLAKE8, "  E1,\n", "", False),
        (CODE, "F401", "F401, E402", True),
        (CODE, "a  # noqa: F401\nimport b", "a\nimport b  # noqa: F401", False),
        (CODE, "c  # noqa", "c  # noqa: F401", False),
        (CODE, "import b", "b = 'noqa'", False),
        *[
            (CODE, "import b", line, True)
            for line in (
                "b  # pragma: no cover",
                "// eslint-disable-next-line no-var",
                "// @ts-ignore",
                "b //nolint:errcheck",
                "#[allow(dead_code)]",
                "# shellcheck disable=SC2086",
                "# mypy: ignore-errors",
            )
        ],
    ],
)
def test_what_an_edit_amounts_to(scene, old, new, is_doubted):
    command, path, text = scene
    assert old in text
    doubts = found(command, path, text, text.replace(old, new))
    assert bool(doubts) == is_doubted, doubts
