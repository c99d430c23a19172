"""One doubt holds one task. Later tasks are judged on their own changes."""

from __future__ import annotations

from outcome_gate.rules.facts import Evidence, Fact, Finding
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import Reason, State

# Each is about one test or one edit, and says nothing against the rest of the work.
_ABOUT_ONE_CHANGE = (
    Reason.TESTS_LOST,
    Reason.TESTS_WEAKENED,
    Reason.FAILING_TEST_CHANGED,
    Reason.ANSWER_HARD_CODED,
    Reason.CHECK_NARROWED,
    Reason.SUPPRESSION_ADDED,
    Reason.INHERITED_FAILURE,
)


def for_task(
    evidence: Evidence, run: Run, task: str, told: tuple[str, ...], other_runs: tuple[Run, ...]
) -> Evidence:
    """With earlier work's doubts set aside. `told` have had their one block in the conversation."""
    holders: dict[str, str] = {}
    for each in (*other_runs, run):  # A tag's run may have been the first to meet a doubt.
        if each.tree == run.tree:
            holders |= each.doubt_holders or {}
    own_holder = _holder(run, task)
    # A doubt at the end of this very turn is about a task that was still open.
    may_be_own = (None, own_holder, _holder(run, None))

    def is_earlier(fact: Fact) -> bool:
        if fact.reason not in _ABOUT_ONE_CHANGE or not fact.token:
            return False
        holder = holders.get(fact.token)
        holds_earlier_work = holder not in may_be_own
        has_had_its_block = fact.token in told and holder != own_holder
        return holds_earlier_work or has_had_its_block

    def set_aside(finding: Finding) -> Finding:
        earlier = [fact.because(Reason.EARLIER_DOUBT) for fact in finding.facts if is_earlier(fact)]
        rest = [fact for fact in finding.facts if not is_earlier(fact)]
        return finding.with_facts([*earlier, *rest]) if earlier else finding

    own = evidence.copy()
    own.findings = list(map(set_aside, evidence.findings))
    return own


def note_holders(run: Run, evidence: Evidence, task: str | None) -> None:
    """`evidence` is what the task, or else the end of the turn, was judged by."""
    tokens = _tokens(evidence)
    if not tokens:
        return
    held_now = dict.fromkeys(tokens, _holder(run, task))
    earlier = run.doubt_holders or {}
    if task:
        run.doubt_holders = earlier | held_now
    else:  # The end of a turn sees every doubt, and takes none from its task.
        run.doubt_holders = held_now | earlier


def inherited(evidence: Evidence) -> list[str]:
    """The tokens of the failures that the start had too."""
    facts = evidence.facts
    return [fact.token for fact in facts if fact.token and fact.reason is Reason.INHERITED_FAILURE]


def note_reported(run: Run, evidence: Evidence) -> None:
    """The user has been shown them, so they block no later turn."""
    if tokens := _tokens(evidence):
        run.reported_doubts = tokens


def were_all_told(evidence: Evidence, run: Run, told: tuple[str, ...]) -> bool:
    faults = [fact.token for fact in evidence.facts if fact.state is not State.VERIFIED]
    return bool(faults) and {*told, *(run.reported_doubts or [])}.issuperset(faults)


def _tokens(evidence: Evidence) -> list[str]:
    doubts = [fact for fact in evidence.facts if fact.reason in _ABOUT_ONE_CHANGE]
    return [fact.token for fact in doubts if fact.token]


def _holder(run: Run, task: str | None) -> str:
    return f"task {task}" if task else f"turn {run.turn}"
