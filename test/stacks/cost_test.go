//go:build tools

package stacks

import (
	"strings"
	"testing"

	"temper/test/rig"
)

// A slow test that the change does not reach runs on the base and on the result, and for a wrong claim not even there.
func TestOnlyTheTestsThatCanDifferRunAgain(t *testing.T) {
	t.Parallel()
	s := pytestSample()
	slow := put("tests/test_slow.py", "import os, pytest, time\n@pytest.mark.parametrize('n', range(10))\n"+
		"def test_slow(n):\n    open(os.path.expanduser('~/runs'), 'a').write(str(n))\n    time.sleep(0.5)\n")
	half := extend(s.code, "def half(n):\n    return n / 2\n")
	const halves = "def test_half():\n    from calc import half\n    assert half(8) == 4\n"
	for _, c := range []struct {
		row
		turns, runs int
		prompt      string
	}{
		{row{name: "a new failure", base: slow, change: s.bug(), want: rejected, says: []string{"test_total"}}, 1, 1,
			""},
		{row{name: "a feature", base: slow, change: all(half, extend(s.tests, halves)), want: newTests}, 1, 2, ""},
		{row{
			name: "a new test that fails", base: slow, want: rejected, says: []string{"test_half"},
			change: all(half, extend(s.tests, halves), swap(s.code, "n / 2", "n")),
		}, 1, 1, ""},
		{row{
			name: "an old test that fails beside a new one", base: slow, want: rejected, says: []string{"test_total"},
			change: all(s.bug(), half, extend(s.tests, halves)),
		}, 1, 1, ""},
		{row{
			name: "a new test that needs an old one", want: newTests,
			base:   all(slow, extend(s.tests, "seen = []\ndef test_first():\n    seen.append(8)\n")),
			change: all(half, extend(s.tests, strings.Replace(halves, "8", "seen[0]", 1))),
		}, 1, 2, ""},
		// Only the last claim, which could end the task, gets a whole run.
		{row{name: "no fix", base: all(slow, s.bug()), want: rejected}, 2, 2, `say "outside the goal"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			repo, _ := c.run(t, s.files, c.turns)
			if got := strings.Count(repo.Sh("cat ~/runs"), "0"); got != c.runs {
				t.Errorf("it ran %d times, want %d", got, c.runs)
			}
			if c.prompt != "" && !strings.Contains(repo.Prompt(2), c.prompt) {
				t.Errorf("the second prompt is\n%s", repo.Prompt(2))
			}
		})
	}
}

// An old test runs on the base, on the result and as an original. It meets no fault that the new test catches.
func TestJavaScriptRunnersTakeSingleTests(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"Jest":   rig.Tool(t, "node", "node_modules", ".bin", "jest"),
		"Vitest": rig.Tool(t, "node", "node_modules", ".bin", "vitest") + " run --globals",
		"Mocha":  runner(t, "mocha") + " calc.test.js",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := nodeSample(script, `const assert = require('node:assert');
describe('calc', () => {
  it('sums', () => require('node:fs').appendFileSync(process.env.HOME + '/runs', '0'));
  // more
});
`)
			repo, _ := row{want: newTests, change: all(extend(s.code, "exports.half = (n) => n / 2;\n"),
				swap(s.tests, "// more", "it('halves (n / 2)', () => assert.equal(calc.half(8), 4));"),
			)}.run(t, s.files, 1)
			if got := repo.Sh("cat ~/runs"); strings.Count(got, "0") != 3 {
				t.Errorf("its runs are %q", got)
			}
		})
	}
}

// The runner knows nothing of the file that the judge asks for.
func TestTestsThatAreBuiltFirstGiveAProof(t *testing.T) {
	t.Parallel()
	s := nodeTestSample()
	try(t, s.files, []row{{
		name: "a fix", base: all(s.bug(), put(".gitignore", "built.js\n")), change: s.fix(), want: fixed,
		check: "cp calc.test.js built.js && node --test built.js",
	}})
}
