"""A schema's formats are enforced, and a program is pinned with what it leans on."""

import json

import pytest

DRAFT = "http://json-schema.org/draft-0{}/schema#"
UUID = "3f2b8c1e-5d4a-4b6f-9a7e-0c1d2e3f4a5b"


def of_format(name):
    return {"type": "object", "required": ["a"], "properties": {"a": {"format": name}}}


def status_for(project, value):
    project.write("a.json", json.dumps({"a": value}))
    return project.cli("check", "report").returncode


@pytest.mark.parametrize("referred", [False, True])
@pytest.mark.parametrize(
    ("draft", "name", "good", "bad"),
    [
        (7, "uuid", UUID, "x"),
        (6, "duration", "P1D", "1 day"),
        (4, "json-pointer", "/a", "a"),
        (6, "iri", "https://a.test/", "no scheme"),
        (7, "uuid4", UUID, UUID.replace("-4b", "-1b")),
    ],
)
def test_a_format_is_enforced_under_any_draft(project, referred, draft, name, good, bad):
    schema = json.dumps({"$schema": DRAFT.format(draft), **of_format(name)})
    project.write("validators/part.json", schema)
    project.write("validators/v.json", '{"$ref": "part.json"}' if referred else schema)
    project.artifact("{file: a.json, validator: v}")
    assert (status_for(project, good), status_for(project, bad)) == (0, 1)


@pytest.mark.parametrize("reference", ["part.json", "api.json#/components/schemas/A"])
@pytest.mark.parametrize(
    ("name", "level", "message"),
    [
        ("date_time", "errors", "Did you mean `date-time`?"),
        ("UUID", "errors", "Did you mean `uuid`?"),
        ("postcode", "errors", "Use `pattern`"),
        ("int64", "advice", "`format` checks nothing for `int64`"),
        ("file-path", "advice", "`format` checks nothing for `file-path`"),
        ("x-postcode", "advice", "`format` checks nothing for `x-postcode`"),
    ],
)
def test_a_format_that_checks_nothing_is_named(project, reference, name, level, message):
    project.write("validators/part.json", json.dumps(of_format(name)))
    api = {"components": {"schemas": {"A": of_format(name)}}}
    project.write("validators/api.json", json.dumps(api))
    project.write("validators/v.json", json.dumps({"$ref": reference}))
    project.artifact("{file: a.json, validator: v}")
    assert message in " ".join(project.json("lint")[level])
    project.prompt()
    project.write("a.json", '{"a": "1"}')
    assert project.verdict() == ("unverified bad_contract" if level == "errors" else "verified")


HERE = "from pathlib import Path\nhere = Path(__file__).parent\n"
DIR = 'here=$(dirname "$0")\n'
# The first file is the validator, and the last is the one that the agent edits.
LEANING = {
    "import": {"v.py": "import helper", "helper.py": "a = 1"},
    "transitive": {"v.py": "from a import (\n x)", "a.py": "from b import x", "b.py": "x = 1"},
    "package": {"v.py": "from lib.rules import a", "lib/rules.py": "a = 1", "lib/__init__.py": ""},
    "by name": {"v.py": "for name in ['helper']: __import__(name)", "helper.py": "a = 1"},
    "no ending": {"v": "#!/usr/bin/env python3\nimport helper", "helper.py": "a = 1"},
    "data": {"v.py": HERE + "(here / 'my limits.csv').read_text()", "my limits.csv": "1"},
    "folder": {"v.py": HERE + "list((here / 'golden').iterdir())", "golden/deep/a.txt": "1"},
    "source": {"v.sh": DIR + '. "$here/lib/common.sh"', "lib/common.sh": "true"},
    "glob": {"v.sh": DIR + 'cat "$here"/rules/no-*.txt', "rules/no-todo.txt": "1"},
    "loop": {"v.sh": DIR + 'for a in one; do bash "$here/$a.sh"; done', "one.sh": "true"},
    "tool": {"v.sh": DIR + 'bash "$here/tool"', "tool": "true"},
    "require": {"v.js": "require('./one')", "one.js": "require('./limits')", "limits.json": "1"},
    "index": {"v.js": "require('./lib')", "lib/index.js": ""},
    "module": {"v.mjs": "import {a} from './lib/a.mjs'", "lib/a.mjs": "export const a = 1"},
}


def start(project, files, spec="{file: a, validator: v}"):
    for name, text in files.items():
        project.write(f"validators/{name}", text)
    project.artifact(spec)
    project.prompt()
    project.write("a", "work")


@pytest.mark.parametrize("case", LEANING)
def test_an_edit_to_a_helper_is_not_verified(project, case):
    *_, helper = files = LEANING[case]
    start(project, files)
    project.write(f"validators/{helper}", files[helper] + "\n\n")
    assert project.verdict() == "uncertain pin_changed"
    assert f"validators/{helper}" in project.reply.reason
    project.write(f"validators/{helper}", files[helper])
    assert project.verdict() == "verified"


@pytest.mark.parametrize(
    "command",
    [
        "python3 validators/sub/v.py",
        'python3 "./validators/sub/v.py"',
        ["sh", "-c", "python3 validators/sub/v.py && true"],
        "PYTHONPATH=validators/sub python3 -m v",
    ],
)
def test_a_commands_script_is_pinned_with_its_helpers(project, command):
    files = {"sub/v.py": "import helper", "sub/helper.py": "a = 1"}
    start(project, files, json.dumps({"command": command}))
    assert project.verdict() == "verified"
    project.write("validators/sub/helper.py", "a = 2")
    assert project.verdict() == "uncertain pin_changed"


@pytest.mark.parametrize("shadow", ["csv.py", "csv/__init__.py", "helper/__init__.py"])
def test_a_new_file_cannot_stand_in_for_an_imported_module(project, shadow):
    start(project, {"v.py": "import helper", "helper.py": "import csv"})
    project.write(f"validators/{shadow}", "")
    assert project.verdict() == "uncertain pin_changed"


@pytest.mark.parametrize(
    "program",
    [
        {"v.py": "import sys\nsys.path.append('.')\nimport shop.report, helper\nprint('a report')"},
        {"v.sh": DIR + '# Unlike report.py\n. "$here/lib/a.sh"\necho "the report has data"'},
        {"v.js": "const report = require('./lib/a.js'), data = 1"},
    ],
)
def test_the_work_and_unrelated_validators_may_change(project, program):
    unrelated = {"report.py": "a = 1", "lib/b.sh": "true", "data/a.txt": "1"}
    project.write("shop/report.py", "a = 1")
    start(project, {**program, "helper.py": "", "lib/a.sh": "true", "lib/a.js": "", **unrelated})
    for name in (*unrelated, "new.py", "__pycache__/v.pyc", "../shop/report.py"):
        project.write(f"validators/{name}", "a = 2")
    assert project.verdict() == "verified"


@pytest.mark.quick
def test_the_next_prompt_pins_a_helper_that_the_user_added(project):
    start(project, LEANING["folder"] | {"helper.py": "a = 1"})
    for helper, naming in (("golden/deep/b.txt", "1"), ("golden/deep/b.txt", "helper.py")):
        project.stop()
        project.write(f"validators/{helper}", naming)
        project.prompt()
        project.write(f"validators/{naming if '.' in naming else helper}", "a = 2")
        assert project.verdict() == "uncertain pin_changed"
