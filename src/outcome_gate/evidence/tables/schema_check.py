"""Whether a table's rows fit a JSON Schema."""

from __future__ import annotations

from jsonschema_rs import ValidationError, ValidationErrorKind

from outcome_gate.evidence.tables.conditions import Faults
from outcome_gate.formats import schema
from outcome_gate.formats.tables import cells
from outcome_gate.formats.tables.cells import Types
from outcome_gate.formats.tables.grid import GridBatch
from outcome_gate.formats.tables.row_schema import RowSchema
from outcome_gate.formats.tables.table import Batch
from outcome_gate.rules.record import Json

_ISO_DATE = "Write a date as 2027-01-31"
_AMBIGUOUS = "Its comma may mark thousands or a fraction. Write it with no comma"


class SchemaCheck:
    def __init__(self, files: dict[str, str], is_sensitive: bool) -> None:
        self._compiled = schema.compiled(tuple(files.items()))
        self._row_schema = RowSchema(schema.without_references(files))
        by_column = self._row_schema.by_column()
        self._of_columns = schema.compiled_alone(by_column) if by_column else None
        self._is_sensitive = is_sensitive
        self._types: dict[str, Types] | None = None
        self._faults = Faults()
        # Only a schema of the whole array needs the rows to be kept.
        self._numbers: list[int] = []
        self._records: list[Json] = []
        self.columns = self._row_schema.columns
        self.required = self._row_schema.required

    def see(self, batch: Batch, columns: list[str]) -> None:
        if self._types is None:
            self._types = self._row_schema.types(columns)
        if isinstance(batch, GridBatch):
            self._refuse_text_under_bounds(batch, self._types)
            if self._surely_fits(batch, self._types):
                return
        records = batch.records(self._types)
        if self._compiled.describes_array:
            self._numbers += batch.numbers
            self._records += records
        elif not all(map(self._compiled.validator.is_valid, records)):
            for number, record in zip(batch.numbers, records, strict=True):
                self._judge(number, record)

    def faults(self) -> str:
        """Call it once, after the last batch."""
        if self._compiled.describes_array:
            self._judge_array()
        return str(self._faults)

    def _refuse_text_under_bounds(self, batch: GridBatch, types: dict[str, Types]) -> None:
        """The schema itself would let any text through."""
        for name in [name for name in types if types[name] == {cells.BOUNDED}]:
            for number, value in zip(batch.numbers, batch.values(name, types[name]), strict=True):
                if isinstance(value, str):
                    self._faults.add(number, self._shown(name), "it is no plain number")

    def _shown(self, column: str) -> str | None:
        """A name that only the table gives may be a cell of a table with no header."""
        is_private = self._is_sensitive and column not in self.columns
        return None if is_private else column

    def _surely_fits(self, batch: GridBatch, types: dict[str, Types]) -> bool:
        """Whole columns are checked far faster than an object for each row."""
        if not self._of_columns:
            return False
        columns = {}
        for name, its_types in types.items():
            values = batch.values(name, its_types)
            if "null" not in its_types and not all(batch.cells(name)):
                if name in self.required:
                    return False
                values = [value for value in values if value is not None]
            columns[name] = values
        return self._of_columns.is_valid(columns)

    def _judge(self, number: int, record: Json) -> None:
        validator = self._compiled.validator
        if self._faults.has_room:
            for error in validator.iter_errors(record):
                self._add(number, error.instance_path, error)
        elif not validator.is_valid(record):
            self._faults.count += 1

    def _judge_array(self) -> None:
        """Listing every error would cost memory for each."""
        try:
            self._compiled.validator.validate(self._records)
        except ValidationError as error:
            match error.instance_path:
                case [int(index), *within]:
                    self._add(self._numbers[index], within, error)
                case _:
                    self._faults.add(None, None, _without_value(error))

    def _add(self, number: int, path: list[str | int], error: ValidationError) -> None:
        if not path and isinstance(error.kind, ValidationErrorKind.Required):
            self._faults.add(number, error.kind.property, "it is required, and has no value")
            return
        problem = _without_value(error) if self._is_sensitive else error.message
        if cells.is_ambiguous(error.instance):
            problem = f"{problem}. {_AMBIGUOUS}"
        if isinstance(error.kind, ValidationErrorKind.Format) and error.kind.format == "date":
            problem = f"{problem}. {_ISO_DATE}"
        self._faults.add(number, self._shown(str(path[0])) if path else None, problem)


def _without_value(error: ValidationError) -> str:
    keyword = error.schema_path[-1] if error.schema_path else "false"
    return f"it does not meet the schema's `{keyword}`"
