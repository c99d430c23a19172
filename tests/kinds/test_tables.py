"""Tables as `file` and `url` artifacts, through the hook and `check`."""

import datetime
import decimal
import io
import json
import os
import sys

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from support.harness import BIN

HEADER = ["id", "name", "größe", "day"]
ROWS = [["1", "Zoë", "1.5", "2027-01-02"], ["2", "Lee, Jo", "", "2027-01-03"]]
KEYS = "columns: [ID, Größe], min_rows: 2, not_null: name, unique: id, validator: row"
SCHEMA = {
    "type": "object",
    "required": ["id"],
    "properties": {
        "id": {"$ref": "#/$defs/count"},
        "name": {"enum": ["Zoë", "Lee, Jo", "two\nlines"]},
        "größe": {"type": "number", "maximum": 2},
        "day": {"type": "string", "format": "date"},
    },
    "$defs": {"count": {"type": "integer", "minimum": 1}},
}


def delimited(rows, separator=",", end="\n"):
    def quoted(cell):
        return f'"{cell}"' if separator in cell or "\n" in cell else cell

    return "".join(separator.join(map(quoted, row)) + end for row in rows)


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([typed(cell) for cell in row])
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def typed(cell):
    for convert in (int, float, datetime.date.fromisoformat):
        try:
            return convert(cell)
        except ValueError:
            pass
    return cell or None


def records(rows):
    header, *others = rows
    return [{key: typed(cell) for key, cell in zip(header, row, strict=False)} for row in others]


def json_lines(rows):
    present = [{key: value for key, value in one.items() if value} for one in records(rows)]
    return "".join(json.dumps(one, default=str) + "\n" for one in present)


def parquet(table):
    pyarrow.parquet.write_table(table, stream := io.BytesIO())
    return stream.getvalue()


def with_decimal_commas(rows):
    return [[cell.replace("1.5", "1,5") for cell in row] for row in rows]


# Each gives a file's ending, its content, and how many rows stand above the header.
SAVED = {
    "clean": lambda rows: ("csv", delimited(rows), 0),
    "German Excel": lambda rows: (
        "csv",
        delimited(with_decimal_commas(rows), ";", "\r\n").encode("cp1252"),
        0,
    ),
    "Unicode text": lambda rows: ("tsv", delimited(rows, "\t", "\r\n").encode("utf-16"), 0),
    "tabs in a CSV": lambda rows: ("CSV", delimited(rows, "\t", "\r").encode("utf-8-sig"), 0),
    "sep line": lambda rows: ("csv", "sep=;\n" + delimited(rows, ";"), 0),
    "title": lambda rows: ("csv", '"Q1" sales; all\n\n' + delimited(rows), 2),
    "padded title": lambda rows: ("csv", "Sales;;;\n;;;\n" + delimited(rows, ";") + ";;;\n", 2),
    "notes": lambda rows: ("csv", "From,shop\nBy,cron\n\n" + delimited(rows) + " \n\n", 3),
    "spaces": lambda rows: ("csv", delimited(rows, ", ").replace("day\n", "DAY \n"), 0),
    "separator at the end": lambda rows: ("csv", delimited(rows, end=",\n"), 0),
    "accents apart": lambda rows: ("csv", delimited(rows).replace("ë", "e\u0308"), 0),
    "workbook": lambda rows: ("xlsx", workbook([["Cover"]], [[], ["Sales"], [], *rows]), 3),
}


def judged(project, name, content, keys=KEYS, schema=SCHEMA):
    project.session = os.urandom(4).hex()
    project.write("validators/row.json", json.dumps(schema))
    project.artifact(f"{{file: {name}, {keys}}}")
    project.prompt()
    project.write(name, content if isinstance(content, bytes) else content.encode())
    return project.verdict()


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_gives_one_verdict_however_it_was_saved(project, saved):
    ending, content, above = SAVED[saved]([HEADER, *ROWS])
    assert judged(project, f"t.{ending}", content) == "verified"
    _, content, _ = SAVED[saved]([HEADER, *ROWS, ["1", "Zoë", "", ""]])
    assert judged(project, f"t.{ending}", content) == "validator_failed repeated_value"
    assert f'row {above + 4}, column id: "1" is in row {above + 2} too' in project.reply.reason


@pytest.mark.parametrize("saved", SAVED)
def test_a_header_alone_is_no_delivery_however_it_was_saved(project, saved):
    ending, content, _ = SAVED[saved]([HEADER])
    tag = f"[delivers: t.{ending}]"
    project.prompt(tag)
    project.write(f"t.{ending}", content if isinstance(content, bytes) else content.encode())
    assert project.verdict(subject=tag) == "missing too_few_rows"
    _, content, _ = SAVED[saved]([HEADER, ROWS[0]])
    project.write(f"t.{ending}", content if isinstance(content, bytes) else content.encode())
    assert project.verdict(subject=tag) == "verified"


GOOD = delimited([HEADER, *ROWS])
FAULTS = [
    ("id,name\n1,Zoë\n", "validator_failed column_missing", "no column Größe. It has: id, name"),
    (delimited([HEADER, ROWS[0]]) + ",,,\n\n", "missing too_few_rows", "seen: 1 row"),
    (GOOD + "\n3, ,,\n", "validator_failed blank_cell", "row 5, column name"),
    (GOOD + '3,"two\nlines",,\n4,,,\n', "validator_failed blank_cell", "row 5, column name"),
    (GOOD + "3,Zoë\n", "validator_failed malformed_table", "row 4 has 2 cells"),
    (GOOD + "3,Lee, Jo,1,\n", "validator_failed malformed_table", "row 4 has 5 cells"),
    (
        GOOD + '3,Zoë,,"2027-',
        "validator_failed malformed_table",
        "quoted cell that starts in row 4",
    ),
    (GOOD + '3,"Zoë,,\n4,"Zoë",,\n', "validator_failed malformed_table", "row 4 has text after"),
    (GOOD.replace("day", "Id"), "validator_failed malformed_table", "columns 1 and 4 have the"),
    (GOOD + "x,Zoë,,\n", "validator_failed schema_violation", 'row 4, column id: "x" is not'),
    (GOOD + ",Zoë,,\n", "validator_failed schema_violation", "row 4, column id: it is required"),
    (GOOD + "3.5,Zoë,,\n", "validator_failed schema_violation", "row 4, column id"),
    (GOOD + "1_0,Zoë,,\n", "validator_failed schema_violation", "row 4, column id"),
    (GOOD + "3,Zoë,nan,\n", "validator_failed schema_violation", "row 4, column größe"),
    (GOOD + "3,Zoë,-1e999,\n", "validator_failed schema_violation", "row 4, column größe"),
    (GOOD + "3,Zoë,2.5,\n", "validator_failed schema_violation", "maximum of 2"),
    (GOOD + '3,Zoë,"1,250",\n', "validator_failed schema_violation", "thousands or a fraction"),
    (GOOD + "3,Zoë,,2027-02-30\n", "validator_failed schema_violation", "row 4, column day"),
    (GOOD + GOOD, "validator_failed malformed_table", "row 4 repeats the header"),
    (GOOD + "3,Zoë,,\0\0", "validator_failed malformed_table", "row 4 ends in zero bytes"),
    (" id | name\n----+-----\n(0 rows)\n", "wrong_artifact wrong_format", "Export it as CSV"),
    ("<!DOCTYPE html>\n<p>Sign in</p>\n", "wrong_artifact wrong_format", "HTML"),
]


@pytest.mark.parametrize(("content", "verdict", "said"), FAULTS)
def test_a_fault_is_named_by_its_row_and_column(project, content, verdict, said):
    assert judged(project, "t.csv", content) == verdict
    assert said in project.reply.reason


@pytest.mark.quick
@pytest.mark.parametrize("row", ["1,secret,,", "3,secret,,", "secret,Zoë,,", "3,secret"])
def test_a_sensitive_table_shows_the_place_and_no_cell(project, row):
    content = f"{GOOD}{row}\n".replace("\n1,", "\n777,")
    assert judged(project, "t.csv", content, f"{KEYS}, sensitive: true") != "verified"
    told = project.reply.reason + project.cli("check", "report").stdout
    assert "row 4" in told
    assert not [cell for cell in ("secret", '"777"', "Zoë") if cell in told]


def test_a_sensitive_table_with_no_header_shows_no_row_in_its_place(project):
    verdict = judged(project, "t.csv", "secret,cell\n", "columns: id, sensitive: true")
    assert verdict == "validator_failed column_missing"
    assert "secret" not in project.reply.reason


@pytest.mark.parametrize(
    ("name", "saved", "row"),
    [
        ("t.jsonl", lambda rows: "\n" + json_lines(rows), 4),
        ("t.parquet", lambda rows: parquet(pyarrow.Table.from_pylist(records(rows))), 3),
    ],
)
def test_tables_with_types_of_their_own(project, name, saved, row):
    rows = [HEADER, ROWS[0], ["2", "Zoë", "1", "2027-01-03"]]
    assert judged(project, name, saved(rows)) == "verified"
    assert judged(project, name, saved([*rows, ["3", "", "1", "2027-01-03"]])).endswith(
        "blank_cell"
    )
    assert f"row {row}, column name" in project.reply.reason
    assert judged(project, name, saved([*rows, rows[1]])).endswith("repeated_value")
    assert judged(project, name, saved([*rows, ["3", "Zoë", "9", "2027-01-03"]])).endswith(
        "violation"
    )
    assert judged(project, name, saved(rows), "columns: email").endswith("column_missing")
    assert judged(project, name, saved(rows)[:-9]).endswith("malformed_table")


def test_parquet_decimals_are_numbers_and_nan_is_blank(project):
    table = pyarrow.table({"id": [decimal.Decimal("1")], "größe": [float("nan")]})
    schema = {"properties": {"id": {"type": "integer"}}}
    assert judged(project, "t.parquet", parquet(table), "validator: row", schema) == "verified"
    assert judged(project, "u.parquet", parquet(table), "not_null: größe").endswith("blank_cell")


def test_a_workbook_that_is_cut_short_fails(project):
    cut = workbook([HEADER, *ROWS])[:-200]
    assert judged(project, "t.xlsx", cut) == "validator_failed malformed_table"


def test_rows_are_required_unless_the_contract_says_otherwise(project):
    assert judged(project, "t.csv", "id\n", "validator: row") == "missing too_few_rows"
    assert judged(project, "u.csv", "id\n", "columns: id, min_rows: 0") == "verified"


def test_cells_take_the_types_that_the_schema_names(project):
    rules = {
        "zip": {"type": "string", "pattern": "^0"},
        "paid": {"const": True},
        "sum": {"anyOf": [{"enum": [1234.5]}, {"type": "null"}]},
        "tags": {"type": "array", "minItems": 1},
    }
    schema = {"properties": rules, "required": list(rules), "additionalProperties": {"minimum": 3}}
    head = "ZIP\tpaid\tsum\ttags\tother\n"
    sums = ["1,234.5", "1.234,5", "1 234,5", "1.2345e3", ""]
    rows = "".join(f"0123\tTRUE\t{each}\t[1]\t3\n" for each in sums)
    assert judged(project, "t.tsv", head + rows, "validator: row", schema) == "verified"
    low = head + rows.replace("\t3\n", "\t2\n")
    assert judged(project, "t.tsv", low, "validator: row", schema).endswith("schema_violation")


def test_a_schema_of_an_array_sees_all_the_rows(project):
    schema = {"type": "array", "maxItems": 2, "items": {"properties": {"id": {"maximum": 5}}}}
    assert judged(project, "t.csv", "id\n1\n2\n", "validator: row", schema) == "verified"
    assert judged(project, "t.csv", "id\n1\n2\n3\n", "validator: row", schema) != "verified"
    assert judged(project, "t.csv", "id\n\n9\n", "validator: row", schema) != "verified"
    assert "row 3, column id" in project.reply.reason


def test_the_encoding_and_a_repeat_may_show_only_far_down(project):
    text = "id,name\n" + "".join(f'{number},"Lee, Jo"\n' for number in range(1, 20_001))
    keys = "unique: id, validator: row, contains: Zoë"
    assert judged(project, "t.csv", f"{text}20001,Zoë\n".encode("cp1252"), keys) == "verified"
    assert judged(project, "t.csv", f"{text}7,Zoë\n", keys).endswith("repeated_value")
    assert 'row 20002, column id: "7" is in row 8 too' in project.reply.reason


# A child of pytest itself would start with pytest's size as its peak.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def test_memory_does_not_grow_with_the_rows(project):
    project.write("validators/row.json", json.dumps(SCHEMA))
    project.artifact("{file: t.csv, fresh: any, not_null: name, validator: row}")

    def peak_kib(rows):
        project.write("t.csv", delimited([HEADER]) + delimited(ROWS) * rows)
        done = project.run([sys.executable, "-c", PEAK, BIN / "outcome-gate", "check", "report"])
        assert done.returncode == 0
        return int(done.stderr)

    few = peak_kib(2_000)
    assert peak_kib(300_000) - few < 8_000  # The file grows by 14,000 KiB.


def test_a_table_at_an_address(project, serve):
    pages = {"/export": (200, {"Content-Type": "text/csv"}, GOOD.encode())}
    project.artifact(f"{{url: '{serve(pages).url}/export', unique: id, min_rows: 2, absent: ERR}}")
    project.prompt()
    assert project.verdict() == "verified"
    pages["/export"] = (200, {}, b"<html>\n<p>Sign in</p>\n</html>")
    assert project.verdict(task="2") == "wrong_artifact wrong_format"
    pages["/export"] = (200, {"Content-Type": "text/plain"}, b"id\n")
    assert project.verdict(task="3") == "missing too_few_rows"


@pytest.mark.parametrize("saved", ["clean", "German Excel", "notes", "workbook"])
def test_new_writes_a_contract_that_the_example_meets(project, saved):
    ending, content, _ = SAVED[saved]([HEADER, *ROWS])

    def check(*more):
        _, content, _ = SAVED[saved]([HEADER, *more])
        project.write(f"good.{ending}", content if isinstance(content, bytes) else content.encode())
        return project.json("check", "export")["state"]

    project.write(f"good.{ending}", content if isinstance(content, bytes) else content.encode())
    assert project.cli("new", "export", "--from", f"good.{ending}").returncode == 0
    assert project.json("lint") == {"contracts": ["export"], "errors": [], "advice": []}
    assert check(*ROWS, ["3", "Zoë", "7", "2027-01-02"]) == "verified"
    assert check() == "missing"
    assert check(["3", "Al", "big", "2027-01-02"]) == "validator_failed"
    assert check(*ROWS, ROWS[0]) == "validator_failed"


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("Sales, January 2027\n\nid,amount\n", 0),
        ("Sales, January\n\nid,amount\n1,2\n", 1),
        ("Sales, January\nid,amount,x\n1,2,3\n", 1),
        ("Customers\n\nemail\n", 0),
        ("email\n\na@example.com\n", 1),
        (",id,amount\n0,1,2\n", 1),
        ("name,town\r\r\nAl,Rome\r\r\nBo,Oslo\r\r\n", 2),
        ('name\ttown\n"Weird Al" Y.\tLynwood\n', 1),
    ],
)
def test_the_header_is_found_with_no_column_named(project, content, rows):
    assert judged(project, "t.csv", content, "min_rows: 9") == "missing too_few_rows"
    assert f"seen: {rows} row" in project.reply.reason


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        ("name,amount\nAl,1,5\nBo,2,5\n", "validator_failed malformed_table"),
        ('name\ttown\nAl\t"Ro', "validator_failed malformed_table"),
        ("psql: error: connection refused\nIs it running?\n", "wrong_artifact wrong_format"),
        ("Sales, 2027\nid,amount\n1,6\n", "validator_failed schema_violation"),
        ("id,amount\n1,many\n", "validator_failed schema_violation"),
        ("id,amount\n1,5\n", "verified"),
    ],
)
def test_a_schema_that_requires_no_column(project, content, verdict):
    schema = {"patternProperties": {r"^\p{L}d$": {"type": "integer"}}}
    schema["properties"] = {"amount": {"maximum": 5}}
    assert judged(project, "t.csv", content, "validator: row", schema) == verdict


def test_a_name_that_only_a_sensitive_table_gives_is_not_shown(project):
    keys = "validator: row, min_rows: 1, sensitive: true"
    schema = {"additionalProperties": {"type": "integer"}}
    for name, content in [("t.csv", "secret,1\nx,2\n"), ("t.jsonl", '{"secret":1,"secret":2}')]:
        assert judged(project, name, content, keys, schema) != "verified"
        assert "secret" not in project.reply.reason


def test_a_tagged_folder_may_hold_an_empty_table_beside_a_full_one(project):
    tag = "[delivers: out]"
    project.prompt(tag)
    project.write("out/rejects.csv", "id\n")
    assert project.verdict(subject=tag) == "missing too_few_rows"
    project.write("out/good.csv", "id\n1\n")
    assert project.verdict(subject=tag) == "verified"


@pytest.mark.parametrize(
    "content", ["Sales,,\n,,\nregion,day,sales\n", "Sales\nregion;day;sales\n"]
)
def test_a_title_may_be_a_columns_name(project, content):
    assert judged(project, "t.csv", content, "columns: sales") == "missing too_few_rows"


def test_times_as_programs_write_them(project):
    schema = {"required": ["at"], "properties": {"at": {"type": "string", "format": "date-time"}}}
    text = "at\n2027-01-04 10:00:00\n2027-01-04 10:00:00+00\n2027-01-04T10:00:00.5Z\n"
    assert judged(project, "t.csv", text, "validator: row", schema) == "verified"
    assert (
        judged(project, "t.csv", f"{text}2027-01-04 25:00\n", "validator: row", schema)
        != "verified"
    )
    nanoseconds = pyarrow.table({"at": pyarrow.array([123456789], pyarrow.timestamp("ns"))})
    assert (
        judged(project, "t.parquet", parquet(nanoseconds), "validator: row", schema) == "verified"
    )
