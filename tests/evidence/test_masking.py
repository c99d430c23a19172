"""No part, spelling or piece of a secret reaches the feedback, and the rest stays legible."""

import base64
import json
import time
from urllib.parse import quote

import pytest

from outcome_gate.evidence.masking import masked

KEY = "Zq7xK2mV9pLw4RtB8nYc3HdF6sJg"
ODD = "p@ss/w'rd \"9\u00e9"
DATABASE = f"postgresql://shop:{quote(ODD, safe='')}@db.example.test/orders_production"


def basic(login):
    return base64.b64encode(login.encode()).decode()


def shown(project, output, env, declared=True):
    """What the agent is told when a command prints this and fails."""
    project.artifact(f"{{command: 'cat printed; false', env: [{'VALUE' if declared else 'LANG'}]}}")
    project.write("printed", output.encode())
    assert project.verdict(env=env) == "validator_failed nonzero_exit"
    return project.reply.reason


def kept(project):
    files = (file for file in project.state.rglob("*") if file.is_file())
    return "".join(file.read_text(errors="replace") for file in files)


@pytest.mark.parametrize(
    ("secret", "printed"),
    [
        (f"https://h.test/a?user=1&password={KEY}", [KEY]),
        (f"https://{KEY}@h.test/", [KEY, basic(f"{KEY}:")]),
        (f"https://h.test/hooks/{KEY}", [KEY]),
        (f"postgresql://u:ab/c@d#{KEY}@h.test/db", [f"ab/c@d#{KEY}"]),
        (DATABASE, [ODD, quote(ODD), json.dumps(ODD)[1:-1], repr(ODD)[1:-1], basic(f"shop:{ODD}")]),
        ("redis://:hunter2@h.test", ["hunter2"]),
        ("redis://admin:banana@h.test", ["banana", "admin"]),
        ("host=h.test user=shop password='two w0rds'", ["two w0rds"]),
        (f"Server=h.test;User Id=shop;Pwd={KEY};", [KEY]),
        (f"Bearer {KEY}", [KEY]),
        (f"Basic {basic(f'shop:{KEY}')}", [KEY]),
        (KEY, [KEY[5:13], KEY[:20], KEY[9:], f"{KEY[:5]}\x1b[31m{KEY[5:10]}\x1b[0m"]),
    ],
)
def test_parts_spellings_and_pieces_are_masked(project, secret, printed):
    output = "".join(f"h.test said <{text}> again\n" for text in printed)
    reason = shown(project, output, {"VALUE": secret})
    assert reason.count("h.test said <***> again") == len(printed)
    assert kept(project).count("h.test said <***> again") >= len(printed)
    assert not any(f"<{text}>" in kept(project) for text in printed)


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_password_is_masked_in_a_basic_header_with_any_user(project, user):
    header = basic(f"{user}:{KEY}")
    reason = shown(project, f"Authorization: Basic {header}", {"VALUE": KEY})
    assert "Authorization: Basic" in reason
    assert not any(header[at : at + 6] in reason for at in range(4, len(header) - 6))


def test_a_short_start_or_end_is_masked_at_a_cut(project):
    output = f"{KEY[-5:]} first\nassert '{KEY[:6]}...{KEY[-4:]}' == 1\nlast {KEY[:4]}"
    assert "*** first\nassert '***...***' == 1\nlast ***" in shown(project, output, {"VALUE": KEY})


@pytest.mark.quick
def test_what_pytest_cut_is_masked(project):
    test = "def test_a():\n    keys = os.environ['VALUE'] * 20\n    assert keys == 1\n"
    project.write("test_a.py", f"import os\n{test}")
    project.artifact("{command: pytest -q, env: [VALUE]}")
    assert project.verdict(env={"VALUE": KEY}) == "validator_failed nonzero_exit"
    assert "***...***" in project.reply.reason
    assert not any(KEY[at : at + 4] in project.reply.reason for at in range(len(KEY) - 3))


@pytest.mark.parametrize("address", ["http://{host}/?password={key}", "http://{key}@{host}/"])
def test_a_secret_address_that_fails_gives_nothing_away(project, serve, address):
    site = serve({})
    moved = (302, {"Location": f"/again?sent={KEY}"}, b"")
    site.pages |= dict.fromkeys(["/", f"/?password={KEY}", f"/again?sent={KEY}"], moved)
    host = site.url.removeprefix("http://")
    project.artifact("{url: '${env:VALUE}', contains: ok}")
    verdict = project.verdict(env={"VALUE": address.format(host=host, key=KEY)})
    assert verdict == "unverified unreachable"
    assert host in project.reply.reason
    assert KEY[:8] not in project.reply.reason + project.reply.notice + kept(project)


def test_an_address_with_a_password_counts_without_being_declared(project):
    output = f"shop/db.py: db.example.test refused <{ODD}> for orders_production"
    reason = shown(project, output, {"DATABASE_URL": DATABASE}, declared=False)
    assert output.replace(ODD, "***") in reason


def test_hosts_paths_and_ordinary_words_survive(project):
    env = {
        "VALUE": f"{DATABASE}?sslmode=require&password={KEY}",
        "CACHE_URL": "redis://test:test@localhost/0",
        "LOCAL_URL": "postgresql://postgres:postgres@localhost/app",
        "SSH_KEY_FILE": f"{project.root}/id_rsa",
    }
    output = (
        f"1 test failed in {project.root}/workshop.py\n"
        "postgresql at db.example.test: password for orders_production, sslmode=require"
    )
    assert output in shown(project, output, env)


@pytest.mark.parametrize("unit", ["x", "\n", ".", "...a", "://a:", KEY, "ab "])
def test_the_largest_output_is_masked_quickly(unit):
    text = unit * (64 * 1024 * 1024 // len(unit)) + KEY
    began = time.process_time()
    result = masked(text, {KEY, DATABASE, "redis://ab:ab@h.test"})
    assert time.process_time() - began < 3
    assert result.endswith("***")
    assert KEY[:4] not in result


def test_a_secret_that_a_later_artifact_declares_is_masked_in_an_earlier_one(project):
    project.contract(
        "artifacts:\n  a: {command: echo $WORD; false}\n  b: {command: 'true ${env:WORD}'}"
    )
    assert project.verdict(env={"WORD": "Zq81-xk4Pw"}) == "validator_failed nonzero_exit"
    assert "Zq81" not in project.reply.reason
