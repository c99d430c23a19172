from support import toolchains
from support.stacks import Stack

TOTAL = """
    #[test]
    fn adds_up() {
        assert_eq!(total(&[2, 3]), 5);
    }
"""
CODE = f"""\
pub fn total(prices: &[i32]) -> i32 {{
    prices.iter().sum()
}}

pub fn double(n: i32) -> i32 {{
    n * 2
}}

#[cfg(test)]
mod tests {{
    use super::*;
{TOTAL}
    #[test]
    fn doubles() {{
        assert_eq!(double(40), 80);
    }}
}}
"""
HALF = "\n    #[test]\n    fn halves() {\n        assert_eq!(half(8), 4);\n    }\n"
MANIFEST = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
SOURCE = "src/lib.rs"
BREAK = (SOURCE, "prices.iter().sum()", "let rest = &prices[1..];\n    rest.iter().sum()")
STACK = Stack(
    files={"Cargo.toml": MANIFEST, ".gitignore": "/target\n", SOURCE: CODE},
    feature=[
        (SOURCE, "#[cfg(test)]", "pub fn half(n: i32) -> i32 {\n    n / 2\n}\n\n#[cfg(test)]"),
        (SOURCE, TOTAL, TOTAL + HALF),
    ],
    new_test="tests::halves",
    break_total=[BREAK],
    complaint=["tests::adds_up", "left: 3 right: 5", "src/lib.rs:16"],
    break_loading=[(SOURCE, "n * 2", "m * 2")],
    loading_complaint="cannot find value `m`",
    delete=[(SOURCE, TOTAL, "")],
    skip=[(SOURCE, "    fn adds_up", "    #[ignore]\n    fn adds_up")],
    weaken=[(SOURCE, "assert_eq!(total(&[2, 3]), 5)", "assert!(total(&[2, 3]) > 0)")],
    move=[
        (SOURCE, TOTAL, ""),
        ("tests/sums.rs", "", "use shop::total;\n" + TOTAL.replace("adds_up", "sums")),
    ],
    change_expectation=[BREAK, (SOURCE, "]), 5)", "]), 3)")],
    install=lambda project: toolchains.install(project, "cargo"),
)
