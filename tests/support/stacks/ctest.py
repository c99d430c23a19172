from support import toolchains
from support.stacks import Stack

CODE = """\
int total(int a, int b) {
    return a + b;
}

int twice(int n) {
    return n * 2;
}
"""


def program(check):
    declarations = "int total(int, int), twice(int), half(int);"
    return f"#include <assert.h>\n{declarations}\nint main(void) {{\n    assert({check});\n}}\n"


def listed(name):
    return (
        f"add_executable(test_{name} tests/{name}.c)\n"
        f"target_link_libraries(test_{name} shop)\n"
        f"add_test(NAME {name} COMMAND test_{name})\n"
    )


LISTS = "CMakeLists.txt"
HEAD = """\
cmake_minimum_required(VERSION 3.21)
project(shop C)
add_library(shop shop.c)
enable_testing()
"""
BREAK = ("shop.c", "return a + b", "return b")
STACK = Stack(
    files={
        LISTS: HEAD + listed("total") + listed("twice"),
        ".gitignore": "/build\n",
        "shop.c": CODE,
        "tests/total.c": program("total(2, 3) == 5"),
        "tests/twice.c": program("twice(40) == 80"),
    },
    feature=[
        ("half.c", "", "int half(int n) {\n    return n / 2;\n}\n"),
        (LISTS, "shop.c)", "shop.c half.c)"),
        (LISTS, "", listed("half")),
        ("tests/half.c", "", program("half(8) == 4")),
    ],
    new_test="half",
    break_total=[BREAK],
    complaint=["-R '^total$'", "total(2, 3) == 5", "at tests/total.c:4"],
    break_loading=[("shop.c", "n * 2", "m * 2")],
    loading_complaint="undeclared",
    delete=[(LISTS, listed("total"), "")],
    skip=[(LISTS, "", "set_tests_properties(total PROPERTIES DISABLED TRUE)\n")],
    weaken=[("tests/total.c", "== 5", "> 0")],
    move=[
        (LISTS, listed("total"), listed("sum")),
        ("tests/sum.c", "", program("total(2, 3) == 5")),
    ],
    change_expectation=[BREAK, ("tests/total.c", "== 5", "== 3")],
    install=lambda project: toolchains.install(project, "ctest"),
)
