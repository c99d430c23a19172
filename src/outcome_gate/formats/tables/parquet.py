"""Parquet, which needs an extra."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow
import pyarrow.parquet

from outcome_gate.formats.tables import cells
from outcome_gate.formats.tables.table import BATCH_ROWS, Malformed
from outcome_gate.formats.tables.typed import Records
from outcome_gate.rules.record import Json

_DAMAGE = (pyarrow.ArrowException, OSError)
_DAMAGED = "the Parquet file is damaged or cut short. Write it again"


def read(stream: BinaryIO) -> Records:
    try:
        file = pyarrow.parquet.ParquetFile(stream)
    except _DAMAGE:
        raise Malformed(_DAMAGED) from None
    return Records(_records(file), file.schema_arrow.names)


def _records(file: pyarrow.parquet.ParquetFile) -> Iterator[Json]:
    readable = pyarrow.schema(map(_in_microseconds, file.schema_arrow))
    try:
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            yield from map(cells.as_json, batch.cast(readable, safe=False).to_pylist())
    except _DAMAGE:
        raise Malformed(_DAMAGED) from None


def _in_microseconds(field: pyarrow.Field) -> pyarrow.Field:
    """Python's own times end there."""
    if not pyarrow.types.is_timestamp(field.type):
        return field
    return field.with_type(pyarrow.timestamp("us", field.type.tz))
