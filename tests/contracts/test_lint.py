"""`lint` speaks on checks that do less than they seem to, and is silent on their honest twins."""

import json

import pytest

COMMAND = "{command: make}"


def said(project):
    found = project.json("lint")
    return [f"{level}: {text}" for level in ("errors", "advice") for text in found[level]]


@pytest.mark.parametrize("in_git", [False, True])
@pytest.mark.parametrize(
    ("entry", "hint"),
    [
        ("tset/", "Did you mean `tests/`?"),
        ("Tests/**/*.py", "Did you mean `tests/**/*.py`?"),
        ("tests/unit/tset_a.py", "Did you mean `tests/unit/test_a.py`?"),
        ("unit/test_a.py", "Did you mean `**/unit/test_a.py`?"),
        ("*.lock", "Check its spelling"),
    ],
)
def test_a_pattern_that_matches_no_file(project, in_git, entry, hint):
    project.write("tests/unit/test_a.py", "")
    if in_git:
        project.commit()
    entries = json.dumps(["./tests/", "test_*.py", entry])
    project.artifact(f"{{git: {{touches: {entries}}}}}", f"protect: {entries}")
    protect, touches = said(project)
    assert f":1: {entry} matches no file, so it protects nothing. {hint}" in protect
    assert f":3: {entry} matches no file" in touches


@pytest.mark.quick
def test_protect_sees_new_and_nested_files_but_not_ignored_ones(project):
    project.write(".gitignore", "build/")
    project.commit()
    project.sh("git init -q vendor; mkdir build; touch new vendor/a.c build/a")
    project.artifact(COMMAND, "protect: [new, vendor/a.c, '!absent', build/]")
    (remark,) = said(project)
    assert "build/ matches no file" in remark
    assert "git ignores" in remark


@pytest.mark.parametrize(
    ("query", "speaks"),
    [
        ("SELECT count(*) FROM t", True),
        ("select coalesce(SUM (a), 0) from t where b = 'group by' -- having", True),
        ("WITH u AS (SELECT a FROM t GROUP BY a) SELECT max(a) FROM u", True),
        ("SELECT count(*) FILTER (WHERE a > 1) FROM t", True),
        ("SELECT a, count(*) FROM t GROUP BY a", False),
        ("SELECT count(*) FROM t HAVING count(*) > 5", False),
        ("SELECT coalesce(sum(a) OVER (), 0) FROM t", False),
        ("SELECT a FROM t WHERE a = (SELECT max(a) FROM t)", False),
        ("SELECT max(a, b), discount(a), count FROM t", False),
    ],
)
def test_an_aggregate_under_min_rows(project, query, speaks):
    spec = {"sql": query, "database": "a.db", "min_rows": 1}
    project.artifact(json.dumps(spec))
    assert ["gives one row" in remark for remark in said(project)] == [True] * speaks
    project.artifact(json.dumps(spec | {"equals": 3}))
    assert said(project) == []


@pytest.mark.parametrize(
    ("schema", "speaks"),
    [
        ({"type": "object", "properties": {"a": {"type": "string"}}}, True),
        ({"items": {"required": ["a"]}, "minItems": 1}, True),
        ({"type": "object", "required": ["a"]}, False),
        ({"$ref": "rows.json"}, False),
    ],
)
def test_a_schema_that_an_empty_object_meets(project, schema, speaks):
    project.write("validators/v.json", json.dumps(schema))
    project.artifact("{file: a.json, validator: v}")
    assert ["an empty `{}` meets" in remark for remark in said(project)] == [True] * speaks


@pytest.mark.parametrize(
    ("spec", "level", "message"),
    [
        ("{file: a.xlsx, contains: Total}", "advice", "`contains` searches the raw bytes"),
        ("{file: 'out/*.PDF', identity: July}", "advice", "`identity` searches the raw bytes"),
        ("{file: a.json.gz, validator: rows}", "errors", "no .gz file can pass"),
        ("{file: a.md, validator: rows}", "errors", "a schema needs JSON"),
        ("{file: a.md, identity: {/kind: a}}", "errors", "a JSON pointer needs JSON"),
    ],
)
def test_a_check_that_cannot_apply_to_its_file(project, spec, level, message):
    project.artifact(spec)
    (remark,) = said(project)
    assert remark.startswith(level)
    assert message in remark


@pytest.mark.parametrize(
    "spec",
    [
        "{file: a.xlsx, validator: program}",
        "{file: a.csv, contains: Total, identity: July}",
        "{file: a.geojson, identity: {/type: Feature}, validator: rows}",
    ],
)
def test_a_check_that_applies_draws_no_remark(project, spec):
    project.write("validators/program.sh", 'test -s "$1"')
    project.artifact(spec)
    assert said(project) == []
