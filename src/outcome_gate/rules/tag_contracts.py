"""The contract that a tag makes, and how the agent is told of tags."""

from __future__ import annotations

import posixpath

from outcome_gate.rules.contract import Contract
from outcome_gate.rules.tags import Tag, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.specs import FileSpec, Spec

_PROMISES = {
    Word.DELIVERS: (
        "It has new content from this work, is not empty, and parses if it is data. "
        "A table has at least one row."
    ),
    Word.PASSES: "That test passes, nothing else breaks, and no test is weakened to get there.",
    Word.FAILS: (
        "That new test runs and fails, and nothing else breaks. "
        "If it uses something that does not exist yet, import that inside the test."
    ),
}
_NO_SUITE = (
    "needs a contract with a `tests` artifact, and this project has none. "
    "The user can get one from `outcome-gate init`. For a file, write [delivers: PATH]"
)


def of(tag: Tag, contracts: dict[str, Contract]) -> Contract:
    suites = _suites_for(tag, contracts) if tag.word is not Word.DELIVERS else []
    contract = _joined(suites) if suites else Contract.blank(tag.name)
    contract.id = tag.name
    contract.tag = tag.word
    contract.promise = _PROMISES[tag.word]
    contract.problem = tag.problem or contract.problem
    if suites:
        contract.based_on = [suite.id for suite in suites]
        contract.artifacts = _with_tag(contract.artifacts, tag)
    elif tag.word is not Word.DELIVERS:
        contract.problem = tag.problem or f"the tag {tag.name} {_NO_SUITE}"
    elif not tag.problem:
        contract.artifacts = [_delivery(tag.value)]
    return contract


def project_suites(contracts: dict[str, Contract]) -> list[Contract]:
    """Those that `init` wrote, or else the likeliest to guard everyday work."""
    usable = [
        contract
        for contract in contracts.values()
        if contract.has_kind("tests") and not contract.params_problem({})
    ]
    from_init = [contract for contract in usable if contract.has_usual_name]
    return from_init or sorted(usable, key=_rank)[:1]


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


def _rank(contract: Contract) -> tuple[bool, int, str]:
    return not contract.when.changed, len(contract.artifacts), contract.id


def _suites_for(tag: Tag, contracts: dict[str, Contract]) -> list[Contract]:
    """A name that starts with a part's folder needs only that part."""
    suites = project_suites(contracts)

    def holds_test(contract: Contract) -> bool:
        folders = [spec["dir"] for spec in contract.artifacts if "dir" in spec]
        return any(tag.value.startswith(f"{folder}/") for folder in folders)

    return list(filter(holds_test, suites)) or suites


def _joined(suites: list[Contract]) -> Contract:
    first, *others = suites
    joined = first.copy()
    for other in others:
        joined.problem = joined.problem or other.problem
        joined.protect = joined.protect + other.protect
        joined.pins = joined.pins | other.pins
        joined.timeout = max(joined.timeout, other.timeout)
        taken = {spec["id"] for spec in joined.artifacts}
        joined.artifacts = joined.artifacts + [
            _renamed(spec, f"{other.id}-{spec['id']}") if spec["id"] in taken else spec
            for spec in other.artifacts
        ]
    return joined


def _renamed(spec: Spec, name: str) -> Spec:
    other = spec.copy()
    other["id"] = name
    return other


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
