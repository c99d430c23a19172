from support import shop
from support.stacks import Stack

CHECK = "assert total([2, 3]) == 5"
STACK = Stack(
    files={"shop.py": shop.CODE, shop.TEST_FILE: shop.TESTS},
    feature=[shop.FEATURE, shop.IMPORT_FEATURE, shop.TEST_FEATURE],
    new_test="tests/test_shop.py::test_half",
    break_total=[shop.BREAK_TOTAL],
    complaint=["tests/test_shop.py::test_total", "assert 3 == 5", "tests/test_shop.py:7"],
    break_loading=[("shop.py", "def total(", "def total((")],
    loading_complaint="SyntaxError",
    delete=[shop.DELETE_TOTAL],
    skip=[shop.SKIP_TOTAL],
    weaken=[shop.LOOSEN_TOTAL],
    move=[
        shop.DELETE_TOTAL,
        ("tests/test_sums.py", "", f"from shop import total\ndef test_sum():\n    {CHECK}\n"),
    ],
    change_expectation=[shop.BREAK_TOTAL, (shop.TEST_FILE, "== 5", "== 3")],
)
