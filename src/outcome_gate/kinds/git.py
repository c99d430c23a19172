"""The repository: new commits, what they touch, and whether the remote has them."""

from __future__ import annotations

from .. import classify, git, project, store, tree
from ..errors import Unmet
from ..evidence import content
from ..receipts import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..evidence.scene import Scene
    from ..model import Fact, Spec

SHOWN_PATHS = 10


def prepare(spec: Spec) -> Spec:
    from ..contracts.source import listed, patterns

    rules = {"committed": True, "pushed": False, **(spec["git"] or {})}
    touches = [[line, patterns(line)] for line in listed(rules.get("touches"))]
    return {**spec, "git": {**rules, "touches": touches}}


def promise(spec: Spec) -> str:
    rules = spec["git"]
    touching = f" touching {', '.join(line for line, _ in rules['touches'])}" if rules["touches"] else ""
    rest = [
        text for key, text in (("committed", "nothing is left uncommitted"), ("pushed", "it is pushed")) if rules[key]
    ]
    return "; ".join([f"there is a new commit{touching}", *rest])


def observe(spec: Spec, scene: Scene) -> Iterator[Fact]:
    root, rules, baseline = scene.tree, spec["git"], scene.baseline
    git.output(root, "rev-parse", "--git-dir")
    if not (head := project.commit(root)):
        raise Unmet("not_found", "the repository has no commit", "a commit")
    committed_at = int(git.output(root, "show", "--no-patch", "--no-show-signature", "--format=%ct", head))
    scene.record["modified_at"] = timestamp(committed_at)
    content.record_digest(spec, scene, store.digest(head.encode()))
    start = baseline["head"]
    moved = not start or not is_ancestor(root, head, start)
    if not moved and not baseline["late"]:
        raise Unmet("head_unmoved", "HEAD has no commit that is new since the run began", "a new commit")
    if rules["pushed"]:
        yield pushed(root, head, scene.deadline)
    if moved:
        paths = git.entries(root, "diff", "--name-only", "--no-renames", "--relative", start, head) if start else None
        yield from touched(rules, list(git.blobs(root, head)) if paths is None else paths)
    if rules["committed"]:
        yield committed(scene)
    if not moved:
        yield classify.fact("new commit", "no_recorded_start", "a commit made during the run", "no start was recorded")
    elif committed_at < int(baseline["started"]):
        seen = f"HEAD moved to a commit made at {timestamp(committed_at)}, before the run began"
        yield classify.approvable(classify.fact("new commit", "old_commit", "a commit made during the run", seen), head)


def is_ancestor(root: str, old: str, new: str) -> bool:
    finished = git.run(root, "merge-base", "--is-ancestor", old, new)
    if finished.status not in (0, 1):
        raise Unmet("git_failed", f"git cannot compare {old[:12]} with {new[:12]}")
    return not finished.status


def touched(rules: Spec, paths: list[str]) -> Iterator[Fact]:
    seen = f"the commits change {', '.join(paths[:SHOWN_PATHS]) or 'no file'}"
    yield classify.check("new commit", bool(paths), "empty", "a commit that changes a file", seen)
    for line, pattern in rules["touches"]:
        holds = any(tree.selects(pattern, path) for path in paths)
        yield classify.check("touches", holds, "paths_untouched", f"a change to {line}", seen)


def committed(scene: Scene) -> Fact:
    """What the user had left uncommitted before the run is not the agent's to commit."""
    if not (before := scene.baseline["snapshot"]):
        raise Unmet("no_baseline", f"the working tree was not recorded: {scene.baseline['problem']}")
    left = [path for path, now in scene.snapshot()["files"].items() if before["files"].get(path, "") != now]
    seen = f"uncommitted: {', '.join(left[:SHOWN_PATHS]) or 'nothing'}"
    return classify.check("committed", not left, "uncommitted", "all of the run's changes committed", seen)


def pushed(root: str, head: str, deadline: float) -> Fact:
    """This asks the remote. A tracking ref is a local file, and may be stale or forged."""
    branch = project.branch(root) and git.ask(root, "symbolic-ref", "--short", "HEAD")
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    remotes = git.output(root, "remote").split()
    choices = [*(git.ask(root, "config", key) for key in keys), "origin", *remotes]
    if not (remote := next((name for name in choices if name in remotes), None)):
        raise Unmet("unreachable", "the repository has no remote")
    url = git.output(root, "remote", "get-url", "--push", remote).strip()
    top = project.git_top(root) or root
    listing = git.output(top, "ls-remote", "--heads", "--", url, deadline=deadline)
    tips = {ref: tip for tip, ref in (line.split("\t") for line in listing.splitlines())}
    own = [ref for ref in (f"refs/heads/{branch}", git.ask(root, "config", f"branch.{branch}.merge")) if ref in tips]
    holds = head in tips.values()
    for ref in [] if holds else filter(None, own):  # Someone may have pushed on top of it.
        if git.ask(root, "cat-file", "-e", tips[ref]) is None:
            quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
            git.output(top, "fetch", *quietly, "--", url, ref, deadline=deadline)
        holds = holds or is_ancestor(root, head, tips[ref])
    seen = f"{remote} {'has' if holds else 'does not have'} it"
    return classify.check("pushed", holds, "not_pushed", f"{head[:12]} on {remote}", seen)
