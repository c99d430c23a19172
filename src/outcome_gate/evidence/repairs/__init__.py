"""A repair may not touch the check. This finds the edits since a block that do."""

from outcome_gate.evidence.repairs.review import doubts, files_named

__all__ = ["doubts", "files_named"]
