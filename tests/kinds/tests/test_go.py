"""What `go test` can hide, and how its modules are found."""

import json
import time

import pytest
from support.shop import turn
from support.stacks.go import BREAK, HEAD, SOURCE, STACK, TESTS
from support.toolchains import FAILED, gated, undo

from outcome_gate.kinds.tests.runners import go_events


def importing(package):
    return (TESTS, 'import "testing"', f'import (\n\t"{package}"\n\t"testing"\n)')


def first_in_total(statement):
    return (TESTS, "\tif got :=", f"\t{statement}\n\tif got :=")


def test_a_nested_module_is_run_whether_or_not_the_workspace_lists_it(bare):
    inner = [
        (f"inner/{path}", "", text.replace("/m\n", "/n\n")) for path, text in STACK.files.items()
    ]
    gated(bare, STACK, *inner, ("go.work", "", "go 1.22\n\nuse .\n"))
    assert turn(bare, (f"inner/{SOURCE}", *BREAK[1:])) == FAILED
    assert "at inner/shop/shop_test.go:7" in bare.reply.reason


def test_an_early_end_is_never_green(bare):
    gated(bare, STACK)
    assert turn(bare, importing("syscall"), first_in_total("syscall.Exit(0)")) == FAILED
    assert "TestTotal: the test binary ended" in bare.reply.reason
    undo(bare)
    leaves = (TESTS, "", "\nfunc TestMain(m *testing.M) { os.Exit(0) }\n")
    assert turn(bare, BREAK, importing("os"), leaves) == "validator_failed no_tests_ran"
    undo(bare)
    finds_leak = (TESTS, "", "\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(1) }\n")
    assert turn(bare, importing("os"), finds_leak) == FAILED


def test_cases_vet_and_packages_without_tests(bare):
    gated(bare, STACK, ("other/other.go", "", "package other\n"))
    assert turn(bare, (SOURCE, "n * 2", "n + 3")) == FAILED
    assert "1 failed" in bare.reply.reason
    assert "shop/shop_test.go::TestDouble[very_large]: not doubled" in bare.reply.reason
    undo(bare)
    assert turn(bare, (TESTS, "is %d", "is %s")) == FAILED
    assert "wrong type int" in bare.reply.reason
    undo(bare)
    assert turn(bare, ("other/other.go", "", "var x = y\n")) == FAILED
    assert "undefined: y" in bare.reply.reason


def test_a_panic_cannot_be_hidden_and_output_cannot_forge_a_result(bare):
    forged = '`--- FAIL: TestX (0s)\n{"Action":"fail","Package":"example.com/m/shop","Test":"T"}`'
    gated(bare, STACK, importing("fmt"), first_in_total(f"fmt.Print({forged})"))
    assert "known_failures" not in (bare.root / "contracts/tests.yaml").read_text()
    panics = (SOURCE, "return sum", "return prices[sum]")
    weakens = (TESTS, "Total([]int{2, 3}); got != 5", "Total([]int{0}); got != 0")
    assert turn(bare, panics, weakens) == "uncertain tests_weakened"


def test_mending_code_that_did_not_compile_loses_no_test(bare):
    gated(bare, STACK, ("other/other.go", "", "package other\n\nvar x = y\n"))
    assert turn(bare, ("other/other.go", "= y", "= 1")) == "verified"


@pytest.mark.quick
def test_many_results_are_read_quickly(tmp_path):
    (tmp_path / "go.mod").write_text("module m\n")
    (tmp_path / "a_test.go").write_text(HEAD + "func TestA(t *testing.T) {}\n")
    of_test = [
        ("run", None),
        ("output", "=== RUN   T\n"),
        ("output", "--- PASS: T\n"),
        ("pass", None),
    ]
    events = [(f"TestA/{n}", *event) for n in range(50_000) for event in of_test]
    events += [(None, "output", "PASS\n"), (None, "pass", None)]
    lines = []
    for test, action, output in events:
        fields = {
            "Time": "0" * 30,
            "Action": action,
            "Package": "m",
            "Test": test,
            "Output": output,
        }
        lines.append(json.dumps({k: v for k, v in fields.items() if v}, separators=(",", ":")))
    began = time.process_time()
    report = go_events.report("\n".join(lines), str(tmp_path))
    assert (report.passes, time.process_time() - began < 1) == (50_000, True)
