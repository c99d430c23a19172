"""The contract that a tag makes, and how the agent is told of tags."""

from __future__ import annotations

import posixpath

from outcome_gate.rules.contract import Contract
from outcome_gate.rules.tags import Tag, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.specs import FileSpec, Spec

_USUAL_SUITE = "tests"
_PROMISES = {
    Word.DELIVERS: "It has new content from this work, is not empty, and parses if it is data.",
    Word.PASSES: "That test passes, nothing else breaks, and no test is weakened to get there.",
    Word.FAILS: "That new test runs and fails, and nothing else breaks.",
}
_NO_SUITE = (
    "needs a contract with a `tests` artifact, and this project has none. "
    "The user can get one from `outcome-gate init`. For a file, write [delivers: PATH]"
)


def of(tag: Tag, contracts: dict[str, Contract]) -> Contract:
    suite = project_suite(contracts) if tag.word is not Word.DELIVERS else None
    contract = suite.copy() if suite else Contract.blank(tag.name)
    contract.id = tag.name
    contract.tag = tag.word
    contract.promise = _PROMISES[tag.word]
    contract.problem = tag.problem or contract.problem
    if suite:
        contract.based_on = suite.id
        contract.artifacts = _with_tag(suite.artifacts, tag)
    elif tag.word is not Word.DELIVERS:
        contract.problem = tag.problem or f"the tag {tag.name} {_NO_SUITE}"
    elif not tag.problem:
        contract.artifacts = [_delivery(tag.value)]
    return contract


def project_suite(contracts: dict[str, Contract]) -> Contract | None:
    """The one that `init` wrote, or else the likeliest to guard everyday work."""
    usable = [
        contract
        for contract in contracts.values()
        if contract.has_kind("tests") and not contract.params_problem({})
    ]
    return min(usable, key=_rank, default=None)


def introduction(has_suite: bool) -> str:
    lines = [
        "outcome-gate checks your work. Put one of these tags in the subject of each task that "
        "you create, and the task completes only once it holds:",
        "[delivers: PATH] that file, folder or glob has new content",
    ]
    if has_suite:
        lines += [
            "[passes: TEST] that test passes, as in tests/test_a.py::test_b. Name the one that "
            "shows the work, even if you have yet to write it",
            "[fails: TEST] that new test runs and fails, as when you reproduce a bug",
        ]
    lines += [
        "[delivers: nothing] for research or review, which changes no file",
        "A tag cannot be taken back, so name the path or test exactly.",
    ]
    return "\n".join(lines)


def _rank(contract: Contract) -> tuple[bool, bool, int, str]:
    is_usual = contract.id == _USUAL_SUITE
    return not is_usual, not contract.when.changed, len(contract.artifacts), contract.id


def _with_tag(specs: list[Spec], tag: Tag) -> list[Spec]:
    """Any of its suites may have the test, so only the last can say that none has."""
    suites = [spec["id"] for spec in specs if spec["kind"] == "tests"]
    return [
        {**spec, "tag": tag.name, "is_last_suite": spec["id"] == suites[-1]}
        if spec["kind"] == "tests"
        else spec
        for spec in specs
    ]


def _delivery(path: str) -> FileSpec:
    return {
        "kind": "file",
        "id": "file",
        "file": posixpath.normpath(path),
        "fresh": "changed",
        "min_files": 1,
        "sensitive": False,
        "validator": [],
        "is_from_tag": True,
    }
