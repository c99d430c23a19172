"""A validator that cannot load is not the work's fault, but broken work that it loads is."""

import pytest
from support.harness import TAG

OWN = "unverified cannot_start"
WORK = "validator_failed nonzero_exit"
FROM_ROOT = "import sys; sys.path.insert(0, '.')\n"
CASES = [
    ("check.py", "import no_such_package", {}, OWN),
    ("check.py", "print('started')\nfrom json import no_such_name", {}, OWN),
    ("check.py", "def broken(:", {}, OWN),
    ("check.py", "if True:\npass", {}, OWN),
    ("check.py", "import helper", {"validators/helper.py": "import no_such_package"}, OWN),
    ("check.py", "import helper", {"validators/helper.py": "def broken(:"}, OWN),
    ("check.py", "import app", {"app.py": "pass"}, OWN),
    ("check.py", f"{FROM_ROOT}import app", {"app.py": "pass"}, "verified"),
    ("check.py", f"{FROM_ROOT}import app", {"app.py": "import no_such_package"}, WORK),
    ("check.py", f"{FROM_ROOT}import app", {"app.py": "def broken(:"}, WORK),
    ("check.py", f"{FROM_ROOT}from app import new", {"app.py": "pass"}, WORK),
    ("check.py", f"{FROM_ROOT}import app.new", {"app/__init__.py": ""}, WORK),
    ("check.py", "import importlib\nimportlib.import_module('plugin')", {}, WORK),
    ("check.py", "import ast\nast.parse(open('a').read())", {}, WORK),
    ("check.py", "raise SyntaxError('the artifact is malformed')", {}, WORK),
    ("check.py", "import json\njson.load(open('a'))", {}, WORK),
    ("check.js", "require('no-such-package')", {}, OWN),
    ("check.js", "require('./helper')", {}, OWN),
    ("check.js", "function (", {}, OWN),
    ("check.mjs", "import 'no-such-package'", {}, OWN),
    ("check.mjs", "import {nothing} from 'node:fs'", {}, OWN),
    ("check.mjs", "require('fs')", {}, OWN),
    ("check.mjs", "let a = ;", {}, OWN),
    ("check.js", "require('../app')", {}, WORK),
    ("check.js", "require('../app')", {"app.js": "require('no-such-package')"}, WORK),
    ("check.js", "require('../app')", {"app.js": "function ("}, WORK),
    ("check.mjs", "import '../app.mjs'", {}, WORK),
    ("check.mjs", "import {added} from '../app.mjs'", {"app.mjs": "export let a"}, WORK),
    ("check.js", "JSON.parse('{')", {}, WORK),
    ("check.js", "throw new SyntaxError('the artifact is malformed')", {}, WORK),
    ("check.sh", "if true; then", {}, OWN),
    ("check.sh", "echo 'open", {}, OWN),
    ("check.sh", "#!/bin/sh\nif true; then", {}, OWN),
    ("check.sh", "set -e; . validators/lib.sh", {}, OWN),
    ("check.sh", "#!/bin/sh\n. validators/lib.sh", {}, OWN),
    ("check.sh", "set -e; . ./app.sh", {}, WORK),
    ("check.sh", ". ./app.sh", {"app.sh": "if true; then"}, WORK),
    ("check.sh", "python3 app.py", {"app.py": "import no_such_package"}, WORK),
]


def verdict_of(project):
    """The harness would take the validator's traceback for one of the gate's."""
    payload = project.payload("TaskCompleted", task_id="1", task_subject=TAG)
    project.reply = project.run(project.command("TaskCompleted"), input=payload)
    return f"{project.last['state']} {project.last['reason'] or ''}".strip()


@pytest.mark.parametrize(("name", "code", "files", "verdict"), CASES)
def test_whose_fault_it_is(project, name, code, files, verdict):
    for path, text in {f"validators/{name}": code, **files}.items():
        project.write(path, text)
    project.artifact("{file: a, validator: check}")
    project.prompt()
    project.write("a", "no code (")
    assert verdict_of(project) == verdict


@pytest.mark.quick
def test_a_module_that_the_agent_deleted_is_the_works_fault(project):
    project.write("validators/check.py", f"{FROM_ROOT}import app")
    module = project.write("app.py", "pass")
    project.artifact("{command: python3 validators/check.py}")
    project.commit()
    project.prompt()
    module.unlink()
    assert verdict_of(project) == WORK


@pytest.mark.parametrize(("script", "verdict"), [("checks/a.py", OWN), ("src/a.py", WORK)])
def test_a_command_is_excused_only_for_a_script_among_the_validators(project, script, verdict):
    project.write(".outcome-gate/config.yaml", "validators: checks")
    project.write(script, "import no_such_package")
    project.artifact(f"{{command: python3 {script}}}")
    project.prompt()
    assert verdict_of(project) == verdict
    assert "no_such_package" in project.reply.stdout
