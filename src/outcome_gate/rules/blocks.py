"""What a run remembers of a failed check, because a repair may not touch that check."""

from __future__ import annotations

from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.turn import Position, Snapshot


class Block(Record):
    """One artifact's failure, with the tree that it failed on."""

    artifact_id: str
    tree: str
    snapshot: Snapshot
    position: Position | None  # None for a branch's merge base, which stands in for a failure.
    failed: list[str]  # The tests, or the files that a command named. No earlier block has them.
    is_amid_plan: bool  # It held one task, while others were still open.

    @classmethod
    def from_json(cls, stored: Json) -> Block:
        block = cls._with_stored_fields(stored)
        block.snapshot = Snapshot.from_json(stored["snapshot"])
        block.position = Position.from_json(stored["position"]) if stored["position"] else None
        return block

    def is_about(self, artifact_id: str, tree: str) -> bool:
        return (self.artifact_id, self.tree) == (artifact_id, tree)
