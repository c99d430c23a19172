"""Parting the tests from the code, in a file that holds both."""

import pytest

from outcome_gate.kinds.tests.source import declared, mixed

pytestmark = pytest.mark.quick
RUST_CODE = "fn f<'a>(_: &'a str) -> (char, &str) {{\n    ('{{', r#\"}}\" {}\"#) // }}\n}}\n"


@pytest.mark.parametrize(
    ("path", "code", "tests"),
    [
        ("a.rs", RUST_CODE, "#[cfg(test)]\nmod tests {{\n    const N: u8 = {};\n}}\n"),
        ("a.rs", "#[cfg(not(test))]\nconst N: u8 = {};\n", "#[tokio::test]\nfn t{}() {{}}\n"),
        ("a.rs", "use a::b{};\n", "#[allow(unused)]\n#[cfg(all(unix, test))]\nmod t{};\n"),
        ("CMakeLists.txt", "add_library(latest # tests)\n {}.c)\n", "add_test(NAME\n t{})\n"),
    ],
)
def test_one_versions_tests_join_anothers_code(path, code, tests):
    old, new = (code.format(n) + tests.format(n) for n in (1, 2))
    blend = mixed.blend(path, code=new, tests=old)
    assert blend.text.strip() == (code.format(2) + tests.format(1)).strip()


def test_a_trace_has_the_lines_of_the_tests_own_version():
    test = "#[test]\nfn t() {}\n"
    blend = mixed.blend("src/a.rs", code=f"fn f() {{}}\n{test}", tests=test)
    assert blend.renumbered("at src/a.rs:3:5, data.rs:3") == "at src/a.rs:2:5, data.rs:3"


def test_the_macros_of_cpp_frameworks_declare_tests():
    text = 'TEST(Shop, Total)\n{\n  EXPECT_EQ(f(), 5);\n}\nTEST_CASE("adds up") {\n  CHECK(1);\n}\n'
    found = [(test.name, test.lines) for test in declared.tests_in("a.cpp", text)]
    assert found == [("Shop.Total", range(1, 5)), ("adds up", range(5, 8))]
