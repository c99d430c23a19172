"""Text, sizes, binary formats and paths outside the project, through the hook."""

import gzip
import hashlib
import io
import tarfile
import zipfile

import pytest

PAGE = b"<!DOCTYPE html><html><body>502 Bad Gateway</body></html>"
PDF = b"%PDF-1.7\n1 0 obj\n<<>>\nendobj\n%%EOF\n"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(20)
ENTRY = "{file: CHANGES.md, adds: '## Fixed'}"


def archive(opener, add):
    with opener(stream := io.BytesIO()) as packed:
        add(packed)
    return stream.getvalue()


ZIP = archive(lambda stream: zipfile.ZipFile(stream, "w"), lambda it: it.writestr("a", "b"))
TAR = archive(
    lambda stream: tarfile.open(fileobj=stream, mode="w"),  # noqa: SIM115
    lambda it: it.addfile(tarfile.TarInfo("BM notes")),
)


def judged(project, keys, content, name="out.md"):
    project.session = name
    project.artifact(f"{{file: {name}, {keys}}}")
    project.prompt()
    project.write(name, content)
    return project.verdict()


@pytest.mark.parametrize(
    ("keys", "content", "verdict"),
    [
        (r"matches: 'Total: \d+$'", b"Sum\r\nTotal: 12\r\nEnd", "verified"),
        (r"matches: ['^Sum', 'Total: \d+']", b"Sum Total: n/a", "validator_failed no_match"),
        ("absent: [TODO, a.c]", b"abc todo", "verified"),
        ("absent: [TODO, a.c]", "x\na.c".encode("utf-16"), "validator_failed text_present"),
        ("absent: Zoë", "Zoë".encode("cp1252"), "validator_failed unparsable"),
        ("min_bytes: 2kB", b"x" * 2000, "verified"),
        ("min_bytes: 2 KiB", b"x" * 2000, "missing too_small"),
        ("min_bytes: 2001", b"x" * 2000, "missing too_small"),
    ],
)
def test_text_and_size(project, keys, content, verdict):
    assert judged(project, keys, content) == verdict


def test_a_param_in_a_pattern_is_plain_text(project):
    project.artifact("{file: a, matches: 'v${version}$'}", "params: {version: 1.2}")
    project.prompt()
    project.write("a", "v1x2")
    assert project.verdict() == "validator_failed no_match"
    project.write("a", "v1.2")
    assert project.verdict() == "verified"


def test_a_commands_output_takes_the_same_keys(project):
    project.artifact(r"{command: cat log, matches: '\d+ rows', absent: WARN}")
    project.prompt()
    project.write("log", "3 rows\nWARN late")
    assert project.verdict() == "validator_failed text_present"
    project.write("log", "3 rows")
    assert project.verdict() == "verified"


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("{file: a, matches: 'total ('}", "is no regular expression"),
        ("{file: a, matches: 'x*'}", "matches any text"),
        ("{file: a, min_bytes: big}", "a size such as"),
        ("{file: a.pdf, absent: x}", "cannot see the text"),
        ("{file: a.json, min_rows: 1}", "needs CSV"),
        ("{file: /mnt/a}", "outside: true"),
        ("{file: ~/a, outside: false}", "outside: true"),
        ("{file: a, adds: '${env:KEY}'}", "a secret cannot"),
    ],
)
def test_a_mistake_is_named(project, spec, said):
    project.artifact(spec)
    (error,) = project.json("lint")["errors"]
    assert error.startswith("contracts/report.yaml:3")
    assert said in error


def test_absent_is_never_met_by_bytes_that_it_cannot_read(project):
    packed = gzip.compress(b"ERROR")
    assert judged(project, "absent: ERROR", packed, "a.gz") == "unverified bad_contract"


@pytest.mark.parametrize(
    ("name", "content", "is_wrong"),
    [
        ("report.pdf", PAGE, True),
        ("report.PDF", PAGE.decode().encode("utf-16"), True),
        ("report.pdf", PNG, True),
        ("report.pdf", bytes(4096), True),
        ("sales.xls", PAGE, True),
        ("t.parquet", PNG, True),
        ("chart.png", b'{"error": "no data"}', True),
        ("sales.xlsx", b"id,name\n1,a\n", True),
        ("dump.sql.gz", b"pg_dump: error: connection refused\n", True),
        ("all.zip", gzip.compress(b"x"), True),
        ("t.parquet", b"id,name\n1,a\n", True),
        ("report.pdf", b"\n" + PDF, False),
        ("chart.png", PNG, False),
        ("letter.docx", ZIP, False),
        ("all.tar", TAR, False),
        ("all.tgz", gzip.compress(TAR), False),
        ("encrypted.zip", hashlib.shake_128().digest(999), False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ending_must_fit_the_bytes(project, name, content, is_wrong):
    verdict = judged(project, "", content, name)
    assert verdict == ("wrong_artifact wrong_format" if is_wrong else "verified")


def test_a_contract_may_want_such_a_file(project):
    assert judged(project, "check_format: false", PAGE, "bad.pdf") == "verified"
    assert (
        judged(project, f"sha256: {hashlib.sha256(PAGE).hexdigest()}", PAGE, "b.pdf") == "verified"
    )


@pytest.mark.parametrize("setup", ["no git", "committed", "uncommitted", "ignored"])
def test_last_releases_entry_is_no_addition(project, setup):
    project.artifact(ENTRY)
    project.write(".gitignore", "CHANGES.md" if setup == "ignored" else "")
    if setup == "uncommitted":
        project.write("CHANGES.md", "nothing\n")
        project.commit()
    project.write("CHANGES.md", "## Fixed\n")
    if setup in ("committed", "ignored"):
        project.commit()
    project.prompt()
    project.agent("echo words >> CHANGES.md")
    assert project.verdict() == "validator_failed text_not_added"
    assert "it occurs 1 time, and at the start 1 time" in project.reply.reason
    project.agent("echo '## Fixed' >> CHANGES.md")
    assert project.verdict() == "verified"


def test_an_entry_that_a_pull_brings_is_no_addition(project):
    project.artifact(ENTRY)
    project.write("CHANGES.md", "## Fixed\n")
    project.commit()
    project.sh("git clone -q . ../theirs; cd ../theirs; echo '## Fixed' >> CHANGES.md")
    project.sh("cd ../theirs; git commit -qam theirs")
    project.prompt()
    project.agent("git pull -q ../theirs main; echo words >> CHANGES.md")
    assert project.verdict() == "validator_failed text_not_added"
    project.agent("echo '## Fixed' >> CHANGES.md")
    assert project.verdict() == "verified"


def test_adds_with_params_and_outside_a_run(project):
    project.artifact(
        "{file: log, adds: ['v${version}', '${today}', '${run_id}']}", "params: [version]"
    )
    project.write("log", "v1\n")
    run = ("run", "report", "--param", "version=1", "--", "sh", "-c")
    assert project.cli(*run, 'echo "$today $run_id" >> log').returncode == 1
    assert project.cli(*run, 'echo "v1 $today $run_id" >> log').returncode == 0
    conditions = project.json("check", "report", "--param", "version=1")["conditions"]
    assert [one["state"] for one in conditions if one["condition"] == "adds"][:2] == [
        "not judged"
    ] * 2


@pytest.mark.parametrize("path", ["~/disk/a.gz", "{home}/disk/*.gz", "../home/disk"])
def test_a_backup_on_another_disk(project, path):
    project.artifact(f"{{file: '{path.format(home=project.home)}', outside: true}}")
    project.commit()
    project.sh("mkdir ~/disk; echo old | gzip > ~/disk/a.gz; touch -d yesterday ~/disk/a.gz")
    project.prompt()
    assert project.verdict() == "stale unchanged_since_start"
    project.sh("echo new | gzip > ~/disk/a.gz")
    assert project.verdict() == "verified"
    assert "disk" not in project.log.read_text()


def test_without_the_key_no_param_leads_outside(project):
    project.artifact("{file: '${folder}/a'}", "params: [folder]")
    words = ("--param", f"folder={project.home}", "--", "sh", "-c", "date > ~/a")
    assert project.cli("run", "report", *words).returncode == 1
    assert project.last["reason"] == "not_found"
