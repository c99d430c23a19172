"""The repository: new commits, what they touch, and whether the remote has them."""

from __future__ import annotations

from outcome_gate.evidence import content
from outcome_gate.kinds.git import remote
from outcome_gate.kinds.git.commits import is_ancestor
from outcome_gate.rules import hashing
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.times import timestamp
from outcome_gate.workspace import git, tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import CheckedKeys, GitRules, GitSpec
    from outcome_gate.rules.turn import Baseline

_SHOWN_PATHS = 10
_MADE_IN_RUN = "a commit made during the run"


def prepare(keys: CheckedKeys) -> GitSpec:
    # A check of a pinned contract is spared the YAML library.
    from outcome_gate.formats.patterns import patterns
    from outcome_gate.formats.yamltext import listed

    written = keys["git"] or {}
    rules: GitRules = {
        "committed": written.get("committed", True),
        "pushed": written.get("pushed", False),
        "touches": [(line, patterns(line)) for line in listed(written.get("touches"))],
    }
    spec: GitSpec = keys
    return {**spec, "git": rules}


def promise(spec: GitSpec) -> str:
    rules = spec["git"]
    text = "there is a new commit"
    if rules["touches"]:
        lines = [line for line, _ in rules["touches"]]
        text += f" touching {', '.join(lines)}"
    if rules["committed"]:
        text += "; nothing is left uncommitted"
    if rules["pushed"]:
        text += "; it is pushed"
    return text


def observe(spec: GitSpec, context: CheckContext) -> Iterator[Fact]:
    root = context.tree
    rules = spec["git"]
    baseline = context.baseline
    head = _head(root)
    committed_at = _commit_time(root, head)
    context.details["modified_at"] = timestamp(committed_at)
    content.record_digest(spec, context, hashing.digest(head.encode()))

    has_moved = not baseline.head or not is_ancestor(root, head, baseline.head)
    if not has_moved and not baseline.is_late:
        seen = "HEAD has no commit that is new since the run began"
        raise Unmet(Reason.HEAD_UNMOVED, seen, "a new commit")
    arrivals = baseline.arrivals
    if arrivals and arrivals.are_new and not arrivals.own_paths:
        seen = "the new commits of HEAD were made by someone else"
        raise Unmet(Reason.HEAD_UNMOVED, seen, "a new commit")
    if rules["pushed"]:
        yield remote.pushed(root, head, context.deadline)
    if has_moved:
        yield from _touched(rules, root, _changed_paths(baseline, head))
    if rules["committed"]:
        yield _committed(context)
    if has_moved:
        context.delivered = ["the commit"]
        yield from _doubts_of_age(baseline, head, committed_at)
    else:
        yield Fact("new commit", Reason.NO_RECORDED_START, _MADE_IN_RUN, "no start was recorded")


def _doubts_of_age(baseline: Baseline, head: str, committed_at: int) -> Iterator[Fact]:
    """Taking in a local branch may be the very work that was asked for, so a person can say."""
    if committed_at < int(baseline.started):
        seen = f"HEAD moved to a commit made at {timestamp(committed_at)}, before the run began"
    elif baseline.arrivals and not baseline.arrivals.own_paths:
        seen = "HEAD has gained only work that was on another branch before the run began"
    else:
        return
    yield Fact("new commit", Reason.OLD_COMMIT, _MADE_IN_RUN, seen).approvable(head)


def _head(root: str) -> str:
    git.output(root, "rev-parse", "--git-dir")  # This raises if git cannot read a repository here.
    head = git.head(root)
    if not head:
        raise Unmet(Reason.NOT_FOUND, "the repository has no commit", "a commit")
    return head


def _commit_time(root: str, commit: str) -> int:
    asked = ("show", "--no-patch", "--no-show-signature", "--format=%ct", commit)
    return int(git.output(root, *asked))


def _changed_paths(baseline: Baseline, head: str) -> list[str]:
    if baseline.arrivals and baseline.arrivals.own_paths:
        return baseline.arrivals.own_paths
    if not baseline.head:
        return list(git.blobs(baseline.tree, head))
    return git.changed_paths(baseline.tree, baseline.head, head)


def _touched(rules: GitRules, root: str, paths: list[str]) -> Iterator[Fact]:
    shown = ", ".join(paths[:_SHOWN_PATHS]) or "no file"
    seen = f"the commits change {shown}"
    yield Fact.of("new commit", bool(paths), Reason.EMPTY, "a commit that changes a file", seen)
    for line, pattern in rules["touches"]:
        holds = any(map(tree.selector(pattern, root), paths))
        yield Fact.of("touches", holds, Reason.PATHS_UNTOUCHED, f"a change to {line}", seen)


def _committed(context: CheckContext) -> Fact:
    """What the user had left uncommitted before the run is not the agent's to commit."""
    before = context.baseline.snapshot
    if not before:
        problem = f"the working tree was not recorded: {context.baseline.problem}"
        raise Unmet(Reason.NO_BASELINE, problem)
    uncommitted = context.snapshot().files
    left = [path for path, now in uncommitted.items() if before.files.get(path, "") != now]
    shown = ", ".join(left[:_SHOWN_PATHS]) or "nothing"
    expected = "all of the run's changes committed"
    return Fact.of("committed", not left, Reason.UNCOMMITTED, expected, f"uncommitted: {shown}")
