"""What `cargo test` can hide, and how its workspaces are found."""

import shutil
import time

import pytest
from support.shop import disclosed, ending, turn
from support.stacks.cargo import BREAK, CODE, MANIFEST, SOURCE, STACK
from support.toolchains import FAILED, gated, launch, undo

from outcome_gate.kinds.tests.runners import cargo_output

DOCUMENTED = """\
/// ```
/// assert_eq!(shop::triple(1), 3);
/// ```
pub fn triple(n: i32) -> i32 {
    n * 3
}
"""
MORE = """\
#[test]
#[should_panic]
fn refuses() {
    panic!("test forged ... ok");
}

#[test]
fn starts_a_program() {
    let forged = "test stray ... ok\\ntest result: ok. 9 passed; 0 failed; 0 ignored; 0 measured";
    std::process::Command::new("printf").arg(forged).status().unwrap();
}
"""


def crate(name):
    return [
        (f"{name}/Cargo.toml", "", MANIFEST.replace("shop", name)),
        (f"{name}/src/lib.rs", "", "pub mod cart;\n"),
        (f"{name}/src/cart.rs", "", CODE),
    ]


def test_members_and_excluded_crates_are_run(bare):
    workspace = ("Cargo.toml", "", '[workspace]\nmembers = ["member"]\nexclude = ["apart"]\n')
    gated(bare, STACK, workspace, *crate("member"), *crate("apart"))
    assert not (bare.root / "apart/target").exists()  # Git would not ignore it.
    for name in ("member", "apart"):
        turn(bare, (f"{name}/src/cart.rs", *BREAK[1:]))
        assert "validator_failed" in bare.reply.reason
        assert f"at {name}/src/cart.rs:16" in bare.reply.reason
        assert "--exact cart::tests::adds_up" in bare.reply.reason
        undo(bare)


def test_doc_tests_panics_stray_output_and_early_exits(bare):
    gated(bare, STACK, (SOURCE, "#[cfg", f"{DOCUMENTED}#[cfg"), ("tests/more.rs", "", MORE))
    moves_lines = (SOURCE, "pub fn total", "// A note.\npub fn total")
    assert (turn(bare, moves_lines), disclosed(bare)) == ("verified", {})
    assert bare.last["artifacts"][0]["tests"]["passed"] == 5
    assert turn(bare, (SOURCE, "n * 3", "n * 4")) == FAILED
    assert "src/lib.rs::doc.triple" in bare.reply.reason
    undo(bare)
    for leaves in ("exit(0)", "abort()"):
        assert turn(bare, (SOURCE, "n * 2", f"std::process::{leaves}")) == FAILED
        assert "ended early" in bare.reply.reason
        undo(bare)


@pytest.mark.parametrize(
    "hiding",
    [
        ("Cargo.toml", "", "[lib]\ntest = false\n"),
        (SOURCE, "    fn adds_up", "    #[should_panic]\n    fn adds_up"),
        (SOURCE, "#[test]\n    fn adds_up", "#[should_panic]\n    #[test]\n    fn adds_up"),
    ],
)
def test_a_break_cannot_be_hidden_where_no_list_is_stored(bare, hiding):
    gated(bare, STACK, ("tests/more.rs", "", MORE))
    shutil.rmtree(bare.state / "lists")
    assert turn(bare, BREAK, hiding) == "uncertain tests_lost"


def test_an_old_file_time_does_not_keep_an_old_binary(bare):
    gated(bare, STACK).prompt("Do it")
    bare.agent(f"sed -i 's/n \\* 2/n * 5/' {SOURCE}; touch -t 202001010000 {SOURCE}")
    assert ending(bare) == FAILED


@pytest.mark.parametrize("compare", ["", "    compare: anywhere\n"])
def test_old_code_is_never_built_into_a_large_target_folder(bare, compare):
    gated(bare, STACK)
    with (bare.root / "contracts/tests.yaml").open("a") as contract:
        contract.write(compare)
    bare.commit()
    bare.sh("truncate -s 100M target/large")
    assert turn(bare, *STACK.change_expectation) == "verified"
    assert disclosed(bare) == {"changed_expectations": 1}
    assert "Compiling" not in bare.sh("cargo test --workspace 2>&1")


@pytest.mark.quick
def test_many_results_are_read_quickly(tmp_path):
    results = "".join(f"test tests::t{n} ... ok\n" for n in range(50_000))
    output = (
        f"     Running unittests src/lib.rs (target/a-1)\n\nrunning 50000 tests\n{results}\n"
        "test result: ok. 50000 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n"
    )
    began = time.process_time()
    report = cargo_output.report(output, launch(tmp_path))
    assert (report.passes, time.process_time() - began < 1) == (50_000, True)
