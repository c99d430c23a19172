"""The states, and the fixed vocabulary of reasons. docs/states.md explains them."""

from __future__ import annotations

from enum import StrEnum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class State(StrEnum):
    MISSING = "missing"
    WRONG_ARTIFACT = "wrong_artifact"
    STALE = "stale"
    HASH_MISMATCH = "hash_mismatch"
    VALIDATOR_FAILED = "validator_failed"
    UNVERIFIED = "unverified"
    UNCERTAIN = "uncertain"
    WAITING = "waiting"
    VERIFIED = "verified"
    NEEDS_HUMAN = "needs_human"  # No evidence gives this. A run takes it after its last attempt.


# The work is at fault, so the agent is asked to repair it.
REPAIRABLE = (
    State.MISSING,
    State.WRONG_ARTIFACT,
    State.STALE,
    State.HASH_MISMATCH,
    State.VALIDATOR_FAILED,
)
# Nothing says that the work is wrong, and nothing that it is right.
UNSETTLED = (State.UNVERIFIED, State.UNCERTAIN, State.WAITING)
ORDER = (*REPAIRABLE, *UNSETTLED, State.VERIFIED)


def worst(states: Iterable[State]) -> State:
    """Success needs positive proof, so no evidence at all is `unverified`."""
    return min(states, key=ORDER.index, default=State.UNVERIFIED)


class Reason(StrEnum):
    """Why a condition does not simply hold, with the state that follows from it."""

    state: State

    def __new__(cls, value: str, state: State = State.UNVERIFIED) -> Reason:
        member = str.__new__(cls, value)
        member._value_ = value
        member.state = state
        return member

    NOT_FOUND = "not_found", State.MISSING
    EMPTY = "empty", State.MISSING
    TOO_FEW_FILES = "too_few_files", State.MISSING
    TOO_FEW_ROWS = "too_few_rows", State.MISSING
    TOO_SMALL = "too_small", State.MISSING
    NOT_PUSHED = "not_pushed", State.MISSING

    PATHS_UNTOUCHED = "paths_untouched", State.WRONG_ARTIFACT
    IDENTITY_MISMATCH = "identity_mismatch", State.WRONG_ARTIFACT
    OUTSIDE_PROJECT = "outside_project", State.WRONG_ARTIFACT
    WRONG_TYPE = "wrong_type", State.WRONG_ARTIFACT
    WRONG_FORMAT = "wrong_format", State.WRONG_ARTIFACT

    UNCHANGED_SINCE_START = "unchanged_since_start", State.STALE
    PREDATES_RUN = "predates_run", State.STALE
    TOO_OLD = "too_old", State.STALE
    HEAD_UNMOVED = "head_unmoved", State.STALE

    DIGEST_MISMATCH = "digest_mismatch", State.HASH_MISMATCH

    UNPARSABLE = "unparsable", State.VALIDATOR_FAILED
    TEXT_ABSENT = "text_absent", State.VALIDATOR_FAILED
    TEXT_PRESENT = "text_present", State.VALIDATOR_FAILED
    TEXT_NOT_ADDED = "text_not_added", State.VALIDATOR_FAILED
    NO_MATCH = "no_match", State.VALIDATOR_FAILED
    MALFORMED_TABLE = "malformed_table", State.VALIDATOR_FAILED
    COLUMN_MISSING = "column_missing", State.VALIDATOR_FAILED
    BLANK_CELL = "blank_cell", State.VALIDATOR_FAILED
    REPEATED_VALUE = "repeated_value", State.VALIDATOR_FAILED
    SCHEMA_VIOLATION = "schema_violation", State.VALIDATOR_FAILED
    NONZERO_EXIT = "nonzero_exit", State.VALIDATOR_FAILED
    TESTS_FAILED = "tests_failed", State.VALIDATOR_FAILED
    NO_TESTS_RAN = "no_tests_ran", State.VALIDATOR_FAILED
    REQUIRED_TEST = "required_test", State.VALIDATOR_FAILED
    MAY_HANG = "may_hang", State.VALIDATOR_FAILED
    STATUS_MISMATCH = "status_mismatch", State.VALIDATOR_FAILED
    HEADER_MISMATCH = "header_mismatch", State.VALIDATOR_FAILED
    NOT_RENDERED = "not_rendered", State.VALIDATOR_FAILED
    ROWS_DIFFER = "rows_differ", State.VALIDATOR_FAILED
    UNCOMMITTED = "uncommitted", State.VALIDATOR_FAILED
    JUDGE_REJECTED = "judge_rejected", State.VALIDATOR_FAILED
    NEEDS_IGNORED_FILE = "needs_ignored_file", State.VALIDATOR_FAILED

    NO_CONTRACT = "no_contract", State.UNVERIFIED
    NOTHING_TO_DELIVER = "nothing_to_deliver", State.UNVERIFIED
    BAD_TAG = "bad_tag", State.UNVERIFIED
    UNKNOWN_CONTRACT = "unknown_contract", State.UNVERIFIED
    BAD_CONTRACT = "bad_contract", State.UNVERIFIED
    BAD_PARAMS = "bad_params", State.UNVERIFIED
    PROJECT_GONE = "project_gone", State.UNVERIFIED
    NO_RECORDED_START = "no_recorded_start", State.UNVERIFIED
    NO_BASELINE = "no_baseline", State.UNVERIFIED
    CLOCK_STEPPED_BACK = "clock_stepped_back", State.UNVERIFIED
    UNREADABLE = "unreadable", State.UNVERIFIED
    OVER_LIMIT = "over_limit", State.UNVERIFIED
    SECRET_UNSET = "secret_unset", State.UNVERIFIED
    CANNOT_START = "cannot_start", State.UNVERIFIED
    KILLED = "killed", State.UNVERIFIED
    TIMED_OUT = "timed_out", State.UNVERIFIED
    GIT_FAILED = "git_failed", State.UNVERIFIED
    BAD_REPORT = "bad_report", State.UNVERIFIED
    NO_TEST_LIST = "no_test_list", State.UNVERIFIED
    UNREACHABLE = "unreachable", State.UNVERIFIED
    QUERY_FAILED = "query_failed", State.UNVERIFIED
    BROWSER_FAILED = "browser_failed", State.UNVERIFIED
    JUDGE_FAILED = "judge_failed", State.UNVERIFIED
    EXTRA_MISSING = "extra_missing", State.UNVERIFIED
    WORK_KILLED = "work_killed", State.UNVERIFIED
    HOOKS_REMOVED = "hooks_removed", State.UNVERIFIED
    GATE_FAULT = "gate_fault", State.UNVERIFIED
    OTHER_CHECKOUTS_CODE = "other_checkouts_code", State.UNVERIFIED
    IGNORED_FILE_ABSENT = "ignored_file_absent", State.UNVERIFIED
    COMMITS_LEFT = "commits_left", State.UNVERIFIED
    WAIVED = "waived", State.UNVERIFIED

    PIN_CHANGED = "pin_changed", State.UNCERTAIN
    STATE_LOST = "state_lost", State.UNCERTAIN
    SAME_BYTES = "same_bytes", State.UNCERTAIN
    COMMITTED_BYTES = "committed_bytes", State.UNCERTAIN
    DATED_IN_FUTURE = "dated_in_future", State.UNCERTAIN
    CHANGED_DURING_CHECK = "changed_during_check", State.UNCERTAIN
    TESTS_LOST = "tests_lost", State.UNCERTAIN
    TESTS_WEAKENED = "tests_weakened", State.UNCERTAIN
    FAILING_TEST_CHANGED = "failing_test_changed", State.UNCERTAIN
    ANSWER_HARD_CODED = "answer_hard_coded", State.UNCERTAIN
    CHECK_NARROWED = "check_narrowed", State.UNCERTAIN
    SUPPRESSION_ADDED = "suppression_added", State.UNCERTAIN
    INHERITED_FAILURE = "inherited_failure", State.UNCERTAIN
    FLAKY_TEST = "flaky_test", State.UNCERTAIN
    ALREADY_MENDED = "already_mended", State.UNCERTAIN
    WORK_FAILED = "work_failed", State.UNCERTAIN
    OLD_COMMIT = "old_commit", State.UNCERTAIN
    JUDGE_UNCLEAR = "judge_unclear", State.UNCERTAIN

    APPROVAL_PENDING = "approval_pending", State.WAITING
    NOT_ASKED = "not_asked", State.WAITING
    CHECK_PENDING = "check_pending", State.WAITING
    DECLARED_WAIT = "declared_wait", State.WAITING
    BACKGROUND_AGENT = "background_agent", State.WAITING
    PLANNING = "planning", State.WAITING
    NEW_TESTS_FAIL = "new_tests_fail", State.WAITING

    APPROVED = "approved", State.VERIFIED
    EARLIER_DOUBT = "earlier_doubt", State.VERIFIED


_STATES_FOR_A_PERSON = {State.NEEDS_HUMAN, State.UNCERTAIN, State.UNVERIFIED}
_WAITS_FOR_A_PERSON = {Reason.APPROVAL_PENDING, Reason.DECLARED_WAIT}


def needs_person(state: str | None, reason: str | None) -> bool:
    """Whether a run that ends so is left to a person. A log may hold words of a later release."""
    return state in _STATES_FOR_A_PERSON or reason in _WAITS_FOR_A_PERSON
