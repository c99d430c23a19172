"""Opens a table by its file's ending. Each format's library loads only when it is needed."""

from __future__ import annotations

from typing import BinaryIO

from outcome_gate.formats import documents, endings
from outcome_gate.formats.tables.headers import Sought
from outcome_gate.formats.tables.table import Malformed, Table
from outcome_gate.system.extras import extra_missing


def read(stream: BinaryIO, ending: str, sought: Sought) -> Table:
    """An unknown ending means CSV."""
    ending = ending.lower()
    if ending in endings.WORKBOOKS:
        from outcome_gate.formats.tables import workbook

        return workbook.read(stream, sought)
    if ending in endings.JSON_LINES:
        from outcome_gate.formats.tables import typed

        return typed.json_lines(stream)
    if ending in endings.PARQUET:
        try:
            from outcome_gate.formats.tables import parquet
        except ImportError:
            raise extra_missing("parquet") from None
        return parquet.read(stream)
    if documents.names_a_format(ending):
        raise Malformed(f"a {ending} file is no table. Give a JSON Schema as its `validator`")
    from outcome_gate.formats.tables import delimited

    return delimited.read(stream, ending, sought)
