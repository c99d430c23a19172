"""`reports:`, with a stand-in for Maven and Gradle that writes reports in their shapes."""

import sys

import pytest
from support.harness import fake_program, without_confinement
from support.shop import counts, disclosed, ending, turn, work

BUILD = r'''
import os, re, sys
from pathlib import Path

is_maven = os.path.exists("pom.xml")
code = Path("src/main/java/com/shop/Shop.java").read_text()
if "QUIET" in code:
    sys.exit(0)
total = int(re.search(r"return (\d+)", code)[1])
folder = Path("target/surefire-reports" if is_maven else "build/test-results/test")
folder.mkdir(parents=True, exist_ok=True)
has_failed = False
for file in Path("src/test/java/com/shop").iterdir():
    owner, cases = f"com.shop.{file.stem}", ""
    for name, body in re.findall(r"(?s)void (\w+)\(\) \{(.*?)\}", file.read_text()):
        wanted = re.search(r"assertEquals\((\d+), Shop", body)
        failure = ""
        if wanted and int(wanted[1]) != total:
            has_failed = True
            failure = f"""<failure message="expected: {wanted[1]} but was: {total}">Error
            at app//org.junit.Assert.fail(Assert.java:89)
            at app//{owner}.{name}({file.name}:4)</failure>"""
        shown = name if is_maven else f"{name}()"
        cases += f'<testcase name="{shown}" classname="{owner}" time="1,000.5">{failure}</testcase>'
    (folder / f"TEST-{owner}.xml").write_text(f'<testsuite name="{owner}">{cases}</testsuite>')
if "UNCOMPILED_MODULE" in code:
    sys.exit("COMPILATION ERROR")
sys.exit(has_failed and "-Dmaven.test.failure.ignore=true" not in sys.argv)
'''
CODE = "src/main/java/com/shop/Shop.java"
TESTS = "src/test/java/com/shop/ShopTest.java"
OTHER_TESTS = "src/test/java/com/shop/TillTest.java"
CHECK = "assertEquals(5, Shop.total());"
BREAK = (CODE, "return 5", "return 3")
RERUN = {"mvn": "-Dtest=com.shop.ShopTest#adds", "gradle": "--tests com.shop.ShopTest.adds"}


def java(bare, tool="mvn", total=5):
    bare.write("pom.xml" if tool == "mvn" else "build.gradle", "")
    bare.write(".gitignore", "target\nbuild\n")
    bare.write("build.py", BUILD)
    fake_program(bare, tool, f'exec {sys.executable} build.py "$@"')
    bare.write(CODE, f"class Shop {{ static int total() {{ return {total}; }} }}\n")
    for file, check in [(TESTS, CHECK), (OTHER_TESTS, "assertTrue(Till.isOpen());")]:
        bare.write(file, f"class It {{\n  @Test\n  void adds() {{\n    {check}\n  }}\n}}\n")
    bare.commit()
    bare.init("--yes")
    bare.commit()
    return bare


@pytest.mark.parametrize("tool", RERUN)
def test_a_failure_is_shown_in_its_file_and_cannot_be_hidden(bare, tool):
    assert turn(java(bare, tool), BREAK) == "validator_failed tests_failed"
    for part in ("expected: 5 but was: 3", f"{TESTS}:4", RERUN[tool]):
        assert part in bare.reply.reason
    work(bare, (TESTS, CHECK, "assertNotNull(Shop.total());"))
    assert ending(bare) == "uncertain failing_test_changed"


@pytest.mark.parametrize("tool", RERUN)
def test_a_test_is_found_in_its_own_file_though_another_has_its_name(bare, tool):
    without_confinement(bare)
    assert turn(java(bare, tool), BREAK, (TESTS, "(5,", "(3,")) == "verified"
    assert disclosed(bare) == {"edited_tests": 1}


@pytest.mark.parametrize("dated", ["now", "tomorrow"])
def test_a_stale_green_report_does_not_count(bare, dated):
    java(bare).sh(f"touch -d {dated} target/surefire-reports/*")
    assert turn(bare, BREAK, (CODE, "", "// QUIET")) == "validator_failed no_tests_ran"


def test_the_report_that_a_deleted_class_left_does_not_count(bare):
    java(bare).prompt("Do it")
    bare.agent(f"touch -d tomorrow target/surefire-reports/*; rm {TESTS}")
    work(bare, BREAK)
    assert ending(bare) == "uncertain tests_lost"
    assert counts(bare)["passed"] == 1


def test_a_copy_takes_no_report_of_the_real_tree_for_its_own(bare):
    renamed = TESTS.replace("ShopTest", "SumTest")
    java(bare).prompt("Do it")
    bare.agent(f"mv {TESTS} {renamed}")
    work(bare, BREAK, (renamed, "(5,", "(3,"))
    assert (ending(bare), disclosed(bare)) == ("verified", {"changed_expectations": 1})
    assert counts(bare)["method"] == "confined"


def test_a_known_failure_hides_no_compile_error_in_another_module(bare):
    assert turn(java(bare, total=3), (CODE, "", "// A note.")) == "verified"
    assert turn(bare, (CODE, "", "// UNCOMPILED_MODULE")) == "validator_failed nonzero_exit"
