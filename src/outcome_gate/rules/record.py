"""A small stand-in for `dataclasses`, whose import would add half again to an idle event.

For the same reason, modules on the hook's path set `TYPE_CHECKING = False` themselves and do not
import `typing`.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Self, dataclass_transform

    Json = dict[str, Any]
else:
    Json = dict

    def dataclass_transform(**_options):
        return lambda decorated: decorated


@dataclass_transform(kw_only_default=True)
class Record:
    """A subclass lists its fields as annotations, and the type checker knows its arguments."""

    # The fields that format version 1 stores under another name.
    STORED_AS: ClassVar[dict[str, str]] = {}

    def __init__(self, **fields: Any) -> None:
        self.__dict__ = fields

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.to_json() == other.to_json()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.to_json()})"

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = dict(self.__dict__)
        return twin

    def to_json(self) -> Json:
        """One level of it. Give this to `json.dumps` as its `default`."""
        if not self.STORED_AS:
            return self.__dict__
        return {self.STORED_AS.get(name, name): value for name, value in self.__dict__.items()}

    @classmethod
    def _with_stored_fields(cls, stored: Json) -> Self:
        """Each field as JSON has it. `from_json` then converts those that have richer types."""
        record = object.__new__(cls)
        record.__dict__ = dict(stored)
        for name, key in cls.STORED_AS.items():
            if key in stored:
                record.__dict__[name] = record.__dict__.pop(key)
        return record


def as_json(record: Record) -> Json:
    return record.to_json()
