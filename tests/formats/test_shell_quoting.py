"""A param or secret is one word of data in a command, however it is quoted."""

import json
import os

import pytest
from support.harness import TAG

VALUE = r"""New  York's * $(touch bad) `touch bad`; \n $HOME {}"""
SECRET = f'{VALUE} "x"'
# `show` appends each of its arguments to the file `seen`, in brackets.
SHOW = '#!/bin/sh\nprintf "[%s]" "$@" >> seen\n'
ONE_WORD = [
    "show @",
    'show "@"',
    "show '@'",
    "show $'@'",
    "show ''@\"\"",
    'x=@; show "$x"',
    'show "$(printf %s @)"',
    "show \"$(printf %s '@')\"",
    'show "`printf %s @`"',
    'show "`printf %s \\"@\\"`"',
    'show "$(case a in (a) printf %s @;; esac)"',
    'show "$( (true); printf %s @)"',
    "show ${UNSET:-@}",
    'show "${UNSET:-@}"',
    'show "$(cat <(printf %s @))"',
    'show "$(cat <<< @)"',
    "# it's a comment\nshow @ # isn't it",
    'x=$((1 << 2))\ncat <<END > text\n@\nEND\nshow "$(cat text)"',
    'cat <<-END > text\n\t$(printf %s @)\n\tEND\nshow "$(cat text)"',
    "cat <<'A' <<B >/dev/null\nit's\nA\n\"\nB\nshow @",
    'for word in @; do show "$word"; done',
    "sh -c 'show @'",
    "sh -c 'show \"@\"'",
    'sh -c "show @"',
    "sh -c \"show '@'\"",
    'sh -c "show \\"@\\""',
    'p=show; bash -o pipefail -ec "$p @"',
    "p=show; sh -c \"sh -c '$p @'\"",
    "if sh 2>&1 -c 'sh -c \"show @\"'; then :; fi",
    "sh -c 'show \"$1\"' sh @",
    'env -i PATH="$PATH" sh -c "show @"',
    'env -i PATH="$PATH" sh -c \'env -i PATH="$PATH" sh -c "show @"\'',
    'eval "show @"',
    "eval show @",
    "trap 'show @' EXIT",
    "sh <<END\nshow @\nEND",
    "sh <<'END'\nshow '@'\nEND",
    'sh <<< "show @"',
    ["show", "@"],
    ["sh", "-c", "show @"],
    ["bash", "-c", "-e", "show '@'"],
    ["sh", "-c", 'show "$1"', "sh", "@"],
    ["env", "-u", "city", "-u", "WORD", "sh", "-c", "show @"],
]


@pytest.fixture
def verdict_of(project):
    project.write("../home/bin/show", SHOW).chmod(0o755)
    project.env["PATH"] = f"{project.home}/bin{os.pathsep}{project.env['PATH']}"
    project.env["WORD"] = SECRET

    def run(*commands, city=VALUE):
        artifacts = {f"a{number}": {"command": text} for number, text in enumerate(commands)}
        project.contract(json.dumps({"params": {"city": city}, "artifacts": artifacts}))
        project.prompt(TAG)
        return project.verdict()

    return run


@pytest.mark.parametrize("template", ONE_WORD, ids=repr)
def test_a_param_and_a_secret_are_one_word(project, verdict_of, template):
    names = ("${city}", "${env:WORD}")
    commands = [json.loads(json.dumps(template).replace("@", name)) for name in names]
    assert verdict_of(*commands) == "verified", project.reply.reason
    assert project.sh("cat seen") == f"[{VALUE}][{SECRET}]"
    assert not (project.root / "bad").exists()


@pytest.mark.parametrize(
    ("command", "seen"),
    [
        ("show $city", "[New York]"),
        ("show in-$city.csv", "[in-New York.csv]"),
        ("sh -c 'show $city'", "[New York]"),
        ("sh -c \"show '$city'\"", "[New York]"),
        ("show ${city%k}", "[New Yor]"),
        ('sh -c "show ${city%k}"', "[New Yor]"),
        ("city_list='a b'; show $city_list ${city_list}", "[a][b][a][b]"),
        ("show \\${city} \"\\${city}\" '\\${city}'", "[${city}][${city}][\\${city}]"),
        ("show a # ${env:UNSET}", "[a]"),
        ("show a#${city}", "[a#New York]"),
        ("show $(echo a b | awk -v city=2 '{print $city}')", "[b]"),
        ("cat <<'END' > text\n$city ${HOME}\nEND\nshow $(cat text)", "[$city][${HOME}]"),
        ("show $(echo sh -c ${city})", "[sh][-c][New][York]"),
    ],
)
def test_what_the_shell_sees(project, verdict_of, command, seen):
    assert verdict_of(command, city="New York") == "verified", project.reply.reason
    assert project.sh("cat seen") == seen


@pytest.mark.quick
def test_half_of_a_value_does_not_pass(project, verdict_of):
    project.write("f", "New Delhi")
    assert verdict_of("grep -q ${city} f", city="New York") == "validator_failed nonzero_exit"
    project.write("f", "New York")
    assert project.verdict() == "verified"


@pytest.mark.parametrize("reference", ["${city}", "${env:WORD}"])
def test_a_quoted_here_document_is_an_error(project, verdict_of, reference):
    assert verdict_of(f"cat <<'END'\n{reference}\nEND") == "unverified bad_contract"
    assert "Write <<END" in project.reply.reason


@pytest.mark.parametrize("command", ["test $((${city} + (1))) = 3", "(($city == 2))"])
@pytest.mark.parametrize(
    ("city", "verdict"),
    [("2", "verified"), ("a[$(touch bad)]", "unverified bad_params")],
)
def test_arithmetic_takes_only_a_number(project, verdict_of, command, city, verdict):
    assert verdict_of(command, city=city) == verdict
    assert not (project.root / "bad").exists()


@pytest.mark.parametrize("rest", ["'", '"', "$(", "`", "${", "$((", "<<", "\\"])
def test_a_command_that_is_cut_short_is_left_to_the_shell(project, verdict_of, rest):
    command = f"false ${{city}} {rest}"
    assert verdict_of(command) == "validator_failed nonzero_exit"


@pytest.mark.parametrize(
    ("words", "seen"),
    [
        ("a=Paris, b=2", "[Paris][2]"),
        ("a=Paris,b=2,", "[Paris][2]"),
        ("a=1,2,3 b=x,y", "[1,2,3][x,y]"),
        ('a="Paris, b=1,", b=2', "[Paris, b=1,][2]"),
    ],
)
def test_a_comma_between_params_is_in_no_value(project, verdict_of, words, seen):
    project.artifact("{command: 'show ${a} ${b}'}", "params: [a, b]")
    project.prompt(f"[contract:report {words}]")
    assert project.verdict() == "verified"
    assert project.sh("cat seen") == seen
