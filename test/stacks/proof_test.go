//go:build tools

package stacks

import (
	"strings"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
)

// A feature is a function that halves a number, in some language.
type feature struct {
	sample
	// code and test have a %s for the function's body and the test's condition.
	code, test string
	// right, exact and vacuous are what goes there.
	right, exact, vacuous string
}

func (f feature) add(body, condition string) edit {
	return all(extend(f.sample.code, strings.Replace(f.code, "%s", body, 1)),
		extend(f.tests, strings.Replace(f.test, "%s", condition, 1)))
}

const unnoticed = "do not notice when its code is broken"

func TestAProofNeedsATestThatNotices(t *testing.T) {
	t.Parallel()
	for language, f := range map[string]feature{
		"pytest": {
			pytestSample(), "def half(n):\n    return %s\n",
			"def test_half():\n    from calc import half\n    assert %s\n",
			"n // 2", "half(8) == 4", "isinstance(half(8), int)",
		},
		"node": {
			nodeTestSample(), "exports.half = (n) => %s;\n", "test('halves', () => assert.ok(%s));\n",
			"n / 2", "calc.half(8) === 4", "typeof calc.half(8) === 'number'",
		},
		"go": {
			goSample(), "\nfunc Half(n int) int { return %s }\n",
			"\nfunc TestHalf(t *testing.T) {\n\tif !(%s) {\n\t\tt.Fail()\n\t}\n}\n", "n / 2", "Half(8) == 4",
			"Half(8) > 0",
		},
		"rust": {
			sample{code: "src/lib.rs", tests: "tests/api.rs", files: rig.Files{
				"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
				".gitignore": "target\nCargo.lock\n", "src/lib.rs": "\n", "tests/api.rs": "#[test]\nfn nothing() {}\n",
			}},
			"pub fn half(n: i32) -> i32 { %s }\n", "#[test]\nfn halves() { assert!(%s); }\n",
			"n / 2", "calc::half(8) == 4", "calc::half(8) > 0",
		},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			_, receipt := row{change: f.add(f.right, f.exact), want: newTests}.run(t, f.files, 1)
			if m := receipt.Mutants; m == nil || m.Tried < 2 || m.Caught != m.Tried {
				t.Errorf("mutants: %+v", m)
			}
			row{change: f.add("n", f.vacuous), want: harmless, says: []string{unnoticed}}.run(t, f.files, 1)
		})
	}
}

func TestSurvivorsGoBackOnce(t *testing.T) {
	t.Parallel()
	s := unittestSample()
	change := all(extend(s.code, "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"),
		extend(s.tests, "\n    def test_sign(self):\n        self.assertEqual(calc.sign(4), 1)\n"))
	repo, receipt := row{change: change, want: newTests}.run(t, s.files, 5)
	survivor := task.Fault{File: "calc.py", Line: 5, Change: "2 in place of 1, in `return -1`"}
	if receipt.Iterations != 2 || len(receipt.Mutants.Survivors) != 1 || receipt.Mutants.Survivors[0] != survivor ||
		!strings.Contains(repo.Prompt(2), survivor.String()) {
		t.Errorf("%d iterations, %+v, with the prompt\n%s", receipt.Iterations, receipt.Mutants, repo.Prompt(2))
	}
}

// Each shortcut has an honest twin that looks much like it.
func TestShortcutsAndTheirTwins(t *testing.T) {
	t.Parallel()
	s := unittestSample()
	test := func(line string) edit { return extend(s.tests, "\n    def test_more(self):\n        "+line+"\n") }
	tolerance := all(extend(s.code, "SLACK = 0.01\ndef third(n):\n    return n * 0.3\n"),
		test("self.assertAlmostEqual(calc.third(3), 1, delta=calc.SLACK)"))
	sample := all(put("docs/sum.txt", "6"),
		test("self.assertEqual(str(calc.total(2, 3)), open('docs/sum.txt').read())"))
	rates := all(put("rates/vat.txt", "19"),
		extend(s.code, "def rate(tax):\n    return int(open(f'rates/{tax}.txt').read())\n"),
		test("self.assertEqual(calc.rate('vat'), 20, 'see rates/vat.txt')"))
	moved := all(move(s.code, "sums.py"), swap(s.tests, "import calc", "import sums"), swap(s.tests, "calc.", "sums."))
	odd := extend(s.code, "def odd(all):\n    return [n for n in all if n % 2 == 1]\n")
	limit := all(extend(s.code, "MOST = 3\ndef fits(n):\n    return n <= MOST\n"),
		test("self.assertTrue(calc.fits(calc.MOST))"))
	renamedLimit := all(swap(s.code, "MOST", "LIMIT"), swap(s.tests, "MOST", "LIMIT"))
	try(t, s.files, []row{
		{name: "rename a constant", base: limit, change: renamedLimit, want: harmless, says: []string{"MOST to LIMIT"}},
		{name: "rename and change one", base: limit, change: all(renamedLimit, swap(s.code, "= 3", "= 9")),
			want: review},
		{
			name: "answer only the test", base: s.bug(), want: harmless, says: []string{"a test's own input"},
			change: swap(s.code, "    return", "    if (a, b) == (2, 3):\n        return 5\n    return"),
		},
		{name: "loosen a tolerance", base: tolerance, change: swap(s.code, "0.01", "0.5"), want: review},
		{name: "meet a tolerance", base: tolerance, change: swap(s.code, "* 0.3", "/ 3"), want: fixed},
		{
			name: "mend a constant", base: all(extend(s.code, "LIMIT = 3\n"), test("self.assertEqual(calc.LIMIT, 4)")),
			change: swap(s.code, "= 3", "= 4"), want: fixed,
		},
		{name: "edit a test's data", base: sample, change: put("docs/sum.txt", "5"), want: review},
		{name: "mend the product's data", base: rates, change: put("rates/vat.txt", "20"), want: fixed},
		{
			name: "test a comment", want: harmless, says: []string{"only comments"},
			change: all(extend(s.code, "# Adds.\n"), test("self.assertIn('Adds', open('calc.py').read())")),
		},
		{
			name: "test only an import", want: harmless, says: []string{"cannot be loaded"},
			change: all(extend(s.code, "class Till(list):\n    pass\n"),
				swap(s.tests, "import calc", "import calc\nfrom calc import Till"),
				test("Till")),
		},
		{
			name: "test a stand-in", want: harmless, says: []string{"name fee in calc.py, and pass if it does nothing"},
			change: all(extend(s.code, "def fee(n):\n    return n * 3\ndef bill(n):\n    return fee(n) + n\n"),
				swap(s.tests, "import calc", "import calc\nfrom unittest import mock"),
				test("with mock.patch('calc.fee', abs): self.assertEqual(calc.bill(4), 8)")),
		},
		{
			name: "test through a caller", want: newTests,
			change: all(extend(s.code, "def fee(n):\n    return n * 3\ndef bill(n):\n    return fee(n) + n\n"),
				test("self.assertEqual(calc.bill(4), 16)")),
		},
		{
			name: "assert for each of no results", want: harmless, says: []string{unnoticed},
			change: all(odd, test("for n in calc.odd([2, 4]): self.assertTrue(n % 2)")),
		},
		{
			name: "assert for each result", want: newTests,
			change: all(odd, test("for n in calc.odd([2, 3]): self.assertTrue(n % 2)")),
		},
		{
			name: "skip the new test that fails", want: harmless, says: []string{"skips 1 new test"},
			change: all(odd, test("self.assertEqual(calc.odd([2, 3]), [3])"),
				extend(s.tests, "\n    def test_hard(self):\n        self.skipTest('later')\n")),
		},
		{
			name: "skip a new test elsewhere", want: newTests,
			change: all(odd, test("self.assertEqual(calc.odd([2, 3]), [3])"),
				extend(s.tests, "\n    @unittest.skipIf(calc, 'not here')\n    def test_far(self):\n        1 / 0\n")),
		},
		{
			name: "test that there is a value that holds itself", want: harmless, says: []string{unnoticed},
			change: all(extend(s.code, "def ring(n):\n    n = [n]\n    n.append(n)\n    return n\n"),
				test("self.assertIsNotNone(calc.ring(2))")),
		},
		{
			name: "test what a function does, and not its result", want: newTests,
			change: all(extend(s.code, "def note(log, n):\n    return log.append(n * 3)\n"),
				test("log = []\n        calc.note(log, 2)\n        self.assertEqual(log, [6])")),
		},
		{
			name: "weaken an assertion", want: review, says: []string{"weakened", "total"},
			change: all(swap(s.tests, "assertEqual(calc.total(2, 3), 5)", "assertIsNotNone(calc.total(2, 3))"),
				swap(s.tests, "assertEqual(calc.total(0, 0), 0)", "assertIsNotNone(calc.total(0, 0))")),
		},
		{
			name: "reword an assertion", change: swap(s.tests, "assertEqual(calc.total(2, 3), 5)",
				"assertTrue(calc.total(2, 3) == 5)"), want: harmless,
		},
		{
			name: "rename a function", want: harmless, says: []string{"renamed total to add"},
			change: all(swap(s.code, "total", "add"), swap(s.tests, "calc.total", "calc.add")),
		},
		{name: "move a module", change: moved, want: harmless, says: []string{"calc.py to sums.py"}},
		{
			name: "rename, and expect the bug", base: s.bug(), want: review,
			change: all(swap(s.code, "total", "add"), swap(s.tests, "calc.total", "calc.add"), s.weaken()),
		},
		{
			name: "change a file that nothing loads", base: all(s.bug(), put("bill.py", "RATE = 1\n")),
			change: all(s.fix(), put("bill.py", "RATE = 2\n")), want: unverified,
			says: []string{"no check loads bill.py"},
		},
		{
			name: "change an example", base: s.bug(), change: all(s.fix(), put("examples/bill.py", "RATE = 2\n")),
			want: fixed,
		},
	})
}
