"""Contracts are read strictly, and each error names the file, the line and the fix."""

import json

import jsonschema_rs
import pytest
import yaml
from support.harness import REPOSITORY, SCHEMAS

BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join(['*' + old] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)
ONE = "artifacts:\n  a:\n    "


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: the file is empty"),
        ("- a", ":1: the file must be a mapping"),
        ("description: x", ":1: the file needs the key `artifacts`"),
        ("artifacts: {}", ":1: `artifacts` is empty"),
        ("artefacts: {}", ":1: unknown key `artefacts`. Did you mean `artifacts`?"),
        (
            ONE + "file: a\n    validatr: rows",
            ":4: unknown key `validatr`. Did you mean `validator`?",
        ),
        (ONE + "files: a", ":2: the artifact `a` has no kind"),
        (ONE + "file: a\n    command: b", ":2: the artifact `a` has both `file` and `command`"),
        (ONE + "file: a\n    file: b", ":4: the key 'file' is repeated"),
        (
            ONE + "file: a\n    validator: row",
            ":4: no file in validators/ is named 'row'. Did you mean `rows`?",
        ),
        (ONE + "file: a\n    validator: ../../x", ":4: no file in validators/"),
        (ONE + "file: a\n    fresh: yes", ":4: `fresh` must be one of changed, written, any"),
        (ONE + "file: a\n    min_files: two", ":4: `min_files` must be a whole number"),
        (ONE + "file: a\n    min_files: 0", ":4: `min_files`: 0 is less than the minimum of 1"),
        (ONE + "file: a\n    sha256: abc", ":4: `sha256` must be 64 hexadecimal digits"),
        (ONE + "file: a\n    contains:", ":4: `contains` is empty"),
        (ONE + "file: a\n    contains: ''", ":4: `contains` is empty"),
        (ONE + "file: a\n    contains: Fixes #12", ":4: YAML reads ` #` as a comment"),
        (ONE + "file: a\n    identity: {kind: x}", ":4: `identity` must be keyed by JSON pointers"),
        (ONE + "file: /etc/passwd", ":2: /etc/passwd is outside the project"),
        (ONE + "file: out\\a.json", "Separate folders with `/`"),
        (ONE + "file: out/${month}.json", ":3: ${month} is no param"),
        (ONE + "file: *.json", ":3: not valid YAML"),
        (ONE + "command: ! grep TODO a", ":3: YAML reads a leading `!` as a tag"),
        (ONE + "command: ' '", ":3: `command` must be a command"),
        (
            "artifacts:\n\ta: {}",
            ":2: not valid YAML: found character '\\t' that cannot start any token. Indent with",
        ),
        (f"timeout: 5 minutes\n{ONE}file: a", ":1: `timeout` must be a time such as"),
        (f"when: {{tasks: x}}\n{ONE}file: a", ":1: unknown key `tasks`. Did you mean `task`?"),
        (f"{ONE}file: a\n---\n{ONE}file: b", "more than one document"),
        (ONE + "file:\xa0a", "line 3 has a no-break space"),
        (f"when: {{task: \u201creport\u201d}}\n{ONE}file: a", ":1: curly quotes"),
        (BOMB, "aliases expand to over"),
        ("[" * 5000, "nested over"),
        (b"description: caf\xe9", "Save the file as UTF-8"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_lint_names_the_mistake(project, text, message):
    project.contract(text)
    done = project.cli("lint")
    assert done.returncode == 2
    assert "contracts/report.yaml:" in done.stdout
    assert message in done.stdout


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v.json", "{", "validators/v.json is no usable validator"),
        ("v.json", '{"type": "strin"}', "validators/v.json is no usable validator"),
        ("v.json", '{"$ref": "#/$defs/absent"}', "validators/v.json is no usable validator"),
        ("v.json", "{}", "no keyword that checks anything"),
        ("v.json", '{"title": "x", "properties": {}}', "no keyword that checks anything"),
        (
            "v.json",
            '{"type": "object", "requried": ["a"]}',
            "/requried is no keyword, so it checks nothing. Did you",
        ),
        ("v.yaml", "properties: {a: {min_items: 1}}", "Did you mean `minItems`?"),
        (
            "v.json",
            '{"items": {"$ref": "#/$defs"}, "$defs": {"a": {"type": "string"}}}',
            "leads to no schema",
        ),
        ("v.json", '{"items": {"$ref": "#/x"}, "x": {"a": 1}}', "leads to no schema"),
        ("v.json", '{"$ref": "#/$defs/a", "$defs": {"a": {}}}', "leads to no schema"),
        ("v.sh", "set -e\r\nfalse\r\n", "Save it with LF"),
        ("v.sh", "", "it would accept anything"),
    ],
)
def test_lint_names_an_unusable_validator(project, name, text, message):
    project.write(f"validators/{name}", text.encode())
    project.artifact("{file: a, validator: v}")
    assert message in project.cli("lint").stdout


@pytest.mark.parametrize(
    ("text", "level", "message"),
    [
        (
            ONE + "command: make check || true",
            "errors",
            ":3: `|| true` makes every exit status a pass",
        ),
        (ONE + "command: [sh, -c, 'make || :']", "errors", "makes every exit status a pass"),
        (ONE + "command: echo done", "advice", "always exits 0"),
        (ONE + "file: a", "advice", ":3: any content would pass"),
        (
            f"when: {{changed: '!docs/'}}\n{ONE}command: make",
            "errors",
            ":1: `changed` selects no path",
        ),
        (f"when: {{changed: build/}}\n{ONE}command: make", "errors", "ignored by git"),
        (f"when: {{changed: '*.{{js,ts}}'}}\n{ONE}command: make", "errors", "can never match"),
        (f"when: {{changed: scr/}}\n{ONE}command: make", "advice", "there is no scr/ yet"),
        (
            f"when: {{task: '^write.*report'}}\n{ONE}command: make",
            "advice",
            "no regular expression",
        ),
    ],
)
def test_lint_finds_a_contract_that_cannot_fail_or_bind(project, text, level, message):
    project.write(".gitignore", "build/")
    project.commit()
    project.contract(text)
    (found,) = project.json("lint")[level]
    assert message in found
    assert project.cli("lint").returncode == (2 if level == "errors" else 0)


def test_a_property_may_have_a_keywords_name(project):
    schema = {
        "$ref": "#/$defs/properties",
        "$defs": {"properties": {"properties": {"requried": {"const": {"typ": 1}}}}},
        "required": ["format"],
        "properties": {"format": {"const": {"format": "date_time"}}},
    }
    project.write("validators/v.json", json.dumps(schema))
    project.artifact("{file: a, validator: v}")
    assert project.json("lint") == {"contracts": ["report"], "errors": [], "advice": []}


def test_every_key_is_described_for_editors():
    schema = json.loads((SCHEMAS / "contract.schema.json").read_text())
    parts = [schema, *schema["$defs"].values()]
    for part in parts:
        for key, rule in part.get("properties", {}).items():
            assert rule["description"], key
            parts.append(rule)


def test_a_mistyped_contracts_folder_does_not_switch_the_gate_off(report):
    report.write(".outcome-gate/config.yaml", "contracts: Contracts")
    assert "there is no folder Contracts" in report.complete("write the monthly report").reason
    report.sh("mv contracts Contracts")
    report.prompt()
    assert report.verdict() == "missing not_found"


@pytest.mark.quick
def test_two_files_cannot_share_an_id(report):
    report.write("contracts/report.yml", "artifacts: {a: {command: true}}")
    assert report.verdict() == "unverified bad_contract"


def test_anchors_and_merge_keys_work(project):
    project.contract("artifacts:\n  a: &base {file: a, contains: no}\n  b: {<<: *base, file: b}")
    project.prompt()
    project.write("a", "no")
    project.write("b", "False")
    project.complete()
    assert [artifact["state"] for artifact in project.last["artifacts"]] == [
        "verified",
        "validator_failed",
    ]


@pytest.mark.quick
def test_the_examples_pass_lint_and_the_published_schema(bare):
    assert bare.cli("lint", cwd=REPOSITORY).returncode == 0
    schema = jsonschema_rs.validator_for(json.loads((SCHEMAS / "contract.schema.json").read_text()))
    for file in (REPOSITORY / "contracts").glob("*.yaml"):
        schema.validate(yaml.safe_load(file.read_text()))
    assert not schema.is_valid({"artifacts": {"a": {"file": "a", "validatr": "b"}}})
