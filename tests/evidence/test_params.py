"""Params, secrets and sensitive artifacts, which every kind shares."""

import hashlib

import pytest
from support.harness import GOOD

MONTH = "params: {month: required, kind: monthly}"
FILE = "{file: 'out/${month}.json', identity: {/kind: '${kind}'}}"


def test_the_user_sets_params_and_a_task_cannot(project):
    project.artifact(FILE, MONTH)
    assert "out/2026-07.json" in project.prompt("[contract:report month=2026-07]").context
    project.write("out/easy.json", GOOD)
    assert project.verdict(subject="[contract:report month=easy]") == "missing not_found"
    project.write("out/2026-07.json", GOOD)
    assert project.verdict() == "verified"


def test_each_set_of_params_is_its_own_run_with_its_own_baseline(project):
    project.artifact(FILE, MONTH)
    project.write("out/b.json", GOOD, age=100)
    project.prompt("[contract:report month=a]", env={"OUTCOME_GATE_CONTRACT": "report month=b"})
    project.write("out/a.json", GOOD)
    project.sh("touch out/b.json")
    project.stop()
    assert project.states() == ["verified", "uncertain"]


def test_a_param_that_is_absent_or_unknown_is_named(project):
    project.artifact(FILE, MONTH)
    assert "needs the param 'month'" in project.prompt().notice
    assert project.verdict() == "unverified bad_params"
    assert "has no param 'mont'" in project.prompt("[contract:report mont=1]").notice


def test_a_param_is_no_wildcard_and_cannot_leave_the_project(project):
    project.artifact(FILE, MONTH)
    project.prompt("[contract:report month=*] [contract:report month=../../outside]")
    project.write("out/a.json", GOOD)
    project.write("../outside.json", GOOD)
    project.stop()
    assert project.states() == ["missing", "wrong_artifact"]


def test_a_shell_gets_params_and_secrets_as_variables(project):
    script = 'echo "${month}" "${env:WORD}" >> seen'
    project.contract(
        f"{MONTH}\nartifacts:\n"
        f"  a: {{command: '{script}'}}\n"
        f"  b: {{command: [sh, -ec, '{script}']}}"
    )
    project.prompt('[contract:report month="$(touch bad); x"]')
    assert project.verdict(env={"WORD": "`touch bad`"}) == "verified"
    assert project.sh("cat seen").splitlines() == ["$(touch bad); x `touch bad`"] * 2
    assert not (project.root / "bad").exists()


def test_run_id_ties_a_file_to_its_run(project):
    project.artifact("{file: a.txt, identity: 'run ${run_id}'}")
    context = project.prompt().context
    project.write("a.txt", "run 000000000000")
    assert project.verdict() == "wrong_artifact identity_mismatch"
    project.write("a.txt", text := f"run {project.last['run_id']}")
    assert text in context
    assert project.verdict() == "verified"


@pytest.mark.quick
def test_a_secret_is_needed_and_never_shown(project):
    project.artifact("{command: [echo, 'a ${env:WORD}'], contains: 'b ${env:WORD}'}")
    assert project.verdict() == "unverified secret_unset"
    assert project.verdict(env={"WORD": 'se"cret'}) == "validator_failed text_absent"
    assert "cret" not in project.reply.reason
    assert project.run(["grep", "-rE", 'se.?"cret', project.root, project.home]).returncode == 1


def test_a_sensitive_artifact_has_a_keyed_digest_and_is_not_quoted(project):
    project.artifact("{file: a.json, identity: {/pin: 1111}, sensitive: true}")
    project.prompt()
    project.write("a.json", content := '{"pin": "four-three"}')
    assert project.verdict() == "wrong_artifact identity_mismatch"
    assert "four-three" not in project.reply.reason
    assert project.last["artifacts"][0]["hmac_sha256"]
    assert hashlib.sha256(content.encode()).hexdigest() not in project.log.read_text()


def test_observe_for_waits_for_a_late_file_and_then_gives_up(project):
    project.artifact("{file: a, observe_for: 0.3s}")
    project.prompt()
    assert project.verdict() == "missing not_found"
    project.stop("[waiting: the file]")
    project.artifact("{command: 'echo >> tries; test $(wc -l < tries) = 3', observe_for: 8m}")
    project.prompt()
    assert project.verdict() == "verified"
