"""Tables."""

import csv
import json
import os

from stage import Stage

ROW_COUNT = 300_000
RULES = "columns: [note], not_null: [id, email, amount], unique: id"
PROPERTIES = {
    "id": {"type": "integer"},
    "amount": {"type": "number", "minimum": 0},
    "day": {"type": "string", "format": "date"},
    "country": {"enum": ["DE", "FR", "US"]},
}
# The same rules, as a Table Schema.
FIELDS = [
    {"name": "id", "type": "integer", "constraints": {"required": True, "unique": True}},
    {"name": "email", "type": "string", "constraints": {"required": True}},
    {"name": "amount", "type": "number", "constraints": {"required": True, "minimum": 0}},
    {"name": "day", "type": "date"},
    {"name": "country", "type": "string", "constraints": {"enum": ["DE", "FR", "US"]}},
    {"name": "note", "type": "string"},
]
FRICTIONLESS = "frictionless validate out/table.csv --schema fields.json"


def write_table(stage, count, valid=True):
    (stage.root / "out").mkdir(exist_ok=True)
    with open(stage.root / "out/table.csv", "w", newline="") as stream:
        rows = csv.writer(stream)
        rows.writerow(field["name"] for field in FIELDS)
        for n in range(count):
            note = "called twice, no answer" if n % 5 else ""
            day = f"2027-{n % 12 + 1:02}-{n % 28 + 1:02}"
            country = PROPERTIES["country"]["enum"][n % 3]
            rows.writerow([n, f"customer{n}@example.com", n / 4, day, country, note])
        rows.writerow([count, os.urandom(4).hex(), 1 if valid else -1, "", "", ""])


def ours(count, rules=RULES, valid=True):
    stage = Stage(f"artifacts: {{a: {{file: out/table.csv, {rules}, validator: row}}}}")
    stage.write("validators/row.json", json.dumps({"properties": PROPERTIES}))
    state = "verified" if valid else "validator_failed"
    return stage.completion(lambda: write_table(stage, count, valid), state)


def theirs(count, valid=True):
    stage = Stage()
    stage.write("fields.json", json.dumps({"fields": FIELDS}))
    write_table(stage, count, valid)
    return stage.command(FRICTIONLESS, status=0 if valid else 1)


def csv_files():
    refusals = [ours(10, valid=False), theirs(10, valid=False)]
    for name, count in (("300,000", ROW_COUNT), ("100", 100)):
        yield f"A CSV of {name} rows", ours(count), {"`frictionless`": theirs(count)}, refusals
    rules = RULES.replace(", unique: id", "")
    smaller = {"a tenth of that": ours(ROW_COUNT // 10, rules)}
    yield "300,000 rows, without `unique`", ours(ROW_COUNT, rules), smaller


ROWS = [csv_files]
