"""Looks at each artifact of a contract, in a child process that can be killed."""

from __future__ import annotations

import os
import time

from outcome_gate import kinds
from outcome_gate.evidence import hangs
from outcome_gate.evidence.context import BytesRead, CheckContext
from outcome_gate.rules.disclosures import Disclosure
from outcome_gate.rules.errors import Unmet, explain
from outcome_gate.rules.facts import Fact, Finding
from outcome_gate.rules.states import REPAIRABLE, Reason, State
from outcome_gate.system import digests, isolation, process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.receipt import ArtifactDetails
    from outcome_gate.rules.run import Run
    from outcome_gate.rules.specs import Spec
    from outcome_gate.rules.turn import Baseline

# What is seen for these reasons quotes nothing of the artifact.
_SAFE_FOR_SENSITIVE = (
    Reason.NOT_FOUND,
    Reason.EMPTY,
    Reason.TOO_SMALL,
    Reason.WRONG_FORMAT,
    Reason.SECRET_UNSET,
    Reason.EXTRA_MISSING,
    Reason.UNREADABLE,
    Reason.OVER_LIMIT,
    Reason.NOT_ASKED,
    Reason.OTHER_CHECKOUTS_CODE,
    Reason.IGNORED_FILE_ABSENT,
)
_WITHHELD = "withheld, because the artifact is sensitive"
_STABLE = "the same bytes throughout; a check that writes it must come before it in the contract"


class Gathering:
    def __init__(self, run: Run, baseline: Baseline, deadline: float) -> None:
        self.context = CheckContext(run, baseline, deadline)
        self.keeps_all_facts = False  # Otherwise those that hold are dropped.
        self.waits_for_late_evidence = True

    def findings(self, specs: list[Spec]) -> list[Finding]:
        """One for each artifact. If the child stalls or dies, at least one is not `verified`."""
        received, fault = isolation.isolated(
            lambda: self._look_at_all(specs), self.context.deadline
        )
        latest = {finding.artifact_id: finding for finding in map(Finding.from_json, received)}
        if fault:
            process.end_marked(self.context.mark, os.getpid())
            unfinished = [spec for spec in specs if spec["id"] not in latest]
            cut_short = Fact("check", fault.reason, "", str(fault))
            for spec in unfinished or specs:
                latest[spec["id"]] = Finding.of(spec["id"], [cut_short], _blank_details(spec))
        return [latest[spec["id"]] for spec in specs]

    def _look_at_all(self, specs: list[Spec]) -> Iterator[Finding]:
        context = self.context
        opinions_last = sorted(specs, key=_is_opinion)
        for spec in opinions_last:
            finding = self._finding(spec)
            context.findings[spec["id"]] = finding
            context.read_for[spec["id"]] = context.read
            context.secrets.update(_declared_secrets(specs))
            yield self._presentable(spec, finding)
        # A validator, a later command or another process may have rewritten what was judged.
        for spec in specs:
            if changed := digests.first_changed(context.read_for[spec["id"]].files):
                seen = (
                    f"{os.path.relpath(changed, context.tree)} changed while it was being checked"
                )
                unstable = Fact("stable", Reason.CHANGED_DURING_CHECK, _STABLE, seen)
                details = context.findings[spec["id"]].details
                yield self._presentable(spec, Finding.of(spec["id"], [unstable], details))

    def _finding(self, spec: Spec) -> Finding:
        """A new one, or an earlier one that still stands."""
        context = self.context
        context.read = BytesRead()

        def look() -> Finding:
            return hangs.explained(self._look_until_there(spec), spec, context)

        is_costly = spec["kind"] in kinds.COSTLY
        may_hang = spec["kind"] in hangs.KINDS and context.baseline.snapshot is not None
        if not is_costly and not may_hang:
            return look()
        from outcome_gate.evidence import reuse  # Quick checks are spared it.

        if is_costly:
            return reuse.finding(spec, context, look)
        return reuse.of_command(spec, context, look)

    def _look_until_there(self, spec: Spec) -> Finding:
        """Look again until the evidence is there or the artifact's `observe_for` ends."""
        context = self.context
        began = time.monotonic()
        may_wait = self.waits_for_late_evidence and not _is_opinion(spec)
        window = spec.get("observe_for", 0) if may_wait else 0
        closes = min(began + window, context.deadline - 1)
        pause = 0.05
        while True:
            finding = self._look_once(spec)
            left = closes - time.monotonic()
            if finding.state is State.VERIFIED or left <= 0:
                finding.details["duration_ms"] = round((time.monotonic() - began) * 1000)
                return finding
            time.sleep(min(pause, left))
            pause = min(pause * 1.5, 1)

    def _look_once(self, spec: Spec) -> Finding:
        context = self.context
        context.details = _blank_details(spec)
        context.read = BytesRead()
        context.disclosed = {}
        context.failed = []
        context.delivered = []
        context.was_met_before = False
        context.has_failed_first_try = False
        finding = Finding.of(spec["id"], list(self._facts(spec)), context.details)
        finding.failed = tuple(context.failed)
        finding.delivered = tuple(context.delivered)
        finding.was_met_before = context.was_met_before
        finding.has_failed_first_try = context.has_failed_first_try
        told = {topic: sorted({*names}) for topic, names in context.disclosed.items() if names}
        if told:
            finding.disclosures = tuple(Disclosure.of(topic, told[topic]) for topic in told)
            finding.details["disclosed"] = {topic: len(told[topic]) for topic in told}
        return finding

    def _facts(self, spec: Spec) -> Iterator[Fact]:
        """A kind yields its facts lazily and in order, so nothing runs after one that fails."""
        try:
            self.context.adopt_session_env()
            for fact in kinds.load(spec["kind"]).observe(spec, self.context):
                yield fact.after_approvals(self.context.run.approved)
                if fact.state in REPAIRABLE or fact.reason is Reason.IGNORED_FILE_ABSENT:
                    return
        except Unmet as error:
            yield Fact(spec["kind"], error.reason, error.expected, str(error))
        except OSError as error:
            yield Fact(spec["kind"], Reason.UNREADABLE, "", explain(error))
        except Exception as error:
            yield Fact(spec["kind"], Reason.GATE_FAULT, "", explain(error))

    def _presentable(self, spec: Spec, finding: Finding) -> Finding:
        """Nothing leaves the child process unmasked."""
        kept = [fact for fact in finding.facts if self.keeps_all_facts or fact.reason]
        shown = finding.copy()
        shown.facts = [self._masked(spec, fact) for fact in kept]
        shown.disclosures = tuple(self._masked_names(spec, one) for one in finding.disclosures)
        return shown

    def _masked_names(self, spec: Spec, disclosure: Disclosure) -> Disclosure:
        from outcome_gate.evidence.masking import masked  # A plain pass is spared it.

        shown = disclosure.copy()
        secrets = self.context.secrets
        shown.names = _WITHHELD if spec["sensitive"] else masked(shown.names, secrets)
        shown.listed = [] if spec["sensitive"] else [masked(name, secrets) for name in shown.listed]
        return shown

    def _masked(self, spec: Spec, fact: Fact) -> Fact:
        from outcome_gate.evidence.masking import masked  # A pass is spared it.

        secrets = self.context.secrets
        is_safe = fact.condition == "fresh" or fact.reason in _SAFE_FOR_SENSITIVE
        is_withheld = spec["sensitive"] and not is_safe and not fact.quotes_nothing
        shown = fact.saying(_WITHHELD if is_withheld else masked(fact.seen, secrets))
        shown.expected = masked(fact.expected, secrets)
        return shown


def _is_opinion(spec: Spec) -> bool:
    """Whether it is about other artifacts."""
    return "targets" in spec


def _declared_secrets(specs: list[Spec]) -> list[str]:
    """Every program inherits them, so any artifact's output may show one that another declares."""
    _, *after_placeholders = str(specs).split("${env:")
    names = [text[: text.find("}")] for text in after_placeholders]
    for spec in specs:
        passed_on = spec.get("env")
        if isinstance(passed_on, list):
            names += passed_on
    return [os.environ[name] for name in names if os.environ.get(name)]


def _blank_details(spec: Spec) -> ArtifactDetails:
    validators = spec["validator"]
    return {
        "kind": spec["kind"],
        "evidence_source": kinds.SOURCES[spec["kind"]],
        "modified_at": None,
        "sha256": None,
        "expected_sha256": None,
        "validator": validators[0]["name"] if validators else None,
        "validator_exit_code": None,
    }
