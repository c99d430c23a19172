"""The docs' commands run, print what the docs show, and every contract in them passes lint."""

import json
import re

import pytest
from support.harness import REPOSITORY, SCHEMAS

from outcome_gate import kinds
from outcome_gate.evidence.context import CREDENTIALS
from outcome_gate.rules.states import Reason

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(language):
    found = [
        (page, re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))
        for page in PAGES
    ]
    return [
        pytest.param(text, id=f"{page.name}-{n}")
        for page, texts in found
        for n, text in enumerate(texts)
    ]


def steady(text):
    return re.sub(r"\b[0-9a-f]{12}\b|\d{4}-\d\d-\d\d[T ][\d:]+Z?", "*", text).strip()


@pytest.mark.parametrize("text", blocks("console"))
def test_a_session_prints_what_it_shows(bare, text):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        done = bare.run(["bash", "-c", f"exec 2>&1; {command}"], {"CHECKOUT": str(REPOSITORY)})
        assert steady(done.stdout) == steady(shown), command


@pytest.mark.parametrize(
    "text", [block for block in blocks("yaml") if "artifacts:" in block.values[0]]
)
def test_a_contract_passes_lint(project, text):
    project.sh(f"cp -r {REPOSITORY}/validators .")
    project.write("contracts/shown.yaml", text)
    done = project.cli("lint")
    assert done.returncode == 0, done.stdout
    if named := re.match(r"# (contracts/\S+)\n", text):
        assert text.partition("\n")[2] in (REPOSITORY / named[1]).read_text()


@pytest.mark.parametrize("text", blocks("python"))
def test_a_program_runs(project, text):
    project.sh(f"cp -r {REPOSITORY}/{{contracts,validators}} .")
    assert project.run(["python", "-c", text]).stderr == ""
    assert project.states() == ["verified"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", page.read_text())
    ):
        assert (page.parent / target).exists(), target
        headings = (
            re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.M) if anchor else []
        )
        assert not anchor or anchor in [
            heading.replace("`", "").lower().replace(" ", "-") for heading in headings
        ], anchor


def test_the_published_lists_are_the_codes():
    assert all(
        f"`{name}`" in (REPOSITORY / "docs/contracts.md").read_text()
        for name in (*CREDENTIALS, *kinds.NAMES)
    )
    schema = json.loads((SCHEMAS / "receipt.schema.json").read_text())
    assert set(schema["$defs"]["reason"]["enum"]) == {*Reason, None}
