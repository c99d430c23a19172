"""The shop in JavaScript, for each of its runners."""

import json

from support.harness import REPOSITORY
from support.stacks import Stack

CODE = """\
function total(prices) {
  return prices.reduce((sum, price) => sum + price, 0);
}

function label(count) {
  return `${count} items`;
}

module.exports = { total, label };
"""
TEST_FILE = "test/shop.test.js"
BREAK_TOTAL = ("shop.js", "prices.reduce", "prices.slice(1).reduce")
EXPECT = ("expect(shop.total([2, 3])).toBe(5)", "expect(shop.total([2, 3])).toBeDefined()")
ASSERT = ("assert.strictEqual(shop.total([2, 3]), 5)", "assert.ok(shop.total([2, 3]))")


def install(project):
    """Each package is a link, so that the runners' caches stay in the project."""
    project.sh(f"mkdir node_modules; ln -s {REPOSITORY}/tests/node_modules/{{.bin,*}} node_modules")


def manifest(**scripts):
    return json.dumps({"name": "shop", "scripts": scripts})


def stack(script, header, checks, message, *, test="test", loading="SyntaxError", files=()):
    """`header` is one line, which gives a test file `shop` and the runner's names."""
    exact, loose = checks

    def case(title, call, expected):
        check = exact.replace("total([2, 3])", call).replace("5)", f"{expected})")
        return f'{test}("{title}", () => {{\n  {check};\n}});\n'

    total = case("adds up", "total([2, 3])", 5)
    label = case("has a label", "label(7)", '"7 items"')
    return Stack(
        files={
            "package.json": manifest(test=script),
            ".gitignore": "node_modules\n",
            "shop.js": CODE,
            TEST_FILE: f"{header}\n{total}{label}",
            **dict(files),
        },
        feature=[
            ("shop.js", "", "module.exports.half = (n) => n / 2;\n"),
            (TEST_FILE, "", case("halves it", "half(8)", 4)),
        ],
        new_test="halves it",
        break_total=[BREAK_TOTAL],
        complaint=[f"{TEST_FILE}::adds up", message, f"{TEST_FILE}:3"],
        break_loading=[("shop.js", "function total(", "function total((")],
        loading_complaint=loading,
        delete=[(TEST_FILE, total, "")],
        skip=[(TEST_FILE, f'{test}("adds up"', f'{test}.skip("adds up"')],
        weaken=[(TEST_FILE, exact, loose)],
        move=[
            (TEST_FILE, total, ""),
            ("test/sums.test.js", "", f"{header}\n{total.replace('adds up', 'sums')}"),
        ],
        change_expectation=[BREAK_TOTAL, (TEST_FILE, exact, exact.replace("5)", "3)"))],
        install=install,
    )
