"""Opens a table by its file's ending. Each format's library loads only when it is needed."""

from __future__ import annotations

from collections.abc import Collection
from typing import BinaryIO

from outcome_gate.formats import documents, endings
from outcome_gate.formats.tables.table import Malformed, Table


def read(stream: BinaryIO, ending: str, named: Collection[str]) -> Table:
    """`named` are the columns by which the header is found. An unknown ending means CSV."""
    ending = ending.lower()
    if ending in endings.WORKBOOKS:
        from outcome_gate.formats.tables import workbook

        return workbook.read(stream, named)
    if ending in (*endings.JSON_LINES, *endings.PARQUET):
        from outcome_gate.formats.tables import typed

        return typed.parquet(stream) if ending in endings.PARQUET else typed.json_lines(stream)
    if documents.names_a_format(ending):
        raise Malformed(f"a {ending} file is no table. Give a JSON Schema as its `validator`")
    from outcome_gate.formats.tables import delimited

    return delimited.read(stream, ending, named)
