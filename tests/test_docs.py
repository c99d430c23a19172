"""The docs' commands run, print what the docs show, and every contract in them passes lint."""

import re

import pytest
from harness import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(language):
    found = [(page, re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)) for page in PAGES]
    return [pytest.param(text, id=f"{page.name}-{n}") for page, texts in found for n, text in enumerate(texts)]


def steady(text):
    return re.sub(r"\b[0-9a-f]{12}\b|\d{4}-\d\d-\d\d[T ][\d:]+Z?", "*", text).strip()


@pytest.mark.parametrize("text", blocks("console"))
def test_a_session_prints_what_it_shows(bare, text):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        done = bare.run(["bash", "-c", f"exec 2>&1; {command}"], {"CHECKOUT": str(REPOSITORY)})
        assert steady(done.stdout) == steady(shown), command


@pytest.mark.parametrize("text", [block for block in blocks("yaml") if "artifacts:" in block.values[0]])
def test_a_contract_passes_lint(project, text):
    project.sh(f"cp -r {REPOSITORY}/validators .")
    project.write("contracts/shown.yaml", text)
    done = project.cli("lint")
    assert done.returncode == 0, done.stdout
    if named := re.match(r"# (contracts/\S+)\n", text):
        assert text.partition("\n")[2] in (REPOSITORY / named[1]).read_text()
