"""Remembers the tree that a check failed on, until that check passes."""

from __future__ import annotations

from contextlib import suppress

from outcome_gate.evidence import hangs
from outcome_gate.rules import limits
from outcome_gate.rules.blocks import Block
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Finding
from outcome_gate.rules.policy import Outcome, Trigger
from outcome_gate.rules.states import REPAIRABLE, State
from outcome_gate.runs import holders, run_store
from outcome_gate.runs.inspection import Inspection
from outcome_gate.system import digests
from outcome_gate.workspace import git, tree


def update(outcome: Outcome, trigger: Trigger, inspection: Inspection) -> None:
    findings = outcome.whole_evidence.findings
    passed = {finding.artifact_id for finding in findings if finding.state is State.VERIFIED}
    blocks = [block for block in inspection.blocks if block.artifact_id not in passed]
    for finding in filter(_has_failed, findings):
        with suppress(Unmet, OSError):  # The start is still there to compare with.
            _add(blocks, finding, trigger, inspection)
    if blocks != inspection.blocks:
        run_store.save_blocks(outcome.run.id, blocks)


def _has_failed(finding: Finding) -> bool:
    # A failure that was asked for counts too.
    is_failure = finding.state in REPAIRABLE or bool(finding.failed)
    return is_failure and finding.details["kind"] in hangs.KINDS


def _add(blocks: list[Block], finding: Finding, trigger: Trigger, inspection: Inspection) -> None:
    """Only a first failure counts, so that an edit between two failures still shows."""
    root = inspection.tree
    earlier = [block for block in blocks if block.is_about(finding.artifact_id, root)]
    known = {name for block in earlier for name in block.failed}
    failed = [name for name in finding.failed if name not in known]
    if (earlier and not failed) or len(earlier) >= limits.BLOCKS:
        return
    may_await_later_task = finding.state in REPAIRABLE and not finding.has_failed_first_try
    block = Block(
        artifact_id=finding.artifact_id,
        tree=root,
        position=git.position(root),
        snapshot=tree.snapshot(root, digests.Cache(root)),
        failed=failed,
        is_amid_plan=trigger.has_other_open_tasks and may_await_later_task,
    )
    holders.hold_for_block(inspection.run, inspection.pinned.contract, block)
    blocks.append(block)
