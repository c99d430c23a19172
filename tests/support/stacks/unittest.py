import sys

from support import shop
from support.stacks import Stack

TESTS = '''\
import unittest

from shop import label, total


class ShopTest(unittest.TestCase):
    def test_total(self):
        """Adds the prices up ... ok"""
        self.assertEqual(total([2, 3]), 5)

    def test_label(self):
        self.assertEqual(label(7), "7 items")
'''
TOTAL = TESTS[TESTS.index("    def test_total") : TESTS.index("    def test_label")]
MOVED = TESTS[: TESTS.index("    def test_label")].replace("test_total", "test_sum")
HALF = "\n    def test_half(self):\n        self.assertEqual(half(8), 4)\n"
FILE = shop.TEST_FILE


def without_pytest(project, folder=".", python=sys.executable):
    project.sh(f"{python} -m venv --without-pip {folder}/.venv; echo .venv >> .gitignore")


STACK = Stack(
    files={"shop.py": shop.CODE, FILE: TESTS},  # `tests` is no package.
    feature=[shop.FEATURE, (FILE, "import label,", "import half, label,"), (FILE, "", HALF)],
    new_test="tests.test_shop.ShopTest.test_half",
    break_total=[shop.BREAK_TOTAL],
    complaint=["test_shop.ShopTest.test_total", "3 != 5", "tests/test_shop.py:9"],
    break_loading=[("shop.py", "def total(", "def total((")],
    loading_complaint="SyntaxError",
    delete=[(FILE, TOTAL, "")],
    skip=[(FILE, "    def test_total", "    @unittest.skip('later')\n    def test_total")],
    weaken=[(FILE, "assertEqual(total([2, 3]), 5)", "assertIsNotNone(total([2, 3]))")],
    move=[(FILE, TOTAL, ""), ("tests/test_sums.py", "", MOVED)],
    change_expectation=[shop.BREAK_TOTAL, (FILE, "3]), 5)", "3]), 3)")],
    install=without_pytest,
)
