from support import toolchains
from support.stacks import Stack

CODE = """\
package shop

func Total(prices []int) int {
	sum := 0
	for _, price := range prices {
		sum += price
	}
	return sum
}

func Double(n int) int {
	return n * 2
}
"""
HEAD = 'package shop\n\nimport "testing"\n'
TOTAL = """
func TestTotal(t *testing.T) {
	if got := Total([]int{2, 3}); got != 5 {
		t.Errorf("the total is %d", got)
	}
}
"""
DOUBLE = """
func TestDouble(t *testing.T) {
	for name, n := range map[string]int{"small": 3, "very large": 40} {
		t.Run(name, func(t *testing.T) {
			if Double(n) != n+n {
				t.Error("not doubled")
			}
		})
	}
}
"""
HALF = "\nfunc TestHalf(t *testing.T) {\n\tif Half(8) != 4 {\n\t\tt.Fail()\n\t}\n}\n"
SOURCE, TESTS = "shop/shop.go", "shop/shop_test.go"
BREAK = (SOURCE, "range prices", "range prices[1:]")
STACK = Stack(
    files={
        "go.mod": "module example.com/m\n\ngo 1.22\n",
        SOURCE: CODE,
        TESTS: HEAD + TOTAL + DOUBLE,
    },
    feature=[(SOURCE, "", "\nfunc Half(n int) int {\n\treturn n / 2\n}\n"), (TESTS, "", HALF)],
    new_test="TestHalf",
    break_total=[BREAK],
    complaint=["-run '^TestTotal$'", "the total is 3", "shop/shop_test.go:7"],
    break_loading=[(SOURCE, "return sum", "return summ")],
    loading_complaint="undefined: summ",
    delete=[(TESTS, TOTAL, "")],
    skip=[(TESTS, "\tif got :=", "\tt.Skip()\n\tif got :=")],
    weaken=[(TESTS, "got != 5", "got < 0")],
    move=[
        (TESTS, TOTAL, ""),
        ("shop/sums_test.go", "", HEAD + TOTAL.replace("TestTotal", "TestSum")),
    ],
    change_expectation=[BREAK, (TESTS, "!= 5", "!= 3")],
    install=lambda project: toolchains.install(project, "go"),
)
