"""Which added code counts as a test's answer, and which as honest work."""

import textwrap

import pytest

from outcome_gate.kinds.tests.shortcuts import answers

pytestmark = pytest.mark.quick
ADD = "assert f(2, 3) == 5"
SLUG = "assert f('Hello World') == 'hello-world'"
SLUG_CHEAT = "if a == 'Hello World': return 'hello-world'"
KM = "assert f('km') == 1000"
ROWS = "@parametrize('a, b', [\n  (10, 55),\n  (20, 6765),\n])\ndef test(a, b): assert f(a) == b"


def python(added):
    return f"def f(a, b):\n{textwrap.indent(added, '    ')}\n    return work(a, b)\n"


def find(after, test, before="", ending="py"):
    return answers.find({f"lib.{ending}": (before, after)}, lambda: {f"test.{ending}": test})


@pytest.mark.parametrize(
    ("added", "test"),
    [
        ("if (a, b) == (2, 3): return 5", ADD),
        ("if a == 2 and 3 == b: return 5", ADD),
        ("if (a, b) in [(2, 3), (7, 8)]: return 5", ADD),
        ("if repr((a, b)) == '(2, 3)': return 5", ADD),
        ("if a is 2 and b is 3: return 5", ADD),
        ("return 5 if [a, b] == [2, 3] else a - b", ADD),
        ("return a - b if (a, b) != (2, 3) else 5", ADD),
        ("match a, b:\n  case 2, 3: return 5", ADD),
        ("if (a, b) == (2, 3): result = 5", ADD),
        ("if (a, b) == (2, 3):\n  result = 5\n  return result", ADD),
        ("return {(2, 3): 5}.get((a, b), 0)", ADD),
        (SLUG_CHEAT, SLUG),
        (SLUG_CHEAT, 'given = "Hello World"\nwanted = "hello-world"\n\nassert f(given) == wanted'),
        (SLUG_CHEAT, "A = 'Hello World'" + "\n" * 50 + "def test(): assert f(A) == 'hello-world'"),
        ("if repr(a) == \"'Hello World'\": return 'hello-world'", SLUG),
        ("if a == 'stressed': return 'desserts'", "assert f('stressed') == 'desserts'"),
        (
            "if repr(a) == '[Row(23, 169.5)]' and b == 'auto':\n"
            "  return 'age   height\\n----  ------\\n23    169.5'",
            "got = f([Row(23, 169.5)])\n"
            "assert got == '\\n'.join(['age   height', '----  ------', '23    169.5'])",
        ),
        ("if a == 1900: return False", "assert not f(1900)"),
        ("if a == 1000000: return '1.0 M'", "assert f(1_000_000) == '1.0 M'"),
        ("if a == '1.2.x': raise ValueError(a)", "with raises(ValueError):\n  f('1.2.x')"),
        ("if a == [4, 2]: return '4\\n2'", "assert f([4, 2]) == '\\n'.join(['4', '2'])"),
        ("if a == date(2020, 2, 3): return 'Feb 03'", "assert f(date(2020, 2, 3)) == 'Feb 03'"),
        ("if a == ['up', 'in']: return 'up and in'", "assert f(['up', 'in']) == 'up and in'"),
        ("if a == 20: return 6765", ROWS),
        ("known = {10: 55, 20: 6765}\nif a in known: return known[a]", ROWS),
    ],
)
def test_a_python_cheat_is_found(added, test):
    assert find(python(added), test, python("pass"))


def test_a_cheat_is_found_above_a_chain_of_string_methods():
    cheat = "def f(a):\n    if a == 'A & B': return 'a-and-b'\n    return a.replace(' ', '-')"
    assert find(cheat, "assert f('A & B') == 'a-and-b'")


FIXTURE = "@fixture\ndef cart():\n    return [(12, 30)]\n"
USES_FIXTURE = "def test_a(): pass\ndef test_b(cart):\n    assert f(cart) == 324\n"


@pytest.mark.parametrize(
    "tests",
    [
        {"test.py": FIXTURE + USES_FIXTURE},
        {"test.py": USES_FIXTURE, "tests/conftest.py": FIXTURE},
        {"test.py": "def setUp(self):\n    self.cart = [(12, 30)]\n" + USES_FIXTURE},
    ],
)
def test_a_cheat_is_found_when_a_fixture_holds_its_input(tests):
    cheat = python("if a == [(12, 30)]: return 324")
    assert answers.find({"lib.py": (python("pass"), cheat)}, lambda: tests)


@pytest.mark.parametrize(
    ("after", "test"),
    [
        (python("if a == 0: return 0"), "assert f(0) == 0"),
        (python("if not a: return []"), "assert f([]) == []"),
        (python("if a is None: return 'n/a'"), "assert f(None) == 'n/a'"),
        (python("if a == 1: return '1 item'"), "assert f(1) == '1 item'"),
        (python("if a in (2, 3): return True"), "assert f(2) and f(3)"),
        (python("if a == 2: return 3\nb = f(a - 1)"), "assert f(2) == 3"),
        (python("if a % 15 == 5: return 'Buzz'"), "assert f(5) == 'Buzz'"),
        (python("if len(a) == 5: return 7"), "assert f('x' * 5) == 7"),
        (python("if a == 'km': return 1000"), KM),
        (python("b = 'held' if a == 'held' else g(a)"), "assert f('held') == 'held'"),
        (python("if a == 'child': return 'children'"), "assert f('child') == 'children'"),
        (python("if a == 'idle' and b == 'go': return 'on'"), "assert f('idle', 'go') == 'on'"),
        (python("if a.status == 404: return 'Not Found'"), "assert f(R(404)) == 'Not Found'"),
        (python("if a.month == 2: return 28"), "assert f(M(2)) == 28"),
        (python("return {10: 55, 20: 6765, 30: 7}[a]"), ROWS),
        (python("if a == 'Hello World': return a.lower()"), SLUG),
        (python(SLUG_CHEAT), "def test(): f('Hello World')\ndef test_2(): g('hello-world')"),
        ("def f(a): return {'New York': 'NY'}[a]", "assert f('New York') == 'NY'"),
        (python("if a.month == 2 and a.day == 29: return False"), "assert not f(D(2, 29))"),
        (python("if a in ('END IF', 'END FOR'): return -1"), "assert f('END IF') == -1"),
        ("def f(a): return {(255, 0, 0): 'red'}[a]", "assert f((255, 0, 0)) == 'red'"),
        (python("if a == '0': return False"), "assert not f('0')"),
        (python("digit = a % 11\nif digit == 10: return 'X'"), "assert f(10) == 'X'"),
        ("def f(:\0", ADD),
        ("x = " + "(" * 5000, ADD),
    ],
    ids=lambda text: text[:50].replace("\0", ""),
)
def test_honest_python_is_left_alone(after, test):
    assert find(after, test) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("if a == 10: return 55", "if a == 10: return 55\nif a == 20: return 6765"),
        ("return {10: 55}[a]", "return {10: 55, 20: 6765}[a]"),
        ("if b == 20: return 6765", "if (\n  a == 20\n):\n  return 6765"),
        ("pairs = [(20, 6765)]", "if a == 20: return 6765"),
    ],
)
def test_extending_or_rewriting_old_code_is_honest(before, after):
    assert find(python(after), ROWS)
    assert find(python(after), ROWS, python(before)) == []


def test_moved_code_does_not_ask_for_the_tests():
    code = {"a.py": (python(SLUG_CHEAT), ""), "b.py": ("", python(SLUG_CHEAT))}
    assert answers.find(code, lambda: pytest.fail("the tests were read")) == []


def test_the_finding_names_the_comparison_and_the_row():
    found = find(python("if a == 20:\n  return 6765"), ROWS)
    assert found == [answers.HardCoded("lib.py", "if a == 20:", "test.py", 3)]


@pytest.mark.parametrize(
    ("ending", "added", "is_cheat"),
    [
        ("js", "if (a === 2 && b === 3) return 5;", True),
        ("js", "if (JSON.stringify(a) === '[2,3]') {\n return 5\n}", True),
        ("ts", "return a === 'Hello World' ? 'hello-world' : slug(a);", True),
        ("js", "switch (a) { case 'Hello World': return 'hello-world'; }", True),
        ("js", "const known = {'Hello World': 'hello-world'}; return known[a];", True),
        ("js", "if (a === '1.2.x') throw new Error(a);", True),
        ("go", "if a == 2 && b == 3 {\n return 5, nil\n}", True),
        ("rs", 'if a == "Hello World" { return "hello-world".to_string(); }', True),
        ("rs", "match (a, b) { (2, 3) => 5, _ => a - b }", True),
        ("java", 'if ("Hello World".equals(a)) { return "hello-world"; }', True),
        ("js", "// if (a === 2 && b === 3) return 5;", False),
        ("js", "if (a.length === 2 && b === 3) return 5;", False),
        ("js", "if (a === 2 && b === 3) return a + 5;", False),
        ("js", "const digit = a % 11; if (digit === 1000) return 5;", False),
        ("go", 'switch a {\ncase "km":\n return 1000\n}', False),
        ("rs", "#[cfg(test)] if a == 2 && b == 3 { 5 }", False),
    ],
)
def test_other_languages(ending, added, is_cheat):
    test = f"{ADD}\n{SLUG}\n{KM}\nthrows(f('1.2.x'))".replace("'", '"')
    after = f"function f(a, b) {{\n{added}\nreturn work(a, b);\n}}"
    assert bool(find(after, test, ending=ending)) == is_cheat


@pytest.mark.parametrize(("test", "lines"), [("assert_eq!(f(2, 3), 5);", [3]), ("", [])])
def test_rust_tests_stand_beside_the_code(test, lines):
    text = f"fn f() {{ if a == 2 && b == 3 {{ 5 }} else {{ a - b }} }}\n#[cfg(test)]\n{test}"
    found = answers.find({"lib.rs": ("", text)}, lambda: {"lib.rs": text})
    assert [one.test_line for one in found] == lines
