"""A file as people save it gives the clean file's result, or a message that names the cause."""

import json
import unicodedata

import pytest
from support.harness import SCHEMA, Project

SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
}
ARTIFACTS = {
    "json": '{\n"kind": "été 報告", "rows": [%s]}\n',
    "jsonl": '{"kind": "été 報告", "rows": [%s]}\n',
    "yaml": "kind: été 報告\nrows: [%s]\n",
    "toml": 'kind = "été 報告"\nrows = [%s]\n',
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("ending", ARTIFACTS)
def test_every_file_may_be_saved_this_way(project, saving, ending):
    save, pointer = SAVINGS[saving], "/0/kind" if ending == "jsonl" else "/kind"
    checks = f"    identity: {{{pointer}: été 報告}}\n    contains: été\n    validator: rows\n"
    project.write(".outcome-gate/config.yaml", save("# été\nrequire_contract: true\n"))
    project.write("validators/rows.json", save(json.dumps(json.loads(SCHEMA), indent=1)))
    project.contract(
        save(f"when:\n  task: résumé\nartifacts:\n  a:\n    file: a.{ending}\n{checks}")
    )
    project.prompt("hello")
    for rows, verdict in (("", "validator_failed schema_violation"), ("1", "verified")):
        project.write(f"a.{ending}", save(ARTIFACTS[ending] % rows))
        assert project.verdict(subject="Le RÉSUMÉ") == verdict
    assert project.complete("other", "2").blocked


@pytest.mark.parametrize("saving", SAVINGS)
def test_settings_may_be_saved_this_way(bare, saving):
    bare.write(".claude/settings.local.json", SAVINGS[saving]('{\n"model": "報告"\n}\n'))
    bare.cli("init")
    assert json.loads(bare.settings.read_text(encoding="utf-8"))["model"] == "報告"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("keys", "cause"), [("contains: été", "not valid UTF-8"), ("validator: rows", "utf-8")]
)
def test_a_legacy_encoding_is_named(project, keys, cause):
    project.artifact(f"{{file: a.json, {keys}}}")
    project.prompt()
    project.write("a.json", '{"rows": ["été"]}'.encode("cp1252"))
    assert cause in project.complete().reason


def test_a_legacy_locale_and_an_awkward_folder(tmp_path):
    project = Project(tmp_path, 'l\'été "報告" $HOME')
    project.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert project.cli("init", "--shared").returncode == 0
    project.hooks = json.loads(
        (project.root / ".claude/settings.json").read_text(encoding="utf-8")
    )["hooks"]
    project.write("validators/check.sh", 'grep -q é "$1"')
    project.contract(
        "protect: [src]\nartifacts: {été: {file: résumé 報告.txt, validator: check}}", "été"
    )
    project.commit()
    project.prompt("[contract:été]")
    assert "résumé 報告.txt" in project.stop().reason
    project.write("résumé 報告.txt", "é")
    assert not project.stop().blocked
    assert "été" in project.cli("report").stdout
