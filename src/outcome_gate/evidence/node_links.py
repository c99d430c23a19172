"""Finds the workspace packages that Node would take from another checkout.

A worktree inside the main checkout finds the `node_modules` above it, whose links lead to the main
checkout's packages. Each bundler resolves by itself, so they cannot be redirected.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache

from outcome_gate.evidence.checkouts import Checkouts
from outcome_gate.workspace import git, project

_NO_CODE = (":!*.json", ":!*.yaml", ":!*.lock", ":!*.md")


@cache
def to_other_checkouts(checkouts: Checkouts, tree: str) -> dict[str, str]:
    """Each link's path, by the name of its package."""
    links: dict[str, str] = {}
    for folder in reversed(list(project.upwards(tree))):  # The nearest one wins.
        links |= _packages_in(f"{folder}/node_modules")
    foreign = _foreign(links, checkouts)
    for folder in _package_folders(tree):
        foreign |= _foreign(_packages_in(f"{folder}/node_modules"), checkouts)
    return foreign


def first_in_use_that_differs(checkouts: Checkouts, tree: str) -> str | None:
    links = to_other_checkouts(checkouts, tree)
    for name, link in sorted(links.items()):
        if checkouts.differs_at(link) and _is_in_use(name, link, checkouts.top):
            return link
    return None


def _foreign(packages: dict[str, str], checkouts: Checkouts) -> dict[str, str]:
    return {
        name: path
        for name, path in packages.items()
        if os.path.islink(path) and checkouts.owner_of_code(path)
    }


def _packages_in(folder: str) -> dict[str, str]:
    return {name: f"{folder}/{name}" for name in _names_in(folder)}


def _names_in(folder: str) -> Iterator[str]:
    for name in _listed(folder):
        if name.startswith("@"):
            yield from (f"{name}/{inner}" for inner in _listed(f"{folder}/{name}"))
        else:
            yield name


def _listed(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _package_folders(tree: str) -> list[str]:
    listed = git.output(tree, "ls-files", "-z", "--", "*/package.json", GIT_LITERAL_PATHSPECS="0")
    return [os.path.dirname(f"{tree}/{file}") for file in listed.split("\0") if file]


def _is_in_use(name: str, link: str, top: str) -> bool:
    """A package that its tests reach by relative paths alone is never taken through the link."""
    programs = link.removesuffix(name) + ".bin"
    package = os.path.realpath(link)
    targets = (os.path.realpath(f"{programs}/{program}") for program in _listed(programs))
    if any(project.inside(target, package) for target in targets):
        return True
    spellings = [f"-e{quote}{name}{end}" for quote in "'\"`" for end in (quote, "/")]
    arguments = ["grep", "-qIF", "--untracked", *spellings, "--", *_NO_CODE]
    is_nowhere = git.run(top, *arguments, GIT_LITERAL_PATHSPECS="0").status == 1
    return not is_nowhere
